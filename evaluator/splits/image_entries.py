"""From the images that a labels file lists to a split's table of images."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np

from evaluator.errors import Refused
from evaluator.splits.split import Images
from evaluator.text import quoted

Side = Annotated[int, msgspec.Meta(ge=1, le=32_768)]
Id = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]

_DERIVED_IDS = range(2**24, 2**31)
"""Far above any team's own numbering from 1, which is then refused instead of hitting the wrong images."""


class ImageEntry(NamedTuple):
    name: str
    id: int | None
    width: int
    height: int
    metadata: Mapping[Any, Any] | None = None


def tabulate_images(entries: Sequence[ImageEntry]) -> tuple[Images, list[int]]:
    """The table, and the row in it of each entry."""
    if not entries:
        raise Refused("it lists no images. Add at least one under `images`.")
    ids = _ids(entries)
    for what, values in (("id", ids), ("name", [entry.name for entry in entries])):
        value, count = Counter(values).most_common(1)[0]
        if count > 1:
            raise Refused(f"{count} images have the {what} {quoted(value)}. Give each image its own.")
    order = np.argsort(ids)
    ordered = [entries[position] for position in order]
    images = Images(
        ids=np.array(ids, np.int64)[order],
        names=tuple(entry.name for entry in ordered),
        widths=np.array([entry.width for entry in ordered], np.int32),
        heights=np.array([entry.height for entry in ordered], np.int32),
        metadata=tuple(_as_text(entry.metadata or {}) for entry in ordered),
    )
    return images, np.argsort(order).tolist()


def _ids(entries: Sequence[ImageEntry]) -> list[int]:
    taken = {entry.id for entry in entries}
    derived: dict[str, int] = {}
    # By name, so that the order of the file does not decide who moves on in a collision.
    for name in sorted(entry.name for entry in entries if entry.id is None):
        position = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], "big")
        while (candidate := _DERIVED_IDS[position % len(_DERIVED_IDS)]) in taken:
            position += 1
        taken.add(candidate)
        derived[name] = candidate
    return [derived[entry.name] if entry.id is None else entry.id for entry in entries]


def _as_text(metadata: Mapping[Any, Any]) -> dict[str, str]:
    """Nested values, such as simulation's camera pose, name no group of images and are left out."""
    texts = {}
    for key, value in metadata.items():
        parts = value if isinstance(value, list) else [value]
        plain = (str(part).strip() for part in parts if not isinstance(part, dict | list | None))
        if text := ", ".join(plain):
            texts[str(key).strip()] = text
    return texts

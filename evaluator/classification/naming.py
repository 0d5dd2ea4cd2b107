"""Which image or clip an answer is for, where names can give away labels."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from evaluator.classification.folders import stem_of
from evaluator.predictions.image_names import FoundImages, find_images
from evaluator.predictions.listing import published_name
from evaluator.predictions.references import Reference
from evaluator.splits.split import Catalogue, Images
from evaluator.tracks.protocol import Upload

_CLIP_SUFFIX = re.compile(r"\.(json|npy)\Z", re.IGNORECASE)


class _Names(NamedTuple):
    catalogue: Catalogue
    """With an entry for each name that may be used."""
    rows: list[int]
    """Each entry's row in the split."""


_KNOWN: WeakKeyDictionary[Catalogue, dict[bool, _Names]] = WeakKeyDictionary()


def find_samples(references: Sequence[Reference], catalogue: Catalogue, upload: Upload) -> FoundImages:
    """On a hidden split, a team's file is read without the split's own names and ids.

    To take a guessed `left/…` and refuse a `right/…` would be to tell its label.
    """
    aliases_only = catalogue.hidden and upload.from_team
    known = _KNOWN.setdefault(catalogue, {})
    if aliases_only not in known:
        known[aliases_only] = _aliases(catalogue) if aliases_only else _own_names(catalogue)
    names = known[aliases_only]
    plain = [ref if isinstance(ref, int) else _plain(ref) for ref in references]
    found = find_images(plain, names.catalogue, upload.name)
    return found._replace(
        rows=np.where(found.rows < 0, found.rows, np.array(names.rows, np.int32)[found.rows])
    )


def _plain(name: str) -> str:
    return _CLIP_SUFFIX.sub("", name)


def _aliases(catalogue: Catalogue) -> _Names:
    aliases = catalogue.aliases
    rows = [] if aliases is None else np.argsort(aliases).tolist()
    images = _listed(
        [int(aliases[row]) for row in rows] if aliases is not None else [],
        [_plain(published_name(catalogue, row)) for row in rows],
    )
    withdrawn = {key: int(key) for key in catalogue.withdrawn or () if key.isdecimal()}
    return _Names(Catalogue(images, catalogue.classes, withdrawn=withdrawn), rows or [0])


def _own_names(catalogue: Catalogue) -> _Names:
    images = catalogue.images
    names = [_plain(name) for name in images.paths or images.names]
    rows = list(range(len(images)))
    for row, path in enumerate(images.paths):
        # Files that share a name are published under longer ones.
        if images.names[row].rpartition(".")[0] != stem_of(path):
            names.append(_plain(images.names[row]))
            rows.append(row)
    aliases = None if catalogue.aliases is None else catalogue.aliases[rows]
    withdrawn = {_plain(name): own_id for name, own_id in (catalogue.withdrawn or {}).items()}
    listed = _listed(images.ids[rows].tolist(), names)
    return _Names(Catalogue(listed, catalogue.classes, catalogue.hidden, aliases, withdrawn), rows)


def _listed(ids: list[int], names: list[str]) -> Images:
    sizes = np.zeros(len(ids), np.int32)
    return Images(np.array(ids, np.int64), tuple(names), sizes, sizes, ({},) * len(ids))

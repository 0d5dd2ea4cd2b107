"""An annotations.yaml as plain data, so that it can be changed and keep all that the scorer ignores."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from curation.saving import new_file, replace_file
from curation.yaml_writing import as_yaml
from evaluator.errors import Refused
from evaluator.splits.label_files import as_record, labels_bytes, parse_labels
from evaluator.splits.split import LocatedSplit, Split
from evaluator.splits.torso import Annotation, is_unlabelled, torso_images, torso_split
from evaluator.splits.torso_classes import SIMULATION_CLASSES, UNSCORED_TYPES
from evaluator.splits.torso_geometry import MAX_COORDINATE, Point
from evaluator.text import quoted
from evaluator.tracks import DEFAULT_TRACK

Entry = dict[str, Any]
Entries = dict[str, Entry]
"""What the file has under `images`."""

FILE_NAME = "annotations.yaml"
FIELD_EDGE = "field edge"
TYPES = {
    name.casefold(): name for name in (*(known.name for known in SIMULATION_CLASSES), *sorted(UNSCORED_TYPES))
}
"""Each type's usual spelling."""


@dataclass(frozen=True)
class TorsoFile:
    path: Path
    document: dict[str, Any]
    data: bytes | None = None
    """As it was read. None for a file that is not there yet."""

    @classmethod
    def read(cls, path: Path) -> "TorsoFile":
        file, data = labels_bytes(path)
        return cls.of(file, parse_labels(data, str(file)), data)

    @classmethod
    def of(cls, file: Path, document: Any, data: bytes | None = None) -> "TorsoFile":
        match document:
            case {"images": dict(listed)}:
                entries = {str(name): entry for name, entry in listed.items()}
                labels = cls(file, document | {"images": entries}, data)
                if len(entries) < len(listed):
                    raise Refused(f"{file}: an image is listed as a number and as text. Join the two.")
                return labels
        raise Refused(f"{file} is not in TORSO-21's form. Make it so with `torsobench split convert`.")

    @property
    def entries(self) -> Entries:
        entries: Entries = self.document["images"]
        return entries

    def located(self) -> LocatedSplit:
        """All images, labelled or not, without their labels."""
        try:
            return LocatedSplit(Split(DEFAULT_TRACK, torso_images(self.entries), (), {}), self.path)
        except Refused as refusal:
            raise Refused(f"{self.path}: {refusal}") from None

    def ids(self) -> dict[str, int]:
        images = self.located().split.images
        return dict(zip(images.names, images.ids.tolist(), strict=True))

    def add(self, entries: Entries) -> None:
        """Ids are written down, so that none moves when later images come."""
        self._pin_ids()
        self.entries.update(entries)
        self._pin_ids()

    def _pin_ids(self) -> None:
        for name, image_id in self.ids().items() if self.entries else ():
            self.entries[name] = self.entries[name] | {"id": image_id}

    def labelled(self) -> LocatedSplit:
        """The images that are labelled, as the scorer reads them, and with the ids of the whole file."""
        listed = {
            name: self.entries[name] | {"id": image_id}
            for name, image_id in self.ids().items()
            if not is_unlabelled(self.entries[name])
        }
        if not listed:
            raise Refused(f"{self.path}: no image is labelled yet. Label some first.")
        try:
            return LocatedSplit(torso_split(listed, DEFAULT_TRACK), self.path)
        except Refused as refusal:
            raise Refused(f"{self.path}: {refusal}") from None

    def save(self) -> Path | None:
        """Returns where the earlier version is kept, if there was one."""
        is_json = self.path.suffix.lower() == ".json"
        data = msgspec.json.encode(self.document) if is_json else as_yaml(self.document)
        if self.data is None:
            new_file(self.path, data)
            return None
        if labels_bytes(self.path)[1] != self.data:
            raise Refused(f"{self.path} was changed meanwhile, and is left as it is. Run the command again.")
        names = (f"{self.path.stem}-{number}{self.path.suffix}" for number in itertools.count(1))
        kept = next(path for name in names if not (path := self.path.parent / "history" / name).exists())
        new_file(kept, self.data)
        kept.chmod(self.path.stat().st_mode)
        replace_file(self.path.resolve(), data)
        return kept


def annotations_of(name: str, entry: Entry) -> list[tuple[Annotation, Entry]]:
    """Each as the scorer reads it, and as it is written."""
    return [
        (as_record(written, Annotation, f"image {quoted(name)}"), written)
        for written in entry.get("annotations") or ()
    ]


def unscored_points(annotation: Annotation) -> list[Point]:
    """The scorer never looks at those of an obstacle or a field edge. A refusal lacks the place."""
    points = as_record(
        annotation.vector, list[Point], f"the {annotation.kind}'s `vector` must be [[x, y], …]"
    )
    if len(points) < 2 or not all(abs(value) <= MAX_COORDINATE for point in points for value in point):
        raise Refused(f"the {annotation.kind} needs two or more finite points. Correct or remove the entry.")
    return points


def further_keys(written: Entry) -> Entry:
    """Such as a robot's colour and number."""
    return {key: value for key, value in written.items() if key not in Annotation.__struct_fields__}


def new_annotation(kind: str, points: Iterable[Point], blurred: bool, concealed: bool) -> Entry:
    vector = [[_tidy(x), _tidy(y)] for x, y in points]
    return {"type": kind, "in_image": True, "vector": vector, "blurred": blurred, "concealed": concealed}


def with_absences(annotations: list[Entry], kinds: Iterable[str]) -> list[Entry]:
    """TORSO-21 says of each class that an image lacks that it was looked for."""
    present = {annotation["type"] for annotation in annotations}
    return annotations + [{"type": kind, "in_image": False} for kind in kinds if kind not in present]


def _tidy(value: float) -> float:
    rounded = round(value, 9)
    return int(rounded) if float(rounded).is_integer() else rounded

"""What a track supplies so that models can be run on it."""

import base64
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Protocol, Self, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from evaluator.splits.split import Split

Message = TypeVar("Message")


class Frame(NamedTuple):
    image: NDArray[np.uint8] | None
    """Height × width × BGR. None in a track whose frames are their inputs alone."""
    inputs: Mapping[str, Any]

    def as_file(self) -> bytes:
        """A PNG of the image alone or, without one, the inputs as JSON."""
        if self.image is None:
            return msgspec.json.encode(self.inputs)
        import cv2

        return cv2.imencode(".png", self.image)[1].tobytes()


class Placement(NamedTuple):
    """The part of the model's frame that the whole image covers, in the frame's pixels."""

    left: int
    top: int
    width: int
    height: int


class Recorder(Protocol):
    """Collects one run's answers."""

    def add(self, row: int, answer: bytes, placement: Placement) -> None:
        """Takes a line of JSON. Raises ValueError or msgspec.DecodeError, with a message for the team."""

    def write(self, path: Path) -> None:
        """Writes a file that the track reads like any upload, by the split's own ids.

        Raises ModelFailed for a mistake that only all answers together show.
        """


def write_json_list(path: Path, lists: Iterable[bytes]) -> None:
    """Joins encoded lists into one, with a line for each that is not empty."""
    with path.open("wb") as file:
        file.write(b"[")
        for number, entries in enumerate(one[1:-1] for one in lists if one != b"[]"):
            file.write(b",\n" * (number > 0) + entries)
        file.write(b"]\n")


@dataclass(frozen=True, eq=False, kw_only=True)
class Frames:
    """All that a run knows of a split: no labels and no names."""

    track: str
    classes: Sequence[str]
    inputs: Sequence[str]
    rows: Sequence[int]
    load: Callable[[int], Frame]
    new_recorder: Callable[[], Recorder]
    keypoints: Sequence[str] = ()
    allows_patch: bool = False
    """Whether a model may ask for a part of each frame, which suits answers that name no place."""

    def only(self, rows: Sequence[int]) -> Self:
        return replace(self, rows=rows)


class ModelSide(Protocol):
    def frames(self, split: Split, image_files: Sequence[Path | None]) -> Frames:
        """Raises Refused, for the split's owner, where images are missing."""

    def practice_frames(self, split: Split) -> Frames:
        """A few synthetic frames with the split's classes and kinds of input, and nothing else of it."""


class PackedArray(msgspec.Struct):
    """An array in an answer."""

    type: Literal["float32", "uint8"]
    shape: Annotated[list[Annotated[int, msgspec.Meta(ge=0, le=1 << 24)]], msgspec.Meta(max_length=8)]
    base64: str

    def unpack(self) -> NDArray[Any]:
        data = base64.b64decode(self.base64, validate=True)
        dtype = np.dtype("<f4" if self.type == "float32" else "u1")
        if len(data) != math.prod(self.shape) * dtype.itemsize:
            raise ValueError(f"{len(data)} bytes are not a {self.type} array of shape {self.shape}")
        return np.frombuffer(data, dtype).reshape(self.shape)


def decode_known_keys(line: bytes, kind: type[Message], strict: type[msgspec.Struct]) -> Message:
    """`strict` is the part of `kind` that takes no unknown keys. The error then lists the known ones."""
    try:
        return msgspec.json.decode(line, type=kind)
    except msgspec.ValidationError as error:
        if "unknown field" not in str(error):
            raise
        raise ValueError(f"{error}. The keys are {', '.join(strict.__struct_encode_fields__)}") from None

"""What becomes of a model's answers, and the frames that it is shown."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from evaluator.none_class import with_plain_none
from evaluator.sandbox.model_side import Frame, Frames, PackedArray, Placement, write_json_list
from evaluator.splits.split import Split
from evaluator.text import quoted

_ROUNDING = 1e-3
_Probability = Annotated[float, msgspec.Meta(ge=0, le=1 + _ROUNDING)]


class _Answer(msgspec.Struct):
    of: int | str | msgspec.UnsetType | None = msgspec.field(default=msgspec.UNSET, name="class")
    score: _Probability = 1.0
    probabilities: list[float] | PackedArray | None = None


def frames_of(
    split: Split, ids: Sequence[int], inputs: Sequence[str], load: Callable[[int], Frame]
) -> Frames:
    classes = [known.name for known in split.classes]
    return Frames(
        track=split.track,
        classes=classes,
        inputs=inputs,
        rows=range(len(ids)),
        load=load,
        new_recorder=partial(ClassRecorder, ids, classes),
        allows_patch=split.images.has_picture(0),
    )


class ClassRecorder:
    def __init__(self, ids: Sequence[int], classes: Sequence[str]) -> None:
        self._ids, self._classes = ids, classes
        self._names: dict[int | str, str] = {}
        for position, name in enumerate(classes):
            self._names |= {position: name, name.casefold(): name}
        self._found: dict[int, dict[str, Any]] = {}

    def add(self, row: int, answer: bytes, placement: Placement) -> None:
        parsed = msgspec.json.decode(answer, type=_Answer)
        if (parsed.of is msgspec.UNSET) == (parsed.probabilities is None):
            raise ValueError("it needs either `class` or `probabilities`")
        of, score = parsed.of, parsed.score
        if parsed.probabilities is not None:
            of, score = self._most_probable(parsed.probabilities)
        if not isinstance(of, int | str):
            return
        name = self._names.get(with_plain_none(of).casefold() if isinstance(of, str) else of)
        if name is None:
            known = ", ".join(f"{position} {name}" for position, name in enumerate(self._classes))
            raise ValueError(f"there is no class {quoted(of)}. The classes are {known}")
        self._found[row] = {"image_id": self._ids[row], "class": name, "score": min(score, 1.0)}

    def write(self, path: Path) -> None:
        write_json_list(path, (msgspec.json.encode([self._found[row]]) for row in sorted(self._found)))

    def _most_probable(self, given: list[float] | PackedArray) -> tuple[int, float]:
        values = np.ravel(given.unpack() if isinstance(given, PackedArray) else given)
        if len(values) != len(self._classes) or not ((values >= 0) & (values <= 1 + _ROUNDING)).all():
            raise ValueError(f"`probabilities` needs {len(self._classes)} numbers from 0 to 1, one per class")
        return int(values.argmax()), float(values.max())

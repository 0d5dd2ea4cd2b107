"""Which class a team means by a name or a number."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.predictions.references import Reference, as_number
from evaluator.splits.split import ObjectClass
from evaluator.splits.torso_classes import OTHER_NAMES, SIMULATION_CLASSES, UNSCORED_TYPES
from evaluator.text import did_you_mean, folded_class, printable, quoted

LEFT_OUT = -1
"""The row of a class that is not scored."""
_LEAVE_OUT = "-"
_OPTION = "--classes (the form's field `classes`)"


class ClassList(NamedTuple):
    """What a team's numbers, or its own names, stand for."""

    names: dict[Reference, str]
    source: str
    explicit: bool
    """Whether the numbers were written down, and not just counted from 0."""

    @classmethod
    def counted(cls, names: Sequence[str], source: str) -> "ClassList":
        return cls(dict(enumerate(names)), source, explicit=False)


class FoundClasses(NamedTuple):
    rows: NDArray[np.int32]
    notices: tuple[str, ...]


def parse_class_option(text: str | None, classes: Sequence[ObjectClass]) -> ClassList | None:
    """Takes `ball,robot` or `1=ball,2=robot`."""
    items = [item.strip(" \t'\"") for item in re.split(r"\r\n|[,;\n]", (text or "").strip(" \r\n,;[]"))]
    if items == [""]:
        return None
    pairs = [item.split("=") for item in items]
    if all(len(pair) == 1 for pair in pairs):
        listed = ClassList.counted(items, "--classes")
    else:
        names = {_key(pair[0]): pair[1].strip() for pair in pairs if len(pair) == 2}
        if len(names) < len(pairs):
            raise Refused(
                f"{_OPTION} is {quoted(text)}. Give either names alone, as in ball,robot, "
                "or each number once with its name, as in 1=ball,2=robot."
            )
        listed = ClassList(names, "--classes", explicit=True)
    known = _rows_by_name(classes)
    for name in listed.names.values():
        if folded_class(name) not in known:
            raise Refused(f"{_OPTION}: {_no_such_class(name, classes)} Write - for a class to leave out.")
    return listed


def find_classes(
    references: Sequence[Reference],
    classes: Sequence[ObjectClass],
    listed: ClassList | None,
    file_name: str,
    *,
    from_zero: bool = False,
) -> FoundClasses:
    """A row or LEFT_OUT for each of a file's distinct references.

    Without a list, numbers are the classes' ids, or with `from_zero` their positions.
    """
    known = _rows_by_name(classes)
    keys = [ref if isinstance(ref, int) or folded_class(ref) in known else _key(ref) for ref in references]
    numbering: dict[Reference, str] = {
        row if from_zero else entry.id: entry.name for row, entry in enumerate(classes)
    }
    if listed and any(isinstance(key, int) for key in listed.names):
        numbering = listed.names
    else:
        numbering |= listed.names if listed else {}
        listed = None
    _check_numbers({key for key in keys if isinstance(key, int)}, numbering, listed, from_zero, file_name)
    names = [numbering.get(key if isinstance(key, int) else folded_class(key), str(key)) for key in keys]
    for reference, name in zip(references, names, strict=True):
        if folded_class(name) not in known:
            shown = reference if isinstance(reference, str) and folded_class(reference) == name else name
            raise Refused(
                f"{file_name}: {_no_such_class(shown, classes)} Rename it, or translate it with {_OPTION}, "
                "as in post=goalpost,person=- (the - leaves a class out)."
            )
    rows = [known[folded_class(name)] for name in names]
    left_out = [
        quoted(reference if name == _LEAVE_OUT else name)
        for reference, name, row in zip(references, names, rows, strict=True)
        if row == LEFT_OUT
    ]
    notice = f"Predictions of classes that are not scored here were left out: {', '.join(left_out[:9])}."
    return FoundClasses(np.array(rows, np.int32), (notice,) if left_out else ())


def is_never_scored(name: Reference) -> bool:
    return isinstance(name, str) and folded_class(name) in _NEVER_SCORED


def names_a_class(text: str, classes: Sequence[ObjectClass]) -> bool:
    return bool(folded_class(text)) and folded_class(text) in _rows_by_name(classes)


def _check_numbers(
    numbers: set[int],
    numbering: dict[Reference, str],
    listed: ClassList | None,
    from_zero: bool,
    file_name: str,
) -> None:
    if numbers and listed and not listed.explicit and not from_zero and 0 not in numbers:
        names = list(numbering.values())
        raise Refused(
            f"{file_name}: the list in {listed.source} counts from 0, but class 0 never occurs, so the "
            f"numbering is ambiguous. Give the numbers explicitly: --classes {_written(names, 1)} "
            f"or --classes {_written(names, 0)}."
        )
    unknown = sorted(numbers - numbering.keys())
    if not unknown:
        return
    meanings = printable(", ".join(f"{key}={name}" for key, name in numbering.items()), 300)
    if unknown[0] == 0 and not listed:
        raise Refused(
            f"{file_name}: the class ids count from 0, but here they are {meanings}. Give your own order "
            f"with {_OPTION}, such as {printable(','.join(numbering.values()), 300)}."
        )
    raise Refused(
        f"{file_name}: class number {quoted(unknown[0])} is not among {meanings}"
        f"{f' (from {listed.source})' if listed else ''}. List all of your classes in order with {_OPTION}, "
        "with - for each one to leave out."
    )


def _written(names: list[str], first: int) -> str:
    return printable(",".join(f"{number}={name}" for number, name in enumerate(names, first)), 300)


def _rows_by_name(classes: Sequence[ObjectClass]) -> dict[str, int]:
    unscored = (*UNSCORED_TYPES, *(entry.name for entry in SIMULATION_CLASSES))
    rows = dict.fromkeys(map(folded_class, (*unscored, _LEAVE_OUT)), LEFT_OUT)
    own = {folded_class(entry.name): row for row, entry in enumerate(classes)}
    others = {folded_class(other): own.get(name, LEFT_OUT) for other, name in OTHER_NAMES.items()}
    return rows | others | own


_NEVER_SCORED = frozenset(map(folded_class, UNSCORED_TYPES))


def _key(text: str) -> Reference:
    number = as_number(text)
    return folded_class(text) if number is None else number


def _no_such_class(name: str, classes: Sequence[ObjectClass]) -> str:
    names = [entry.name for entry in classes]
    return (
        f"there is no class {quoted(name)}.{did_you_mean(name, names)} "
        f"The classes are {printable(', '.join(names), 300)}."
    )

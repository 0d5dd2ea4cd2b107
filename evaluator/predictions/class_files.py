"""The class lists that YOLO tools keep beside their predictions."""

import re
from collections.abc import Iterable

import msgspec

from evaluator.byte_sizes import MEGABYTE
from evaluator.errors import Refused
from evaluator.predictions.class_names import ClassList
from evaluator.predictions.unpacking import Member
from evaluator.text import decode_text

_PLAIN_LIST = re.compile(r"(^|/)(classes|labels|names)\.txt$|\.names$", re.IGNORECASE)
_YAML_NAMES = re.compile(rb"^names[ \t]*:", re.MULTILINE)


class _DataFile(msgspec.Struct):
    names: list[str] | dict[int, str]


def is_class_file(member: Member) -> bool:
    if len(member.data) > MEGABYTE:
        return False
    return bool(_PLAIN_LIST.search(member.path) or _YAML_NAMES.search(member.data))


def read_class_files(members: Iterable[Member]) -> ClassList | None:
    lists = [_read(member) for member in members]
    for other in lists[1:]:
        if other.names != lists[0].names:
            raise Refused(f"{lists[0].source} and {other.source} list different classes. Remove one.")
    return lists[0] if lists else None


def _read(member: Member) -> ClassList:
    if _PLAIN_LIST.search(member.path):
        lines = decode_text(member.data, member.name).splitlines()
        return ClassList.counted([line.strip() for line in lines if line.strip()], member.name)
    from evaluator.bounded_yaml import load_yaml

    try:
        names = msgspec.convert(load_yaml(member.data, member.name), _DataFile, strict=False).names
    except msgspec.ValidationError:
        raise Refused(f"{member.name}: `names` is not a list of class names. Mend or remove it.") from None
    if isinstance(names, list):
        return ClassList.counted(names, member.name)
    # Ultralytics numbers these from 0 and yet writes its JSON from 1.
    return ClassList(dict(sorted(names.items())), member.name, explicit=False)

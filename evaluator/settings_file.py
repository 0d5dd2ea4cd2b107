"""TOML settings as people save them, checked against a msgspec Struct."""

import re
import tomllib
import types
import typing
from typing import Annotated, Any, Literal, TypeVar, Union

import msgspec

from evaluator.errors import Refused
from evaluator.text import decode_text, did_you_mean, printable, quoted

T = TypeVar("T")
KeyPath = tuple[str, ...]

MAX_BYTES = 256 * 1024
MAX_DOTS_IN_LINE = 1000
"""tomllib takes quadratic time and memory over a long dotted key."""

_SYNTAX_MENDS = {
    "[\u2018-\u201f«»]": 'Replace the curly quotes with straight ones (").',
    "[\u00a0\u200b\ufeff]": "The line holds an invisible character. Type it again.",
    r'"[^"]*\\': "Write a path with forward slashes, or put it in single quotes.",
    r"\b(True|False|TRUE|FALSE)\b": "Write true and false in lower case.",
    r"^\s*(;|//)": "Begin a comment with #.",
    r"^[^=\[]*:": "Write `key = value`, not `key: value`.",
    r"=\s*[-+]?\d+,\d+\s*(#|$)": "Write numbers with a decimal point and no commas.",
    r"=\s*[^\s\"'\[{\d+-]": "Put text in double quotes.",
}
_TYPE_WORDS = {
    "str": "text in quotes",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
    "datetime": "a date with a time",
    "date": "a date alone",
}


class _BadSetting(Exception):
    def __init__(self, path: KeyPath, cause: str) -> None:
        self.path, self.cause = path, cause


def read_toml(data: bytes, name: str, schema: type[T]) -> T:
    """The schema's keys and choices match in any letter case, and with - for _. Other keys are refused."""
    if len(data) > MAX_BYTES:
        raise Refused(f"{name}: a settings file may have at most {MAX_BYTES // 1024} KB. Shorten it.")
    lines = re.split(r"\r\n|\r|\n", decode_text(data, name))
    try:
        return msgspec.convert(_checked(_parse(lines, name), schema, ()), schema)
    except _BadSetting as bad:
        place = f", line {_line_of(bad.path, lines)}, {printable('.'.join(bad.path))}" if bad.path else ""
        raise Refused(f"{name}{place}: {bad.cause}") from None


def _parse(lines: list[str], name: str) -> dict[str, Any]:
    try:
        if any(line.count(".") > MAX_DOTS_IN_LINE for line in lines):
            raise RecursionError
        return tomllib.loads("\n".join(lines))
    except RecursionError:
        raise Refused(f"{name}: the settings are nested too deeply. Flatten them.") from None
    except ValueError as error:
        cause, _, place = str(error).partition(" (at ")
        number = int(found[1]) if (found := re.match(r"line (\d+)", place)) else len(lines)
        line = lines[number - 1].strip(" \t")
        mends = (mend for pattern, mend in _SYNTAX_MENDS.items() if re.search(pattern, line[:500]))
        raise Refused(
            f"{name}, line {number}: {quoted(line)} is not valid TOML ({printable(cause)}). "
            + next(mends, "Check its quotes and brackets, and that no key or table is given twice.")
        ) from None


def _checked(value: Any, annotation: Any, path: KeyPath) -> Any:
    """The value in the schema's spelling. Going from the inside out gives a fault its place."""
    options = _options(annotation)
    containers = [option for option in options if _holds(option, value)]
    if len(containers) == 1:
        value = _checked_members(value, containers[0], path)
    elif isinstance(value, str) and all(typing.get_origin(option) is Literal for option in options):
        value = _spelt(value, [choice for option in options for choice in typing.get_args(option)], path)
    try:
        msgspec.convert(value, annotation)
    except msgspec.ValidationError as error:
        raise _BadSetting(path, _in_plain_words(str(error))) from None
    return value


def _options(annotation: Any) -> list[Any]:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        return _options(arguments[0])
    if origin in (Union, types.UnionType):
        return [option for member in arguments if member is not type(None) for option in _options(member)]
    return [annotation]


def _is_struct(annotation: Any) -> bool:
    return isinstance(annotation, type(msgspec.Struct))


def _holds(annotation: Any, value: Any) -> bool:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if isinstance(value, dict):
        return _is_struct(annotation) or origin is dict
    return isinstance(value, list) and (origin in (list, set, frozenset) or Ellipsis in arguments)


def _checked_members(value: Any, container: Any, path: KeyPath) -> Any:
    arguments = typing.get_args(container)
    if isinstance(value, list):
        return [_checked(member, arguments[0], path) for member in value]
    if not _is_struct(container):
        return {key: _checked(member, arguments[1], (*path, key)) for key, member in value.items()}
    fields = {field.encode_name: field.type for field in msgspec.structs.fields(container)}
    table = {}
    for key, member in value.items():
        known = _spelt(key, list(fields), (*path, key))
        if known in table:
            raise _BadSetting((*path, key), f"{known!r} is set twice. Remove one.")
        table[known] = _checked(member, fields[known], (*path, key))
    return table


def _spelt(word: str, choices: list[Any], path: KeyPath) -> Any:
    def folded(text: object) -> str:
        return str(text).strip().casefold().replace("-", "_")

    if word in choices:
        return word
    for choice in choices:
        if folded(choice) == folded(word):
            return choice
    names = [str(choice) for choice in choices]
    raise _BadSetting(
        path, f"{quoted(word)} is not known here.{did_you_mean(word, names)} Choose from: {', '.join(names)}."
    )


def _in_plain_words(message: str) -> str:
    if missing := re.match(r"Object missing required field `(.+)`", message):
        return f"{missing[1]!r} is missing. Add it."
    message = re.sub(
        r"`([a-z]+)(?: \| null)?`", lambda found: _TYPE_WORDS.get(found[1], found[0]), message
    ).replace("Expected", "expected")
    return f"{printable(message, 400).rstrip('.')}."


def _line_of(path: KeyPath, lines: list[str]) -> int:
    """tomllib keeps no places, so look for each key in turn, from where the one before it was."""
    text = "\n".join("" if line.lstrip().startswith("#") else line for line in lines)
    position = 0
    for key in path:
        pattern = re.compile(
            rf"""(?<![\w-]){re.escape(key)}(?=["']?[ \t]*[.=]|["']?[ \t]*\]+[ \t]*(#|$))""", re.M
        )
        if found := pattern.search(text, position):
            position = found.end()
    return text.count("\n", 0, position) + 1

"""Long JSON lists, decoded a piece at a time, and JSON's faults in words that people can act on."""

import re
from collections.abc import Callable, Iterator
from typing import TypeVar

import msgspec

from evaluator.byte_sizes import MEGABYTE
from evaluator.errors import Refused
from evaluator.predictions.limits import MAX_ENTRY_BYTES
from evaluator.text import printable, quoted

T = TypeVar("T")

PIECE_BYTES = 128 * 1024
"""Small enough for a piece's objects to stay in the processor's cache."""

_LIST_START = re.compile(rb'\s*\[(?:\s*\{\s*("\w{1,40}"))?')
_BETWEEN_OBJECTS = rb"\}\s{0,200}(,)\s{0,200}\{"
_COMMA_BEFORE_END = re.compile(rb"\}\s*(,)\s*\]\s*$")
_SYNTAX_CAUSES = {
    rb"(?i)(?:^|[^\w\"])(nan|inf)[\w()]*$": "a number is not finite (NaN or infinity). Leave it out.",
    rb"\\[^\"]*$": "a backslash is not escaped. Write paths with forward slashes.",
    rb"'\w*$|(True|False|None|tensor|array|np)\w*$": "this is Python's notation. Write it with json.dump.",
    rb"\]\s*\[$": "a second list begins here. Join them into one.",
}


def decode_json(data: bytes, schema: type[T], name: str) -> T:
    try:
        return msgspec.json.decode(data, type=schema, strict=False)
    except (ValueError, RecursionError) as error:
        raise _explained(error, memoryview(data), 0, name) from None


def decode_list(
    data: bytes | msgspec.Raw, decode: Callable[[bytes], list[T]], name: str, entry: str = "entry"
) -> Iterator[tuple[int, list[T]]]:
    """Yields the number of entries so far, and the next ones.

    A piece is cut where two objects seem to meet. If that was inside an entry, it is not valid JSON and
    a longer one is tried. So a piece that decodes is certain to hold whole entries.
    """
    view = memoryview(data)
    opening = _LIST_START.match(view)
    if not opening:
        raise Refused(f"{name}: a JSON list is expected where there is {quoted(_text(view[:30]))}.")
    likely_cut = re.compile(_BETWEEN_OBJECTS + rb"\s{0,200}" + (opening[1] or b""))
    start, size, count = opening[0].index(b"[") + 1, PIECE_BYTES, 0
    while True:
        limit = start + MAX_ENTRY_BYTES
        cut = likely_cut.search(view, start + size, limit)
        if not cut and limit < len(view):
            cut = re.compile(_BETWEEN_OBJECTS).search(view, start + size, limit)
        end = cut.start(1) if cut else min(limit, len(view))
        try:
            entries = decode(b"".join((b"[", view[start:end], b"]")) if cut else _last_piece(view[start:end]))
        except msgspec.ValidationError as error:
            raise _invalid_entry(str(error), count, name, entry) from None
        except (ValueError, RecursionError) as error:
            if cut:
                size = 2 * (end - start)
                continue
            if end < len(view) and "truncated" in str(error):
                raise _too_long(name, entry, count) from None
            raise _explained(error, view, start - 1, name) from None
        yield count, entries
        if not cut:
            if re.compile(rb"\S").search(view, end):
                raise Refused(f"{name}: there is more after the end of the JSON list. Remove it.")
            return
        start, size, count = end + 1, PIECE_BYTES, count + len(entries)


def _last_piece(rest: memoryview) -> bytes:
    """Loops in C, darknet's among them, leave a comma after the last entry."""
    piece = b"[" + rest
    if comma := _COMMA_BEFORE_END.search(piece, max(0, len(piece) - 200)):
        return piece[: comma.start(1)] + b"]"
    return piece


def _invalid_entry(message: str, count: int, name: str, entry: str) -> Refused:
    cause, _, path = message.partition(" - at `$")
    found = re.match(r"\[(\d+)\]\.?(.*)`", path)
    place = f", {entry} {count + int(found[1]) + 1:,}{found[2] and ', '}{found[2]}" if found else ""
    if "out of range" in cause:
        cause = "a number is too large to be finite"
    return Refused(
        f"{name}{printable(place)}: {printable(cause[0].lower() + cause[1:])}. Mend it and its like."
    )


def _too_long(name: str, entry: str, count: int) -> Refused:
    return Refused(
        f"{name}, {entry} {count + 1:,} or soon after: an entry is longer than the limit of "
        f"{MAX_ENTRY_BYTES // MEGABYTE} MB. Leave out masks and other long values."
    )


def _explained(error: Exception, data: memoryview, offset: int, name: str) -> Refused:
    message = str(error)
    if isinstance(error, RecursionError):
        return Refused(f"{name}: the JSON is nested too deeply. Send a flat list of predictions.")
    if isinstance(error, UnicodeError):
        return Refused(f"{name}: this is not UTF-8 text. Save the file as UTF-8.")
    found = re.search(r"\(byte (\d+)\)", message)
    at = offset + int(found[1]) if found else 0
    if "truncated" in message or (found and at >= len(data) - 1 and data[-1] not in b"]}"):
        return Refused(f"{name}: the JSON is cut off (incomplete). Write the file and send it again.")
    if not found:
        return Refused(f"{name}: {printable(message)}.")
    line = 1 + sum(
        data[start : min(start + MEGABYTE, at)].tobytes().count(b"\n") for start in range(0, at, MEGABYTE)
    )
    endings = [data[max(0, at - 12) : at + ahead].tobytes() for ahead in (0, 1, 3, 6)]
    causes = (
        cause for pattern, cause in _SYNTAX_CAUSES.items() if any(re.search(pattern, end) for end in endings)
    )
    return Refused(
        f"{name}, line {line:,}, near {quoted(_text(data[max(0, at - 24) : at + 12]))}: "
        + next(causes, "this is not valid JSON. Check its commas, quotes and brackets.")
    )


def _text(data: memoryview) -> str:
    return data.tobytes().decode(errors="replace")

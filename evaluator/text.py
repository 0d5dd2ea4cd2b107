"""Text that people send us: its encoding, and how messages quote it."""

import difflib
import json
import re
import unicodedata
from collections.abc import Iterable

from evaluator.errors import Refused


def encoding_of(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    return json.detect_encoding(data)


def decode_text(data: bytes, name: str) -> str:
    try:
        return data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Refused(f"{name}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None


def quoted(value: object) -> str:
    """Short, and without control characters."""
    if isinstance(value, str):
        return repr(value if len(value) <= 80 else f"{value[:30]}…{value[-49:]}")
    return printable(repr(value), 80)


def printable(text: str, limit: int = 200) -> str:
    shown = text[:limit]
    if not shown.isprintable():
        shown = "".join(letter if letter.isprintable() else "?" for letter in shown)
    return shown + "…" * (len(text) > limit)


def folded_class(name: str) -> str:
    """Class names are the same in any letter case, and with a space, `-` or `_`."""
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", name)).casefold() or name.strip()


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence with a space before it, or nothing."""
    by_folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(word[:80].casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[close[0]]!r}?" if close else ""

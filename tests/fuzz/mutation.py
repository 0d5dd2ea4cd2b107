"""Edits that keep a text's syntax. Edits of single bytes seldom get past its parser."""

import ast
import random
import re

_NUMBERS = (
    "0 1 2 -1 -0.0 0.5 1.5 255 256 4096 65536 99999 2147483647 2147483648 4294967296 9223372036854775807 "
    "18446744073709551616 1e-320 1e-30 1e6 1e9 3e38 1e39 1e308 -1e308 1e999 NaN Infinity .nan -.inf 0x10 1_0"
)
_VALUES = (
    r'null true "" "1" [] {} [[]] [null] [0,0] "\u0000" "\ud800" "\u001b[2J" *a &a ../a /a 2026-13-01 ² ٣'
)
_ODD = [word.encode() for word in (*_NUMBERS.split(), *_VALUES.split(), "", "\x1b", "9" * 5000, "[" * 2000)]
_TOKENS = [
    re.compile(pattern)
    for pattern in (
        rb"-?\d+(?:\.\d+)?",
        rb"[A-Za-z_]{2,}",
        rb'"[^"\n]*"',
        rb"\[[^\[\]]*\]|\{[^{}]*\}",
        rb'"\w+": ?[^,\[\]{}]+, ?|[\d.]+, ?|.*\n',
    )
]


def dictionary(source_files):
    """The words that the readers know: their short strings, and the fields of their records."""
    words = set()
    for file in source_files:
        for node in ast.walk(ast.parse(file.read_bytes())):
            match node:
                case ast.Constant(value=str(word)) | ast.AnnAssign(target=ast.Name(id=word)):
                    words.add(word.encode(errors="replace"))
    return sorted(word for word in words if re.fullmatch(rb"[\w./-]{1,30}", word))


def swap_token(data, words, seed):
    """A number, word, string, list or entry gives way to another, is doubled, or is left out."""
    rng = random.Random(seed)
    tokens = list(rng.choice(_TOKENS).finditer(data))
    if not tokens:
        return data + rng.choice(words)
    old, word = rng.choice(tokens), rng.choice(words)
    known = b'"%s"' % word if old[0].startswith(b'"') else word
    odd = rng.choice(_ODD)
    new = rng.choice([odd, odd, odd, known, rng.choice(tokens)[0], old[0] * 2, b""])
    if b"\0" in data and rng.random() < 0.5:  # A binary file's fields have fixed widths.
        new = new[: len(old[0])].ljust(len(old[0]), b"\0")
    return data[: old.start()] + new + data[old.end() :]

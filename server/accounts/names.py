"""The names of teams, users and tokens."""

import unicodedata

from server.errors import Denied

MAX_NAME_LENGTH = 80


def name_key(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def tidy_name(name: str, whose: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        raise Denied(422, "bad_name", f"A {whose}'s name has 1 to {MAX_NAME_LENGTH} printable characters.")
    return name

"""The class for "nothing to see", which each gesture task's folder spells in its own way."""

import re

NONE = "none"
_SPELLINGS = re.compile(r"\bnone[ _-]?(?:kick|ready)\b", re.IGNORECASE)


def with_plain_none(text: str) -> str:
    return _SPELLINGS.sub(NONE, text)

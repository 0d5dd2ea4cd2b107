"""JSON as Python writes it, with NaN and Infinity."""

import json
from typing import Any

import msgspec

from evaluator.text import quoted


def load_json(data: bytes | str) -> Any:
    """Raises ValueError or RecursionError. Any text in the result can be stored and printed."""
    try:
        return msgspec.json.decode(data)
    except (msgspec.DecodeError, ValueError):
        document = json.loads(data)
    try:
        msgspec.json.encode(document)
    except UnicodeEncodeError as error:
        raise ValueError(f"{quoted(error.object)} is not valid Unicode") from None
    return document

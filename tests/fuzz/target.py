"""What a fuzz target is, and archives in a form that survives a fuzzer's edits."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from evaluator.errors import Refused
from evaluator.sandbox.failures import ModelFailed

_NEXT_FILE = b"\n@@"


class Target(NamedTuple):
    seeds: list[bytes]
    """Each is valid."""
    read: Callable[[bytes], object]

    def attempt(self, data):
        with suppress(Refused, ModelFailed):
            self.read(data)


def bundle(files):
    """Names and contents, one after the other. In a real archive, a checksum would stop each edit."""
    encoded = {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}
    return b"".join(_NEXT_FILE + name.encode() + b"\n" + data for name, data in encoded.items())


def packed(data, pack):
    """A bundle as an archive, and anything else as it is."""
    if not data.startswith(_NEXT_FILE):
        return data
    parts = (part.partition(b"\n") for part in data.split(_NEXT_FILE)[1:])
    return pack({name[:200].replace(b"\0", b"").decode("latin-1") or "x": rest for name, _, rest in parts})

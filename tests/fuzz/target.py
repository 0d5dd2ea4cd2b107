"""What a fuzz target is, and what a clear refusal is."""

from collections.abc import Callable
from typing import NamedTuple

from evaluator.errors import Refused
from evaluator.sandbox.failures import ModelFailed

_LONGEST_LINE = 1500


class Target(NamedTuple):
    seeds: list[bytes]
    """Each is valid."""
    read: Callable[[bytes], object]
    sources: list[str]
    """Patterns of the readers' files, whose words make the fuzzer's dictionary."""

    def takes(self, data):
        """False for a clear refusal. Any other end is an error."""
        try:
            self.read(data)
        except Refused as refusal:
            check_message(str(refusal))
        except ModelFailed as failure:
            check_message(failure.detail or str(failure))
        else:
            return True
        return False


def check_message(message):
    assert message.strip(), "an empty message"
    for line in message.split("\n"):
        assert line.isprintable(), f"not printable: {line[:300]!r}"
        assert len(line) <= _LONGEST_LINE, f"too long: {line[:300]!r}"

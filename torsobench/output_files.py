"""Files that a command writes where the user says."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evaluator.errors import Refused


def check_output(output: Path, *inputs: Path) -> None:
    """Call it before work that is long or cannot be undone."""
    if output.exists() and any(output.samefile(path) for path in inputs):
        raise Refused(f"{output}: writing there would overwrite an input. Choose another file.")
    if not output.exists():
        with writing(output):
            tempfile.TemporaryFile(dir=output.parent).close()


@contextmanager
def writing(output: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refused(f"{output}: cannot write there ({error.strerror}). Choose another place.") from None

"""The evaluator's end of the frame protocol, and the clock."""

import fcntl
import mmap
import os
import select
import shutil
import sys
import tempfile
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from evaluator.sandbox import frame_protocol, mends
from evaluator.sandbox.failures import Category, ModelFailed
from evaluator.sandbox.fitting import LONGEST_SIDE
from evaluator.sandbox.frame_protocol import ANSWERS_FILE, FRAME_FILE, REQUESTS_FILE, Pixels
from evaluator.sandbox.processes import Process
from evaluator.sandbox.workspaces import open_to_all

_FRAME_BYTES = LONGEST_SIDE * LONGEST_SIDE * 3
_PATIENCE_SECONDS = 5.0
_OUT_OF_STEP = (
    "It must read a line from `requests`, the setup first, and then answer with a single line, "
    "which has no line break inside."
)


class EvaluatorEnd:
    """Both pipes are open here in both directions, so a model that never opens them blocks nothing."""

    def __init__(
        self, folder: Path, frame: mmap.mmap, answer_bytes: int, on_silence: Callable[[str], None] | None
    ) -> None:
        self._on_silence, self._is_setup = on_silence, True
        self.folder, self._frame, self._answer_bytes = folder, frame, answer_bytes
        self._requests = (folder / REQUESTS_FILE).open("r+b", buffering=0)
        self._answers = (folder / ANSWERS_FILE).open("r+b", buffering=0)
        os.set_blocking(self._requests.fileno(), False)
        os.set_blocking(self._answers.fileno(), False)

    def show(self, pixels: Pixels) -> None:
        # A model that is a line ahead would have each answer scored on the next frame.
        if _waiting_bytes(self._answers):
            raise ModelFailed("malformed_output", _OUT_OF_STEP)
        self._is_setup = False
        self._frame[: pixels.size] = pixels.data

    def ask(self, process: Process, request: bytes, seconds: float, late: Category) -> tuple[bytes, float]:
        """Returns the model's line, and the seconds from the start of the request to the end of that line."""
        answer = bytearray()
        readers = [self._answers.fileno(), process.fileno()]
        started = now = time.perf_counter()
        while not answer.endswith(b"\n"):
            if now - started > seconds:
                raise ModelFailed(late, f"No whole line came within {seconds:g} s. {self._mend(answer)}")
            if self._on_silence and now - started > _PATIENCE_SECONDS:
                self._on_silence(f"No answer yet, and the limit is {seconds:g} s. {self._mend(answer)}")
                self._on_silence = None
            if request:
                request = request[self._requests.write(request) or 0 :]
            writers = [self._requests] if request else []
            ready, _, _ = select.select(readers, writers, [], min(started + seconds - now, 1))
            if readers[0] in ready:
                with suppress(BlockingIOError):
                    answer += os.read(readers[0], 1 << 16)
            elif ready and not process.read_log():
                raise process.why_ended()
            now = time.perf_counter()
            if len(answer) > self._answer_bytes:
                raise ModelFailed("output_size", f"An answer may have {self._answer_bytes:,} bytes.")
        if request or answer.count(b"\n") > 1 or (not self._is_setup and _waiting_bytes(self._requests)):
            raise ModelFailed("malformed_output", _OUT_OF_STEP)
        return bytes(answer), now - started

    def _mend(self, answer: bytearray) -> str:
        has_read = not _waiting_bytes(self._requests)
        return mends.for_silence(has_read=has_read, has_begun=bool(answer), is_setup=self._is_setup)

    def close(self) -> None:
        self._requests.close()
        self._answers.close()


def _waiting_bytes(pipe: IO[bytes]) -> int:
    return int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)


@contextmanager
def open_channel(
    workspace: Path, answer_bytes: int, on_silence: Callable[[str], None] | None = None
) -> Iterator[EvaluatorEnd]:
    with ExitStack() as held:
        folder = Path(held.enter_context(tempfile.TemporaryDirectory(prefix="channel-", dir=workspace)))
        shutil.copy(frame_protocol.__file__, folder)
        with (folder / FRAME_FILE).open("w+b") as file:
            file.truncate(_FRAME_BYTES)
            frame = held.enter_context(mmap.mmap(file.fileno(), 0))
        os.mkfifo(folder / REQUESTS_FILE)
        os.mkfifo(folder / ANSWERS_FILE)
        open_to_all(folder)
        (folder / ANSWERS_FILE).chmod(0o622)
        end = EvaluatorEnd(folder, frame, answer_bytes, on_silence)
        held.callback(end.close)
        yield end

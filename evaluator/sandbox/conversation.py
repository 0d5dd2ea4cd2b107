"""One pass of a model over frames: one at a time, each answered before the next is shown."""

import hashlib
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from evaluator.byte_sizes import MEGABYTE
from evaluator.sandbox.channel import EvaluatorEnd, open_channel
from evaluator.sandbox.failures import ModelFailed, SandboxFault
from evaluator.sandbox.fitting import LONGEST_SIDE, Size, fit
from evaluator.sandbox.frame_protocol import VERSION, Colour, Fit, FrameFormat, Pixels, Setup
from evaluator.sandbox.model_side import Frame, Frames, Placement, Recorder, decode_known_keys
from evaluator.sandbox.processes import Launch, Process
from evaluator.text import printable

Start = Callable[[Launch], AbstractContextManager[Process]]
Progress = Callable[[int, int], None]
"""Called with the frames done and the frames in all, outside the clock. It may raise to end the run."""

WARM_UP_FRAMES = 10
_WARM_UP_SECONDS = 1.0
_BATCH_BYTES, _BATCH_FRAMES = 192 * MEGABYTE, 256
_MOST_CALLED_NAMES = 100
_EXCERPT_BYTES = 200

_Side = Annotated[int, msgspec.Meta(ge=1, le=LONGEST_SIDE)]
_FileName = Annotated[str, msgspec.Meta(max_length=1000)]


class _Format(msgspec.Struct, forbid_unknown_fields=True):
    width: _Side | None = None
    height: _Side | None = None
    colour: Colour = "rgb"
    fit: Fit = "stretch"
    pad: Annotated[int, msgspec.Meta(ge=0, le=255)] = FrameFormat().pad
    patch: tuple[_Side, _Side] | None = None
    patch_distance: Annotated[float, msgspec.Meta(ge=1, le=1e6)] | None = None

    def __post_init__(self) -> None:
        if (self.width is None) != (self.height is None):
            raise ValueError("Give both `width` and `height`, or neither")
        if self.patch_distance and not self.patch:
            raise ValueError("`patch_distance` needs a `patch`")
        if self.colour == "yuyv" and self.width and self.width % 2:
            raise ValueError("A YUYV frame has an even `width`")


class _Envelope(msgspec.Struct):
    """What any line may hold, whatever the track."""

    error: str | None = None
    calls: dict[_FileName, Annotated[int, msgspec.Meta(ge=0, le=10**6)]] | None = None


class _Prepared(NamedTuple):
    pixels: Pixels
    request: bytes
    placement: Placement


@dataclass
class Transcript:
    recorder: Recorder
    seconds: list[float] = field(default_factory=list)
    cpu_seconds: float | None = None
    calls: Counter[str] | None = None
    log: str = ""


class Conversation:
    def __init__(self, end: EvaluatorEnd, process: Process, launch: Launch, frames: Frames) -> None:
        self._end, self._process, self._launch, self._frames = end, process, launch, frames
        self._wanted = FrameFormat()
        self._camera: Size | None = None
        self.transcript = Transcript(frames.new_recorder())

    def begin(self, camera: Size | None) -> None:
        """Agrees on the format, and warms the model up on noise, which it cannot use for a real frame."""
        frames, limits = self._frames, self._launch.limits
        cores = len(self._launch.cores)
        setup = Setup(
            frames.track, [*frames.classes], [*frames.inputs], camera and [*camera], cores, frames.keypoints
        )
        request = msgspec.json.encode({"protocol": VERSION, **setup._asdict()}) + b"\n"
        line, _ = self._end.ask(self._process, request, limits.startup_seconds, "startup_time")
        with _reading(line, "Its first line, the format"):
            self._wanted = FrameFormat(**msgspec.structs.asdict(decode_known_keys(line, _Format, _Format)))
            if self._wanted.patch and not frames.allows_patch:
                raise ValueError(f"the {frames.track} track gives whole frames. Remove `patch`")
        self._camera = camera

        image, inputs = frames.load(frames.rows[0])
        noise = image if image is None else np.random.default_rng(0).integers(0, 256, image.shape, np.uint8)
        frame, spent = self._prepare(Frame(noise, inputs)), 0.0
        for number in range(WARM_UP_FRAMES):
            self._end.show(frame.pixels)
            seconds = limits.frame_seconds if number else max(limits.frame_seconds, limits.startup_seconds)
            line, taken = self._end.ask(self._process, frame.request, seconds, "frame_time")
            with _reading(line, "A warm-up answer"):
                frames.new_recorder().add(frames.rows[0], line, frame.placement)
            if (spent := spent + taken) > _WARM_UP_SECONDS and number:
                break

    def show_frames(self, progress: Progress, *, count_cpu: bool) -> None:
        limits, times, total = self._launch.limits, self.transcript.seconds, len(self._frames.rows)
        cpu_before = self._process.cpu_seconds() if count_cpu else None
        spent = 0.0
        for batch in self._batches():
            progress(len(times), total)
            reported = time.monotonic()
            answers: list[tuple[int, bytes, Placement]] = []
            unread_bytes = 0
            for row, frame in batch:
                self._end.show(frame.pixels)
                line, taken = self._end.ask(self._process, frame.request, limits.frame_seconds, "frame_time")
                times.append(taken)
                answers.append((row, line, frame.placement))
                if (spent := spent + taken) > limits.total_seconds:
                    detail = f"It answered {len(times)} of {total} frames in {limits.total_seconds:g} s."
                    raise ModelFailed("total_time", detail)
                unread_bytes += len(line)
                if b'"error"' in line or unread_bytes > _BATCH_BYTES or time.monotonic() - reported > 1:
                    self._record(answers)
                    progress(len(times), total)
                    reported, answers, unread_bytes = time.monotonic(), [], 0
            self._record(answers)
        # An engine reports 0 for a container that has ended, which must not wipe out its work.
        if cpu_before is not None and (cpu_after := self._process.cpu_seconds()) is not None:
            if cpu_after < cpu_before or cpu_after == 0:
                self._process.wait(5)
                raise ModelFailed(
                    self._process.why_ended().category, "It must wait for the end of `requests`."
                )
            self.transcript.cpu_seconds = cpu_after - cpu_before
        progress(total, total)

    def _batches(self) -> Iterator[list[tuple[int, _Prepared]]]:
        """Frames are decoded ahead, because decoding between two frames would empty the model's caches."""
        batch: list[tuple[int, _Prepared]] = []
        size = 0
        for row in self._frames.rows:
            frame = self._prepare(self._frames.load(row))
            batch.append((row, frame))
            size += frame.pixels.size
            if size >= _BATCH_BYTES or len(batch) == _BATCH_FRAMES:
                yield batch
                batch.clear()
                size = 0
        if batch:
            yield batch

    def _prepare(self, frame: Frame) -> _Prepared:
        if frame.image is None:
            pixels, placement = np.empty((0, 0, 3), np.uint8), Placement(0, 0, 0, 0)
        else:
            pixels, placement = fit(frame.image, self._camera, self._wanted, frame.inputs.get("distance", 0))
        request = {"width": pixels.shape[1], "height": pixels.shape[0], "inputs": frame.inputs}
        return _Prepared(pixels, msgspec.json.encode(request) + b"\n", placement)

    def _record(self, answers: Sequence[tuple[int, bytes, Placement]]) -> None:
        transcript = self.transcript
        for number, (row, line, placement) in enumerate(answers, len(transcript.seconds) - len(answers) + 1):
            with _reading(line, f"The answer to frame {number}") as envelope:
                transcript.recorder.add(row, line, placement)
                if envelope.calls is not None:
                    transcript.calls = transcript.calls or Counter()
                    transcript.calls.update(envelope.calls)
                    if len(transcript.calls) > _MOST_CALLED_NAMES:
                        raise ValueError(f"`calls` may name {_MOST_CALLED_NAMES} networks")


@contextmanager
def _reading(line: bytes, place: str) -> Iterator[_Envelope]:
    try:
        envelope = msgspec.json.decode(line, type=_Envelope)
        if envelope.error is not None:
            raise ModelFailed("gave_up", printable(envelope.error, 2000))
        yield envelope
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        detail = f"{place}: {printable(str(error), 400)}. It sent: {_excerpt(line, str(error))}"
        raise ModelFailed("malformed_output", detail) from None


def _excerpt(line: bytes, error: str) -> str:
    """Around the byte that the error names, if it names one."""
    named = re.search(r"\(byte (\d+)\)$", error)
    start = max(0, int(named[1]) - _EXCERPT_BYTES // 2) if named else 0
    text = line[start : start + _EXCERPT_BYTES].decode(errors="replace").strip()
    return "…" * (start > 0) + printable(text, _EXCERPT_BYTES)


def shuffled(frames: Frames, key: bytes) -> Frames:
    """The same order for everybody, which nobody can know without the key."""
    digest = hashlib.sha256(key).digest()
    return frames.only(sorted(frames.rows, key=lambda row: hashlib.blake2s(b"%d" % row, key=digest).digest()))


def converse(
    start: Start,
    workspace: Path,
    launch: Launch,
    frames: Frames,
    *,
    camera: Size | None,
    progress: Progress = lambda done, total: None,
    count_cpu: bool = False,
) -> Transcript:
    if not frames.rows:
        raise SandboxFault("There are no frames to run the model on.")
    with (
        open_channel(workspace, launch.limits.answer_bytes, launch.on_silence) as end,
        start(replace(launch, channel=end.folder)) as process,
    ):
        conversation = Conversation(end, process, launch, frames)
        try:
            conversation.begin(camera)
            conversation.show_frames(progress, count_cpu=count_cpu)
        except ModelFailed as failure:
            _say_goodbye(end, process)
            raise ModelFailed(failure.category, failure.detail, process.log) from None
        _say_goodbye(end, process)
        conversation.transcript.log = process.log
        return conversation.transcript


def _say_goodbye(end: EvaluatorEnd, process: Process) -> None:
    """Gives the model a moment to finish its log."""
    end.close()
    with suppress(ModelFailed):
        process.wait(2)

"""The training loop of every reference model: seeded, resumable, on a CPU or a GPU.

A batch depends only on the seed and the step, so a resumed run ends with the weights of an unbroken one.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from evaluator.errors import Refused
from reference_models.checkpoints import Checkpoint, read_checkpoint, write_checkpoint
from reference_models.optimizer import Optimizer
from reference_models.plan import Plan
from reference_models.progress import progress_bar

Model = TypeVar("Model", bound=nn.Module)
Batch = Sequence[NDArray[Any]]

_WARM_UP_SHARE = 0.03
_SECONDS_BETWEEN_CHECKPOINTS = 30
_GPU_FEEDERS = 8


@dataclass(frozen=True)
class Task(Generic[Model]):
    build: Callable[[], Model]
    """Called once the seed is set."""
    examples: int
    batch: Callable[[NDArray[np.int64], np.random.Generator], Batch]
    """The augmented examples of these numbers. It may be called from several threads."""
    loss: Callable[[Model, Sequence[Tensor]], Tensor]
    """Runs under autocast: take the model's output to float32 where precision matters."""
    identity: Mapping[str, str]
    """What the model and the data are. A checkpoint keeps it, and resumes only the same."""


class Trained(NamedTuple):
    losses: list[float]
    """One per step, with those from before a resume."""
    resumed_at: int


def train(
    task: Task[Model], plan: Plan, *, device: str = "auto", checkpoint: Path | None = None
) -> tuple[Model, Trained]:
    """Returns the model on the CPU, in evaluation mode."""
    target = _choose_device(device)
    torch.manual_seed(plan.seed)
    model = task.build().to(target, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimizer = Optimizer(model)
    settings = {**task.identity, **{key: str(value) for key, value in asdict(plan).items()}}
    losses = _resume(checkpoint, settings, model, optimizer)
    resumed_at, saved_at = len(losses), time.monotonic()
    with progress_bar("Training", plan.steps, resumed_at) as advance:
        for step, batch in _batches(task, plan, resumed_at, _GPU_FEEDERS if target.type != "cpu" else 0):
            torch.default_generator.manual_seed(plan.seed * plan.steps + step)
            with torch.autocast(target.type, torch.bfloat16, enabled=_has_bfloat16(target)):
                loss = task.loss(model, [torch.from_numpy(array).to(target) for array in batch])
            optimizer.descend(loss, plan.learning_rate * _schedule(step, plan.steps))
            losses.append(loss.item())
            if not math.isfinite(losses[-1]):
                raise Refused(
                    f"The training diverged at step {step + 1}. Start anew with a lower learning rate."
                )
            advance(f"loss {fmean(losses[-50:]):.3f}")
            due = time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS or len(losses) == plan.steps
            if checkpoint and due:
                write_checkpoint(
                    checkpoint, Checkpoint(settings, losses, model.state_dict(), optimizer.state())
                )
                saved_at = time.monotonic()
    return model.cpu().eval(), Trained(losses, resumed_at)


def _choose_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise Refused("PyTorch finds no CUDA GPU here. Install its CUDA build, or train with `--device cpu`.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def _schedule(step: int, steps: int) -> float:
    """Up quickly, then down in a straight line."""
    return min((step + 1) / (_WARM_UP_SHARE * steps), 1 - step / steps)


def _resume(
    path: Path | None, settings: dict[str, str], model: nn.Module, optimizer: Optimizer
) -> list[float]:
    if path is None or not path.exists():
        return []
    saved = read_checkpoint(path)
    if changed := [
        key.replace("_", " ") for key, value in settings.items() if saved.settings.get(key) != value
    ]:
        raise Refused(
            f"{path} is from a training that differs in: {', '.join(changed)}. "
            "Give the same settings to resume it, or another output folder to start anew."
        )
    model.load_state_dict(saved.model)
    optimizer.restore(saved.optimizer)
    return saved.losses


def _batches(task: Task[Model], plan: Plan, start: int, feeders: int) -> Iterator[tuple[int, Batch]]:
    """With feeders, those threads prepare the next batches while the GPU works."""

    def prepare(step: int) -> tuple[int, Batch]:
        positions = np.arange(step * plan.batch_size, (step + 1) * plan.batch_size)
        epochs, places = np.divmod(positions, task.examples)
        rows = [
            np.random.default_rng([plan.seed, 0, epoch]).permutation(task.examples)[places[epochs == epoch]]
            for epoch in np.unique(epochs)
        ]
        return step, task.batch(np.concatenate(rows), np.random.default_rng([plan.seed, 1, step]))

    steps = range(start, plan.steps)
    if not feeders:
        yield from map(prepare, steps)
        return
    with ThreadPoolExecutor(feeders) as pool:
        pending = deque(pool.submit(prepare, step) for step in steps[:feeders])
        for step in steps[feeders:]:
            pending.append(pool.submit(prepare, step))
            yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _has_bfloat16(device: torch.device) -> bool:
    """In hardware: where it is emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())

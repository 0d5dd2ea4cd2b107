"""The folder that all workers of a machine share: a workspace per submission, and a lock per core.

Every lock is a `flock`, so it ends with its process, however that ends.
"""

import fcntl
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from evaluator.sandbox.failures import SandboxUnavailable

_PREFIX = "run-"


def prepare_folder(folder: Path) -> Path:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SandboxUnavailable(f"{error}. Name another folder in TORSOBENCH_SANDBOX.") from None
    if os.getuid() != 0 and folder.stat().st_uid != os.getuid():
        raise SandboxUnavailable(f"{folder} is another user's. Name another folder in TORSOBENCH_SANDBOX.")
    return folder.resolve()


@contextmanager
def locked(folder: Path, *, wait: bool) -> Iterator[bool]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            taken = True
        except BlockingIOError:
            taken = False
        yield taken
    finally:
        os.close(descriptor)


@contextmanager
def new_workspace(folder: Path) -> Iterator[Path]:
    """Only its owner can enter it. What lies inside is open to all, for the container's user."""
    with ExitStack() as held:
        with locked(folder, wait=True):
            workspace = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=folder))
            held.enter_context(locked(workspace, wait=True))
        held.callback(shutil.rmtree, workspace, ignore_errors=True)
        yield workspace


def is_abandoned(folder: Path, workspace: Path) -> bool:
    """Workspaces in another folder are another installation's, and we cannot tell."""
    if workspace.parent != folder:
        return False
    try:
        with locked(folder, wait=True), locked(workspace, wait=False) as taken:
            return taken
    except FileNotFoundError:
        return True


def remove_abandoned(folder: Path) -> None:
    for workspace in folder.glob(f"{_PREFIX}*"):
        if is_abandoned(folder, workspace):
            shutil.rmtree(workspace, ignore_errors=True)


def open_to_all(folder: Path) -> None:
    """Whatever the umask."""
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)


def usable_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else list(range(os.cpu_count() or 1))


@contextmanager
def hold_cores(folder: Path, allowed: Sequence[int] | None, count: int) -> Iterator[list[int]]:
    """Waits for cores on which no other timed run takes place, and moves this thread onto them."""
    if allowed is None:
        usable = usable_cores()
        # The first is left to the server and the scoring where the others suffice.
        allowed = usable[1:] if len(usable) > count else usable
    if len(allowed) < count:
        raise SandboxUnavailable(f"The profile has {count} cores, but models have only {len(allowed)} here.")
    while True:
        with ExitStack() as held:
            cores: list[int] = []
            with locked(folder, wait=True):
                for core in reversed(allowed):
                    (folder / f"core-{core}").mkdir(exist_ok=True)
                    if len(cores) < count and held.enter_context(locked(folder / f"core-{core}", wait=False)):
                        cores.append(core)
            if len(cores) == count:
                held.enter_context(_pinned(cores))
                yield sorted(cores)
                return
        time.sleep(0.2)


def share_taken_by_others() -> float:
    """Keeps this thread busy for a moment, and sees how much of that time it did not get."""
    started, cpu_started = time.perf_counter(), time.thread_time()
    while (elapsed := time.perf_counter() - started) < 0.05:
        pass
    return max(0.0, 1 - (time.thread_time() - cpu_started) / elapsed)


@contextmanager
def _pinned(cores: Sequence[int]) -> Iterator[None]:
    """On the model's own core, a frame is handed over without waking another, and the core never idles."""
    if sys.platform != "linux":
        yield
        return
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)

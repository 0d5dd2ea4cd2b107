import os
import subprocess
import sys
import threading

import pytest

from evaluator.sandbox.failures import SandboxUnavailable
from evaluator.sandbox.settings import Settings
from evaluator.sandbox.workspaces import (
    hold_cores,
    is_abandoned,
    new_workspace,
    remove_abandoned,
    usable_cores,
)

HOLDER = """
import sys, pathlib
from evaluator.sandbox.workspaces import hold_cores, new_workspace, usable_cores
folder = pathlib.Path(sys.argv[1])
with new_workspace(folder) as workspace, hold_cores(folder, usable_cores()[:1], 1):
    print(workspace.name, flush=True)
    input()
"""


@pytest.fixture
def other_worker(tmp_path):
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, "-c", HOLDER, tmp_path], stdin=pipe, stdout=pipe, text=True
    ) as worker:
        yield worker, tmp_path / worker.stdout.readline().strip()
        worker.kill()


def test_a_core_is_waited_for_until_its_holder_dies(tmp_path, other_worker):
    got = []

    def wait_for_core():
        with hold_cores(tmp_path, usable_cores()[:1], 1) as cores:
            got.append(cores)

    waiter = threading.Thread(target=wait_for_core)
    waiter.start()
    waiter.join(0.5)
    assert not got
    other_worker[0].kill()
    waiter.join()
    assert got == [usable_cores()[:1]]


def test_a_workspace_is_abandoned_only_once_its_worker_is_dead(tmp_path, other_worker):
    worker, workspace = other_worker
    remove_abandoned(tmp_path)
    assert workspace.is_dir()
    worker.kill()
    worker.wait()
    with new_workspace(tmp_path) as own:
        remove_abandoned(tmp_path)
        assert own.is_dir()
    assert not workspace.exists()
    assert is_abandoned(tmp_path, workspace)
    assert not is_abandoned(tmp_path, tmp_path / "another-installation" / "run-1")


def test_the_thread_moves_to_the_core_and_back(tmp_path):
    before = os.sched_getaffinity(0)
    with hold_cores(tmp_path, None, 1) as cores:
        assert os.sched_getaffinity(0) == set(cores) == {max(before)}
    assert os.sched_getaffinity(0) == before


def test_more_cores_than_there_are(tmp_path):
    with pytest.raises(SandboxUnavailable, match="999 cores"), hold_cores(tmp_path, None, 999):
        pass


def test_settings_refuse_cores_that_do_not_exist(monkeypatch, sandbox_folder):
    monkeypatch.setenv("TORSOBENCH_MODEL_CORES", str(usable_cores()[0]))
    assert Settings.from_environment().cores == (usable_cores()[0],)
    monkeypatch.setenv("TORSOBENCH_MODEL_CORES", "0,9999")
    with pytest.raises(SandboxUnavailable, match="TORSOBENCH_MODEL_CORES"):
        Settings.from_environment()

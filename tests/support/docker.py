"""Fixtures with a real engine. `. .ci/start-docker` provides one, and without it they skip."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from evaluator.sandbox.engine import Engine
from evaluator.sandbox.runner_image import build_runner_image, runner_tag
from evaluator.sandbox.settings import Settings, engine_command
from evaluator.sandbox.workspaces import locked
from tests.support.image_archives import docker_files, tar_of, write_archive

STARTERS = Path(__file__).resolve().parents[2] / "docker"


@pytest.fixture(scope="session")
def engine():
    """Only ever the engine that was started for tests, never a developer's own."""
    if not all(map(os.environ.get, ("DOCKER_HOST", "TORSOBENCH_TEST_BASE", "TORSOBENCH_TEST_WHEELS"))):
        pytest.skip("no Docker engine for tests: source .ci/start-docker")
    return Engine(engine_command())


@pytest.fixture(scope="session")
def runner_image(engine):
    wheels = Path(os.environ["TORSOBENCH_TEST_WHEELS"])
    with locked(wheels, wait=True):
        if not engine.image_id(runner_tag()):
            build_runner_image(engine, os.environ["TORSOBENCH_TEST_BASE"], wheels)
    return runner_tag()


@pytest.fixture(scope="session")
def sandbox_folder(tmp_path_factory):
    """A folder of this process's own, so that it waits for no other's cores. Child processes inherit it."""
    folder = tmp_path_factory.mktemp("sandbox")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TORSOBENCH_SANDBOX", str(folder))
        yield folder


@pytest.fixture(scope="session")
def sandbox(runner_image, sandbox_folder):
    from evaluator.sandbox.sandbox import Sandbox  # It brings onnx and OpenCV, which most tests are spared.

    return Sandbox.proven(Settings.from_environment())


def _build_starter(engine, name, folder, *options):
    """Builds and saves a copy, as a team does."""
    context = shutil.copytree(STARTERS / name, folder / name)
    for wheel in Path(os.environ["TORSOBENCH_TEST_WHEELS"]).glob("numpy-*.whl"):
        shutil.copy(wheel, context)
    tag = f"torsobench-test-{name}:{os.getpid()}"
    base = f"--build-arg=BASE={os.environ['TORSOBENCH_TEST_BASE']}"
    subprocess.run(
        [*engine.command, "build", "--network=none", "-t", tag, base, *options, context], check=True
    )
    engine.call("save", "-o", str(folder / "model.tar"), tag)
    engine.call("rmi", "--no-prune", tag)
    return folder / "model.tar"


@pytest.fixture(scope="session")
def python_starter(engine, tmp_path_factory):
    """The archive's path. It has some hundred megabytes, so tests that use it are slow."""
    offline = "--build-arg=PIP_OPTIONS=--no-index --find-links ."
    archive = _build_starter(engine, "starter-python", tmp_path_factory.mktemp("starter"), offline)
    yield archive
    archive.unlink()


@pytest.fixture(scope="session")
def c_starter(engine, tmp_path_factory):
    return _build_starter(engine, "starter-c", tmp_path_factory.mktemp("starter"))


@pytest.fixture(scope="session")
def misbehaving_program(engine):
    script = "gcc -static -x c -o /tmp/model - && cat /tmp/model"
    command = ["run", "--rm", "-i", "--network=none", os.environ["TORSOBENCH_TEST_BASE"], "sh", "-c", script]
    source = Path(__file__).with_name("misbehaving_model.c").read_bytes()
    return subprocess.run(
        [*engine.command, *command], input=source, stdout=subprocess.PIPE, check=True
    ).stdout


@pytest.fixture
def misbehaving_image(misbehaving_program, tmp_path):
    """Makes the archive of a tiny image. misbehaving_model.c has the modes; any other behaves well.

    It prints MARKER with each frame. It misbehaves from request `start`: a practice run has at most 18.
    """

    def make(mode, start=0, *, files=None, form=docker_files, gzipped=False, **settings):
        layer = tar_of({"model": misbehaving_program, "volume": None, **(files or {})})
        content = form([layer], **{"Cmd": ["/model", mode, str(start)], **settings})
        return write_archive(tmp_path / f"{mode}.tar", content, gzipped=gzipped)

    return make

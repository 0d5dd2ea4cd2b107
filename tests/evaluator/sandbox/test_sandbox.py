"""Each guard, against a real engine."""

import json
import os
import re
import shlex
import stat
from dataclasses import replace

import pytest

from evaluator.budget.profiles import BUILT_IN_PROFILES, Profile
from evaluator.byte_sizes import MEGABYTE
from evaluator.errors import Refused
from evaluator.sandbox.engine import OWNER_LABEL
from evaluator.sandbox.failures import ModelFailed, SandboxFault, SandboxUnavailable
from evaluator.sandbox.limits import RunLimits
from evaluator.sandbox.sandbox import Sandbox
from evaluator.sandbox.settings import Settings
from evaluator.sandbox.workspaces import new_workspace
from evaluator.tracks import get_track
from tests.support.image_archives import OwnersOnly, digest, docker_files, oci_files, tar_of, write_archive
from tests.support.onnx_models import patch_detector, save

UNTIMED = Profile(mflop=100, memory_mb=256)


def owned(engine, folder):
    found = []
    for kind in ("container", "image"):
        for item in engine.call(kind, "ls", "-aq", f"--filter=label={OWNER_LABEL}").split():
            try:
                found += [item] * (str(folder) in engine.call(kind, "inspect", item))
            except SandboxFault:
                continue  # Another test's, just removed.
    return found


@pytest.fixture
def run(patch_frames, tmp_path):
    def run(model, profile=UNTIMED, **options):
        return model.run(patch_frames, profile, tmp_path / "out.json", key=b"k", onnx_only=False, **options)

    return run


def wrapped_engine(folder, sandbox, script):
    """The same engine behind a shell script, which may change its arguments first."""
    path = folder / "engine"
    path.write_text(f'#!/bin/bash\n{script}\nexec {shlex.join(sandbox.engine.command)} "$@"\n')
    path.chmod(stat.S_IRWXU)
    return replace(sandbox.settings, command=str(path))


def test_a_model_sees_one_frame_and_nothing_else(sandbox, misbehaving_image, patch_frames, patches):
    with sandbox.prepare(misbehaving_image("look-around"), "a.tar") as model:
        log = model.practice(patch_frames, UNTIMED)

    def seen(what):
        return set(re.findall(f"^{what} (.*)", log, re.MULTILINE))

    assert seen("interface") == {"lo"}
    assert (seen("user"), seen("cores"), seen("frame writable")) == ({"65534"}, {"1"}, {"0"})
    assert seen("file") == {
        f"/torsobench/{name}" for name in ("frame", "requests", "answers", "frame_protocol.py")
    }
    assert seen("beyond the frame") == {"0"}
    assert seen("MARKER request") == {'{"width":640,"height":480,"inputs":{}}'}
    mounts = [line.split() for line in seen("mount")]
    assert {kind for _, _, kind, flags, *_ in mounts if flags.startswith("rw")} <= {
        "tmpfs",
        "proc",
        "devpts",
        "mqueue",
    }
    assert "secret" not in log and str(patches.labels_file.parent) not in log
    assert not owned(sandbox.engine, sandbox.settings.folder)
    assert not list(sandbox.settings.folder.glob("run-*"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mode", "limits", "category"),
    [
        ("memory", {}, "memory"),
        ("processes", {}, "processes"),
        ("fill-tmp", {}, "disk"),
        ("fill-volume", {}, "disk"),
        ("hang", {"frame_seconds": 0.5}, "frame_time"),
        ("never-ready", {"startup_seconds": 1}, "startup_time"),
        ("slow", {"total_seconds": 0.2}, "total_time"),
        ("endless-answer", {}, "output_size"),
        ("endless-log", {"log_bytes": 2 * MEGABYTE}, "output_size"),
        ("garbage", {}, "malformed_output"),
        ("two-lines", {}, "malformed_output"),
        ("give-up", {}, "gave_up"),
        ("crash", {}, "crashed"),
    ],
)
def test_each_limit_has_its_verdict(sandbox, misbehaving_image, patch_frames, mode, limits, category):
    strict = replace(sandbox, settings=replace(sandbox.settings, limits=RunLimits(**limits)))
    image = misbehaving_image(mode, 11, Volumes={"/volume": {}})
    with strict.prepare(image, "a.tar") as model, pytest.raises(ModelFailed) as caught:
        model.practice(patch_frames, UNTIMED)
    assert caught.value.category == category, caught.value.args
    assert not owned(sandbox.engine, sandbox.settings.folder)


@pytest.mark.parametrize(
    ("command", "mend"),
    [
        ("/absent", "must name a file"),
        ("/bin/sh", "as a list"),
        ("/volume", ""),
        ("/text", "another processor"),
        ("/script", "interpreter"),
        ("/private", "chmod"),
    ],
)
def test_a_command_that_cannot_start_is_the_images_fault(
    sandbox, misbehaving_image, patch_frames, command, mend
):
    files = {"text": b"no program", "script": b"#!/absent\n", "private": OwnersOnly(b"#!/model\n")}
    image = misbehaving_image("well", Cmd=[command], files=files)
    with sandbox.prepare(image, "a.tar") as model, pytest.raises(ModelFailed) as caught:
        model.practice(patch_frames, None)
    assert caught.value.category == "crashed"
    assert command in caught.value.detail + caught.value.log
    assert mend in caught.value.detail


def test_an_archive_cannot_take_the_runners_tag(sandbox, runner_image, misbehaving_image):
    with sandbox.prepare(misbehaving_image("well", tags=[runner_image]), "a.tar"):
        assert sandbox.engine.image_id(runner_image) == sandbox.runner_image
    assert sandbox.engine.image_id(runner_image) == sandbox.runner_image


@pytest.mark.slow
def test_uploading_the_runner_itself_does_not_get_it_removed(sandbox, runner_image, tmp_path):
    """Given a command, which is a change of its settings alone."""
    container = sandbox.engine.call("create", runner_image, "python3")
    twin = sandbox.engine.call("commit", container)
    sandbox.engine.call("rm", container)
    sandbox.engine.call("save", "-o", str(tmp_path / "a.tar"), twin)
    with sandbox.prepare(tmp_path / "a.tar", "a.tar"):
        (tmp_path / "a.tar").unlink()
    sandbox.engine.call("rmi", "--no-prune", twin)  # It fails if the image is gone.
    assert sandbox.engine.image_id(runner_image) == sandbox.runner_image


def test_two_uploads_of_one_gzipped_oci_image_leave_each_other_alone(
    sandbox, misbehaving_image, patch_frames
):
    image = misbehaving_image("well", form=oci_files, gzipped=True)
    with sandbox.prepare(image, "a.tar") as model:
        with sandbox.prepare(image, "b.tar"):
            pass
        assert "MARKER" in model.practice(patch_frames, None)


def test_bad_files_are_refused(sandbox, misbehaving_image, tmp_path):
    with pytest.raises(Refused, match=r"^a\.tar: the image is for 'linux/s390x'"):
        sandbox.prepare(misbehaving_image("well", architecture="s390x"), "a.tar").__enter__()

    layer = tar_of({"model": os.urandom(8)})
    files = docker_files([layer]) | {f"{digest(layer)[7:]}/layer.tar": tar_of({"model": b"changed"})}
    with pytest.raises(Refused, match=r"^a\.tar: a layer is damaged"):
        sandbox.prepare(write_archive(tmp_path / "a", files), "a.tar").__enter__()

    (tmp_path / "b").write_bytes(patch_detector().SerializeToString()[:500])
    with pytest.raises(Refused, match=r"^b\.onnx: "):
        sandbox.prepare(tmp_path / "b", "b.onnx").__enter__()


def test_only_dead_workers_leftovers_are_removed(sandbox, engine, runner_image):
    folder = sandbox.settings.folder

    def leave(workspace):
        label = f"--label={OWNER_LABEL}={workspace}"
        return engine.call("run", "--detach", "--network=none", label, runner_image, "sleep", "600")

    with new_workspace(folder) as alive:
        kept, dead = [leave(alive), leave(folder / "elsewhere/run-1")], leave(folder / "run-dead")
        try:
            Sandbox.proven(sandbox.settings)
            running = engine.call("ps", "--quiet", "--no-trunc").split()
            assert set(kept) <= set(running)
            assert dead not in running
        finally:
            engine.call("rm", "--force", *kept)


def test_an_engine_that_ignores_limits_takes_no_models(sandbox, tmp_path):
    ignored = "--memory*|--pids-limit*|--cpuset-cpus*|--read-only|--cap-drop*"
    script = f'for one; do shift; case $one in {ignored}) ;; *) set -- "$@" "$one";; esac; done'
    with pytest.raises(SandboxUnavailable, match=r"limits on processes, (cores, )?disk, privileges, memory"):
        Sandbox.proven(wrapped_engine(tmp_path, sandbox, script))


def test_without_an_engine_the_message_says_so(tmp_path):
    with pytest.raises(SandboxUnavailable, match="No container engine answers"):
        Sandbox.proven(Settings(folder=tmp_path, command=str(tmp_path / "absent")))


def test_an_engine_that_fails_is_not_the_teams_fault(sandbox, misbehaving_image, patch_frames, tmp_path):
    flaky = Sandbox.at_home(wrapped_engine(tmp_path, sandbox, '[ "$1" = start ] && exit 1'))
    with flaky.prepare(misbehaving_image("well"), "a.tar") as model, pytest.raises(SandboxFault):
        model.practice(patch_frames, None)


@pytest.mark.slow
def test_declared_flops_and_a_silent_hidden_run(sandbox, misbehaving_image, run):
    files = {
        "models": None,
        "models/patches.onnx": patch_detector().SerializeToString(),
        "models/bad.onnx": b"?",
    }
    with sandbox.prepare(misbehaving_image("declare", files=files), "a.tar") as model:
        result = run(model)
    assert (result.budget.flops, result.budget.flops_basis) == (3 * 18 * 160 * 128, "declared")
    assert "MARKER" not in repr(result) + result.predictions.read_text()


def test_a_declaration_that_cannot_be_counted_fails_nothing(sandbox, misbehaving_image, patch_frames):
    with sandbox.prepare(misbehaving_image("declare"), "a.tar") as model:
        assert "No FLOPs are shown, because of 'patches.onnx'" in model.practice(patch_frames, None)


@pytest.mark.slow
def test_work_between_frames_is_charged(sandbox, misbehaving_image, run):
    with sandbox.prepare(misbehaving_image("work-between"), "a.tar") as model:
        busy = run(model).measurement
    with sandbox.prepare(misbehaving_image("quiet"), "a.tar") as model:
        idle = run(model).measurement
    assert busy.cpu_ms > 10 * idle.cpu_ms


@pytest.mark.slow
def test_onnx_gives_the_same_predictions_as_at_home(sandbox, run, tmp_path):
    path = save(patch_detector(), tmp_path / "upload")
    with sandbox.prepare(path, "a.onnx") as model:
        result = run(model)
    inside = result.predictions.read_text()
    with Sandbox.at_home(sandbox.settings).prepare(path, "a.onnx") as model:
        assert run(model).predictions.read_text() == inside
    assert len(json.loads(inside)) == 24
    assert (result.budget.flops, result.budget.flops_basis) == (18 * 160 * 128, "counted")


@pytest.mark.slow
@pytest.mark.parametrize("starter", ["c_starter", "python_starter"])
def test_the_starters_find_the_practice_balls(sandbox, patches, request, starter, tmp_path):
    frames = get_track("detection").models.practice_frames(patches.split)
    profile = BUILT_IN_PROFILES["nao-v6"]
    with sandbox.prepare(request.getfixturevalue(starter), "starter.tar") as model:
        assert "detection" in model.practice(frames, profile)
        result = model.run(frames, UNTIMED, tmp_path / "out.json", key=b"", onnx_only=False)
    balls = json.loads(result.predictions.read_text())
    assert [ball["category_id"] for ball in balls] == [1] * len(frames.rows)
    for ball in balls:
        x, y, width, height = (round(value) for value in ball["bbox"])
        redness = frames.load(ball["image_id"]).image[y : y + height, x : x + width, 2]
        assert (redness > 200).mean() > 0.6

"""Runs of small Python models as plain subprocesses: everything that needs no engine."""

import json
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

from evaluator.budget import calibration
from evaluator.budget.profiles import Profile
from evaluator.sandbox import channel
from evaluator.sandbox import model as model_module
from evaluator.sandbox.conversation import shuffled
from evaluator.sandbox.failures import MESSAGES, ModelFailed
from evaluator.sandbox.limits import RunLimits
from evaluator.sandbox.model import Model
from evaluator.sandbox.processes import Process, start_locally
from evaluator.sandbox.settings import Settings
from evaluator.sandbox.transport import IDLE_MODEL

GENEROUS = Profile(mflop=100, ms=10_000, gflops=100)

# Written from the protocol's page alone.
RAW_MODEL = """
import os, sys, time
folder = os.environ["TORSOBENCH_CHANNEL"]
requests, answers = open(folder + "/requests"), open(folder + "/answers", "w")
def send(line):
    print(line, file=answers, flush=True)
print("SECRET", requests.readline(), flush=True)
"""
ANSWERING = "send('{}')\nfor number, line in enumerate(requests): "


def answering(*detections):
    return f"{ANSWERING}send({json.dumps({'detections': detections})!r})"


@pytest.fixture
def model_of(tmp_path):
    def make(script, **limits):
        @contextmanager
        def start(launch):
            command = [sys.executable, "-S", "-c", RAW_MODEL + script]
            process = Process(command, launch.limits, {"TORSOBENCH_CHANNEL": str(launch.channel)})
            try:
                yield process
            finally:
                process.stop()

        return Model(
            settings=Settings(folder=tmp_path, limits=RunLimits(**limits)),
            workspace=tmp_path,
            start=start,
            start_idle_model=partial(start_locally, IDLE_MODEL, []),
            counted=None,
            networks={},
        )

    return make


@pytest.fixture
def run(patch_frames, tmp_path):
    def run(model, profile=None, **options):
        return model.run(patch_frames, profile, tmp_path / "out.json", key=b"k", onnx_only=False, **options)

    return run


def test_the_order_follows_the_key_alone(patch_frames):
    frames = patch_frames.only(range(50))
    order = shuffled(frames, b"one").rows
    assert sorted(order) == list(range(50)) != order
    assert order == shuffled(frames.only(range(49, -1, -1)), b"one").rows != shuffled(frames, b"two").rows


def test_each_frame_is_answered_once_and_warm_up_is_not_scored(model_of, run, patches):
    answer = """'{"detections":[{"class":0,"box":[0,0,9,9],"score":%d}]}' % number"""
    reports = []
    result = run(model_of(f"{ANSWERING}send({answer})"), progress=lambda *counts: reports.append(counts))
    predictions = json.loads(result.predictions.read_text())
    assert [one["image_id"] for one in predictions] == patches.split.images.ids.tolist()
    numbers = sorted(one["score"] for one in predictions)
    assert numbers[0] >= 2
    assert numbers == [numbers[0] + step for step in range(12)]
    assert (result.measurement.frames, reports[-1], result.log) == (12, (12, 12), "")
    assert result.measurement.transport_ms > 0


@pytest.mark.parametrize(
    ("script", "category", "detail"),
    [
        ("sys.exit(3)", "crashed", "exit code 3"),
        ("""send('{"error":"no weights"}')""", "gave_up", "no weights"),
        ("""send('{"color":"rgb"}')""", "malformed_output", "`color`. The keys are width, height, colour"),
        ("os.kill(os.getpid(), 11)", "crashed", "(SIGSEGV). It used memory"),
        ("sys.stdin.read()", "crashed", "not standard input"),
        ("raise PermissionError(13, os.strerror(13))", "crashed", "chmod"),
        (answering({"class": 0, "bbox": [1, 2, 3, 4]}), "malformed_output", "The keys are class, score, box"),
        (answering({"class": 0, "box": [0.5, 0.5, 0.1, 0.1]}), "malformed_output", "fractions"),
        (answering({"class": "T-Intersection", "point": [0.5, 1]}), "malformed_output", "fractions"),
        (answering({"class": 0, "box": [600, 400, 620, 420]}), "malformed_output", "corners"),
        (answering(*[{"class": 0}] * 99, {"score": float("nan")}), "malformed_output", '"score": NaN'),
        ("""send('{"width":5000,"height":1}')""", "malformed_output", "<= 4096"),
        ("""send('{"width":64}')""", "malformed_output", "or neither"),
        ("""send('{"width":3,"height":3,"colour":"yuyv"}')""", "malformed_output", "even"),
        (ANSWERING + "send('{}')", "malformed_output", "needs `detections` or `boxes`"),
        (ANSWERING + "send('[' * 100000)", "malformed_output", "warm-up answer"),
        (ANSWERING + """send('{"a":' + '[' * 100000)""", "malformed_output", "warm-up answer"),
        (ANSWERING + """send('{"detections":[],"calls":{"a":-1}}')""", "malformed_output", ">= 0"),
        (ANSWERING + 'os.write(answers.fileno(), b\'{"error":"\\xff"}\\n\')', "malformed_output", "warm-up"),
        (ANSWERING + "os.write(answers.fileno(), b'{}\\n{}\\n')", "malformed_output", "single line"),
    ],
)
def test_practice_explains_a_failure(model_of, patch_frames, script, category, detail):
    with pytest.raises(ModelFailed) as caught:
        model_of(script).practice(patch_frames, None)
    assert (caught.value.category, str(caught.value)) == (category, MESSAGES[category])
    assert detail in caught.value.detail
    assert caught.value.log.startswith('SECRET {"protocol":1,"track":"detection","classes":["ball"')


@pytest.mark.parametrize("box", [[0, 0, 1, 1], [0, 0, 0, 0], [0.5, 0.5, 30, 30], [10, 10, 150, 110]])
def test_unusual_boxes_in_pixels_pass(model_of, patch_frames, box):
    assert "SECRET" in model_of(answering({"class": 0, "box": box})).practice(patch_frames, None)


def test_wrong_units_on_hidden_frames_tell_nothing(model_of, run):
    with pytest.raises(ModelFailed) as caught:
        run(model_of(answering({"class": 0, "box": [0.5, 0.5, 0.1, 0.1]})))
    assert caught.value.args == ("malformed_output", "", "")


@pytest.mark.parametrize("pause", [0, 0.02])
def test_a_model_that_is_a_line_ahead_is_stopped(model_of, patch_frames, pause):
    """As is one that takes the setup for a request."""
    script = f"""send('{{}}')
while True: time.sleep({pause}); send('{{"detections":[]}}'); requests.readline() or sys.exit()"""
    with pytest.raises(ModelFailed) as caught:
        model_of(script).practice(patch_frames, None)
    assert "the setup first" in caught.value.detail


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "mend"),
    [
        ("print('{}'); requests.read()", "reply with its format, at least {}. Write the line to `answers`"),
        (ANSWERING + "pass", "must answer even if it finds nothing"),
        (ANSWERING + "os.write(answers.fileno(), b'{}')", "Write a newline"),
        ("send('{}'); time.sleep(9)", "has not read the line"),
    ],
)
def test_silence_is_explained_before_the_time_is_up(model_of, run, monkeypatch, script, mend):
    monkeypatch.setattr(channel, "_PATIENCE_SECONDS", 0.5)

    def give_up(why):
        raise TimeoutError(why)

    with pytest.raises(TimeoutError) as caught:
        run(model_of(script), on_silence=give_up)
    assert mend in str(caught.value)


def test_a_hidden_failure_keeps_nothing_but_its_category(model_of, run):
    with pytest.raises(ModelFailed) as caught:
        run(model_of(ANSWERING + """send('{"detections":[]}' if number < 15 else 'SECRET')"""))
    assert caught.value.args == ("malformed_output", "", "")
    assert caught.value.__context__ is None


def test_a_long_log_keeps_its_start_and_its_end(model_of, patch_frames):
    script = (
        """print('x' * 3_000_000 + '\\0')\n""" + ANSWERING + """send('{"detections":[]}')\nprint('bye')"""
    )
    log = model_of(script).practice(patch_frames, None)
    assert log.startswith("SECRET") and log.endswith("x\ufffd\nbye\n") and "bytes left out" in log
    assert len(log) < 1_200_000


def test_a_shared_core_repeats_only_a_run_that_did_not_pass(model_of, run, monkeypatch):
    readings = []
    monkeypatch.setattr(calibration, "time_probe", lambda core: readings.append(core) or 1)
    monkeypatch.setattr(model_module, "share_taken_by_others", lambda: 0.5)
    model = model_of(ANSWERING + """time.sleep(0.3 * (number == 11)); send('{"detections":[]}')""")
    assert not run(model, GENEROUS).steady
    assert len(readings) == 2
    run(model, Profile(mflop=100, ms=100, probe_ms=1))
    assert len(readings) == 2 + 2 * model_module.ATTEMPTS


def test_a_run_can_be_cancelled(model_of, run, tmp_path):
    def cancel(done, total):
        raise KeyboardInterrupt

    note_pid = f"open({str(tmp_path / 'pid')!r}, 'w').write(str(os.getpid()))\n"
    with pytest.raises(KeyboardInterrupt):
        run(model_of(note_pid + ANSWERING + """send('{"detections":[]}')"""), progress=cancel)
    assert not Path("/proc", (tmp_path / "pid").read_text()).exists()


@pytest.mark.parametrize(
    ("readings", "profile", "kept", "steady"),
    [
        ([1, 1.05], GENEROUS, (1, 1.05), True),
        ([1, 2, 3, 3.1], GENEROUS, (3, 3.1), True),
        ([1, 3, 2, 3, 1, 4], GENEROUS, (2, 3), False),
        ([1, 2], Profile(mflop=100), (1, 2), False),
        ([1e-6, 2e-6], Profile(mflop=100, ms=0.1, gflops=0.001), (1e-6, 2e-6), False),
    ],
)
def test_drift_repeats_a_run_whose_verdict_it_could_change(
    model_of, run, monkeypatch, readings, profile, kept, steady
):
    left = list(readings)
    monkeypatch.setattr(calibration, "time_probe", lambda core: left.pop(0))
    monkeypatch.setattr(model_module, "share_taken_by_others", lambda: 0)
    result = run(model_of(ANSWERING + """send('{"detections":[]}')"""), profile)
    assert not left
    assert (result.measurement.probe_before_ms, result.measurement.probe_after_ms) == kept
    assert result.steady == steady

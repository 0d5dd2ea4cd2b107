import msgspec
import pytest

from evaluator.budget.flop_count import format_flops
from evaluator.budget.profiles import BUILT_IN_PROFILES, Profile
from evaluator.budget.verdict import Budget, Measurement, judge_budget
from evaluator.errors import Refused
from evaluator.settings_file import read_toml

ROBOT = Profile(mflop=100, ms=32, probe_ms=4)


def measured(p95_ms=0.5, **facts):
    """On a machine 32 times as quick as ROBOT."""
    usual = {"probe_before_ms": 0.125, "probe_after_ms": 0.125, "flops": 10**6, "flops_basis": "counted"}
    return Measurement(frames=100, median_ms=p95_ms / 2, p95_ms=p95_ms, **usual | facts)


@pytest.mark.parametrize(
    ("p95_ms", "verdict"), [(1, "pass"), (1.001, "borderline"), (3, "borderline"), (3.001, "fail")]
)
def test_the_estimate_decides(p95_ms, verdict):
    budget = judge_budget(measured(p95_ms), ROBOT, onnx_only=False)
    assert (budget.verdict, budget.slowdown, budget.robot_ms) == (verdict, 32, p95_ms * 32)
    assert budget.stands == (verdict != "fail")


def test_work_between_frames_counts():
    assert judge_budget(measured(0.1, cpu_ms=4), ROBOT, onnx_only=False).verdict == "fail"
    assert judge_budget(measured(1, cpu_ms=4, cores=4), ROBOT, onnx_only=False).verdict == "pass"


@pytest.mark.parametrize(("p95_ms", "robot_ms", "verdict"), [(9, 32, "pass"), (0.1, 32.5, "fail")])
def test_a_real_robot_replaces_the_estimate(p95_ms, robot_ms, verdict):
    budget = judge_budget(measured(p95_ms), ROBOT, onnx_only=False, robot_ms=robot_ms).coarse()
    assert (budget.verdict, budget.robot_ms, budget.robot_ms_basis) == (verdict, robot_ms, "timed on a robot")


def test_too_many_flops_fail_only_where_all_entries_are_counted():
    heavy = measured(flops=100_000_001)
    assert judge_budget(heavy, ROBOT, onnx_only=True, robot_ms=1).verdict == "fail"
    mixed = judge_budget(heavy, ROBOT, onnx_only=False)
    assert (mixed.verdict, mixed.flops_over, mixed.stands) == ("pass", True, True)
    assert judge_budget(measured(flops=100_000_000), ROBOT, onnx_only=True).verdict == "pass"


def test_a_profile_may_leave_time_out():
    budget = judge_budget(measured(500), Profile(mflop=5), onnx_only=True)
    assert (budget.verdict, budget.robot_ms, budget.p95_ms) == ("pass", None, 500)


def test_without_a_model_or_a_profile_nothing_stands():
    assert not judge_budget(None, ROBOT, onnx_only=False).stands
    budget = judge_budget(measured(), None, onnx_only=False)
    assert (budget.verdict, budget.limits, budget.flops) == ("unmeasured", None, 10**6)


def test_the_coarse_form_hides_what_a_model_puts_in_further_digits():
    def shown(digits):
        facts = {
            "cpu_ms": 0.41 + digits / 1e9,
            "flops": 52_000_000 + digits,
            "parameters": 7_100_000 + digits,
        }
        measurement = measured(0.52 + digits / 1e9, flops_basis="declared", **facts)
        return msgspec.json.encode(judge_budget(measurement, ROBOT, onnx_only=False).coarse())

    assert shown(12_345) == shown(40_001)
    budget = msgspec.json.decode(shown(12_345), type=Budget)
    assert (budget.flops, budget.p95_ms, budget.robot_ms) == (52_000_000, 0.52, 17)


def test_counted_flops_stay_exact():
    assert judge_budget(measured(flops=92_371_968), ROBOT, onnx_only=True).coarse().flops == 92_371_968


def test_the_probe_time_on_a_robot_wins_over_its_speed():
    assert BUILT_IN_PROFILES["nao-v6"].robot_probe_ms == pytest.approx(3.27, abs=0.01)
    assert Profile(mflop=1, gflops=3, probe_ms=9).robot_probe_ms == 9


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("mflop = 0", "mflop"),
        ("mflop = nan", "mflop"),
        ("mflop = 1\ncores = 0", "cores"),
        ("mflop = 1\nms = 30", "gflops"),
        ("mflop = 1\ncamera = [640, 0]", "camera"),
        ("mflops = 1", "mflop"),
    ],
)
def test_a_faulty_profile_is_refused(text, cause):
    with pytest.raises(Refused, match=cause):
        read_toml(text.encode(), "competition.toml", Profile)


@pytest.mark.parametrize(
    ("flops", "text"),
    [(0, "0 FLOP"), (92_371_968, "92.4 MFLOP"), (999_700, "1 MFLOP"), (1.27e11, "127 GFLOP")],
)
def test_flops_in_words(flops, text):
    assert format_flops(flops) == text


@pytest.mark.parametrize(
    ("facts", "verdict"),
    [
        ({"cpu_ms": 0.6}, "fail"),
        ({"cpu_ms": 0.6, "steady": False}, "borderline"),
        ({"cpu_ms": 3.1, "steady": False}, "fail"),
        ({"steady": False}, "fail"),
    ],
)
def test_a_busy_worker_fails_nobody_whose_own_work_could_fit(facts, verdict):
    budget = judge_budget(measured(12, **facts), ROBOT, onnx_only=False)
    assert (budget.verdict, "busy" in budget.reasons[0]) == (verdict, verdict == "borderline")
    assert judge_budget(measured(12, **facts), ROBOT, onnx_only=False, robot_ms=33).verdict == "fail"

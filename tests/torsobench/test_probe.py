import tomllib

from evaluator.budget.profiles import PROBE_FLOPS, Profile
from tests.support.command import torsobench, torsobench_json


def test_it_gives_a_profiles_line_and_the_network(tmp_path):
    result = torsobench("probe", "--output", tmp_path / "probe.onnx")
    assert Profile(mflop=1, ms=30, **tomllib.loads(result.stdout)).robot_probe_ms > 0
    assert torsobench_json("flops", tmp_path / "probe.onnx")["flops"] == PROBE_FLOPS

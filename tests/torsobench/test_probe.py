import tomllib

from click.testing import CliRunner

from evaluator.budget.profiles import PROBE_FLOPS, Profile
from tests.support.command import torsobench_json
from torsobench.probe import probe


def test_it_gives_a_profiles_line_and_the_network(tmp_path):
    result = CliRunner().invoke(probe, ["--output", str(tmp_path / "probe.onnx")])
    assert Profile(mflop=1, ms=30, **tomllib.loads(result.stdout)).robot_probe_ms > 0
    assert torsobench_json("flops", tmp_path / "probe.onnx")["flops"] == PROBE_FLOPS

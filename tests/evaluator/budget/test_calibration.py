import os

import pytest

from evaluator.budget.calibration import drifted, probe_network, time_probe
from evaluator.budget.onnx_count import count_model
from evaluator.budget.profiles import PROBE_FLOPS


def test_the_probe_costs_what_profiles_assume(tmp_path):
    path = tmp_path / "probe.onnx"
    path.write_bytes(probe_network())
    assert count_model(path).flops == PROBE_FLOPS


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="only Linux pins threads")
def test_timing_on_a_core_leaves_the_caller_free():
    cores = os.sched_getaffinity(0)
    assert time_probe(max(cores)) > 0
    assert os.sched_getaffinity(0) == cores


def test_drift_counts_either_way():
    assert [drifted(1, after) for after in (0.8, 0.9, 1.1, 1.2)] == [True, False, False, True]

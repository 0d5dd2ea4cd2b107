import pytest

from evaluator.errors import Refused
from evaluator.sandbox.failures import ModelFailed
from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_each_seed_is_taken_and_nonsense_is_refused(name, tmp_path):
    target = TARGETS[name](tmp_path)
    for seed in target.seeds:
        target.read(seed)
    with pytest.raises((Refused, ModelFailed)):
        target.read(b"nonsense")

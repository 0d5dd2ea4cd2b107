import pytest

from evaluator.errors import Refused
from tests.fuzz.target import Target
from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_each_seed_is_taken_and_nonsense_is_refused(name, tmp_path):
    target = TARGETS[name](tmp_path)
    for seed in target.seeds:
        target.read(seed)
    assert not target.takes(b"nonsense")


@pytest.mark.parametrize("message", ["", "a \x1b[2J", "a" * 2000])
def test_an_unclear_refusal_is_a_failure(message):
    def refuse(data):
        raise Refused(message)

    with pytest.raises(AssertionError):
        Target([], refuse, []).takes(b"")

"""The reference cases, through the command line and through HTTP."""

import json

import pytest

from tests.support.command import torsobench


@pytest.fixture
def forms(shared):
    return shared / "cases/forms"


def assert_every_case(forms, send):
    """`send` gives a scorecard or a refusal's message."""
    expected = json.loads((forms / "expected.json").read_text())
    cases = json.loads((forms / "cases.json").read_text())
    assert cases
    for name, case in cases.items():
        outcome = send(forms / name, case.get("classes"))
        if case["expect"] == "refused":
            cause = outcome.rpartition(name)[2].lower()
            assert name in outcome and any(word in cause for word in case["message_has_one_of"]), outcome
            continue
        assert isinstance(outcome, dict), outcome
        found = outcome["classes"] | {"mean": outcome["summary"]}
        for row, figures in (expected["classes"] | {"mean": expected["summary"]}).items():
            for metric, value in figures.items():
                tolerance = 3e-3 if metric == "iou" else 1e-6
                assert found[row][metric] == pytest.approx(value, abs=tolerance), (name, row, metric)


def test_through_the_command_line(forms):
    def score(path, classes):
        result = torsobench(
            "score", path, "--labels", forms, "--json", *(["--classes", classes] if classes else [])
        )
        return result.stderr if result.exit_code == 2 else json.loads(result.stdout)

    assert_every_case(forms, score)


def test_through_http(forms, cup):
    cup.apply(f"""
        name = "Forms"
        splits.forms = {{ path = '{forms}', public_fraction = 1.0 }}
        phases.main = {{ split = "forms", daily_limit = 100 }}
    """)
    team = cup.add_team()

    def upload(path, classes):
        sent = team.submit(path.read_bytes(), name=path.name, **({"classes": classes} if classes else {}))
        return sent["error"]["message"] if sent["status"] == "rejected" else sent["scores"]["public"]

    assert_every_case(forms, upload)

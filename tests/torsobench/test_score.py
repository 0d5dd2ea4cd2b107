import json
import subprocess
import sys

import pytest

from tests.support.command import torsobench, torsobench_json
from tests.support.detection_cases import plausible_case, read_case


@pytest.mark.parametrize(
    ("expected_file", "rules", "is_empty"),
    [
        ("expected.json", "paper", False),
        ("expected-torso-script.json", "torso-script", False),
        ("expected-empty.json", "paper", True),
    ],
)
def test_the_reference_cases(shared, tmp_path, expected_file, rules, is_empty):
    case = shared / "cases/reality-test"
    (tmp_path / "empty.json").write_text("[]")
    predictions = tmp_path / "empty.json" if is_empty else case / "predictions.json"
    card = torsobench_json(
        "score", predictions, "--labels", shared / "data/torso21/reality-test", "--rules", rules
    )
    expected = json.loads((case / expected_file).read_text())
    assert card["summary"] == pytest.approx(expected["summary"], abs=1e-9)
    assert list(card["classes"]) == list(expected["classes"])
    for name, scores in expected["classes"].items():
        assert {key: card["classes"][name][key] for key in scores} == pytest.approx(scores, abs=1e-9)


@pytest.fixture
def arguments(tmp_path):
    read_case(tmp_path, *plausible_case(0, 10, lambda at: {"Place": "[/bold] \x1b[2J"}))
    return "score", tmp_path / "results.json", "--labels", tmp_path / "labels.json"


def test_the_table_shows_the_figures_and_keeps_names_as_text(arguments):
    output = torsobench(*arguments).stdout
    card = torsobench_json(*arguments)
    [mean] = (line.split() for line in output.splitlines() if "Mean" in line)
    assert mean[1:] == [f"{value:.3f}" for value in card["summary"].values()]
    assert "{:.3f}–{:.3f}".format(*card["intervals"]["ap"]) in output
    assert "Errors by kind" in output
    assert "Place: [/bold] ?[2J" in output


@pytest.mark.parametrize(
    ("option", "message"), [("--rules", "paper, torso-script"), ("--track", "detection")]
)
def test_an_unknown_choice_is_refused_with_the_known_ones(arguments, option, message):
    result = torsobench(*arguments, option, "other")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_html_is_written_beside_the_json_and_never_over_an_input(arguments, tmp_path):
    card = torsobench_json(*arguments, "--html", tmp_path / "card.html")
    page = (tmp_path / "card.html").read_text("utf-8")
    assert "results.json" in page
    assert all(table["title"] in page for table in card["tables"].values())
    for unfit in (arguments[1], tmp_path / "absent/card.html"):
        assert torsobench(*arguments, "--html", unfit).exit_code == 2
    assert torsobench_json(*arguments) == card


def test_html_spares_the_labels_of_a_split_given_as_a_folder(arguments, tmp_path):
    before = (tmp_path / "labels.json").read_bytes()
    result = torsobench(*arguments[:3], tmp_path, "--html", tmp_path / "labels.json")
    assert result.exit_code == 2 and "would overwrite" in result.stderr
    assert (tmp_path / "labels.json").read_bytes() == before


def test_printing_a_scorecard_needs_no_numba():
    program = (
        "import sys, torsobench.scorecard_table, evaluator.resampling, evaluator.tracks.detection;"
        "sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_no_help_needs_numpy_or_the_database():
    program = (
        "import importlib, sys; from torsobench.cli import COMMANDS;"
        "[importlib.import_module(f'torsobench.{name}') for name in COMMANDS];"
        "sys.exit('numpy' in sys.modules or 'sqlalchemy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0

import json

import msgspec
import pytest
from sqlalchemy import select

from server.competition.services import find_phase
from server.submissions.models import Result
from tests.support.labels import predict, write_labels
from tests.support.reports import QUALIFYING, close_and_reveal, decisions, pdf_text, report_command


@pytest.fixture
def revealed(cup, labels, travel):
    cup.apply(QUALIFYING)
    cup.add_team("Équipe").submit(predict(labels, 0.9))
    cup.add_team("Empty").submit([])
    cup.add_team("Absent")
    close_and_reveal(cup, travel)
    return cup


def printed(cup, *arguments):
    return json.loads(report_command(cup, "--format", "json", *arguments).stdout)


def test_the_format_follows_the_suffix_unless_it_is_given(revealed, tmp_path):
    for name in ("r.PDF", "r.html", "r.csv", "r.json"):
        assert report_command(revealed, "--output", tmp_path / name).exit_code == 0
    report_command(revealed, "--output", tmp_path / "r.txt", "--format", "json", "--team", "équipe")

    assert "Équipe" in pdf_text((tmp_path / "r.PDF").read_bytes())
    assert (tmp_path / "r.html").read_bytes().lstrip().startswith(b"<!doctype html>")
    assert (tmp_path / "r.csv").read_text("utf-8-sig").startswith('"team","qualified"')
    assert decisions(json.loads((tmp_path / "r.json").read_bytes())) == {
        "Équipe": True,
        "Empty": False,
        "Absent": False,
    }
    assert decisions(json.loads((tmp_path / "r.txt").read_bytes())) == {"Équipe": True}


def test_a_mistake_on_the_command_line_issues_nothing(revealed):
    for arguments in [
        ("--output", "r.docx"),
        ("--output", "missing/r.pdf"),
        ("--team", "Nobody"),
        ("--number", "1"),
    ]:
        assert report_command(revealed, "--issue", *arguments).exit_code == 2
        assert printed(revealed)["number"] is None


def test_an_issued_report_is_verified_on_its_own_labels_after_they_were_corrected(revealed, labels, tmp_path):
    first = printed(revealed, "--issue")
    for image in labels.values():
        image["annotations"][0]["vector"][1][0] += 9
    write_labels(tmp_path / "hidden", labels)
    revealed.apply(QUALIFYING)
    revealed.work()

    result = report_command(revealed, "--verify")

    assert result.exit_code == 0
    assert "Report 1 is verified: its files have their hashes, and 18 scores agree" in result.stdout
    assert "Not recomputed: IoU." in result.stdout
    assert "The facts have changed" in result.stderr
    assert printed(revealed) == first
    assert printed(revealed, "--provisional")["labels"]["version"] != first["labels"]["version"]
    assert report_command(revealed, "--provisional", "--verify").exit_code == 0


def test_verifying_fails_on_a_wrong_score(revealed):
    with revealed.site.db() as db, db.writing():
        result = db.scalars(select(Result).filter_by(part="private").order_by(Result.id)).first()
        classes = result.headline.classes
        ball = {**classes["ball"], "ap50": classes["ball"]["ap50"] + 1e-7}
        result.headline = msgspec.structs.replace(result.headline, classes={**classes, "ball": ball})
        find_phase(db, "main").touch()

    result = report_command(revealed, "--issue", "--verify")

    assert result.exit_code == 1
    assert "Équipe, submission 1: ball ap50 is" in result.stdout
    assert "Empty, submission 2: agrees" in result.stdout


@pytest.mark.parametrize("is_lost", [False, True])
@pytest.mark.parametrize("which", ["labels", "entry"])
def test_verifying_fails_on_a_changed_or_lost_file(revealed, which, is_lost):
    report = printed(revealed, "--issue")
    path = revealed.site.files.path((report if which == "labels" else report["teams"][0])[which]["file_hash"])
    path.unlink() if is_lost else path.write_bytes(path.read_bytes() + b" ")

    result = report_command(revealed, "--verify")

    assert result.exit_code == 1
    assert ("is missing" if is_lost else "no longer has its hash") in result.stdout

"""The report as organizers and teams get it."""

import json
import re
from datetime import timedelta
from types import SimpleNamespace

import pytest
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from server.accounts.teams import find_team
from server.competition import importing, schedule
from server.competition.services import find_phase
from server.submissions import services as submissions
from server.submissions.models import Submission
from tests.support.command import torsobench, torsobench_json
from tests.support.labels import make_labels, predict, write_labels
from tests.support.live import environment_of
from tests.support.people import organizer
from tests.support.reports import (
    CLOSES,
    QUALIFYING,
    REPORT,
    RULINGS,
    TIMED,
    close_and_reveal,
    decisions,
    pdf_text,
    report_command,
    team_in,
)

EVERY_FORM = ["/phases/main/report", REPORT, *(f"{REPORT}.{end}" for end in ("pdf", "csv", "html"))]
ISSUE = "/organizer/phases/main/reports"


@pytest.fixture(autouse=True)
def same_parts_each_time(monkeypatch):
    monkeypatch.setattr(importing, "secrets", SimpleNamespace(token_bytes=bytes))


@pytest.fixture
def teams(cup, labels):
    cup.apply(QUALIFYING)
    skills = {"Falcons": 1, "Otters": 0.88, "Badgers": 0.72, "Snails": 0.2}
    teams = {name: cup.add_team(name) for name in [*skills, "Absent"]}
    for seed, (name, skill) in enumerate(skills.items()):
        teams[name].submit(predict(labels, skill, seed))
    return teams


def test_it_is_decided_on_the_private_part_of_the_final_entry(cup, teams, labels):
    worse = teams["Falcons"].submit(predict(labels, skill=0.1))
    teams["Falcons"].request("PUT", "/api/v1/phases/main/final", json={"submission": worse["id"]})
    olga = organizer(cup)

    report = olga.get(REPORT).json

    assert decisions(report) == {
        "Otters": True,
        "Badgers": True,
        "Snails": False,
        "Falcons": False,
        "Absent": False,
    }
    assert (report["status"], report["number"], report["labels"]["part"]) == ("provisional", None, "private")
    scores = olga.get(f"/api/v1/submissions/{worse['id']}").json["scores"]
    check = team_in(report, "Falcons")["checks"][0]
    assert (
        check["value"]
        == scores["private"]["classes"]["ball"]["ap50"]
        != scores["public"]["classes"]["ball"]["ap50"]
    )
    assert check["margin"] == pytest.approx(check["value"] - 0.4)
    assert report["labels"]["images"] == scores["private"]["images"]
    assert "for organizers only" in olga.get("/phases/main/report").text


def test_the_margin_at_the_cut_is_that_of_the_paired_comparison(cup, teams, travel):
    close_and_reveal(cup, travel)
    rows = {row["team"]: row for row in cup.board()["rows"]}

    cut = team_in(organizer(cup).get(REPORT).json, "Otters")["checks"][-1]

    assert cut["rival"] == "Badgers"
    assert cut["margin"] == pytest.approx(
        rows["Otters"]["summary"]["ap50"] - rows["Badgers"]["summary"]["ap50"]
    )
    assert cut["interval"][0] < cut["margin"] < cut["interval"][1]
    assert cut["is_close"] == rows["Otters"]["tied_with_next"]


def test_a_team_gets_nothing_before_the_reveal_and_only_its_own_page_after(cup, teams, labels, travel):
    cup.add_team("Copycats").submit(predict(labels, 0.72, seed=2))
    badgers = teams["Badgers"]
    assert {badgers.get(path).status_code for path in EVERY_FORM} == {403}
    close_and_reveal(cup, travel)
    olga = organizer(cup)
    olga.post(RULINGS, kind="exclusion", team="Falcons", reason="A secret matter")
    whole = olga.get(REPORT).json
    assert {"near_identical", "next_in_line"} <= set(team_in(whole, "Badgers")["flags"])

    for path in EVERY_FORM:
        response = badgers.get(path)

        page = pdf_text(response.data) if path.endswith("pdf") else response.text
        assert "Badgers" in page
        assert not re.search(
            "Falcons|Otters|Snails|Absent|Copycats|secret matter|olga|near-identical|next.in.line", page
        )
        assert team_in(whole, "Otters")["entry"]["file_hash"] not in page
        for query in ("?provisional=1", f"?team={team_in(whole, 'Otters')['team_id']}"):
            assert badgers.get(path + query).status_code == 403
        assert cup.visitor().get(path).status_code in (303, 401)


def test_an_issued_report_is_frozen_until_a_later_one_supersedes_it(cup, teams, travel):
    close_and_reveal(cup, travel)
    olga = organizer(cup)
    assert olga.post(ISSUE, certain="1").status_code == 303
    first = olga.get(REPORT).json
    assert (first["status"], first["number"], first["issued_by"]) == ("issued", 1, "olga")
    assert 'id="changes"' not in olga.get("/phases/main/report").text
    assert olga.post(ISSUE, certain="1").status_code == 409

    olga.post(RULINGS, kind="waiver", team="Absent", reason="They host the event.")

    assert olga.get(REPORT).json == first
    assert decisions(teams["Absent"].get(REPORT).json) == {"Absent": False}
    assert "would differ for: Absent." in olga.get("/phases/main/report").text
    assert "have changed" not in teams["Absent"].get("/phases/main/report").text

    olga.post(ISSUE, certain="1")

    assert decisions(teams["Absent"].get(REPORT).json) == {"Absent": True}
    assert olga.get(REPORT + "?number=1").json == {**first, "status": "superseded", "superseded_by": 2}
    assert "Report 2 supersedes this one" in pdf_text(teams["Absent"].get(REPORT + ".pdf?number=1").data)
    assert olga.get(REPORT + "?number=3").status_code == 404
    assert cup.add_team("Late").get(REPORT).status_code == 404
    assert olga.get("/organizer/audit").text.count("<strong>issued a report") == 2


def test_the_database_refuses_to_change_reports_and_rulings(cup, travel):
    cup.apply(QUALIFYING)
    cup.add_team("Hosts")
    close_and_reveal(cup, travel)
    organizer(cup).post(RULINGS, kind="waiver", team="Hosts", reason="They host.")
    report_command(cup, "--issue")

    for statement in [
        "UPDATE reports SET number = 9",
        "DELETE FROM reports",
        "UPDATE rulings SET reason = ''",
        "DELETE FROM rulings",
    ]:
        with pytest.raises(DBAPIError, match="can only grow"), cup.site.engine.begin() as connection:
            connection.execute(text(statement))


def test_issuing_waits_for_the_reveal_and_for_a_rescore(cup, teams, travel):
    assert "has not been revealed" in report_command(cup, "--issue").stderr
    close_and_reveal(cup, travel)
    torsobench("admin", "rescore", "main", env=environment_of(cup.site.settings))

    refused = report_command(cup, "--issue")

    assert (refused.exit_code, "being scored again" in refused.stderr) == (2, True)
    cup.work()
    assert report_command(cup, "--issue").stdout == "Report 1 of phase main is issued.\n"


def test_the_button_issues_only_the_report_that_was_on_the_screen(cup, teams, travel):
    close_and_reveal(cup, travel)
    olga = organizer(cup)

    def facts():
        return re.search(r'name="facts" value="(\w+)"', olga.get("/phases/main/report").text)[1]

    seen = facts()
    cup.add_team("Late")

    assert olga.post(ISSUE, certain="1", facts=seen).status_code == 409
    assert olga.post(ISSUE, facts=facts()).status_code == 422
    assert olga.post(ISSUE, certain="1", facts=facts()).status_code == 303


def test_an_extension_is_in_the_report_without_its_reason(cup, teams):
    olga, until = organizer(cup), CLOSES + timedelta(minutes=30)
    assert not any(team["extended_until"] for team in olga.get(REPORT).json["teams"])
    with cup.site.db() as db:
        schedule.extend(db, find_phase(db, "main"), find_team(db, "Otters"), until, "An illness", "a test")

    extended = {team["team"]: team["extended_until"] for team in olga.get(REPORT).json["teams"]}
    page = olga.get(REPORT + ".html").text

    assert extended == dict.fromkeys(teams) | {"Otters": "2031-02-10T00:30:00Z"}
    assert page.count("Its deadline was extended to") == 1 and "illness" not in page
    assert until.isoformat() in olga.get(REPORT + ".csv").text


def test_a_disqualified_final_entry_leaves_its_team_without_one(cup, teams, travel):
    close_and_reveal(cup, travel)
    with cup.site.db() as db:
        submissions.disqualify(db, db.get_one(Submission, 1), "Labelled by hand.", "a test")

    falcons = teams["Falcons"].get(REPORT).json["teams"][0]

    assert (falcons["qualified"], falcons["entry"], falcons["disqualified"]) == (
        False,
        None,
        {"1": "Labelled by hand."},
    )
    assert decisions(teams["Badgers"].get(REPORT).json) == {"Badgers": True}


def test_without_a_private_part_the_public_one_decides_and_rivals_stay_hidden(cup, labels, travel):
    cup.apply(QUALIFYING.replace('path = "hidden"', 'path = "hidden"\npublic_fraction = 1.0'))
    teams = [cup.add_team(name) for name in "abc"]
    for seed, team in enumerate(teams):
        team.submit(predict(labels, 1 - seed / 10, seed))
    close_and_reveal(cup, travel)

    page = teams[2].get(REPORT).json

    assert (page["labels"]["part"], page["labels"]["images"]) == ("public", len(labels))
    assert [page["teams"][0]["checks"][-1][key] for key in ("value", "margin", "rival")] == [3, None, None]


@pytest.mark.parametrize("names", [[], ["Falcons", "Absent"]])
def test_a_phase_without_qualify_gets_a_report_of_results(cup, labels, names):
    cup.apply(TIMED)
    for team in [cup.add_team(name) for name in names][:1]:
        team.submit(predict(labels))
    olga = organizer(cup)

    assert decisions(olga.get(REPORT).json) == dict.fromkeys(names)
    assert olga.get(REPORT + ".csv").text.count("\n") == 1 + len(names)
    for page in (olga.get("/phases/main/report").text, pdf_text(olga.get(REPORT + ".pdf").data)):
        assert "Results report" in page
        assert "Not qualified" not in page


def test_donors_are_named_and_a_donor_team_is_scored_without_its_own_recordings(cup, tmp_path, travel):
    images = make_labels()
    for number, image in enumerate(images.values()):
        image["metadata"]["Donor"] = ("falcons", "Lab <b>", "Fal cons", "Absent")[number % 4]
    write_labels(tmp_path / "hidden", images)
    cup.apply(QUALIFYING.replace('path = "hidden"', 'path = "hidden"\npublic_fraction = 1.0'))
    own = {name: image for name, image in images.items() if image["metadata"]["Donor"][0] in "fF"}
    others = {name: image for name, image in images.items() if name not in own}
    falcons, on_others = cup.add_team("Falcons"), predict(others, skill=0.3)
    falcons.submit(predict(own, skill=1) + on_others)
    cup.add_team("Absent")
    write_labels(tmp_path / "others", others)
    (tmp_path / "others.json").write_text(json.dumps(on_others))
    expected = torsobench_json("score", tmp_path / "others.json", "--labels", tmp_path / "others")
    close_and_reveal(cup, travel)
    olga = organizer(cup)

    report = olga.get(REPORT).json

    assert [(donor["name"], donor["is_team"], donor["images"]) for donor in report["donors"]] == [
        ("Absent", True, 30),
        ("Falcons", True, 60),
        ("Lab <b>", False, 30),
    ]
    assert report["donors"][1]["without"] == pytest.approx(expected["summary"])
    assert "own_recordings" in team_in(report, "Falcons")["flags"]
    assert "Without the 60 images of its own recordings" in olga.get("/phases/main/report").text
    assert falcons.get(REPORT).json["donors"] == [report["donors"][1]]


def test_a_bad_query_is_refused(cup):
    cup.apply(QUALIFYING)
    olga = organizer(cup)

    for query in [
        "number=0",
        "number=x",
        "number=99999999999",
        "team=-1",
        "team=77",
        "number=1&provisional=1",
    ]:
        assert olga.get(f"{REPORT}?{query}").status_code in (400, 404)

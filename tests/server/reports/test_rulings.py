import pytest

from evaluator.errors import Refused
from tests.support.labels import make_labels, predict, write_labels
from tests.support.measured import submit_measured
from tests.support.people import member, organizer
from tests.support.reports import (
    QUALIFYING,
    REPORT,
    RULINGS,
    TIMED,
    WITH_BUDGET,
    close_and_reveal,
    decisions,
    report_command,
    team_in,
)


@pytest.fixture
def labels(tmp_path):
    return write_labels(tmp_path / "hidden", make_labels(40), with_images=True)


def test_a_ruling_is_withdrawn_by_a_further_one_and_both_are_audited(cup):
    cup.apply(QUALIFYING)
    cup.add_team("Hosts")
    olga = organizer(cup)

    assert olga.post(RULINGS, kind="waiver", team="Hosts", reason="They <host>.").status_code == 303
    assert decisions(olga.get(REPORT).json) == {"Hosts": True}
    assert olga.post(RULINGS, kind="exclusion", team="Hosts", reason="Changed our minds.").status_code == 409
    assert olga.post(RULINGS, kind="withdrawal", ruling="1", reason="They don't.").status_code == 303

    report = olga.get(REPORT).json
    assert decisions(report) == {"Hosts": False}
    assert [(r["kind"], r["withdraws"], r["withdrawn_by"], r["by"]) for r in report["rulings"]] == [
        ("waiver", None, 2, "olga"),
        ("withdrawal", 1, None, "olga"),
    ]
    for ruling in ("1", "2"):
        assert olga.post(RULINGS, kind="withdrawal", ruling=ruling, reason="Again.").status_code == 409
    assert "They &lt;host&gt;." in olga.get(RULINGS).text
    audit = olga.get("/organizer/audit").text
    assert all(words in audit for words in ("granted a waiver", "withdrew a ruling", "They &lt;host&gt;."))


def test_a_phase_with_rulings_cannot_be_removed(cup):
    cup.apply(QUALIFYING)
    cup.add_team("Hosts")
    organizer(cup).post(RULINGS, kind="waiver", team="Hosts", reason="They host.")

    with pytest.raises(Refused, match="Put it back"):
        cup.apply(QUALIFYING.replace("phases.main", "phases.renamed"))


def test_a_time_on_a_real_robot_replaces_the_estimate_until_it_is_withdrawn(cup, labels):
    cup.apply(WITH_BUDGET)
    falcons = cup.add_team("Falcons")
    entry = submit_measured(falcons, predict(labels), p95_ms=5, flops=10**7)["id"]
    olga = organizer(cup)

    def standing():
        team = team_in(olga.get(REPORT).json, "Falcons")
        return team["qualified"], team["flags"], cup.board()["rows"][0]["budget"]["robot_ms"]

    assert standing() == (True, ["borderline_budget"], 50)
    assert "an estimate" in olga.get("/phases/main/report").text
    olga.post(
        RULINGS, kind="robot_time", submission=f"#{entry}", robot_ms="33.31", reason="Timed on our NAO."
    )
    assert standing() == (False, [], 33.31)
    assert "timed on a real robot" in olga.get("/phases/main/report").text
    olga.post(RULINGS, kind="withdrawal", ruling="1", reason="The robot was overheated.")
    assert standing() == (True, ["borderline_budget"], 50)


def test_a_team_sees_its_times_coarsely_and_never_against_the_verdict(cup, labels, travel):
    cup.apply(WITH_BUDGET)
    falcons = cup.add_team("Falcons")
    submit_measured(falcons, predict(labels), p95_ms=3.34567, flops=12_345_678, flops_basis="declared")
    close_and_reveal(cup, travel)

    page, data = falcons.get("/phases/main/report").text, falcons.get(REPORT).json["teams"][0]

    assert "just over 33.3 ms" in page
    assert "about 12 MFLOP" in page
    assert [data["entry"]["budget"][key] for key in ("p95_ms", "robot_ms", "flops")] == [3.3, 33, 12_000_000]
    assert [(check["value"], check["margin"]) for check in data["checks"][:2]] == [(33, None), (12e6, 88e6)]
    assert report_command(cup, "--verify").exit_code == 0


def test_a_bad_ruling_is_refused_and_leaves_no_trace(cup, labels):
    cup.apply(WITH_BUDGET)
    submit_measured(cup.add_team("Falcons"), [], p95_ms=5, flops=1)
    olga = organizer(cup)

    for form, status in [
        ({"kind": "waiver", "team": "Falcons", "reason": " "}, 422),
        ({"kind": "waiver", "team": "Nobody"}, 404),
        ({"kind": "pardon", "team": "Falcons"}, 422),
        ({"kind": "withdrawal", "ruling": "9" * 30}, 400),
        ({"kind": "robot_time", "submission": "2", "robot_ms": "5"}, 404),
        *(
            ({"kind": "robot_time", "submission": "1", "robot_ms": ms}, 422)
            for ms in ("nan", "inf", "0", "1,5")
        ),
    ]:
        assert olga.post(RULINGS, **{"reason": "Because.", **form}).status_code == status, form
    assert olga.get(REPORT).json["rulings"] == []


def test_only_organizers_rule_and_only_where_there_is_something_to_rule_on(cup, labels):
    cup.apply(TIMED)
    falcons = cup.add_team("Falcons")
    falcons.submit([])
    olga, waiver = organizer(cup), {"kind": "waiver", "team": "Falcons", "reason": "Because."}

    assert member(cup, falcons).post(RULINGS, **waiver).status_code == 403
    assert olga.post(RULINGS, **waiver).status_code == 409
    assert (
        olga.post(RULINGS, kind="robot_time", submission="1", robot_ms="5", reason="So.").status_code == 409
    )
    assert "nothing to rule on" in olga.get(RULINGS).text

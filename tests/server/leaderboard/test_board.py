import csv
import io
from datetime import UTC, datetime, timedelta

import pytest

from evaluator.errors import Refused
from server.accounts.teams import find_team
from server.competition import schedule
from server.competition.services import find_phase
from server.leaderboard import finals
from server.submissions import services
from server.submissions.models import Submission
from tests.support.labels import predict
from tests.support.references import enter_perfect_reference
from tests.support.server import DEFAULT_RULES

CLOSES = datetime(2031, 2, 10, tzinfo=UTC)
TIMED = DEFAULT_RULES + f"closes = {CLOSES.isoformat()}\n"


def teams_of(board):
    return [row["team"] for row in board["rows"]]


def only(class_id, results):
    return [found for found in results if found["category_id"] == class_id]


def reveal(cup, slug="main"):
    with cup.site.db() as db:
        finals.reveal(db, find_phase(db, slug), "a test")


def test_a_team_has_one_row_with_its_best_entry_and_the_earlier_of_equals_leads(cup, labels):
    cup.apply()
    zebras, ants = cup.add_team("Zebras"), cup.add_team("Ants")
    ants.submit(predict(labels, skill=0.2))
    best = zebras.submit(predict(labels, skill=0.9))
    zebras.submit(predict(labels, skill=0.4))
    ants.submit(predict(labels, skill=0.9))
    cup.add_team("Snails").submit(predict(labels, skill=0.1))

    rows = cup.board()["rows"]

    assert [(row["rank"], row["team"]) for row in rows] == [(1, "Zebras"), (2, "Ants"), (3, "Snails")]
    assert rows[0]["submission"] == best["id"]
    assert [row["tied_with_next"] for row in rows] == [True, False, False]


def test_the_board_sorts_by_any_class_and_metric(cup, labels):
    cup.apply()
    cup.add_team("Balls").submit(only(1, predict(labels, skill=1)))
    cup.add_team("Robots").submit(only(3, predict(labels, skill=1)))

    assert teams_of(cup.board(**{"class": "Robot", "metric": "iou"})) == ["Robots", "Balls"]
    assert teams_of(cup.board(**{"class": "ball"})) == ["Balls", "Robots"]
    assert teams_of(cup.board(**{"class": "goalpost"})) == ["Balls", "Robots"]
    assert "ap50" in cup.board(metric="f1")["error"]["message"]


def test_team_names_stay_text_in_the_csv(cup, labels):
    cup.apply()
    for seed, name in enumerate(["=1+1", "Équipe 机器人", 'a;=2,"b"']):
        cup.add_team(name).submit(predict(labels, skill=1 - seed / 3))

    data = cup.visitor().get("/api/v1/phases/main/leaderboard.csv").data
    rows = list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))

    assert [row["team"] for row in rows] == ["'=1+1", "Équipe 机器人", 'a;=2,"b"']
    assert float(rows[1]["ball.ap50"]) == cup.board()["rows"][1]["classes"]["ball"]["ap50"]


def test_reference_and_published_rows_are_unranked(cup, labels):
    cup.apply(DEFAULT_RULES + 'published_baselines = "torso-21-reality"\nclasses = ["ball", "robot"]')
    cup.add_team().submit(predict(labels, skill=0.5))
    enter_perfect_reference(cup, labels, "Oracle", "Knows the labels")

    board = cup.board()

    assert [(row["rank"], row["team"]) for row in board["rows"]] == [(1, "Falcons")]
    assert [(row["rank"], row["team"], row["kind"]) for row in board["references"]] == [
        (None, "Oracle", "reference"),
        (None, "YOLOv4", "published"),
        (None, "YOLOv4-tiny", "published"),
    ]
    assert board["references"][1]["summary"]["ap50"] == pytest.approx((0.988 + 0.96) / 2)


def test_a_disqualified_entry_gives_way_to_the_next_best(cup, labels):
    cup.apply()
    team = cup.add_team()
    best, second = team.submit(predict(labels, skill=1)), team.submit(predict(labels, skill=0.5))
    assert cup.board()["rows"][0]["submission"] == best["id"]
    with cup.site.db() as db:
        services.disqualify(db, db.get(Submission, best["id"]), "Labelled by hand", "a test")
    assert cup.board()["rows"][0]["submission"] == second["id"]


def test_the_reveal_shows_final_entries_and_moves(cup, labels, travel):
    cup.apply(TIMED)
    bold, steady = cup.add_team("Bold"), cup.add_team("Steady")
    bold.submit(predict(labels, skill=1))
    chosen = bold.submit(predict(labels, skill=0.2))["id"]
    others = steady.submit(predict(labels, skill=0.7))["id"]
    assert bold.request("PUT", "/api/v1/phases/main/final", json={"submission": others}).status_code == 404
    assert bold.request("PUT", "/api/v1/phases/main/final", json={"submission": chosen}).json["chosen"]
    assert "error" in cup.board(part="private")

    travel(CLOSES + timedelta(seconds=1))
    assert bold.request("PUT", "/api/v1/phases/main/final", json={"submission": None}).status_code == 403
    reveal(cup)

    board = cup.board()
    assert board["part"] == "private"
    assert [(row["submission"], row["move"]) for row in board["rows"]] == [(others, 1), (chosen, -1)]
    assert teams_of(cup.board(part="public")) == ["Bold", "Steady"]
    assert bold.submission(chosen)["scores"]["private"]["images"] == 84


def test_the_reveal_waits_for_every_phase_extension_and_job(cup, labels, travel):
    sibling = '[phases.other]\nsplit = "hidden"\n'
    cup.apply(TIMED + sibling)
    cup.add_team().upload(predict(labels))
    with cup.site.db() as db:
        phase, team = find_phase(db, "main"), find_team(db, "Falcons")
        schedule.extend(db, phase, team, CLOSES + timedelta(hours=2), "Power cut", "a test")

    travel(CLOSES + timedelta(hours=1))
    with pytest.raises(Refused, match=r"open until 2031-02-10 02:00.* with an extension"):
        reveal(cup)
    travel(CLOSES + timedelta(hours=3))
    with pytest.raises(Refused, match="still being scored"):
        reveal(cup)
    cup.work()
    with pytest.raises(Refused, match="other, on the same split, never closes"):
        reveal(cup)
    cup.apply(TIMED)
    reveal(cup)

    with pytest.raises(Refused, match="has been revealed"):
        cup.apply(TIMED + sibling)
    with pytest.raises(Refused, match="has been revealed"):
        cup.apply(TIMED.replace("2031", "2032"))
    with cup.site.db() as db, pytest.raises(Refused, match="no extension"):
        phase, team = find_phase(db, "main"), find_team(db, "Falcons")
        schedule.extend(db, phase, team, CLOSES + timedelta(days=1), "Again", "a test")

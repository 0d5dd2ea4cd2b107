import gzip
import random
from datetime import timedelta

import pytest
from sqlalchemy import event, select

from server.competition.services import find_phase
from server.leaderboard import entries, ranking
from server.submissions.models import Evaluation
from tests.support.labels import predict
from tests.support.live import BOARD
from tests.support.people import organizer


@pytest.fixture
def team(cup, labels):
    cup.apply()
    team = cup.add_team()
    team.submit(predict(labels, skill=0.5))
    return team


def test_a_repeated_board_is_the_same_and_needs_no_session(cup, team):
    first = cup.visitor().get(BOARD)
    statements = []
    event.listen(cup.site.engine, "before_cursor_execute", lambda *arguments: statements.append(arguments))
    second = cup.visitor().get(BOARD, headers={"Accept-Encoding": "br, gzip"})

    assert statements == []
    assert gzip.decompress(second.data) == first.data == team.get(BOARD).data
    assert second.headers["Content-Security-Policy"] == first.headers["Content-Security-Policy"]
    assert second.headers["X-Request-ID"] != first.headers["X-Request-ID"]
    assert cup.visitor().get(BOARD, headers={"Accept-Encoding": "gzip;q=0"}).data == first.data


@pytest.mark.parametrize("path", [BOARD, f"{BOARD}.csv", BOARD.removeprefix("/api/v1")])
def test_a_new_score_shows_at_once(cup, team, labels, travel, path):
    travel(timedelta(0))
    known = {"If-None-Match": cup.visitor().get(path).headers["ETag"]}
    assert cup.visitor().get(path, headers=known).status_code == 304

    cup.add_team("Newcomers").submit(predict(labels))

    assert "Newcomers" in cup.visitor().get(path, headers=known).text


def test_what_an_organizer_was_shown_is_not_repeated(cup, team):
    assert organizer(cup).get(f"{BOARD}?part=private").status_code == 200
    assert cup.visitor().get(f"{BOARD}?part=private").status_code == 404


def test_the_rough_cut_keeps_each_teams_best(cup, team):
    for number in range(4):
        other = cup.add_team(f"Team {number}")
        for spaces in range(4):
            other.submit(b"[]" + b" " * spaces)
    rng = random.Random(0)
    with cup.site.db() as db:
        for _ in range(20):
            with db.writing():
                for evaluation in db.scalars(select(Evaluation)):
                    score = rng.choice([None, None, 0.0, 1e-7, 0.3, 0.1 + 0.2, rng.random()])
                    evaluation.public_summary = {"ap50": score}
            phase = find_phase(db, "main")
            few = entries.contenders(db, phase)
            everyone = [entry for team in range(1, 6) for entry in entries.candidates(db, phase, team)]

            assert len(few) < len(everyone)
            assert ranking.best_of_each_team(few) == ranking.best_of_each_team(everyone)

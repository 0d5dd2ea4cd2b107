import random
from datetime import timedelta

from evaluator.budget.verdict import Measurement
from server import clock
from server.accounts.teams import add_team
from server.competition.services import find_phase
from server.leaderboard import entries, ranking
from server.leaderboard.models import FinalEntry
from server.submissions.models import Evaluation, Run, Submission
from tests.support.reports import WITH_BUDGET

SCORES = None, 0.0, 0.3, 0.1 + 0.2, 0.5, 0.5 + 1e-12, 0.9


def enter(db, phase, team, rng):
    submission = Submission(
        phase=phase,
        team=team,
        kind="onnx",
        file_name="model.onnx",
        file_hash="0",
        file_size=1,
        received_at=clock.now() - timedelta(days=rng.randrange(3)),
        status="scored",
        disqualified_for=rng.choice([None] * 5 + ["A test"]),
        robot_ms=rng.choice([1, 900]),
    )
    times = dict.fromkeys(("median_ms", "p95_ms", "probe_before_ms", "probe_after_ms"), 1)
    done = {"submission": submission, "queue": "any", "state": "done"}
    db.add(Evaluation(round=phase.shown_round, public_summary={"ap50": rng.choice(SCORES)}, **done))
    if rng.random() < 0.8:
        db.add(Run(measurement=Measurement(frames=1, flops=1, **times), **done))
    return submission


def test_the_cut_in_the_database_picks_what_all_entries_would(cup):
    cup.apply(WITH_BUDGET)
    rng = random.Random(0)
    with cup.site.db() as db, db.writing():
        phase, everything = find_phase(db, "main"), []
        for number in range(40):
            team = add_team(db, f"Team {number}", "a test")
            own = [enter(db, phase, team, rng) for _ in range(rng.randint(1, 6))]
            db.flush()
            if number % 4 == 0:
                db.add(FinalEntry(phase_id=phase.id, team_id=team.id, submission=own[0], is_chosen=True))
            everything += entries.candidates(db, phase, team.id)

        def best_that_fit(among):
            return ranking.best_of_each_team(among, lambda entry: entries.fits(phase, entry))

        cut, best = entries.contenders(db, phase), ranking.best_of_each_team(everything)
        assert len(cut) < len(everything) and best_that_fit(cut) != best_that_fit(everything)
        assert ranking.best_of_each_team(cut) == best
        assert best_that_fit(entries.with_best_that_fit(db, phase, cut)) == best_that_fit(everything)
        assert entries.all_final_entries(db, phase) == entries.final_entries(db, phase, everything) != best

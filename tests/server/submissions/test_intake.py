from datetime import UTC, datetime, timedelta

import pytest

from server.accounts.teams import find_team
from server.competition import schedule
from server.competition.services import find_phase
from server.jobs import claims
from server.jobs.models import Job
from server.submissions import services
from server.submissions.models import Submission
from tests.support.labels import predict
from tests.support.server import DEFAULT_RULES

OPENS = datetime(2031, 1, 10, tzinfo=UTC)
CLOSES = datetime(2031, 2, 10, tzinfo=UTC)
TIMED = DEFAULT_RULES + f"opens = {OPENS.isoformat()}\ncloses = {CLOSES.isoformat()}\n"
TICK = timedelta(microseconds=1)


def code_of(response):
    return response.status_code, (response.json["error"] or {}).get("code")


def test_a_phase_opens_and_closes_at_exact_instants(cup, labels, travel):
    cup.apply(TIMED)
    team = cup.add_team()
    answers = []
    for seed, instant in enumerate((OPENS - TICK, OPENS, CLOSES, CLOSES + TICK)):
        travel(instant)
        answers.append(code_of(team.upload(predict(labels, seed=seed))))
    assert answers == [(403, "phase_not_open"), (202, None), (202, None), (403, "phase_closed")]

    cup.work()
    assert [own["status"] for own in team.get("/api/v1/phases/main/submissions").json] == ["scored"] * 2


def test_an_extension_is_for_one_team(cup, labels, travel):
    cup.apply(TIMED)
    late, other = cup.add_team("Late"), cup.add_team("Other")
    with cup.site.db() as db:
        until = CLOSES + timedelta(hours=2)
        schedule.extend(db, find_phase(db, "main"), find_team(db, "Late"), until, "Power cut", "a test")
    travel(CLOSES + timedelta(hours=1))
    assert late.upload(predict(labels)).status_code == 202
    assert other.upload(predict(labels)).status_code == 403


def test_the_daily_quota_rolls_and_names_the_next_slot(cup, labels, travel):
    cup.apply(DEFAULT_RULES + "daily_limit = 2\ntotal_limit = 3")
    team = cup.add_team()
    for seed in range(2):
        travel(OPENS + timedelta(hours=seed))
        team.upload(predict(labels, seed=seed))

    refused = team.upload(predict(labels, seed=2))
    assert code_of(refused) == (429, "quota_used")
    assert "2031-01-11 00:00:00 UTC" in refused.json["error"]["message"]
    assert refused.headers["Retry-After"] == str(23 * 3600)

    travel(OPENS + timedelta(hours=24))
    assert team.upload(predict(labels, seed=2)).status_code == 202
    travel(timedelta(days=9))
    assert "all 3 submissions" in team.upload(predict(labels, seed=3)).json["error"]["message"]


def test_a_rejection_and_a_cancellation_cost_nothing(cup, labels):
    cup.apply(DEFAULT_RULES + "total_limit = 1")
    team = cup.add_team()
    assert team.submit(b"[{")["status"] == "rejected"
    queued = team.upload(predict(labels)).json["id"]
    assert team.request("POST", f"/api/v1/submissions/{queued}/cancel").json["status"] == "cancelled"

    scored = team.submit(predict(labels))

    assert (scored["status"], team.submission(queued)["status"]) == ("scored", "cancelled")
    assert team.request("POST", f"/api/v1/submissions/{scored['id']}/cancel").status_code == 409
    assert team.get("/api/v1/phases/main/quota").json["total_left"] == 0


def test_a_fault_of_ours_costs_nothing_and_can_be_retried_after_the_close(cup, labels, travel):
    cup.apply(TIMED + "total_limit = 1")
    team = cup.add_team()
    travel(CLOSES)
    sent = team.upload(predict(labels)).json
    stored = cup.site.files.path(sent["sha256"])
    stored.rename(cup.folder / "mislaid")
    for _ in range(claims.MAX_FAULTS):
        cup.work()
        travel(timedelta(minutes=1))

    failed = team.submission(sent["id"])
    assert (failed["status"], failed["error"]["code"]) == ("failed", "server_fault")
    assert str(cup.folder) not in failed["error"]["message"]
    assert team.get("/api/v1/phases/main/quota").json["total_left"] == 1

    (cup.folder / "mislaid").rename(stored)
    with cup.site.db() as db:
        services.retry(db, db.query(Job).one(), "a test")
    cup.work()
    assert team.submission(sent["id"])["status"] == "scored"


def test_a_repeated_upload_returns_the_first_even_past_quota_and_deadline(cup, labels, travel):
    cup.apply(TIMED + "total_limit = 2")
    team, other = cup.add_team("One"), cup.add_team("Two")
    travel(CLOSES)
    first = team.upload(predict(labels)).json["id"]
    assert other.upload(predict(labels)).json["id"] != first
    assert team.upload(predict(labels), classes="1=ball,3=robot").json["id"] != first
    travel(timedelta(hours=1))
    assert team.upload(predict(labels), name="again.json").json["id"] == first


def test_a_phase_for_models_offers_no_class_ids_and_says_how_to_export(cup):
    cup.apply(DEFAULT_RULES)
    assert "Class ids" in cup.visitor().get("/phases/main").text
    cup.apply(DEFAULT_RULES + 'accepts = ["onnx"]')
    assert "Class ids" not in cup.visitor().get("/phases/main").text
    assert "format=onnx" in cup.add_team().upload(b"weights", name="best.pt").json["error"]["message"]


def test_a_refused_upload_leaves_nothing_behind(cup, labels):
    cup.apply(DEFAULT_RULES + 'accepts = ["onnx"]')
    before = sorted(cup.site.files.folder.rglob("*"))

    assert code_of(cup.add_team().upload(predict(labels))) == (422, "kind_not_accepted")

    assert sorted(cup.site.files.folder.rglob("*")) == before
    assert not list(cup.site.files.scratch.iterdir())
    with cup.site.db() as db:
        assert db.query(Submission).count() == 0


@pytest.mark.parametrize("wait", ["soon", "-1", "nan"])
def test_a_bad_wait_is_refused_before_anything_is_stored(cup, labels, wait):
    cup.apply()
    team = cup.add_team()
    assert code_of(team.upload(predict(labels), query=f"?wait={wait}")) == (400, "bad_wait")
    assert team.get("/api/v1/phases/main/submissions").json == []


def test_a_request_without_a_file_says_how_to_send_one(cup):
    cup.apply()
    response = cup.add_team().request("POST", "/api/v1/phases/main/submissions", data={"file": "p.json"})
    assert "curl -F file=@" in response.json["error"]["message"]

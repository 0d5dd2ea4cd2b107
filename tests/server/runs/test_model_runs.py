import json
from datetime import timedelta

import pytest

from server import clock
from server.competition import rounds
from server.competition.services import find_phase
from server.jobs import claims
from server.jobs.models import ALL_MODELS, Worker
from server.runs.unserved import PATIENCE, fail_unservable
from server.submissions import lifecycle, services
from server.submissions.models import Run
from tests.support.labels import predict
from tests.support.onnx_models import patch_detector
from tests.support.patch_split import write_patch_split

RULES = """
name = "Models"
splits.hidden = { path = "patches", public_fraction = 0.5 }
[profiles.quick]
mflop = 100
[phases.main]
split = "hidden"
accepts = ["predictions", "onnx", "container"]
profile = "quick"
total_limit = 5
"""


@pytest.fixture
def team(cup):
    write_patch_split(cup.folder / "patches", count=30)
    cup.apply(RULES)
    return cup.add_team()


def quota_left(team):
    return team.get("/api/v1/phases/main/quota").json["total_left"]


@pytest.mark.slow
def test_a_model_scores_as_its_own_predictions_and_a_rescore_needs_no_sandbox(
    cup, team, sandbox, monkeypatch
):
    model = team.submit(patch_detector().SerializeToString(), name="model.onnx")

    assert model["status"] == "scored", model["error"]
    assert model["scores"]["public"]["summary"]["ap50"] == pytest.approx(1)
    assert (model["budget"]["verdict"], model["budget"]["flops_basis"]) == ("pass", "counted")
    with cup.site.db() as db:
        predictions = cup.site.files.path(db.query(Run).one().predictions_hash).read_bytes()
    file = team.submit(predictions)
    assert file["scores"]["public"]["classes"] == model["scores"]["public"]["classes"]
    assert file["budget"]["verdict"] == "unmeasured"
    assert [row["submission"] for row in cup.board(fits="true")["rows"]] == [model["id"]]

    monkeypatch.setenv("TORSOBENCH_DOCKER", "false")
    with cup.site.db() as db:
        rounds.rescore(db, find_phase(db, "main"), "a test")
    assert cup.work() == 2
    assert team.submission(model["id"]) == model


@pytest.mark.slow
def test_a_failure_in_practice_comes_with_its_log_and_is_free(team, sandbox, misbehaving_image):
    submission = team.submit(misbehaving_image("crash", 2).read_bytes(), name="image.tar")

    assert (submission["status"], submission["error"]["code"]) == ("rejected", "crashed")
    assert "42" in submission["error"]["message"]
    assert "MARKER" in submission["practice_log"]
    assert quota_left(team) == 5


@pytest.mark.slow
def test_a_failure_on_hidden_images_counts_and_tells_only_its_category(cup, team, sandbox, misbehaving_image):
    # It prints its marker with each frame, and gives up on one that only the hidden run reaches.
    submission = team.submit(misbehaving_image("give-up", 25).read_bytes(), name="image.tar")

    assert submission["status"] == "failed"
    assert submission["error"] == {
        "code": "gave_up",
        "message": "On the hidden images: The model reported an error.",
    }
    assert submission["practice_log"].count("MARKER") <= 18
    assert "MARKER" not in json.dumps(submission | {"practice_log": None})
    assert quota_left(team) == 4


@pytest.mark.slow
def test_a_broken_model_is_rejected_with_its_cause(team, sandbox):
    submission = team.submit(patch_detector().SerializeToString()[:-300], name="model.onnx")
    assert (submission["status"], submission["error"]["code"]) == ("rejected", "bad_model")
    assert submission["error"]["message"].startswith("model.onnx: ")


def test_a_split_without_images_is_our_fault_and_names_no_image(cup, labels):
    cup.apply(RULES.replace("patches", "hidden"))
    team = cup.add_team()
    submission = team.submit(patch_detector().SerializeToString(), name="model.onnx")
    assert (submission["status"], submission["error"]["code"]) == ("failed", "server_fault")
    assert "secret" not in submission["error"]["message"]
    assert team.submit(predict(labels))["status"] == "scored"


def test_a_model_waits_a_while_for_an_engine_that_has_gone(cup, team, travel):
    sent = team.upload(patch_detector().SerializeToString(), name="model.onnx").json["id"]
    gone = clock.now()

    def chore():
        with cup.site.db() as db:
            with db.writing():
                seen = {"started_at": gone, "seen_at": clock.now()}
                db.merge(
                    Worker(name="w", queues=[ALL_MODELS], model_lanes=0, no_models_because="Gone.", **seen)
                )
            fail_unservable(db, gone, had_sandbox=True)
        return team.submission(sent)

    assert chore()["status"] == "queued"
    travel(PATIENCE + timedelta(seconds=1))
    assert "sandbox" in chore()["error"]["message"]
    assert quota_left(team) == 5


@pytest.fixture
def db(cup, team):
    with cup.site.db() as db:
        yield db


def send_model(team, name="model"):
    return team.upload(patch_detector(metadata={"name": name}).SerializeToString(), name="m.onnx").json["id"]


def claim_run(db):
    return claims.claim_next(db, [ALL_MODELS], "a worker")


def test_one_teams_models_never_run_side_by_side(cup, team, db):
    first, second, rivals = send_model(team), send_model(team, "two"), send_model(cup.add_team("Rivals"))
    running = claim_run(db)
    assert [db.get(Run, one.job_id).submission_id for one in (running, claim_run(db))] == [first, rivals]
    assert claim_run(db) is None
    team.upload([])
    assert claims.claim_next(db, ["predictions"], "a worker")

    claims.fail_past_limit(db, running, "much")
    assert db.get(Run, claim_run(db).job_id).submission_id == second


@pytest.mark.parametrize(("practice_log", "left"), [(None, 5), ("", 4)])
def test_passing_the_workers_limit_is_free_only_before_the_hidden_images(team, db, practice_log, left):
    sent, claim = send_model(team), claim_run(db)
    with claims.holding(db, claim) as run:
        run.practice_log = practice_log
    claims.fail_past_limit(db, claim, "more than 4,096 MB of memory")
    assert (team.submission(sent)["error"]["code"], quota_left(team)) == ("server_fault", left)
    assert services.can_retry(db.get(Run, claim.job_id))


def test_disqualifying_takes_a_runs_lease_and_reinstating_runs_it_again(team, db):
    sent, claim = send_model(team), claim_run(db)
    submission = db.get(Run, claim.job_id).submission
    services.disqualify(db, submission, "It mines coins.", "a test")
    with pytest.raises(claims.LeaseLost):
        claims.heartbeat(db, claim)
    assert (team.submission(sent)["status"], quota_left(team), claim_run(db)) == ("cancelled", 4, None)

    services.reinstate(db, submission, "It does not.", "a test")
    assert (claim_run(db), quota_left(team)) == ((claim.job_id, 2), 4)


@pytest.mark.parametrize(("category", "runs_again"), [("startup_time", True), ("crashed", False)])
def test_only_a_model_rejected_for_time_runs_again_when_it_is_sent_again(team, db, category, runs_again):
    sent = send_model(team)
    with claims.holding(db, claim_run(db)) as run:
        lifecycle.reject(db, run, category, "In the practice run")
    assert (send_model(team) != sent) == runs_again

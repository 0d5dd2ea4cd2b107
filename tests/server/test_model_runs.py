import json
from datetime import timedelta

import pytest

from server import clock
from server.competition import rounds
from server.competition.services import find_phase
from server.jobs.models import ALL_MODELS, Worker
from server.runs.unserved import PATIENCE, fail_unservable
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

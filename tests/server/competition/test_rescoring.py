"""Uploads, faults and rulings that meet a re-score, and rules that change late."""

import io
import json
import zipfile
from datetime import timedelta

import pytest
from PIL import Image
from sqlalchemy import event

from evaluator.errors import Refused
from server import clock
from server.competition import rounds
from server.competition.services import find_phase
from server.jobs import claims, execution
from server.jobs.models import PREDICTIONS_QUEUE, Job
from server.reports import services as reports
from server.reports.verification import verify
from server.submissions import services
from server.submissions.models import Submission
from tests.support.labels import make_labels, predict, write_labels
from tests.support.measured import submit_measured
from tests.support.reports import CLOSES, TIMED, close_and_reveal
from tests.support.season import fail_on_our_side
from tests.support.server import DEFAULT_RULES

OPENED = TIMED.replace('path = "hidden"', 'path = "hidden"\nopen_labels = true')


@pytest.fixture
def db(cup):
    with cup.site.db() as db:
        yield db


def rescore(db):
    rounds.rescore(db, find_phase(db, "main"), "a test")


def is_rescoring(db):
    db.release()
    return find_phase(db, "main").pending_round is not None


def claim(db):
    return claims.claim_next(db, [PREDICTIONS_QUEUE], "a test")


def test_a_queue_that_never_empties_does_not_put_off_the_switch(cup, db, labels):
    cup.apply(TIMED)
    teams = [cup.add_team(name) for name in ("Ants", "Bees")]
    for team in teams:
        team.submit(predict(labels))
    rescore(db)

    for seed in range(1, 5):
        for team in teams:
            team.upload(predict(labels, seed=seed))
        cup.work(limit=2)

    assert not is_rescoring(db)
    assert len(cup.board()["rows"]) == 2
    cup.work()
    db.release()
    assert [entry.status for entry in db.query(Submission)] == ["scored"] * 10
    assert all(teams[(number - 1) % 2].submission(number)["scores"] for number in range(1, 11))


@pytest.mark.parametrize("has_begun", [False, True])
@pytest.mark.parametrize(("is_sound", "status"), [(True, "scored"), (False, "rejected")])
def test_an_upload_on_its_way_ends_in_the_round_that_the_board_switches_to(
    cup, db, labels, has_begun, is_sound, status
):
    cup.apply(TIMED)
    team = cup.add_team()
    team.submit(predict(labels))
    rescore(db)
    last_of_the_rescore = claim(db)
    late = team.upload(predict(labels, skill=1) if is_sound else b"{").json["id"]
    cup.work(limit=int(has_begun))
    overtaken = claim(db)

    execution.execute(db, last_of_the_rescore)
    assert not is_rescoring(db)
    execution.execute(db, overtaken)
    cup.work()

    assert team.submission(late)["status"] == status
    assert cup.board()["rows"][0]["submission"] == (late if is_sound else 1)


def test_a_reinstated_entry_that_the_board_switched_without_is_scored(cup, db, labels, travel):
    cup.apply(TIMED)
    cup.add_team().submit(predict(labels))
    close_and_reveal(cup, travel)
    rescore(db)
    job_id = fail_on_our_side(cup)
    services.disqualify(db, db.get(Submission, 1), "It holds up the board", "a test")
    services.reinstate(db, db.get(Submission, 1), "Mended", "a test")

    assert "still being scored" in reports.obstacle_to_issue(db, find_phase(db, "main"))
    fail_on_our_side(cup)
    with db.writing():
        db.get(Submission, 1).pruned_at = clock.now()
    assert "failed on our side" in reports.obstacle_to_issue(db, find_phase(db, "main"))
    services.retry(db, db.get(Job, job_id), "a test")
    cup.work()
    assert [row["submission"] for row in cup.board()["rows"]] == [1]


def test_the_reveal_does_not_drop_an_entry_that_failed_on_our_side(cup, db, labels, travel):
    cup.apply(TIMED)
    told, unlucky = cup.add_team("Told"), cup.add_team("Unlucky")
    told.upload(predict(labels))
    fail_on_our_side(cup)
    told.submit(predict(labels))
    lost = unlucky.upload(predict(labels, skill=1)).json["id"]
    unlucky.upload(predict(labels, skill=0.1))
    job_id = fail_on_our_side(cup)
    cup.work()

    with pytest.raises(Refused, match=f"left out for good: {lost}. Retry"):
        close_and_reveal(cup, travel)
    services.retry(db, db.get(Job, job_id), "a test")
    cup.work()
    close_and_reveal(cup, travel)
    assert cup.board()["rows"][0]["submission"] == lost


def test_labels_opened_after_the_reveal_keep_every_entry_readable_and_the_phase_shut(cup, db, travel):
    labels = write_labels(cup.folder / "hidden", make_labels(), with_images=True)
    cup.apply(TIMED + "publish_images = true")
    team = cup.add_team()
    archive = zipfile.ZipFile(io.BytesIO(team.get("/api/v1/phases/main/images.zip").data))
    alias_of = {
        int.from_bytes(Image.open(archive.open(f"images/{image['file_name']}")).getpixel((0, 0))): image["id"]
        for image in json.loads(archive.read("images.json"))["images"]
    }
    team.submit([found | {"image_id": alias_of[found["image_id"]]} for found in predict(labels)])
    close_and_reveal(cup, travel)

    assert "Split hidden: its labels are now open." in cup.apply(OPENED).changes
    assert cup.apply(OPENED).changes == []
    findings = list(verify(db, *reports.find_report(db, find_phase(db, "main"))))
    assert [finding.differences for finding in findings] == [[], []]
    with pytest.raises(Refused, match="keeps its `closes`"):
        cup.apply(OPENED.replace(f"closes = {CLOSES.isoformat()}", ""))


def test_images_are_added_only_while_teams_can_answer(cup, labels, travel):
    models = TIMED + 'accepts = ["onnx"]\n'
    one_league = models + 'where = { League = "SPL" }'
    cup.apply(one_league)
    team = cup.add_team()
    first = submit_measured(team, predict(labels), p95_ms=1, flops=1)

    assert "it gains 60 images" in " ".join(cup.apply(models).changes)
    again = submit_measured(team, predict(labels), p95_ms=1, flops=1)
    assert again["sha256"] == first["sha256"] and again["id"] != first["id"]

    travel(CLOSES + timedelta(hours=1))
    cup.apply(one_league)
    cup.work()
    assert "gains" not in " ".join(cup.apply(models).changes)
    write_labels(cup.folder / "hidden", labels | make_labels(3, seed=1))
    with pytest.raises(Refused, match="no entry has predictions for 3 images"):
        cup.apply(models)


def test_adding_images_can_be_undone_under_a_worker_that_knew_the_first_version(cup, db, labels):
    cup.apply(TIMED)
    team = cup.add_team()
    team.submit(predict(labels, skill=0.5))
    more = write_labels(cup.folder / "hidden", labels | make_labels(3, seed=1))
    cup.apply(TIMED)
    best = team.submit(predict(more, skill=1))
    write_labels(cup.folder / "hidden", labels)
    cup.apply(TIMED)
    cup.work()

    assert not is_rescoring(db)
    assert cup.board()["rows"][0]["submission"] == best["id"]


def test_a_request_that_loads_a_split_needs_no_second_connection(cup):
    """Or a crowd could take the whole pool, and then wait on it."""
    cup.apply()
    held = []
    event.listen(cup.site.engine, "checkout", lambda *_: held.append(cup.site.engine.pool.checkedout()))
    assert cup.visitor().get("/phases/main").status_code == 200
    assert max(held) == 1


def test_a_phase_in_the_place_of_a_removed_one_inherits_no_board_or_download(cup):
    write_labels(cup.folder / "hidden", make_labels(), with_images=True)
    team = cup.add_team()
    for slug, league, name in (("main", "SPL", "ball"), ("next", "HSL", "robot")):
        rules = f'publish_images = true\nclasses = ["{name}"]\nwhere = {{ League = "{league}" }}'
        cup.apply(DEFAULT_RULES.replace("main", slug) + rules)
        archive = zipfile.ZipFile(io.BytesIO(team.get(f"/api/v1/phases/{slug}/images.zip").data))
        assert archive.read("images.json") == team.get(f"/api/v1/phases/{slug}/images.json").data
        assert cup.board(slug)["classes"] == [name]

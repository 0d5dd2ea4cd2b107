from datetime import timedelta

import pytest

from server.organizer import pruning
from server.submissions.models import Submission
from tests.support.command import torsobench
from tests.support.measured import ONNX_START
from tests.support.people import acts
from tests.support.routes import BEST, SPARE
from tests.support.season import RULES, Season


@pytest.fixture
def season(cup, travel):
    return Season(cup, travel, RULES.replace("publish_images = true", 'accepts = ["onnx"]'))


def file_of(season, number):
    with season.cup.site.db() as db:
        return season.cup.site.files.path(db.get_one(Submission, number).file_hash)


def prune(season, days=0):
    with season.cup.site.db() as db:
        return [entry.id for file in pruning.prune(db, days, "a test") for entry in file.submissions]


def cancelled_model(season, content=ONNX_START + b"a mistake"):
    number = season.owner.upload(content, name="model.onnx").json["id"]
    season.owner.request("POST", f"/api/v1/submissions/{number}/cancel")
    return number


def test_before_the_reveal_only_what_can_never_stand_goes(season):
    cancelled = cancelled_model(season)
    season.olga.post(f"/organizer/submissions/{SPARE}/disqualify", reason="It may be reinstated")
    season.close()
    assert prune(season, days=11) == []
    assert prune(season, days=10) == [cancelled]
    assert [number for number in range(1, 8) if not file_of(season, number).exists()] == [cancelled]


def test_after_the_reveal_a_final_entry_stays_and_the_rest_can_still_be_scored_again(season):
    season.owner.request("PUT", "/api/v1/phases/main/final", json={"submission": SPARE})
    season.reveal()
    before = season.owner.submission(BEST)["scores"]
    assert f">#{BEST}<" in season.olga.get("/organizer/storage").text
    season.olga.post("/organizer/storage/prune", days="7", certain="1")
    assert (file_of(season, SPARE).exists(), file_of(season, BEST).exists()) == (True, False)
    assert acts(season.cup.site)[-1] == ("olga", "pruned", "model files")
    assert season.olga.get(f"/organizer/submissions/{BEST}/file").status_code == 404
    season.olga.post("/organizer/phases/main/rescore")
    assert season.cup.work() == 5
    assert season.owner.submission(BEST)["scores"] == before
    assert "scored again" not in season.olga.get("/organizer").text


def test_a_file_stays_while_another_submission_needs_it(season):
    season.reveal()
    season.rival.upload(file_of(season, SPARE).read_bytes(), "files", "model.onnx")
    assert prune(season) == []
    assert file_of(season, SPARE).exists()


def test_an_upload_of_a_file_that_is_pruned_meanwhile_keeps_it(season, monkeypatch):
    old, files = cancelled_model(season), season.cup.site.files
    content, keep, pruned = file_of(season, old).read_bytes(), files.keep, []

    def keep_and_then_prune(*arguments):
        stored = keep(*arguments)
        monkeypatch.setattr(files, "keep", keep)
        pruned.extend(prune(season))
        return stored

    monkeypatch.setattr(files, "keep", keep_and_then_prune)
    new = season.rival.upload(content, name="model.onnx").json["id"]
    assert pruned == [old]
    assert prune(season) == []
    assert file_of(season, new).read_bytes() == content


def test_the_command_previews_and_then_prunes(season, travel):
    settings = season.cup.site.settings
    env = {"TORSOBENCH_DATA": str(settings.data_folder), "DATABASE_URL": settings.database_url}
    path = file_of(season, cancelled_model(season))
    assert "Pruned 0 model files" in torsobench("admin", "prune", env=env).stdout
    travel(timedelta(days=7))
    assert "Would prune 1 model file, 12 bytes" in torsobench("admin", "prune", "--preview", env=env).stdout
    assert path.exists()
    assert "Submission 7 of Falcons: model.onnx" in torsobench("admin", "prune", env=env).stdout
    assert not path.exists()

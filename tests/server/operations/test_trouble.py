"""A full disk, a database that is away, and what killed processes leave behind."""

import errno
import os
import shutil

import pytest
from sqlalchemy import event
from sqlalchemy.exc import OperationalError

from server.accounts import tokens
from tests.support.labels import predict
from tests.support.live import UPLOAD


@pytest.fixture
def team(cup):
    cup.apply()
    return cup.add_team()


def assert_refused_whole(answer, team):
    assert (answer.status_code, answer.json["error"]["code"]) == (507, "disk_full")
    assert team.get(UPLOAD).json == []
    assert not any(team.cup.site.files.scratch.iterdir())


def test_an_upload_that_would_use_up_the_reserve_is_refused(cup, team, labels, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: (100 << 30, 0, (256 << 20) + 1000))
        assert_refused_whole(team.upload(predict(labels)), team)

    assert team.submit(predict(labels))["status"] == "scored"


def test_a_disk_that_fills_during_the_upload_leaves_nothing(cup, team, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    stored = set(cup.site.files.folder.glob("*/*"))
    monkeypatch.setattr(os, "fsync", fail)

    assert_refused_whole(team.upload([]), team)
    assert set(cup.site.files.folder.glob("*/*")) == stored


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_a_full_sqlite_file_leaves_no_submission(cup, team):
    event.listen(cup.site.engine, "checkout", lambda raw, *_: raw.execute("PRAGMA max_page_count=1"))
    sent = 0
    while (answer := team.upload(b"[]" + b" " * sent, classes="x" * 2000)).status_code == 202 and sent < 50:
        sent += 1

    assert (answer.status_code, answer.json["error"]["code"]) == (507, "disk_full")
    assert len(team.get(UPLOAD).json) == sent


@pytest.mark.parametrize("path", [UPLOAD, UPLOAD.removeprefix("/api/v1")])
def test_a_database_that_is_away_is_not_taken_for_a_wrong_token(team, monkeypatch, path):
    def fail(*_):
        raise OperationalError("SELECT", None, Exception("server closed the connection unexpectedly"))

    monkeypatch.setattr(tokens, "find_token", fail)
    answer = team.request("POST", path)

    assert (answer.status_code, answer.headers["Retry-After"]) == (503, "2")


def test_only_what_nobody_holds_is_swept_from_scratch(site):
    files = site.files
    (files.scratch / "abandoned").touch()
    (files.scratch / "abandoned-folder/inside").mkdir(parents=True)
    with files.incoming() as held, files.scratch_folder() as held_folder:
        for path in files.scratch.iterdir():
            os.utime(path, (0, 0))
        files.sweep()

        assert set(map(str, files.scratch.iterdir())) == {held.name, str(held_folder)}

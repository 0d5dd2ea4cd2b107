import itertools
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import select

from server.jobs import claims
from server.operations.copying import lasting_tables
from server.settings import Settings
from server.site import Site
from server.submissions.models import Submission
from tests.support.command import torsobench
from tests.support.labels import make_labels, predict, write_labels
from tests.support.live import environment_of, eventually
from tests.support.reports import QUALIFYING, close_and_reveal
from tests.support.server import Cup, TeamClient

BUSY_PHASE = '\n[splits.other]\npath = "other"\n[phases.busy]\nsplit = "other"\ndaily_limit = 1000\n'


def admin(settings, *arguments):
    return torsobench("admin", *arguments, env=environment_of(settings))


def every_row(site):
    with site.engine.connect() as connection:
        return {
            table.name: connection.execute(select(table).order_by(*table.primary_key)).all()
            for table in lasting_tables()
        }


@pytest.fixture(params=["sqlite", "postgresql"])
def elsewhere(request, tmp_path):
    if request.param == "sqlite":
        yield Settings(tmp_path / "restored")
    else:
        services = request.getfixturevalue("services")
        name = services.create_database()
        yield Settings(tmp_path / "restored", services.database_url(name))
        services.drop_database(name)


@pytest.fixture
def backup(cup, labels):
    cup.apply()
    cup.add_team().submit(predict(labels))
    assert admin(cup.site.settings, "backup", cup.folder / "cup.zip").exit_code == 0
    return cup.folder / "cup.zip"


def test_a_backup_under_load_restores_to_the_same_boards_and_reports(cup, labels, travel, elsewhere):
    other = write_labels(cup.folder / "other", make_labels(seed=1))
    cup.apply(QUALIFYING + BUSY_PHASE)
    teams = [cup.add_team(name) for name in ("Falcons", "Örnar 隼", "Snails")]
    for seed, team in enumerate(teams):
        team.submit(predict(labels, 0.95 - 0.3 * seed, seed))
    close_and_reveal(cup, travel)
    environment = environment_of(cup.site.settings)
    assert torsobench("report", "main", "--issue", env=environment).exit_code == 0
    done, scores = threading.Event(), {}

    def keep_busy():
        for seed in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            submission = teams[0].submit(predict(other, seed=seed), "busy")
            scores[submission["id"]] = submission["scores"]

    with ThreadPoolExecutor() as pool:
        load = pool.submit(keep_busy)
        eventually(lambda: scores or load.done())
        acknowledged = set(scores)
        result = admin(cup.site.settings, "backup", cup.folder / "cup.zip")
        done.set()
        load.result()
    assert result.exit_code == 0, result.stderr
    assert admin(elsewhere, "restore", cup.folder / "cup.zip").exit_code == 0

    with closing(Site.open(elsewhere)) as site:
        copy = Cup(site, cup.folder)
        for part in ("public", "private"):
            assert copy.board(part=part) == cup.board(part=part)
            assert len(copy.board(part=part)["rows"]) == 3
        for form in ("json", "csv", "html"):
            reports = [
                torsobench("report", "main", "--format", form, env=env).stdout
                for env in (environment, environment_of(elsewhere))
            ]
            assert reports[0] == reports[1] != ""
        travel(timedelta(minutes=1))
        with site.db() as db:
            claims.recover_expired(db)
            ids = set(db.scalars(select(Submission.id)))
        copy.work()
        falcons = TeamClient(copy, "Falcons", teams[0].token)
        assert acknowledged <= ids
        assert all(falcons.submission(each)["scores"] == scores[each] for each in ids & set(scores))
        assert falcons.submit([], "busy")["id"] > max(ids)


def test_every_record_and_the_secret_key_arrive_unchanged(cup, backup, elsewhere):
    assert admin(elsewhere, "restore", backup).exit_code == 0

    with closing(Site.open(elsewhere)) as site:
        assert every_row(site) == every_row(cup.site)
        assert site.secret_key == cup.site.secret_key
    assert backup.stat().st_mode & 0o077 == 0


def test_nothing_is_overwritten(cup, backup):
    before, content = every_row(cup.site), backup.read_bytes()
    for command, cause in (("restore", "holds records already"), ("backup", "exists already")):
        refusal = admin(cup.site.settings, command, backup)
        assert refusal.exit_code == 2
        assert cause in refusal.stderr

    assert (every_row(cup.site), backup.read_bytes()) == (before, content)


def test_a_mistyped_folder_gives_no_empty_backup(tmp_path):
    refusal = admin(Settings(tmp_path / "mistyped"), "backup", tmp_path / "cup.zip")

    assert "There is no competition" in refusal.stderr
    assert not (tmp_path / "cup.zip").exists()


def test_a_damaged_backup_is_refused_and_a_whole_one_can_follow(backup, tmp_path):
    content, target = backup.read_bytes(), Settings(tmp_path / "restored")
    with zipfile.ZipFile(backup) as archive:
        place = archive.infolist()[-1].header_offset + 200
    flipped = content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]
    for damaged in (b"", content[:-100], flipped):
        (tmp_path / "damaged.zip").write_bytes(damaged)
        refusal = admin(target, "restore", tmp_path / "damaged.zip")
        assert refusal.exit_code == 2
        assert "it is damaged" in refusal.stderr

    assert admin(target, "restore", backup).exit_code == 0

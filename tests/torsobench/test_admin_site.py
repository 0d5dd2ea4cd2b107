import json

import pytest

from tests.support.command import torsobench
from tests.support.live import environment_of
from tests.support.server import DEFAULT_RULES

ON_POSTGRESQL = pytest.mark.parametrize("settings", ["postgresql"], indirect=True)


@pytest.mark.parametrize("command", [("add-team", "Falcons"), ("add-organizer",)])
def test_a_link_from_a_site_without_a_competition_comes_with_a_warning(cup, command):
    env = environment_of(cup.site.settings)
    early = torsobench("admin", *command, "--json", env=env)
    assert "invitation" in json.loads(early.stdout) and "no competition" in early.stderr
    cup.apply()
    assert torsobench("admin", "add-organizer", env=env).stderr == ""


@ON_POSTGRESQL
def test_a_forgotten_setting_changes_nothing(cup):
    cup.apply()
    assert cup.site.secret_key
    rules = cup.folder / "competition.toml"
    rules.write_text('name = "Other"')
    elsewhere = environment_of(cup.site.settings, TORSOBENCH_DATA=cup.folder / "other")
    backup = cup.folder / "cup.zip"
    for command in (("apply", rules), ("prune",), ("backup", backup)):
        assert "does not hold this database's files" in torsobench("admin", *command, env=elsewhere).stderr
    assert "is missing. Check TORSOBENCH_DATA" in torsobench("report", "main", env=elsewhere).stderr
    assert not backup.exists()

    on_sqlite = environment_of(cup.site.settings) | {"DATABASE_URL": None}
    refusal = torsobench("admin", "add-team", "Falcons", env=on_sqlite)
    assert refusal.exit_code == 2 and "set DATABASE_URL" in refusal.stderr
    assert not list(cup.site.settings.data_folder.glob("*.db"))


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_a_lost_file_is_named(cup):
    cup.apply()
    cup.add_team().submit([])
    for file in list(cup.site.files.folder.glob("*/*")):
        file.unlink()
    rules = cup.folder / "competition.toml"
    rules.write_text(DEFAULT_RULES + 'classes = ["ball"]')
    for command in (("report", "main", "--verify"), ("admin", "apply", rules)):
        refusal = torsobench(*command, env=environment_of(cup.site.settings))
        assert refusal.exit_code == 2 and "Check TORSOBENCH_DATA" in refusal.stderr

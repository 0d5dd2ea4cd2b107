import json

import pytest

from tests.support.command import torsobench
from tests.support.live import environment_of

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
    for command in (("apply", rules), ("prune",)):
        assert "does not hold this database's files" in torsobench("admin", *command, env=elsewhere).stderr

    on_sqlite = environment_of(cup.site.settings) | {"DATABASE_URL": None}
    refusal = torsobench("admin", "add-team", "Falcons", env=on_sqlite)
    assert refusal.exit_code == 2 and "set DATABASE_URL" in refusal.stderr
    assert not list(cup.site.settings.data_folder.glob("*.db"))

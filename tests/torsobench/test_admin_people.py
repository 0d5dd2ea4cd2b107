import pytest

from tests.support.command import torsobench, torsobench_json
from tests.support.people import Browser, accept, with_token


@pytest.fixture
def env(cup):
    cup.apply()
    settings = cup.site.settings
    return {
        "TORSOBENCH_DATA": str(settings.data_folder),
        "DATABASE_URL": settings.database_url,
        "TORSOBENCH_PUBLIC_URL": "https://vision.example.org/",
    }


def test_add_team_prints_a_token_and_an_invitation_that_work(cup, env):
    added = torsobench_json("admin", "add-team", "Équipe 机器人", env=env)
    assert added["team"] == "Équipe 机器人"
    assert with_token(cup, added["token"]).status_code == 200
    assert added["invitation"].startswith("https://vision.example.org/welcome/")
    browser = Browser(cup.app)
    accept(browser, added["invitation"])
    assert "Équipe 机器人" in browser.get("/team").text

    again = torsobench("admin", "add-team", "équipe机器人", env=env)
    assert again.exit_code == 2 and "already a team" in again.stderr


def test_an_organizer_gets_in_and_back_in_from_the_command_line(cup, env):
    first, second = Browser(cup.app), Browser(cup.app)
    accept(first, torsobench("admin", "add-organizer", env=env).stdout.split()[-1], "olga")
    assert first.get("/organizer").status_code == 200

    unknown = torsobench("admin", "reset-password", "olgo", env=env)
    assert unknown.exit_code == 2 and "The organizers are: olga." in unknown.stderr
    accept(second, torsobench_json("admin", "reset-password", "Olga", env=env)["link"])
    assert (first.get("/organizer").status_code, second.get("/organizer").status_code) == (303, 200)

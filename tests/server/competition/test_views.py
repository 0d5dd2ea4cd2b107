from datetime import UTC, datetime

import pytest
from sqlalchemy.exc import OperationalError

from server.accounts import teams
from server.competition import schedule
from server.competition.services import find_phase
from server.database import Db
from tests.support.labels import predict, write_labels
from tests.support.pages import read
from tests.support.people import member
from tests.support.server import DEFAULT_RULES


def test_an_empty_server_says_how_to_set_it_up(cup):
    assert "torsobench admin apply" in read(cup.visitor().get("/")).text


def test_home_shows_the_top_of_each_board(cup, labels):
    cup.apply()
    assert "No team is on the board yet" in read(cup.visitor().get("/")).text
    for number in range(6):
        cup.add_team(f"Team {number}").submit(predict(labels, skill=number / 5))
    page = read(cup.visitor().get("/"))
    assert [name.text for name in page.all("bdi")] == [row["team"] for row in cup.board()["rows"][:5]]


@pytest.mark.parametrize("path", ["/", "/phases/main", "/phases/main/leaderboard", "/docs/curl", "/nothing"])
def test_the_notice_is_on_every_page(cup, path):
    cup.apply('notice = "The data is <synthetic>."' + DEFAULT_RULES)
    page = read(cup.visitor().get(path), 404 if path == "/nothing" else 200)
    assert "The data is <synthetic>." in page.text


def test_the_error_page_needs_no_database(cup, monkeypatch):
    cup.apply()
    browser = member(cup, cup.add_team())

    def fail(*_, **__):
        raise OperationalError("SELECT", {}, Exception("gone"))

    monkeypatch.setattr(Db, "get_bind", fail)
    for client in (browser, cup.visitor()):
        assert "The database did not answer" in read(client.get("/"), 503).text


def test_a_team_sees_its_own_extension_and_next_slot(cup, labels, travel):
    travel(datetime(2027, 2, 1, 9, tzinfo=UTC))
    cup.apply(DEFAULT_RULES + "closes = 2027-02-15T23:59:59-12:00\ndaily_limit = 1")
    team = cup.add_team()
    team.submit(predict(labels))
    with cup.site.db() as db:
        later = datetime(2027, 2, 20, tzinfo=UTC)
        schedule.extend(
            db, find_phase(db, "main"), teams.find_team(db, team.name), later, "A flood", "a test"
        )
    own, public = (read(client.get("/phases/main")).text for client in (team, cup.visitor()))
    assert "Your extension 20 Feb 2027, 00:00 UTC" in own
    assert "0 of 1 left Next free slot 2 Feb 2027, 09:00 UTC" in own
    assert "Closes 16 Feb 2027, 11:59:59 UTC" in public
    assert "20 Feb" not in public


def test_a_qualification_states_its_rules(cup, labels):
    write_labels(cup.folder / "hidden", labels, with_images=True)
    cup.apply(DEFAULT_RULES + 'profile = "nao-v6"\nqualify = { top = 16, at_least = { "ball.AP50" = 0.55 } }')
    text = read(cup.visitor().get("/phases/main")).text
    for words in ("AP50 for ball is at least 55%", "top 16", "100 MFLOP", "33.3 ms", "-F file=@model.onnx"):
        assert words in text
    assert "Downloads" not in text
    assert "secret-" not in text


def test_downloads_are_offered_to_those_who_can_fetch_them(cup, labels):
    write_labels(cup.folder / "hidden", labels, with_images=True)
    cup.apply(DEFAULT_RULES + "publish_images = true")
    browser = member(cup, cup.add_team())
    page = read(browser.get("/phases/main"))
    assert len(browser.get(page.link("images.json")).json["images"]) == len(labels)
    with browser.get(page.link("Images (zip)")) as download:
        assert download.data.startswith(b"PK")
    assert "Sign in to download" in read(cup.visitor().get("/phases/main")).text

from datetime import timedelta

import pytest

from server.accounts import credentials, logins, users
from server.errors import Denied
from tests.support.people import (
    PASSWORD,
    QUICK_HASH,
    Browser,
    add_user,
    member,
    problem_in,
    secret_in,
    with_token,
)

COOKIE = "torsobench_session"
NEW = "staple of the stable"


@pytest.fixture
def falcons(cup, monkeypatch):
    monkeypatch.setattr(credentials, "HASH_METHOD", QUICK_HASH)
    cup.apply()
    return cup.add_team()


def test_a_page_leads_to_sign_in_and_back(cup, falcons):
    add_user(cup.site, "ada", "Falcons")
    browser = Browser(cup.app)
    form = browser.get("/team?x=1").location
    assert browser.post(form, name=" ADA ", password=PASSWORD).location == "/team?x=1"
    assert "Falcons" in browser.get("/team").text


def test_a_wrong_name_and_a_wrong_password_get_the_same_answer(cup, falcons):
    add_user(cup.site, "ada", "Falcons")
    tries = [("ada", "wrong"), ("ada", ""), ("nobody", PASSWORD), ("a\0da", "\0")]
    answers = [Browser(cup.app).sign_in(*attempt) for attempt in tries]
    assert {(answer.status_code, problem_in(answer)) for answer in answers} == {
        (403, "The user name or the password is not right.")
    }


def test_next_never_leaves_the_site(cup, falcons):
    browser = Browser(cup.app)
    elsewhere = ["//example.invalid", "/\\example.invalid", "https://example.invalid", "/\t/example.invalid"]
    for target in [*elsewhere, "javascript:alert(1)", "/a\nSet-Cookie: x=1", "example.invalid", ""]:
        assert browser.post("/sign-in/token", token=falcons.token, next=target).location == "/"


def test_signing_out_ends_a_copy_of_the_cookie_too(cup, falcons):
    ada, copy = member(cup, falcons), Browser(cup.app)
    copy.client.set_cookie(COOKIE, ada.client.get_cookie(COOKIE).value)
    assert copy.get("/team").status_code == 200
    ada.post("/sign-out")
    assert (ada.get("/team").status_code, copy.get("/team").status_code) == (303, 303)


def test_a_session_expires(cup, falcons, travel):
    ada = member(cup, falcons)
    travel(logins.LIFETIME - timedelta(minutes=1))
    assert ada.get("/team").status_code == 200
    travel(timedelta(minutes=2))
    assert ada.get("/team").status_code == 303


def test_a_new_password_signs_out_the_other_browsers(cup, falcons):
    here, there = member(cup, falcons), Browser(cup.app)
    there.sign_in("ada")
    token = secret_in(here.post("/tokens", token_name="laptop"))
    for old, new, repeated, cause in [
        ("wrong", NEW, NEW, "current password"),
        (PASSWORD, NEW, NEW + "x", "differ"),
        (PASSWORD, "short", "short", "at least 10"),
    ]:
        assert cause in problem_in(here.post("/password", password=old, new_password=new, repeated=repeated))
    assert there.get("/team").status_code == 200

    assert here.post("/password", password=PASSWORD, new_password=NEW, repeated=NEW).status_code == 303
    assert (here.get("/team").status_code, there.get("/team").status_code) == (200, 303)
    assert (there.sign_in("ada").status_code, there.sign_in("ada", NEW).status_code) == (403, 303)
    assert with_token(cup, token).status_code == 200


def test_a_password_that_is_replaced_while_it_is_checked_lets_nobody_in(cup, falcons):
    add_user(cup.site, "ada", "Falcons")
    with cup.site.db() as db:
        ada = users.user_named(db, "ada")
        verified = users.verified_hash(db, ada, PASSWORD)
        with db.writing():
            users.set_password(db, ada, "another hash")
        with pytest.raises(Denied):
            logins.start_with_password(db, ada, verified)


def test_accents_match_however_the_keyboard_composes_them():
    assert credentials.password_matches(credentials.hash_password("caf\u00e9 au lait"), "cafe\u0301 au lait")


def test_a_team_with_only_its_token_gets_in_and_can_invite_its_first_member(cup, falcons):
    browser = Browser(cup.app)
    assert browser.post("/sign-in/token", token="tb_unknown").status_code == 403
    assert browser.post("/sign-in/token", token=f" {falcons.token}\n").status_code == 303
    assert "/welcome/" in secret_in(browser.post("/team/invitations"))
    assert browser.post("/tokens", token_name="another").status_code == 403

    ada = member(cup, falcons)
    assert browser.post("/team/invitations").status_code == 403
    ada.post("/tokens/1/revoke")
    assert browser.get("/team").status_code == 303

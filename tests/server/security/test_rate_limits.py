import io
from dataclasses import replace

import pytest

from server.accounts import credentials
from server.app import create_app
from server.security import rate_limits
from tests.support.people import PASSWORD, QUICK_HASH, Browser, add_user, member, problem_in


@pytest.fixture
def falcons(cup, monkeypatch):
    monkeypatch.setattr(credentials, "HASH_METHOD", QUICK_HASH)
    credentials._decoy_hash.cache_clear()
    cup.apply()
    return cup.add_team()


def guess(browser, name, times=1, **options):
    form = {"csrf_token": browser.csrf_token(), "name": name, "password": "wrong"}
    return [browser.client.post("/sign-in", data=form, **options).status_code for _ in range(times)]


def test_ten_wrong_passwords_stop_that_name_at_that_address_alone(cup, falcons):
    for name in ("ada", "bob"):
        add_user(cup.site, name, "Falcons")
    stranger = Browser(cup.app, "192.0.2.1")
    assert guess(stranger, "ada", 5) + guess(stranger, " A da", 6) == [403] * 10 + [429]
    refused = stranger.sign_in("ada")
    assert "Too many wrong passwords. A token still signs you in. Try again in about" in problem_in(refused)
    assert 0 < int(refused.headers["Retry-After"]) <= 601
    assert stranger.sign_in("bob").status_code == 303
    assert Browser(cup.app, "192.0.2.2").sign_in("ada").status_code == 303


def test_right_passwords_are_not_counted(cup, falcons):
    add_user(cup.site, "ada", "Falcons")
    assert {Browser(cup.app).sign_in("ada").status_code for _ in range(12)} == {303}


def test_strangers_cannot_lock_out_a_known_browser_or_a_token(cup, falcons):
    ada = member(cup, falcons)
    ada.post("/sign-out")
    for address in ("127.0.0.1", *(f"192.0.2.{number}" for number in range(4))):
        assert guess(Browser(cup.app, address), "ada", 10) == [403] * 10
    elsewhere = Browser(cup.app, "192.0.2.99")
    assert elsewhere.sign_in("ada").status_code == 429
    assert guess(member(cup, falcons, "eve"), "ada") == [429]
    assert ada.sign_in("ada").status_code == 303
    assert elsewhere.post("/sign-in/token", token=falcons.token).status_code == 303
    assert falcons.upload([]).status_code == 202


def test_one_address_cannot_try_many_names(cup, falcons, monkeypatch):
    monkeypatch.setattr(rate_limits, "WRONG_PASSWORDS_PER_ADDRESS", "5 per hour")
    app = create_app(cup.site)
    answers = [guess(Browser(app, f"2001:db8::{number}"), f"user{number}")[0] for number in range(6)]
    assert answers == [403] * 5 + [429]


@pytest.mark.parametrize(("proxies", "other_client"), [(0, 429), (1, 403)])
def test_a_client_cannot_choose_its_address(cup, falcons, proxies, other_client):
    cup.site.settings = replace(cup.site.settings, proxies=proxies)
    browser = Browser(create_app(cup.site))
    forged = [{"X-Forwarded-For": f"198.51.100.{number}, 192.0.2.1"} for number in range(11)]
    assert [guess(browser, "ada", headers=headers)[0] for headers in forged] == [403] * 10 + [429]
    assert guess(browser, "ada", headers={"X-Forwarded-For": "192.0.2.2"}) == [other_client]


def test_a_session_is_no_way_to_guess_its_password(cup, falcons):
    ada = member(cup, falcons)
    form = {"password": "wrong", "new_password": PASSWORD, "repeated": PASSWORD}
    assert [ada.post("/password", **form).status_code for _ in range(11)] == [403] * 10 + [429]


@pytest.mark.slow
def test_a_script_can_upload_200_times_in_a_row(falcons):
    assert {falcons.upload([]).status_code for _ in range(200)} == {202}


@pytest.mark.parametrize("redis_is_down", [False, True])
def test_uploads_are_limited_by_team_on_the_form_and_the_api_together(
    cup, falcons, monkeypatch, tmp_path, redis_is_down
):
    monkeypatch.setattr(rate_limits, "UPLOADS_PER_TEAM", "3 per hour")
    if redis_is_down:
        cup.site.settings = replace(cup.site.settings, redis_url=f"unix://{tmp_path}/absent.sock")
    cup.app = create_app(cup.site)
    ada = member(cup, falcons)
    assert ada.post("/phases/main/submissions", file=(io.BytesIO(b"[]"), "p.json")).status_code == 303
    answers = [falcons.upload([]) for _ in range(3)]
    assert [answer.status_code for answer in answers] == [202, 202, 429]
    assert answers[-1].json["error"]["code"] == "too_many_requests"
    assert cup.add_team("Owls").upload([]).status_code == 202

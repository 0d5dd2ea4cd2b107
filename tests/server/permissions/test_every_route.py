import sqlite3
from contextlib import closing

import pytest

from server.accounts import credentials
from tests.support.people import QUICK_HASH
from tests.support.routes import ROLES, ROUTES, STAGES
from tests.support.season import Season

COOKIE = "torsobench_session"

# Undoing a request copies the database's file.
pytestmark = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)


class Rehearsal:
    """Sends each request to the season as it is now, and then undoes what the request did."""

    def __init__(self, season, live):
        self.season, self.live, self.saved = season, live, sqlite3.connect(":memory:")
        live.backup(self.saved)
        self.csrf_tokens = {role: season.browsers[role].csrf_token() for role in ROLES}
        self.cookies = {role: season.browsers[role].client.get_cookie(COOKIE).value for role in ROLES}

    def outcome(self, role, route, *, with_csrf_token=True):
        version = self.live.execute("PRAGMA data_version").fetchone()
        response = self.season.request(role, route, with_csrf_token and self.csrf_tokens[role])
        has_written = self.live.execute("PRAGMA data_version").fetchone() != version
        if has_written:
            self.saved.backup(self.live)
        self.season.browsers[role].client.set_cookie(COOKIE, self.cookies[role])
        is_refused = 400 <= response.status_code < 500 or (response.location or "").startswith("/sign-in")
        if response.status_code >= 500 or (has_written and (is_refused or route.method == "GET")):
            return f"{response.status_code}, {'with' if has_written else 'without'} a change"
        return "refused" if is_refused else "done"


@pytest.fixture
def season(cup, travel, monkeypatch):
    monkeypatch.setattr(credentials, "HASH_METHOD", QUICK_HASH)
    return Season(cup, travel)


@pytest.fixture
def live(season):
    with closing(sqlite3.connect(season.cup.site.engine.url.database)) as connection:
        yield connection


def test_every_route_has_its_line(cup):
    served = {
        f"{method} {rule.endpoint}"
        for rule in cup.app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
    }
    assert served == {route.name for route in ROUTES}, "Say in tests/support/routes.py who may use it."


def test_each_role_can_do_what_is_its_own_and_nothing_else(season, live):
    wrong = []
    for stage, reach in zip(STAGES, (lambda: None, season.close, season.reveal), strict=True):
        reach()
        rehearsal = Rehearsal(season, live)
        for route in ROUTES:
            for role in ROLES:
                outcome = rehearsal.outcome(role, route)
                if outcome != ("done" if route.succeeds(role, stage) else "refused"):
                    wrong.append(f"{stage}: {route.method} {season.path(route)} by {role}: {outcome}")
    assert not wrong, "\n".join(wrong)


def test_no_form_works_without_its_csrf_token(season, live):
    rehearsal = Rehearsal(season, live)
    forms = [route for route in ROUTES if route.method != "GET" and "/api/" not in season.path(route)]
    outcomes = {
        (route.name, role): rehearsal.outcome(role, route, with_csrf_token=False)
        for route in forms
        for role in ROLES
    }
    assert len(forms) > 20
    assert [key for key, outcome in outcomes.items() if outcome != "refused"] == []

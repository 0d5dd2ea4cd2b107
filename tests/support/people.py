"""Members and organizers at their browsers."""

import html
import re
from unittest.mock import patch
from urllib.parse import urlsplit

from server.accounts import credentials, teams, users
from server.audit.models import AuditEvent

PASSWORD = "correct horse battery"
QUICK_HASH = "scrypt:256:8:1"


def add_user(site, name, team=None):
    """A member of the team of that name or, with none, an organizer. The password is PASSWORD."""
    with site.db() as db, patch.object(credentials, "HASH_METHOD", QUICK_HASH):
        return users.add_user(db, name, PASSWORD, team and teams.find_team(db, team), "a test").id


def member(cup, team, name="ada"):
    """A new member of a team that `cup.add_team` returned, signed in."""
    return _signed_in(cup, name, team.name)


def organizer(cup, name="olga"):
    return _signed_in(cup, name, None)


def _signed_in(cup, name, team):
    browser = Browser(cup.app)
    browser.user_id = add_user(cup.site, name, team)
    response = browser.sign_in(name)
    assert response.status_code == 303, response.text
    return browser


class Browser:
    """Keeps cookies, and sends the CSRF token with its forms. `client` is the bare Flask client."""

    def __init__(self, app, address="127.0.0.1"):
        self.client = app.test_client()
        self.client.environ_base["REMOTE_ADDR"] = address

    def get(self, path, **options):
        return self.client.get(path, **options)

    def csrf_token(self):
        return re.search(r'name="csrf_token" value="([^"]+)"', self.get("/sign-in").text)[1]

    def post(self, path, /, *, follow_redirects=False, **form):
        data = {"csrf_token": self.csrf_token(), **form}
        return self.client.post(path, data=data, follow_redirects=follow_redirects)

    def sign_in(self, name, password=PASSWORD, **form):
        return self.post("/sign-in", name=name, password=password, **form)


def secret_in(response):
    """The link or the token that a page shows once."""
    return html.unescape(re.search(r'id="secret">.*?<code>(.*?)</code>', response.text, re.DOTALL)[1])


def problem_in(response):
    return html.unescape(re.search(r'id="problem">(.*?)</p>', response.text, re.DOTALL)[1])


def sign_in_page(page, name, password=PASSWORD):
    """Signs in a Playwright page that has a `base_url`."""
    page.goto("/sign-in")
    page.get_by_label("User name").fill(name)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("button", name="Sign out").wait_for()


def path_of(link):
    return urlsplit(link).path


def accept(browser, link, name="bob", password=PASSWORD, **form):
    """Fills in the form behind an invitation or a reset link."""
    with patch.object(credentials, "HASH_METHOD", QUICK_HASH):
        return browser.post(path_of(link), name=name, new_password=password, repeated=password, **form)


def with_token(cup, token, path="/api/v1/phases/main/quota"):
    return cup.visitor().get(path, headers={"Authorization": f"Bearer {token}"})


def acts(site):
    """The audit log as (actor, action, subject)."""
    with site.db() as db:
        events = db.query(AuditEvent).order_by(AuditEvent.id)
        return [(event.actor, event.action, event.subject) for event in events]

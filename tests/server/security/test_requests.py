"""CSRF, cookies, headers and proxies."""

import io
import time
from dataclasses import replace

import pytest

from evaluator.errors import Refused
from server.app import create_app
from server.settings import Settings
from tests.support.people import Browser, add_user, member, secret_in

FORM, API = "/phases/main/submissions", "/api/v1/phases/main/submissions"
FORWARDED = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "example.invalid"}


@pytest.fixture
def falcons(cup):
    cup.apply()
    return cup.add_team()


def file(content=b"[]"):
    return io.BytesIO(content), "predictions.json"


class Watched(io.BytesIO):
    """A request's body that calls back whenever it is read."""

    def __init__(self, on_read, csrf_token=""):
        field = '--x\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n{}\r\n'
        parts = field.format("file", '; filename="p.json"', "[]" + " " * (2 << 20))
        super().__init__(f"{parts}{field.format('csrf_token', '', csrf_token)}--x--\r\n".encode())
        self.on_read = on_read

    def readinto(self, buffer):
        self.on_read()
        return super().readinto(buffer)

    def send(self, client, path, **options):
        return client.post(path, input_stream=self, content_type="multipart/form-data; boundary=x", **options)


def test_a_cookie_reads_the_api_but_never_writes_to_it(cup, falcons):
    ada = member(cup, falcons)
    assert ada.get(API).status_code == 200
    assert ada.post(API, file=file()).status_code == 401
    assert ada.client.put("/api/v1/phases/main/final", json={"submission": None}).status_code == 401


def test_a_wrong_bearer_token_does_not_excuse_a_cookie_from_the_csrf_check(cup, falcons):
    ada = member(cup, falcons)
    for authorization, status in [("Bearer nonsense", 401), ("Bearer", 401), ("Basic YTpi", 400)]:
        response = ada.client.post(
            "/tokens", data={"token_name": "x"}, headers={"Authorization": authorization}
        )
        assert response.status_code == status


def test_an_upload_form_needs_its_own_sessions_csrf_token(cup, falcons):
    ada = member(cup, falcons)
    for token in ("", "é", Browser(cup.app).csrf_token()):
        assert ada.post(FORM, file=file(), csrf_token=token).status_code == 400
    assert falcons.get(API).json == []


def test_a_csrf_token_from_before_sign_in_is_void(cup, falcons):
    browser = Browser(cup.app)
    planted = browser.csrf_token()
    browser.post("/sign-in/token", token=falcons.token)
    assert browser.post("/team/invitations", csrf_token=planted).status_code == 400


def test_a_slow_upload_holds_no_connection_and_outlasts_no_csrf_token(cup, falcons, monkeypatch):
    ada, connections = member(cup, falcons), set()
    tomorrow = time.time() + 86400

    def crawl():
        monkeypatch.setattr(time, "time", lambda: tomorrow)
        connections.add(cup.site.engine.pool.checkedout())

    assert Watched(crawl, ada.csrf_token()).send(ada.client, FORM).status_code == 303
    assert Watched(crawl).send(cup.visitor(), API, headers=falcons.headers).status_code == 202
    assert connections == {0}


def test_a_strangers_large_body_is_never_read(cup, falcons):
    for path, status in [(API, 401), (FORM, 303), ("/sign-in", 413), ("/organizer/rules", 413)]:
        assert Watched(lambda: pytest.fail("It was read.")).send(cup.visitor(), path).status_code == status


def test_every_kind_of_answer_has_the_headers(cup, falcons):
    for path in ("/sign-in", "/nowhere", "/team", "/api/v1/phases", "/api/v1/nowhere", "/static/site.css"):
        with cup.visitor().get(path) as response:
            policy = response.headers["Content-Security-Policy"]
            assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
            assert "unsafe" not in policy
            assert response.headers["X-Content-Type-Options"] == "nosniff"


def test_nothing_private_is_cached_and_a_reader_of_the_board_gets_no_cookie(cup, falcons):
    for path in ("/phases/main/leaderboard", "/api/v1/phases/main/leaderboard"):
        anonymous = cup.visitor().get(path)
        assert anonymous.status_code == 200 and "Set-Cookie" not in anonymous.headers
        for known in (falcons, member(cup, falcons, f"user{len(path)}")):
            assert known.get(path).headers["Cache-Control"] == "private, no-store"


@pytest.mark.parametrize(
    ("configured", "address"),
    [
        ({}, "http://localhost"),
        ({"proxies": 1}, "https://localhost"),
        ({"public_url": "https://vision.example.org"}, "https://vision.example.org"),
    ],
)
def test_forwarded_headers_count_only_by_a_setting(cup, falcons, configured, address):
    cup.site.settings = replace(cup.site.settings, **configured)
    add_user(cup.site, "ada", "Falcons")
    browser = Browser(create_app(cup.site))
    browser.client.environ_base |= {f"HTTP_{k.upper().replace('-', '_')}": v for k, v in FORWARDED.items()}
    response, is_secure = browser.sign_in("ada"), address.startswith("https")
    cookies = response.headers.getlist("Set-Cookie")
    assert len(cookies) == 2
    assert all("HttpOnly" in c and "SameSite" in c and ("Secure" in c) == is_secure for c in cookies)
    assert ("Strict-Transport-Security" in response.headers) == is_secure
    assert secret_in(browser.post("/team/invitations")).startswith(f"{address}/welcome/")


@pytest.mark.parametrize("value", ["vision.example.org", "https://example.org/vision", "ftp://example.org"])
def test_a_public_address_that_cannot_work_is_refused(monkeypatch, value):
    monkeypatch.setenv("TORSOBENCH_PUBLIC_URL", value)
    with pytest.raises(Refused, match="TORSOBENCH_PUBLIC_URL"):
        Settings.from_environment()

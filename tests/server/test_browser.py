"""The pages in real Chromium. No worker runs until a test says so, which makes the waiting certain."""

import json
import re
import threading

import pytest
from werkzeug.serving import make_server

from server.accounts import teams, tokens
from tests.support.labels import predict
from tests.support.people import add_user, sign_in_page
from tests.support.server import DEFAULT_RULES, TeamClient

expect = pytest.importorskip("playwright.sync_api").expect
PATIENCE_MS = 30_000


@pytest.fixture
def signed_in(cup, open_page):
    cup.apply(DEFAULT_RULES + "closes = 2099-01-01T00:00:00Z\ndaily_limit = 1")
    add_user(cup.site, "ada", cup.add_team("<script>").name)
    server = make_server("127.0.0.1", 0, cup.app, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()

    def signed_in(**options):
        page = open_page(base_url=f"http://127.0.0.1:{server.port}", **options)
        sign_in_page(page, "ada")
        return page

    yield signed_in
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("with_scripts", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_an_upload_reaches_the_board(cup, labels, signed_in, with_scripts):
    page = signed_in(java_script_enabled=with_scripts, timezone_id="Asia/Tokyo")
    page.goto("/")
    closes = r"1 Jan 2099, 09:00 GMT\+9 in \d+ d" if with_scripts else "1 Jan 2099, 00:00 UTC"
    expect(page.get_by_text("Closes")).to_contain_text(re.compile(closes))
    page.get_by_role("link", name="Submit").click()
    content = json.dumps(predict(labels, skill=1)).encode()
    page.set_input_files("#file", {"name": "run.json", "mimeType": "application/json", "buffer": content})
    page.get_by_role("button", name="Submit").click()
    expect(page.locator("#status")).to_have_text("queued", timeout=PATIENCE_MS)
    cup.work()
    expect(page.locator("#status")).to_have_text("scored", timeout=PATIENCE_MS)
    page.get_by_role("link", name="Leaderboard").click()
    expect(page.get_by_role("row").filter(has_text="<script>")).to_contain_text("100.0")


@pytest.mark.slow
def test_a_dropped_file_is_sent_and_its_refusal_shown(cup, signed_in):
    page = signed_in()
    for content, outcome in (("[]", "#status"), ("[ ]", "#problem")):
        page.goto("/phases/main/submissions")
        dropped = page.evaluate_handle(
            "text => { const d = new DataTransfer(); d.items.add(new File([text], 'a.json')); return d }",
            content,
        )
        page.dispatch_event(".dropzone", "drop", {"dataTransfer": dropped})
        page.get_by_role("button", name="Submit").click()
        expect(page.locator(outcome)).to_be_visible(timeout=PATIENCE_MS)
    expect(page.locator("#problem")).to_contain_text("The next slot is free")
    expect(page.get_by_role("button", name="Submit")).to_be_enabled()


@pytest.mark.slow
def test_on_a_phone_only_tables_scroll_and_the_team_stays_in_view(cup, labels, signed_in):
    page = signed_in(viewport={"width": 340, "height": 700})
    cup.add_team("Donaudampfschifffahrtsgesellschaftsrobotik").submit(predict(labels))
    cup.add_team("Falcons").submit(predict(labels, skill=0.5))
    for path in (
        "/",
        "/docs/curl",
        "/docs/api",
        "/phases/main",
        "/phases/main/compare",
        "/phases/main/leaderboard",
    ):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") == 340, path
    team = page.get_by_role("link", name="Falcons")
    before = team.bounding_box()["x"]
    assert (
        page.locator(".scroller").evaluate("table => { table.scrollLeft = 999; return table.scrollLeft }") > 0
    )
    assert team.bounding_box()["x"] == before


@pytest.mark.slow
def test_on_a_phone_an_entry_is_made_final_without_scrolling_sideways(cup, labels, signed_in):
    page = signed_in(viewport={"width": 340, "height": 700})
    cup.apply()
    with cup.site.db() as db:
        token = tokens.issue_token(db, teams.find_team(db, "<script>"), "another", "a test")
    for skill in (0.5, 1):
        TeamClient(cup, "<script>", token).submit(predict(labels, skill=skill), name=f"{'long' * 12}.json")
    page.goto("/phases/main/submissions")
    button = page.get_by_role("button", name="Make final").bounding_box()
    assert button["x"] + button["width"] <= 340

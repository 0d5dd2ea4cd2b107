"""A whole season in real Chromium, against a real server and a real engine."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from tests.support.command import torsobench, torsobench_json
from tests.support.labels import predict
from tests.support.live import LiveServer, environment_of
from tests.support.onnx_models import patch_detector
from tests.support.patch_split import write_patch_split
from tests.support.people import PASSWORD, path_of

expect = pytest.importorskip("playwright.sync_api").expect
PATIENCE_MS = 120_000
FILE_TEAM, MODEL_TEAM, WEAK_TEAM = "Équipe 机器人", "<script>", "=1+1"

RULES = """
name = "Season"
splits.hidden = {{ path = "patches", public_fraction = 0.5 }}
[phases.main]
split = "hidden"
accepts = ["predictions", "onnx"]
closes = {closes}
qualify = {{ top = 2, at_least = {{ "ball.ap50" = 0.7 }} }}
"""


def join(page, invitation, name):
    page.goto(path_of(invitation))
    page.get_by_label("Your user name").fill(name)
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_label("The same again").fill(PASSWORD)
    page.get_by_role("button", name="Make my account").click()
    page.get_by_role("button", name="Sign out").wait_for()
    return page


def upload(page, name, content):
    page.goto("/phases/main/submissions")
    page.set_input_files("#file", {"name": name, "mimeType": "application/octet-stream", "buffer": content})
    page.get_by_role("button", name="Submit").click()


def apply_rules(page, text):
    page.goto("/organizer/rules")
    page.locator("textarea[name=text]").fill(text)
    page.get_by_role("button", name="Preview the changes").click()
    changes = page.locator("#preview").inner_text()
    page.get_by_role("button", name="Apply these changes").click()
    page.locator("#preview").wait_for(state="detached")
    return changes


def board(page):
    return page.request.get("/api/v1/phases/main/leaderboard").json()


@pytest.mark.slow
def test_a_season_from_the_invitations_to_the_report(settings, tmp_path, sandbox, open_page):
    labels_file = write_patch_split(tmp_path / "patches", count=24) / "annotations.yaml"
    truth = yaml.safe_load(labels_file.read_text())["images"]
    flawed = yaml.safe_load(labels_file.read_text())["images"]
    for image in flawed.values():
        image["annotations"][0]["vector"] = [[0, 0], [9, 9]]
    labels_file.write_text(yaml.safe_dump({"images": flawed}))
    rules = tmp_path / "competition.toml"
    rules.write_text(RULES.format(closes=(datetime.now(UTC) + timedelta(days=1)).isoformat()))
    environment = environment_of(settings)
    assert torsobench("admin", "apply", rules, env=environment).exit_code == 0

    with LiveServer(settings) as server:

        def person(name, *command):
            invitation = torsobench_json("admin", *command, env=environment)["invitation"]
            return join(open_page(base_url=server.url), invitation, name)

        organizer = person("olga", "add-organizer")
        entries = {
            FILE_TEAM: ("good.json", json.dumps(predict(truth, skill=1)).encode()),
            MODEL_TEAM: ("model.onnx", patch_detector().SerializeToString()),
            WEAK_TEAM: ("flawed.json", json.dumps(predict(flawed, skill=1)).encode()),
        }
        members = {team: person(f"member{n}", "add-team", team) for n, team in enumerate(entries)}
        for team, page in members.items():
            upload(page, *entries[team])
            expect(page.locator("#status")).to_have_text("scored", timeout=PATIENCE_MS)
        assert board(organizer)["rows"][0]["team"] == WEAK_TEAM

        # The deadline passes while a member has the form open.
        late = members[WEAK_TEAM]
        late.goto("/phases/main/submissions")
        closed = RULES.format(closes=datetime.now(UTC).isoformat())
        assert "closes" in apply_rules(organizer, closed)
        late.set_input_files("#file", {"name": "late.json", "mimeType": "text/plain", "buffer": b"[]"})
        late.get_by_role("button", name="Submit").click()
        expect(late.locator("#problem")).to_contain_text("closed at", timeout=PATIENCE_MS)

        # With the balls labelled rightly, the team that had copied the flaw falls to the end.
        flawed_version = board(organizer)["split_version"]
        labels_file.write_text(yaml.safe_dump({"images": truth}))
        assert "scored again" in apply_rules(organizer, closed)
        for _ in range(PATIENCE_MS // 200):
            if board(organizer)["split_version"] != flawed_version:
                break
            organizer.wait_for_timeout(200)
        assert late.goto("/phases/main/report").status in (403, 404)

        organizer.goto("/organizer/phases/main")
        organizer.get_by_label("I know that this cannot be undone").check()
        organizer.get_by_role("button", name="Reveal the phase").click()
        expect(organizer.get_by_role("heading", name="Final entries")).to_be_visible()
        revealed = board(late)
        assert revealed["part"] == "private"
        assert [row["team"] for row in revealed["rows"]] == [FILE_TEAM, MODEL_TEAM, WEAK_TEAM]

        organizer.get_by_role("link", name="Report", exact=True).click()
        organizer.get_by_label("I know that this cannot be undone").check()
        organizer.get_by_role("button", name="Issue report 1").click()
        expect(organizer.get_by_role("link", name="Report 1")).to_be_visible()
        with organizer.expect_download() as download:
            organizer.get_by_role("link", name="PDF").click()
        assert download.value.path().read_bytes().startswith(b"%PDF")
        late.goto("/phases/main/report")
        expect(late.locator(".report")).to_contain_text(re.compile("not qualified", re.IGNORECASE))
        expect(late.locator(".report")).not_to_contain_text(FILE_TEAM)

    report = json.loads(torsobench("report", "main", "--format", "json", env=environment).stdout)
    assert (report["status"], report["number"]) == ("issued", 1)
    decisions = {result["team"]: result["qualified"] for result in report["teams"]}
    assert decisions == {FILE_TEAM: True, MODEL_TEAM: True, WEAK_TEAM: False}
    assert torsobench("report", "main", "--verify", env=environment).exit_code == 0

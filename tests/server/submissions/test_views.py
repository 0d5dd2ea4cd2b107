import io
import json
from datetime import UTC, datetime

import pytest

from tests.support.labels import predict, write_labels
from tests.support.measured import submit_measured
from tests.support.pages import read, text_of
from tests.support.people import member, organizer, problem_in
from tests.support.server import DEFAULT_RULES

FORM = "/phases/main/submissions"


def send(browser, content, name="predictions.json", **form):
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    return browser.post(FORM, file=(io.BytesIO(data), name), **form)


def press(browser, page, label):
    form = next(form for form in page.all("form") if text_of(form) == label)
    return read(browser.post(form.get("action"), follow_redirects=True))


@pytest.fixture
def ada(cup):
    cup.apply(DEFAULT_RULES + "daily_limit = 2")
    return member(cup, cup.add_team())


def test_an_upload_waits_and_then_shows_its_public_scorecard(cup, ada, labels):
    address = send(ada, predict(labels), "<b>.json").location
    assert read(ada.get(address)).root.find("head/noscript/meta").get("http-equiv") == "refresh"
    cup.work()
    page = read(ada.get(address))
    assert page.all("noscript") == []
    assert "<b>.json" in page.text
    card = ada.get(f"/api/v1{address}").json["scores"]["public"]
    shown = [cell.split()[0] for cell in page.column("Scores by class", "AP50")]
    assert shown == [f"{100 * c['ap50']:.1f}" if c["labels"] else "–" for c in card["classes"].values()]
    assert f"on {card['images']} images" in page.text
    assert all(table["title"] in page.text for table in card["tables"].values())
    assert "An empty file earns" in page.text
    read(ada.get(f"{address}?part=private"), 404)
    assert "early view" in read(organizer(cup).get(f"{address}?part=private")).text


def test_the_class_order_is_passed_on(cup, ada, labels):
    renumbered = [
        {**found, "category_id": {1: 1, 3: 0}[found["category_id"]]} for found in predict(labels, 1)
    ]
    address = send(ada, renumbered, classes="robot,ball").location
    cup.work()
    assert ada.get(f"/api/v1{address}").json["scores"]["public"]["summary"]["ap50"] == 1


def test_a_rejection_shows_its_cause(cup, ada):
    address = send(ada, b'[{"image_id": ').location
    cup.work()
    page = read(ada.get(address))
    assert ada.get(f"/api/v1{address}").json["error"]["message"] in page.text
    assert "It cost no quota." in page.text


def test_a_refusal_is_shown_on_the_form(ada, labels):
    for seed in range(2):
        send(ada, predict(labels, seed=seed))
    assert "no submission left for now" in read(ada.get(FORM)).text
    refused = send(ada, [], classes="robot,ball")
    assert "The next slot is free at" in problem_in(refused)
    assert read(refused, 429).root.find(".//input[@name='classes']").get("value") == "robot,ball"
    assert "Send one file" in problem_in(ada.post(FORM))


def test_a_repeat_says_so(ada):
    first = read(send(ada, [], follow_redirects=True))
    again = read(send(ada, [], follow_redirects=True))
    assert ["already sent this file" in page.text for page in (first, again)] == [False, True]
    assert "Submission 1" in again.text


def test_an_upload_without_the_forms_token_is_not_stored(ada):
    assert ada.client.post(FORM, data={"file": (io.BytesIO(b"[]"), "a.json")}).status_code in (400, 403)
    assert ada.get("/api/v1/phases/main/submissions").json == []


def test_cancelling_frees_the_slot(ada):
    page = press(ada, read(send(ada, [], follow_redirects=True)), "Cancel")
    assert page.column("Your submissions", "Status") == ["cancelled cost no quota"]
    assert "2 of 2 left" in page.text


def test_choosing_the_final_entry_and_going_back(cup, ada, labels):
    for skill in (0.3, 0.9):
        send(ada, predict(labels, skill))
    cup.work()
    page = read(ada.get(FORM))
    assert "Submission 2 , your best public one" in page.text
    assert len(page.all("circle", "mark")) == 2
    page = press(ada, page, "Make final")
    assert ada.get("/api/v1/phases/main/final").json == {"submission": 1, "chosen": True}
    press(ada, page, "Let the best one stand")
    assert ada.get("/api/v1/phases/main/final").json == {"submission": 2, "chosen": False}


def test_another_team_can_neither_see_nor_touch_it(cup, ada):
    address = send(ada, []).location
    rival = member(cup, cup.add_team("Rivals"), "bob")
    answers = rival.get(address), rival.post(f"{address}/cancel"), rival.post(f"{address}/final")
    assert [answer.status_code for answer in answers] == [404] * 3


def test_a_form_that_outlived_the_deadline_says_so(cup, travel):
    travel(datetime(2027, 2, 3, tzinfo=UTC))
    cup.apply(DEFAULT_RULES + "closes = 2027-02-02T00:00:00Z")
    refused = send(member(cup, cup.add_team()), [])
    assert "closed at 2027-02-02" in problem_in(refused)
    assert read(refused, 403).root.find(".//input[@name='file']") is None


def test_a_models_page_has_its_coarse_budget_and_practice_log(cup, labels):
    write_labels(cup.folder / "hidden", labels, with_images=True)
    cup.apply(DEFAULT_RULES + 'accepts = ["onnx"]\nprofile = "nao-v6"')
    team = cup.add_team()
    entry = submit_measured(team, predict(labels), p95_ms=1.2345, flops=2 * 10**8, log="<loading>")
    text = read(team.get(f"/submissions/{entry['id']}")).text
    for words in ("does not fit", "200 MFLOP Counted", "1.2 ms Measured", "12 ms Estimated", "<loading>"):
        assert words in text
    assert "Your final entry does not fit" in read(team.get(FORM)).text

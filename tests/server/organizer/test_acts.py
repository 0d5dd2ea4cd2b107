"""Deadlines, disqualifying, retrying, re-scoring, revealing and releasing, as an organizer does them."""

from datetime import timedelta

import pytest

from evaluator.errors import Refused
from tests.support.labels import predict, write_labels
from tests.support.people import acts, member, organizer, problem_in, secret_in
from tests.support.routes import BEST, BROKEN_BY_US, DISQUALIFIED, OWNER, RIVAL, RIVALS, SPARE
from tests.support.season import CLOSES, RULES, Season, fail_on_our_side

MODELS_ONLY = f'accepts = ["onnx"]\ncloses = {CLOSES.isoformat()}\n'


@pytest.fixture
def season(cup, travel):
    return Season(cup, travel)


def test_an_extension_is_for_one_team_and_ends_at_its_instant(season, travel):
    def extend(closes, zone="-12:00", reason="A power cut"):
        form = {"team": "Falcons", "closes": closes, "zone": zone, "reason": reason}
        return season.olga.post("/organizer/phases/main/extensions", **form)

    mistakes = [("soon",), ("2030-06-02T00:00", ""), ("9999-12-31T23:59",), ("2030-05-01T00:00",)]
    assert {extend(*mistake).status_code for mistake in mistakes} == {422}
    assert "reason" in problem_in(extend("2030-06-02T00:00", reason=" "))
    assert extend("2030-06-02T00:00").status_code == 303
    assert acts(season.cup.site)[-1] == ("olga", "extended the deadline", "main")
    assert "A power cut" in season.olga.get("/organizer/phases/main").text
    travel(CLOSES + timedelta(hours=36))
    assert (season.owner.upload([]).status_code, season.rival.upload([]).status_code) == (202, 403)
    travel(timedelta(seconds=1))
    assert season.owner.upload(b"[ ]").status_code == 403


def test_disqualifying_reinstating_and_retrying(season):
    cup, olga = season.cup, season.olga
    assert cup.board()["rows"][0]["submission"] == BEST
    olga.post(f"/organizer/submissions/{DISQUALIFIED}/reinstate", reason="Our mistake")
    assert cup.board()["rows"][0]["submission"] == DISQUALIFIED
    page = olga.get(f"/organizer/submissions/{DISQUALIFIED}").text
    assert "Too good" in page and "Our mistake" in page

    retry = f"/organizer/jobs/{season.values['job_id']}/retry"
    assert retry in olga.get("/organizer").text
    assert "too much memory" in olga.get(f"/organizer/submissions/{BROKEN_BY_US}").text
    season.close()
    assert (olga.post(retry).status_code, olga.post(retry).status_code) == (303, 409)
    cup.work()
    assert season.owner.submission(BROKEN_BY_US)["status"] == "scored"
    assert [action for _, action, _ in acts(cup.site)[-2:]] == ["reinstated", "retried"]


@pytest.mark.slow
def test_a_rescore_shows_its_progress_and_what_holds_it_up(season):
    cup, olga = season.cup, season.olga
    season.close()
    olga.post("/organizer/phases/main/rescore")
    failed = fail_on_our_side(cup)
    cup.work(limit=2)
    assert "2 of 5 scored again" in olga.get("/organizer").text
    cup.work()
    assert "It failed for 1 entry" in olga.get("/organizer/phases/main").text
    assert "re-score that failed" in problem_in(olga.post("/organizer/phases/main/reveal", certain="1"))
    olga.post(f"/organizer/jobs/{failed}/retry")
    cup.work()
    assert "scored again" not in olga.get("/organizer").text
    assert "cannot be undone" in problem_in(olga.post("/organizer/phases/main/reveal"))
    season.reveal()
    assert cup.board()["part"] == "private"


def test_the_list_filters_and_a_file_comes_back_as_a_download(season):
    def listed(query):
        page = season.olga.get(f"/organizer/submissions?{query}").text
        return [number for number in range(1, 8) if f">#{number}<" in page]

    assert listed("") == [1, 2, 3, 4, 5, 6]
    assert listed("team=2&phase=main") == [RIVALS]
    assert listed("status=failed") + listed("status=disqualified") == [BROKEN_BY_US, DISQUALIFIED]
    assert listed("phase=files") == listed("phase=%00x&team=1e99&status=x") == []
    assert listed("before=3") == [1, 2]

    content = b"<script>alert(1)</script>"
    number = season.owner.upload(content, name="机器人.html").json["id"]
    download = season.olga.get(f"/organizer/submissions/{number}/file", buffered=True)
    assert (download.data, download.mimetype) == (content, "application/octet-stream")
    assert download.headers["Content-Disposition"].startswith("attachment")


def test_a_release_is_for_one_entry_and_its_own_team(season):
    def can_see(role, number):
        return season.browsers[role].get(f"/submissions/{number}/images").status_code == 200

    season.reveal()
    assert season.olga.post(f"/organizer/submissions/{BROKEN_BY_US}/release", certain="1").status_code == 409
    season.olga.post(f"/organizer/submissions/{SPARE}/release", certain="1")
    assert can_see(OWNER, SPARE)
    assert not (can_see(OWNER, BEST) or can_see(RIVAL, SPARE) or can_see(RIVAL, RIVALS))
    season.olga.post("/organizer/phases/main/release", certain="1")
    assert can_see(OWNER, BEST) and can_see(RIVAL, RIVALS) and not can_see(OWNER, DISQUALIFIED)
    assert [action for _, action, _ in acts(season.cup.site)].count("released") == 3


@pytest.mark.parametrize("split", ["hidden", "copy"])
@pytest.mark.slow
def test_a_release_waits_for_every_phase_on_the_same_images(cup, travel, split):
    rules = RULES.replace("splits.shown", 'splits.copy.path = "hidden"\nsplits.shown')
    season = Season(cup, travel, f'{rules}[phases.other]\nsplit = "{split}"\n{MODELS_ONLY}')
    season.reveal()
    assert "Phase other" in problem_in(season.olga.post("/organizer/phases/main/release", certain="1"))
    season.olga.post("/organizer/phases/other/reveal", certain="1")
    assert season.olga.post("/organizer/phases/main/release", certain="1").status_code == 303

    next(iter(season.labels.values()))["annotations"][0]["vector"] = [[1, 1], [9, 9]]
    write_labels(cup.folder / "hidden", season.labels)
    assert cup.apply(season.rules).changes
    next_year = season.rules.replace("splits.shown", 'splits.again.path = "hidden"\nsplits.shown')
    with pytest.raises(Refused, match="has released them"):
        cup.apply(f'{next_year}[phases.next]\nsplit = "again"\naccepts = ["onnx"]')


def test_names_and_reasons_stay_text(cup, labels):
    markup = "<script>'\"=1+1 Équipe 机器人"
    cup.apply(RULES.replace('"shown"', '"hidden"').replace("publish_images = true", ""))
    olga, team = organizer(cup), cup.add_team(markup)
    team.submit(predict(labels), name=f"{markup}.json")
    ada = member(cup, team)
    invitation = ada.post("/team/invitations")
    answers = [
        invitation,
        ada.post("/tokens", token_name=markup),
        ada.get("/team"),
        ada.get(secret_in(invitation)),
    ]
    olga.post("/organizer/phases/main/extensions", team=markup, closes="2031-01-01T00:00Z", reason=markup)
    olga.post("/organizer/submissions/1/disqualify", reason=markup)
    paths = ("phases/main", "submissions", "submissions/1", "people", "teams/1", "audit")
    answers += [olga.get(f"/organizer/{path}") for path in paths]
    assert all(answer.status_code == 200 and "<script>" not in answer.text for answer in answers)
    assert sum("&lt;script&gt;" in answer.text for answer in answers) == len(answers)

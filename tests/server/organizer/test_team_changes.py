import io

import pytest

from server.accounts import teams
from server.submissions import api, views
from tests.support.labels import predict
from tests.support.pages import read
from tests.support.people import Browser, accept, acts, member, organizer, problem_in, secret_in
from tests.support.reports import QUALIFYING, REPORT, RULINGS, close_and_reveal, decisions, report_command

TEAM = "/organizer/teams/1"
QUOTA = "/api/v1/phases/main/quota"


@pytest.fixture
def team(cup):
    cup.apply(QUALIFYING)
    return cup.add_team("Falcosn")


def test_a_new_name_is_on_the_board_at_once_and_the_token_goes_on_working(cup, team, labels):
    olga, _ = organizer(cup), cup.add_team("Owls")
    team.submit(predict(labels))
    assert cup.board()["rows"][0]["team"] == "Falcosn"
    assert "already a team 'Owls'" in problem_in(olga.post(f"{TEAM}/name", team="OWLS"))
    for name in ("falcons", "Falcons"):
        assert olga.post(f"{TEAM}/name", team=name).status_code == 303
    assert cup.board()["rows"][0]["team"] == "Falcons"
    assert "Falcosn" not in cup.visitor().get("/phases/main/leaderboard").text
    assert team.get(QUOTA).status_code == 200
    assert acts(cup.site)[-1] == ("olga", "renamed a team", "Falcons")


def test_a_removed_team_leaves_no_way_in_and_frees_its_name(cup, team):
    olga, ada, by_token = organizer(cup), member(cup, team), Browser(cup.app)
    by_token.post("/sign-in/token", token=team.token)
    invitation = secret_in(olga.post(f"{TEAM}/invitations"))
    olga.post(
        "/organizer/phases/main/extensions",
        team=team.name,
        closes="2040-01-01T00:00",
        zone="+00:00",
        reason="x",
    )
    assert by_token.get("/team").status_code == 200 and "Remove the team" in read(olga.get(TEAM)).text

    assert olga.post(f"{TEAM}/remove").status_code == 422
    assert olga.post(f"{TEAM}/remove", certain="1").status_code == 303

    assert decisions(olga.get(REPORT).json) == {}
    cup.add_team(team.name)
    assert (olga.get(TEAM).status_code, team.get(QUOTA).status_code) == (404, 401)
    assert (ada.get("/team").status_code, by_token.get("/team").status_code) == (303, 303)
    assert accept(Browser(cup.app), invitation).status_code >= 400


@pytest.mark.parametrize(("way", "prefix"), [(api, "/api/v1"), (views, "")])
def test_an_upload_that_outlasts_its_team_goes_to_nobody(cup, team, monkeypatch, way, prefix):
    olga, receive = organizer(cup), way.receive

    def receive_slowly(phase):
        received = receive(phase)
        with cup.app.app_context():
            olga.post(f"{TEAM}/remove", certain="1")
        with cup.site.db() as db:
            teams.add_team(db, "Next", "a test")
        return received

    monkeypatch.setattr(way, "receive", receive_slowly)
    answer = team.request(
        "POST", f"{prefix}/phases/main/submissions", data={"file": (io.BytesIO(b"[]"), "a.json")}
    )
    assert answer.status_code == 410 and "just removed this team" in answer.text
    assert "no such submissions" in read(olga.get("/organizer/submissions")).text


@pytest.mark.parametrize("record", ["submissions", "ruling", "issued report"])
def test_a_team_with_a_record_stays(cup, team, travel, record):
    if record == "submissions":
        team.submit([])
    close_and_reveal(cup, travel)
    olga = organizer(cup)
    if record == "ruling":
        olga.post(RULINGS, kind="waiver", team=team.name, reason="The host")
    if record == "issued report":
        report_command(cup, "--issue", "--format", "json")
    assert record in problem_in(olga.post(f"{TEAM}/remove", certain="1"))
    assert record in read(olga.get(TEAM)).text

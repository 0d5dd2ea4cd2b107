from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select

from server.accounts import links
from server.errors import NotFound
from server.records import Record
from tests.support.people import (
    PASSWORD,
    Browser,
    accept,
    acts,
    member,
    organizer,
    path_of,
    problem_in,
    secret_in,
    with_token,
)
from tests.support.server import DEFAULT_RULES


@pytest.fixture
def ada(cup):
    cup.apply()
    return member(cup, cup.add_team())


def test_an_invitation_survives_fetches_and_mistakes_and_then_works_once(cup, ada):
    link, bob = secret_in(ada.post("/team/invitations")), Browser(cup.app)
    assert all("Join Falcons" in cup.visitor().get(path_of(link)).text for _ in range(2))
    assert cup.visitor().head(path_of(link)).status_code == 200
    for name, cause in [
        ("ADA", "taken"),
        ("command line", "no spaces"),
        ("b\0b", "no spaces"),
        ("", "no spaces"),
    ]:
        assert cause in problem_in(accept(bob, link, name))
    assert accept(bob, link, "böb").status_code == 303
    assert "ada" in bob.get("/team").text
    assert accept(Browser(cup.app), link, "eve").status_code == 404


def test_of_several_who_use_a_link_at_once_one_gets_in(cup, ada):
    secret = secret_in(ada.post("/team/invitations")).rpartition("/")[2]

    def join(number):
        with cup.site.db() as db:
            try:
                return bool(links.redeem(db, secret, f"user{number}", "a hash", ""))
            except NotFound:
                return False

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(join, range(8))) == 1


def test_a_link_expires_or_is_withdrawn(cup, ada, travel):
    first, second = (path_of(secret_in(ada.post("/team/invitations"))) for _ in range(2))
    ada.post("/links/1/withdraw")
    assert (ada.get(first).status_code, ada.get(second).status_code) == (404, 200)
    travel(timedelta(days=14))
    assert ada.get(second).status_code == 404


def test_an_invited_team_names_itself(cup, ada):
    link, bob = secret_in(organizer(cup).post("/organizer/invitations/team")), Browser(cup.app)
    assert "already a team" in problem_in(accept(bob, link, team="fal cons"))
    assert "taken" in problem_in(accept(bob, link, "ada", team="Owls"))
    assert accept(bob, link, team="Owls").status_code == 303
    assert "Owls" in bob.get("/team").text
    assert bob.get("/organizer").status_code == 403


def test_an_invited_organizer_has_no_team(cup, ada):
    bob = Browser(cup.app)
    accept(bob, secret_in(organizer(cup).post("/organizer/invitations/organizer")), team="Falcons")
    assert (bob.get("/organizer").status_code, bob.get("/team").status_code) == (200, 403)


def test_registration_is_a_setting(cup, ada):
    bob = Browser(cup.app)
    assert accept(bob, "/register", team="Owls").status_code == 404
    cup.apply("open_registration = true\n" + DEFAULT_RULES)
    assert "/register" in bob.get("/sign-in").text
    assert accept(bob, "/register", team="Falcons").status_code == 409
    assert accept(bob, "/register", team="Owls").status_code == 303
    assert "Owls" in bob.get("/team").text


def test_a_reset_ends_the_old_password_its_sessions_and_older_links(cup, ada):
    olga, fresh = organizer(cup), Browser(cup.app)
    older, link = (secret_in(olga.post(f"/organizer/users/{ada.user_id}/reset")) for _ in range(2))
    assert (fresh.get(path_of(older)).status_code, ada.get("/team").status_code) == (404, 200)
    assert accept(fresh, link, password="a new password").status_code == 303
    assert (fresh.get("/team").status_code, ada.get("/team").status_code) == (200, 303)
    assert ada.sign_in("ada").status_code == 403
    assert acts(cup.site)[-2:] == [
        ("olga", "made a link", "a new password for ada"),
        ("ada", "reset a password", "ada"),
    ]


def test_a_removed_member_has_no_way_back_in(cup, ada):
    bob = Browser(cup.app)
    accept(bob, secret_in(ada.post("/team/invitations")))
    token, own = (secret_in(who.post("/tokens", token_name="CI")) for who in (ada, bob))
    invitation = secret_in(ada.post("/team/invitations"))
    reset = secret_in(organizer(cup).post(f"/organizer/users/{ada.user_id}/reset"))
    assert ada.post(f"/users/{ada.user_id}/remove").status_code == 409

    assert bob.post(f"/users/{ada.user_id}/remove").status_code == 303
    assert (ada.get("/team").status_code, ada.sign_in("ada").status_code) == (303, 403)
    assert (with_token(cup, token).status_code, with_token(cup, own).status_code) == (401, 200)
    assert [ada.get(path_of(link)).status_code for link in (invitation, reset)] == [404, 404]
    assert accept(Browser(cup.app), secret_in(bob.post("/team/invitations")), "ada").status_code == 303


def test_a_token_is_shown_once_and_can_be_revoked(cup, ada):
    token = secret_in(ada.post("/tokens", token_name="<b>robot</b>"))
    page = ada.get("/team").text
    assert "&lt;b&gt;robot" in page and token not in page
    assert with_token(cup, token).status_code == 200
    ada.post("/tokens/2/revoke")
    assert with_token(cup, token).status_code == 401


def test_an_organizers_token_reads_but_makes_no_accounts(cup, ada):
    olga = organizer(cup)
    token = secret_in(olga.post("/tokens", token_name="reports"))
    assert with_token(cup, token, "/api/v1/phases/main/leaderboard?part=private").json["part"] == "private"
    headers = {"Authorization": f"Bearer {token}"}
    assert cup.visitor().post("/organizer/invitations/organizer", headers=headers).status_code == 403
    organizer(cup, "oskar").post(f"/users/{olga.user_id}/remove")
    assert with_token(cup, token, "/organizer").status_code == 401


def test_the_database_holds_no_secret(cup, ada):
    token = secret_in(ada.post("/tokens", token_name="CI"))
    link = secret_in(ada.post("/team/invitations"))
    with ada.client.session_transaction() as session:
        secrets = [token, link.rpartition("/")[2], PASSWORD, session["_user_id"]]
    with cup.site.db() as db:
        dump = str([db.execute(select(table)).all() for table in Record.metadata.tables.values()])
    assert "ada" in dump
    assert [secret for secret in secrets if secret in dump] == []

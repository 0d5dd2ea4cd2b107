import pytest

from tests.support.people import PASSWORD, add_user, sign_in_page, with_token


def fill_in_account(page, name):
    page.get_by_label("Your user name").fill(name)
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_label("The same again").fill(PASSWORD)
    page.get_by_role("button", name="Make my account").click()


@pytest.mark.slow
def test_from_an_organizers_invitation_to_a_revoked_token(cup, live, open_page):
    cup.apply()
    add_user(cup.site, "olga")
    olga, ada = open_page(base_url=live.url), open_page(java_script_enabled=False)
    sign_in_page(olga, "olga")
    olga.get_by_role("link", name="Organize").click()
    olga.get_by_role("link", name="People").click()
    olga.get_by_label("Name of a new team").fill("Équipe 机器人")
    olga.get_by_role("button", name="Add it").click()

    ada.goto(olga.locator("#secret code").inner_text())
    fill_in_account(ada, "ada")
    ada.get_by_label("Name of a new token").fill("Robot")
    ada.get_by_role("button", name="Make a token").click()
    token = ada.locator("#secret code").inner_text()
    assert with_token(cup, token).status_code == 200

    olga.get_by_role("link", name="Done").click()
    olga.get_by_role("link", name="Équipe 机器人").click()
    olga.on("dialog", lambda dialog: dialog.accept())
    olga.get_by_role("button", name="Remove", exact=True).click()
    olga.get_by_text("ada is removed").wait_for()
    assert with_token(cup, token).status_code == 401
    ada.get_by_role("link", name="Done").click()
    ada.get_by_role("heading", name="Sign in").wait_for()

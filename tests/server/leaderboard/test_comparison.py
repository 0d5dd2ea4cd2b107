import pytest

from tests.support.labels import predict
from tests.support.pages import read, text_of
from tests.support.people import organizer

API, PAGE = "/api/v1/phases/main/comparison", "/phases/main/compare"


@pytest.fixture
def rivals(cup, labels):
    """Submissions 1 and 2 are the first team's, 3 and 4 the second's. The even ones are on the board."""
    cup.apply()
    teams = cup.add_team("First"), cup.add_team("Second")
    for team, skills in zip(teams, ((0.1, 0.95), (0.2, 0.4)), strict=True):
        for skill in skills:
            team.submit(predict(labels, skill))
    return teams


def test_differences_come_with_paired_intervals(cup, rivals):
    answer = cup.visitor().get(f"{API}?a=2&b=4").json
    ours, theirs = (row["classes"]["ball"]["ap50"] for row in cup.board()["rows"])
    difference = answer["classes"]["ball"]["ap50"]
    assert difference["value"] == ours - theirs
    assert 0 < difference["interval"][0] < ours - theirs < difference["interval"][1]

    itself = cup.visitor().get(f"{API}?a=4&b=4").json
    assert itself["summary"]["ap50"] == {"value": 0, "interval": [0, 0]}
    assert itself["a"]["intervals"]["ap50"][0] < itself["a"]["intervals"]["ap50"][1]


@pytest.mark.parametrize("path", [API, PAGE])
def test_only_board_rows_and_own_entries_can_be_compared(cup, rivals, path):
    def seen_by(client, part="public"):
        return [a for a in range(1, 6) if client.get(f"{path}?a={a}&b=2&part={part}").status_code == 200]

    olga = organizer(cup)
    assert seen_by(olga) == seen_by(olga, "private") == [1, 2, 3, 4]
    assert seen_by(cup.visitor()) == [2, 4]
    assert seen_by(rivals[0]) == [1, 2, 4]
    assert seen_by(rivals[0], "private") == seen_by(cup.visitor(), "private") == []


def test_the_page_sets_the_viewers_entry_against_the_leader(rivals):
    page = read(rivals[1].get(PAGE))
    assert [option.get("value") for option in page.all("option") if "selected" in option.attrib] == ["4", "2"]
    assert [text_of(option) for option in page.all("select")[0]] == [
        "First, submission 2",
        "Second, submission 4",
        "Second, submission 3",
    ]
    assert page.column("Comparison", "Call")[0] == "B is better"
    assert read(rivals[1].get(page.link("AP75"))).table("Comparison")[0].keys() >= {"AP75 (%)"}


def test_one_entry_is_too_few(cup, labels):
    cup.apply()
    cup.add_team().submit(predict(labels))
    assert "takes two scored entries" in read(cup.visitor().get(PAGE)).text


@pytest.mark.parametrize("query", ["a=1", "a=x&b=1", "a=1&b=99999999999999999999", "a=0&b=1"])
def test_bad_ids_are_refused(cup, query):
    cup.apply()
    assert cup.visitor().get(f"{API}?{query}").json["error"]["code"] == "bad_entry"

import csv
from datetime import UTC, datetime

import pytest

from server.competition.services import find_phase
from server.leaderboard import entries, finals
from tests.support.labels import CLASS_IDS, predict, write_labels
from tests.support.measured import submit_measured
from tests.support.pages import AWKWARD_NAMES, read, text_of
from tests.support.people import member, organizer
from tests.support.references import enter_perfect_reference
from tests.support.server import DEFAULT_RULES

BOARD = "/phases/main/leaderboard"


def teams_on(page):
    return [text_of(row["Team"].find("a")) for row in page.table("Leaderboard") if text_of(row["# Rank"])]


def only(results, name):
    return [result for result in results if result["category_id"] == CLASS_IDS[name]]


@pytest.fixture
def models_cup(cup, labels):
    write_labels(cup.folder / "hidden", labels, with_images=True)
    cup.apply(DEFAULT_RULES + 'accepts = ["onnx", "container"]\nprofile = "nao-v6"')
    return cup


def test_links_sort_and_switch_as_the_api_does(cup, labels):
    cup.apply()
    cup.add_team("All-round").submit(predict(labels, skill=0.8))
    cup.add_team("Balls").submit(only(predict(labels, skill=1), "ball"))
    visitor = cup.visitor()
    page = read(visitor.get(BOARD))
    assert teams_on(page) == ["All-round", "Balls"]
    best = [
        [name for name, cell in row.items() if "best" in cell.get("class")]
        for row in page.table("Leaderboard")
    ]
    assert best == [["Mean", "robot"], ["ball"]]

    address = read(visitor.get(page.link("ball"))).link("AP75")
    assert address == f"{BOARD}?metric=ap75&class=ball"
    page = read(visitor.get(address))
    rows = visitor.get(page.link("JSON")).json["rows"]
    assert teams_on(page) == [row["team"] for row in rows] == ["Balls", "All-round"]
    ball = rows[1]["classes"]["ball"]
    low, high = ball["intervals"]["ap75"]
    assert (
        page.column("Leaderboard", "ball")[1] == f"{100 * ball['ap75']:.1f} {100 * low:.1f}–{100 * high:.1f}"
    )
    assert [
        line["team"] for line in csv.DictReader(visitor.get(page.link("CSV")).text.splitlines())
    ] == teams_on(page)


def test_only_neighbours_that_cannot_be_told_apart_are_marked(cup, labels):
    cup.apply()
    for name, skill in (("A", 1), ("B", 1), ("C", 0.2)):
        cup.add_team(name).submit(predict(labels, skill=skill))
    ranks = read(cup.visitor().get(BOARD)).column("Leaderboard", "# Rank")
    assert ["cannot be told" in rank for rank in ranks] == [True, False, False]


def test_the_floor_is_what_an_empty_file_earns(cup, labels):
    cup.apply()
    cup.add_team().submit([])
    assert "An empty file" not in read(cup.visitor().get(BOARD)).column("Leaderboard", "Team")[-1]
    team, floor = read(cup.visitor().get(f"{BOARD}?metric=iou")).table("Leaderboard")
    assert text_of(floor["Team"]).startswith("An empty file")
    for column in ("Mean", "ball", "robot"):
        assert text_of(floor[column]) == text_of(team[column]).split()[0] != "0.0"


def test_references_are_marked_and_neither_ranked_nor_best(cup, labels):
    cup.apply(DEFAULT_RULES + 'published_baselines = "torso-21-reality"')
    cup.add_team().submit(predict(labels, skill=0.5))
    enter_perfect_reference(cup, labels, "Truth", "The labels themselves.")
    page = read(cup.visitor().get(BOARD))
    assert page.column("Leaderboard", "# Rank") == ["1", "", "", ""]
    assert page.column("Leaderboard", "Team")[1:3] == ["Truth reference", "YOLOv4 published"]
    assert ["best" in row["Mean"].get("class") for row in page.table("Leaderboard")] == [True] + [False] * 3
    assert "The labels themselves." in page.text


def test_the_kept_table_follows_the_board_and_marks_only_the_viewers_team(cup, labels):
    cup.apply()
    first = cup.add_team("First")
    first.submit(predict(labels, skill=0.5))
    assert len(read(member(cup, first).get(BOARD)).all("tr", "own")) == 1
    assert read(cup.visitor().get(BOARD)).all("tr", "own") == []
    cup.add_team("Second").submit(predict(labels, skill=1))
    assert teams_on(read(cup.visitor().get(BOARD))) == ["Second", "First"]


def test_the_private_board_is_for_organizers_until_the_reveal(cup, labels, travel):
    travel(datetime(2027, 2, 1, tzinfo=UTC))
    cup.apply(DEFAULT_RULES + "closes = 2027-02-02T00:00:00Z")
    steady, unlucky = cup.add_team("Steady"), cup.add_team("Unlucky")
    steady.submit(predict(labels, skill=0.6))
    unlucky.submit(predict(labels, skill=1))
    unlucky.request("PUT", "/api/v1/phases/main/final", json={"submission": unlucky.submit([])["id"]})

    olga = organizer(cup)
    early = read(olga.get(BOARD)).link("Private")
    assert "Organizers' early view" in read(olga.get(early)).text
    read(steady.get(early), 404)
    assert "Private" not in read(steady.get(BOARD)).text

    travel(datetime(2027, 2, 3, tzinfo=UTC))
    with cup.site.db() as db:
        finals.reveal(db, find_phase(db, "main"), "a test")
    page = read(cup.visitor().get(BOARD))
    assert teams_on(page) == ["Steady", "Unlucky"]
    assert page.column("Leaderboard", "Move") == ["▲ 1 was 2", "▼ 1 was 1"]
    assert "early view" not in page.text
    assert teams_on(read(cup.visitor().get(page.link("Public")))) == ["Unlucky", "Steady"]


def test_costs_say_where_they_come_from(models_cup, labels):
    cup = models_cup
    assert "No team is on the board yet" in read(cup.visitor().get(BOARD)).text
    submit_measured(cup.add_team("Heavy"), predict(labels, 1), p95_ms=51.234, flops=6_790_000_000)
    submit_measured(
        cup.add_team("Light"), predict(labels, 0.7), p95_ms=1, flops=2 * 10**7, flops_basis="declared"
    )
    submit_measured(cup.add_team("Mute"), predict(labels, 0.3), p95_ms=2, flops=None, flops_basis=None)
    page = read(cup.visitor().get(BOARD))
    assert page.column("Leaderboard", "FLOPs") == [
        "6.79 GFLOP counted over the limit",
        "20 MFLOP declared",
        "–",
    ]
    assert page.column("Leaderboard", "Latency")[0] == "51 ms measured"
    verdicts = page.column("Leaderboard", "On the robot")
    assert verdicts[:2] == ["does not fit 510 ms estimated", "fits 10 ms estimated"]
    assert [[name.text for name in caption] for caption in page.all("figcaption")] == [["Light", "Heavy"]] * 2
    assert teams_on(read(cup.visitor().get(page.link("Fits the robot")))) == ["Light", "Mute"]


def test_team_names_stay_text_in_pages_and_plots(models_cup, labels):
    cup = models_cup
    for number, name in enumerate(AWKWARD_NAMES, 1):
        team = cup.add_team(name)
        entry = submit_measured(team, predict(labels, number / 5), p95_ms=number, flops=number * 10**7)
        for path in ("/", "/phases/main/submissions", f"/submissions/{entry['id']}", "/docs/curl"):
            assert name in read(team.get(path)).text
    page = read(cup.visitor().get(BOARD))
    assert teams_on(page) == AWKWARD_NAMES[::-1]
    assert {text_of(mark).rpartition(":")[0] for mark in page.all("circle", "mark")} == set(AWKWARD_NAMES)
    assert all(name in read(cup.visitor().get("/phases/main/compare")).text for name in AWKWARD_NAMES)


def test_a_team_whose_best_is_over_the_budget_stands_with_its_best_that_fits(models_cup, labels):
    heavy, light = models_cup.add_team("Heavy"), models_cup.add_team("Light")
    over, fitting, _, light_one = (
        submit_measured(team, predict(labels, skill), p95_ms=ms, flops=1)["id"]
        for team, skill, ms in ((heavy, 1, 500), (heavy, 0.7, 1), (heavy, 0.4, 1), (light, 0.2, 1))
    )
    assert [row["submission"] for row in models_cup.board()["rows"]] == [over, light_one]
    assert [row["submission"] for row in models_cup.board(fits=1)["rows"]] == [fitting, light_one]
    with models_cup.site.db() as db:
        final = entries.all_final_entries(db, find_phase(db, "main"))
    assert sorted(entry.submission_id for entry in final.values()) == [fitting, light_one]

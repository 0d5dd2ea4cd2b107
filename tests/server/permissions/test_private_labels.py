import difflib
import re

import pytest

from server.competition import loaded
from server.competition.services import find_phase
from tests.support.labels import write_labels
from tests.support.routes import NOBODY, ROUTES, TEAMS
from tests.support.season import Season

PASSING_HEADERS = ("date", "set-cookie", "x-request-id", "etag")
"""An ETag is a hash of the body, which names the version."""


def current_version(season):
    """Its hash, and the names of its private images."""
    with season.cup.site.db() as db:
        version = find_phase(db, "main").shown_round.version
        held = loaded.load(db, version)
        names = zip(held.split.images.names, held.is_public, strict=True)
        return version.content_hash, [name for name, is_public in names if not is_public]


def all_that_teams_can_fetch(season):
    version, _ = current_version(season)
    # Otherwise the first fetch would start a session, and show the messages that wait in one.
    for browser in season.browsers.values():
        browser.get("/sign-in")
    fetched = {}
    for route in (route for route in ROUTES if route.method == "GET"):
        for role in (NOBODY, *TEAMS):
            response = season.request(role, route)
            headers = [pair for pair in response.headers if pair[0].lower() not in PASSING_HEADERS]
            text = f"{response.status}\n{headers}\n{response.data.decode('latin-1')}"
            passing = rf'{version[:8]}[0-9a-f]*|name="csrf_token" value="[^"]*"'
            fetched[role, season.path(route)] = re.sub(passing, "", text)
    return fetched


def differences(before, after):
    return {
        key: " ".join(difflib.unified_diff(before[key].split(), after[key].split(), n=2))[:400]
        for key in before
        if before[key] != after[key]
    }


def relabel(season, names):
    """Moves, removes and adds labels, also of a class that had none."""
    for number, name in enumerate(names):
        annotations = season.labels[name]["annotations"]
        annotations[0]["vector"] = [[1, 1], [9 + number % 7, 9]]
        del annotations[1:2]
        annotations += [{"type": "obstacle", "in_image": True, "vector": [[5, 5], [50, 60]]}] * (number % 2)
        annotations += [{"type": "L-Intersection", "in_image": True, "vector": [[80, 60]]}]
    write_labels(season.cup.folder / "hidden", season.labels)
    assert "scored again" in " ".join(season.cup.apply(season.rules).changes)
    assert season.cup.work() > 0


def test_changing_only_private_labels_changes_nothing_for_teams_before_the_reveal(cup, travel):
    season = Season(cup, travel)
    cup.work()
    old_version, private = current_version(season)
    private_board = "/api/v1/phases/main/leaderboard?part=private"
    before, for_organizers = all_that_teams_can_fetch(season), season.olga.get(private_board).json

    relabel(season, private)

    assert current_version(season)[0] != old_version
    assert season.olga.get(private_board).json["rows"] != for_organizers["rows"]
    assert differences(before, all_that_teams_can_fetch(season)) == {}
    assert [key for key, text in before.items() if "secret-0-" in text] == []


@pytest.mark.slow
def test_a_change_of_public_labels_would_be_noticed(cup, travel):
    season = Season(cup, travel)
    cup.work()
    before = all_that_teams_can_fetch(season)
    relabel(season, sorted(season.labels.keys() - set(current_version(season)[1]))[:3])
    assert (NOBODY, "/phases/main/leaderboard") in differences(before, all_that_teams_can_fetch(season))

"""Every page and API route that reads, and the organizers' commands, on a small competition and a large one.

Both have 120 synthetic images and run on SQLite, in this process. Each figure is the processor's time right
after a change, when no cache helps. The large one's further submissions are copies with made-up scores.
"""

import gc
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from click.testing import CliRunner

from benchmarks.crowd import ENTRIES_EACH, TEAMS, counting_queries, fill
from server import clock
from server.competition.services import find_phase
from server.settings import Settings
from server.site import Site
from tests.support import routes
from tests.support.season import Season
from tests.support.server import Cup
from torsobench.cli import main as torsobench

COMMANDS = (
    "admin apply {folder}/competition.toml",
    "admin add-team Newcomers",
    "admin add-organizer",
    "admin reset-password ada",
    "admin backup {folder}/backup.zip",
    "admin reveal main",
    "report main --format csv",
    "report main --format html",
    "report main --format pdf --team Falcons",
    "report main --issue",
    "admin rescore main",
)


class Cost(NamedTuple):
    seconds: float
    queries: int


def cost_of(season: Season, act: Callable[[], None]) -> Cost:
    with season.cup.site.db() as db, db.writing():
        find_phase(db, "main").touch()
    with counting_queries() as statements:
        started = time.process_time()
        act()
        return Cost(time.process_time() - started, len(statements))


def visits(season: Season) -> Iterator[tuple[str, Callable[[], None]]]:
    def visit(role: str, route: routes.Route) -> None:
        if (status := season.request(role, route).status_code) >= 400:
            raise SystemExit(f"{season.path(route)} answers {role} with {status}.")

    reading = [route for route in routes.ROUTES if route.method == "GET"]
    served = {rule.endpoint for rule in season.cup.app.url_map.iter_rules() if "GET" in rule.methods}
    if unknown := served - {route.endpoint for route in reading}:
        raise SystemExit(f"tests/support/routes.py lacks {', '.join(unknown)}.")
    for route in reading:
        path = season.path(route).replace(season.values["secret"], "…")
        for role, label in ((routes.OWNER, "team"), (routes.ORGANIZER, "organizer")):
            if route.succeeds(role, "closed"):
                yield f"{label}: {path}", partial(visit, role, route)


def run_command(folder: Path, command: str) -> None:
    arguments = [word.format(folder=folder) for word in command.split()]
    result = CliRunner().invoke(torsobench, arguments, catch_exceptions=False)
    if result.exit_code:
        raise SystemExit(f"torsobench {command}: {result.output}")


def open_season(folder: Path, site: Site, teams: int) -> Season:
    def travel(to: datetime) -> None:
        clock.now.return_value = to

    season = Season(Cup(site, folder), travel)
    (folder / "competition.toml").write_text(season.rules)
    season.close()
    if teams > 2:
        for number in range(3, teams + 1):
            season.cup.add_team(f"Team {number}")
        fill(season.cup, range(1, teams + 1), like=routes.RIVALS)
    return season


def measure(teams: int) -> dict[str, Cost]:
    with (
        tempfile.TemporaryDirectory() as name,
        patch.object(clock, "now", return_value=datetime.now(UTC)),
        patch.dict(os.environ, TORSOBENCH_DATA=f"{name}/data", DATABASE_URL="", REDIS_URL=""),
        closing(Site.open(Settings(Path(name, "data")))) as site,
    ):
        season = open_season(Path(name), site, teams)
        gc.freeze()  # As a web process does after its start.
        costs = {title: cost_of(season, visit) for title, visit in visits(season)}
        for command in COMMANDS:
            title = "torsobench " + command.replace("{folder}/", "")
            costs[title] = cost_of(season, partial(run_command, Path(name), command))
        return costs


def main() -> None:
    measure(2)  # Imports and templates are paid for once.
    small, large = measure(2), measure(TEAMS)
    print(f"{'':<78}{'2 teams, 6 submissions':>24}{f'{TEAMS} and {TEAMS * ENTRIES_EACH:,}':>24}")
    for title in sorted(large, key=large.get, reverse=True):
        cells = (
            f"{seconds * 1000:>8,.0f} ms{queries:>5} queries"
            for seconds, queries in (small[title], large[title])
        )
        print(f"{title[:78]:<78}{''.join(cells)}")


if __name__ == "__main__":
    main()

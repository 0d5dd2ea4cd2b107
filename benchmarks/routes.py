"""Every page and API route, reading and writing, on a small and a large synthetic competition.

Requests are made in this process, on SQLite and on PostgreSQL with Redis. Each figure is one request's time
on the clock right after a change, when no cache helps. What a request writes is undone before the next,
and to make that quick, PostgreSQL does not wait for the disk.
The large competition's further submissions are copies of a model's entry, with made-up scores.
"""

import gc
import itertools
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import NamedTuple

from benchmarks.crowd import TEAMS, Size, counting_queries, open_season
from benchmarks.server_setups import SETUPS, empty_site
from server.competition.services import find_phase
from server.site import Site
from tests.support.routes import NOBODY, ORGANIZER, OWNER, ROUTES, Route
from tests.support.season import Season
from tests.support.services import Services

SIZES = Size(teams=2, images=120), Size(TEAMS, images=1570)
ROLES = {NOBODY: "visitor", OWNER: "team", ORGANIZER: "organizer"}
COOKIE = "torsobench_session"
_revisions = itertools.count(1000, 1000)


class Cost(NamedTuple):
    seconds: float
    queries: int


@contextmanager
def snapshot(site: Site, services: Services | None) -> Iterator[Callable[[], None]]:
    """Gives a function that puts the database back as it is now."""
    name = site.engine.url.database
    if services is None:
        with closing(sqlite3.connect(name)) as live, closing(sqlite3.connect(":memory:")) as saved:
            live.backup(saved)
            yield lambda: saved.backup(live)
        return

    def restore() -> None:
        site.engine.dispose()
        services.drop_database(name)
        services.create_database(copy, name)

    site.engine.dispose()
    copy = services.create_database(name)
    yield restore


def visits(stage: str) -> Iterator[tuple[str, Route]]:
    """Each route in the first of these stages that allows it. A visitor stands for a team where it may."""
    for route in ROUTES:
        if route.endpoint == "accounts.register":  # The tests' season keeps it closed.
            route = replace(route, allowed=(NOBODY,))
        for roles in ((NOBODY, OWNER), (ORGANIZER,)):
            allowed = itertools.product(("closed", "open", "revealed"), roles)
            first = next((pair for pair in allowed if route.succeeds(pair[1], pair[0])), None)
            if first and first[0] == stage:
                yield first[1], route
                if route.method != "GET":
                    break


def cost_of(season: Season, role: str, route: Route) -> Cost:
    with season.cup.site.db() as db, db.writing():
        find_phase(db, "main").revision = next(_revisions)
    browser = season.browsers[role]
    csrf_token, cookie = browser.csrf_token(), browser.client.get_cookie(COOKIE).value
    with counting_queries() as statements:
        started = time.perf_counter()
        response = season.request(role, route, csrf_token)
        cost = Cost(time.perf_counter() - started, len(statements))
    browser.client.set_cookie(COOKIE, cookie)
    if response.status_code >= 400 or "next=" in (response.location or ""):
        raise SystemExit(f"{route.method} {season.path(route)} answers {role} with {response.status}.")
    return cost


def measure(setup: str, size: Size) -> dict[str, Cost]:
    costs, timed = {}, set()
    with (
        empty_site(setup, durable=False) as (site, folder, services),
        open_season(site, folder, size) as season,
    ):
        for name in season.cup.app.jinja_env.list_templates(["html"]):
            season.cup.app.jinja_env.get_template(name)
        gc.freeze()  # As a web process does after its start.
        for stage, reach in {"open": lambda: None, "closed": season.close, "revealed": season.reveal}.items():
            reach()
            with snapshot(site, services) as restore:
                for role, route in visits(stage):
                    path = season.path(route).replace(season.values["secret"], "…")
                    costs[f"{ROLES[role]}: {route.method} {path}"] = cost_of(season, role, route)
                    timed.add(route.name)
                    if route.method != "GET":
                        restore()
        rules = season.cup.app.url_map.iter_rules()
        served = {
            f"{method} {rule.endpoint}" for rule in rules for method in rule.methods - {"HEAD", "OPTIONS"}
        }
    if left_out := served - timed:
        raise SystemExit(f"Not timed: {', '.join(sorted(left_out))}. See tests/support/routes.py.")
    return costs


def main() -> None:
    measure(SETUPS[0], SIZES[0])  # Imports are paid for once.
    columns = [measure(setup, size) for setup in SETUPS for size in SIZES]
    print("Small: {}. Large: {}. Milliseconds (queries).".format(*SIZES))
    print(" " * 72 + "".join(f"{setup:>28}" for setup in SETUPS))
    print(" " * 72 + f"{'small':>14}{'large':>14}" * len(SETUPS))
    for title in sorted(columns[0], key=lambda title: -max(column[title].seconds for column in columns)):
        cells = (f"{column[title].seconds * 1000:,.0f} ({column[title].queries})" for column in columns)
        print(f"{title[:72]:<72}" + "".join(f"{cell:>14}" for cell in cells))


if __name__ == "__main__":
    main()

"""Fixtures of the server, for tests in any folder."""

import os
from dataclasses import replace
from datetime import timedelta

import pytest
from redis import Redis

from server import clock
from server.settings import Settings
from server.site import Site
from tests.support.labels import make_labels, write_labels
from tests.support.server import Cup
from tests.support.services import ARE_INSTALLED, Services


@pytest.fixture
def settings(request, tmp_path):
    """On SQLite or, with TORSOBENCH_TEST_SETUP=postgresql, on PostgreSQL and Redis."""
    setup = getattr(request, "param", None) or os.environ.get("TORSOBENCH_TEST_SETUP") or "sqlite"
    assert setup in ("sqlite", "postgresql"), "TORSOBENCH_TEST_SETUP is sqlite or postgresql"
    if setup == "sqlite":
        return Settings(tmp_path / "data")
    return replace(request.getfixturevalue("postgresql_settings"), data_folder=tmp_path / "data")


@pytest.fixture
def postgresql_settings(services, template_database, tmp_path):
    name = services.create_database(template_database)
    redis_url = services.redis_url(int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")))
    with Redis.from_url(redis_url) as redis:
        redis.flushdb()
    yield Settings(tmp_path / "postgresql-data", services.database_url(name), redis_url)
    services.drop_database(name)


@pytest.fixture(scope="session")
def services():
    """Those that .ci/start-services has started, or else the test run's own."""
    if folder := os.environ.get("TORSOBENCH_TEST_SERVICES"):
        yield Services(folder)
    elif ARE_INSTALLED:
        with Services.running() as own:
            yield own
    else:
        pytest.skip("PostgreSQL and Redis are not installed")


@pytest.fixture(scope="session")
def template_database(services, tmp_path_factory):
    name = services.create_database()
    Site.open(Settings(tmp_path_factory.mktemp("template"), services.database_url(name))).close()
    yield name
    services.drop_database(name)


@pytest.fixture
def site(settings):
    site = Site.open(settings)
    yield site
    site.close()


@pytest.fixture
def labels(tmp_path):
    """The split at the path "hidden"."""
    return write_labels(tmp_path / "hidden", make_labels())


@pytest.fixture
def cup(site, tmp_path, labels):
    """A server on which nothing has been applied yet."""
    return Cup(site, tmp_path)


@pytest.fixture
def travel(monkeypatch):
    """Moves the server's clock to an instant, or on by a timedelta, and holds it there."""

    def travel(to):
        instant = clock.now() + to if isinstance(to, timedelta) else to
        monkeypatch.setattr(clock, "now", lambda: instant)

    return travel

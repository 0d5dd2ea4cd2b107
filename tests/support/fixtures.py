"""Fixtures of the server, for tests in any folder."""

from datetime import timedelta

import pytest

from server import clock
from server.settings import Settings
from server.site import Site
from tests.support.labels import make_labels, write_labels
from tests.support.server import Cup


@pytest.fixture
def settings(tmp_path):
    return Settings(tmp_path / "data")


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

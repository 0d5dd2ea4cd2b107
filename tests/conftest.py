import os
from pathlib import Path

import pytest

pytest_plugins = [
    "tests.support.browser",
    "tests.support.docker",
    "tests.support.fixtures",
    "tests.support.live",
]

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The real labels and the reference cases, which lie beside the checkout."""
    if not (SHARED / "cases").is_dir():
        pytest.skip("../shared is absent")
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def own_surroundings(tmp_path_factory):
    """No test touches the developer's own cache or Docker engine."""
    with pytest.MonkeyPatch.context() as patch:
        if "TORSOBENCH_TEST_BASE" not in os.environ:
            patch.setenv("TORSOBENCH_DOCKER", "no-engine-for-tests")
        patch.setenv("TORSOBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_skip_in_ci((yield))


def fail_skip_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped in CI: {report.longrepr}"
    return report

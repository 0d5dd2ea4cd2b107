"""The wheel, installed outside the checkout and used in a folder full of namesakes."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.labels import make_labels, predict, write_labels

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).resolve().parents[1]


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True)


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    """It has the locked dependencies of a plain install: no PyTorch, and nothing for development."""
    folder = tmp_path_factory.mktemp("installed")
    uv("build", "--out-dir", folder, CHECKOUT)
    uv("venv", "--python", sys.executable, folder / "venv")
    install = ("pip", "install", "--python", folder / "venv/bin/python")
    uv(*install, "--requirements", CHECKOUT / "requirements.lock")
    uv(*install, "--no-deps", *folder.glob("*.whl"))
    return folder / "venv/bin/torsobench"


@pytest.fixture
def crowded(tmp_path, monkeypatch):
    for name in ("server.py", "evaluator.py", "curation.py", "torsobench.py", "templates/__init__.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("raise SystemExit('This is the wrong module.')")
    (tmp_path / "templates/base.html").write_text("This is the wrong page.")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    return tmp_path


def test_the_demo_score_and_the_runner_image_work(command, crowded, runner_image, sandbox_folder):
    # One test, so that only one of the parallel test processes has to install and compile.
    wheels, base = os.environ["TORSOBENCH_TEST_WHEELS"], os.environ["TORSOBENCH_TEST_BASE"]
    built = subprocess.check_output([command, "admin", "build-runner", "--base", base, "--wheels", wheels])
    assert runner_image in built.decode()

    with subprocess.Popen([command, "demo", "--port", "0"], stdout=subprocess.PIPE, text=True) as demo:
        try:
            check_demo(demo.stdout)
        finally:
            demo.terminate()
    assert demo.returncode == 0

    labels = write_labels(crowded / "split", make_labels())
    (crowded / "found.json").write_text(json.dumps(predict(labels, skill=1)))
    card = json.loads(
        subprocess.check_output([command, "score", "found.json", "--labels", "split", "--json"])
    )
    assert card["summary"]["ap"] == pytest.approx(1)


def check_demo(output):
    curl = next(line for line in output if line.startswith("curl "))
    url = re.search(r"http://[^/]+", curl)[0]
    assert json.loads(subprocess.check_output(curl, shell=True))["status"] == "scored"
    with httpx.Client(base_url=url) as client:
        assert "synthetic" in client.get("/").text
        phases = client.get("/api/v1/phases").json()
        assert {phase["track"] for phase in phases} == {
            "detection",
            "segmentation",
            "pose",
            "action",
            "gesture",
        }
        for phase in phases:
            board = client.get(f"/api/v1/phases/{phase['name']}/leaderboard").json()
            assert client.get(f"/phases/{phase['name']}/leaderboard").status_code == 200
            if phase["profile"]:
                (detector,) = board["references"]
                assert detector["budget"]["flops_basis"] == "counted"
            else:
                assert len(board["rows"]) == 5

"""From curl to the board, through a real server and a real engine."""

import json
import subprocess

import httpx
import pytest

from tests.support.command import torsobench
from tests.support.live import LiveServer
from tests.support.onnx_models import patch_detector, save
from tests.support.patch_split import write_patch_split

pytestmark = pytest.mark.slow

RULES = """
name = "Models"
splits.hidden = { path = "patches", public_fraction = 0.5 }
phases.main = { split = "hidden", accepts = ["predictions", "onnx", "container"], profile = "nao-v6" }
"""


def curl(server, team, file):
    def call(path, *options):
        command = ["curl", "-sS", "-H", f"Authorization: Bearer {team.token}", *options]
        return json.loads(subprocess.check_output([*command, f"{server.url}/api/v1/{path}?wait=60"]))

    submission = call("phases/main/submissions", "-F", f"file=@{file}")
    for _ in range(4):
        if submission["status"] in ("queued", "running"):
            submission = call(f"submissions/{submission['id']}")
    return submission


def test_an_onnx_model_and_both_starters_reach_the_board(cup, sandbox, python_starter, c_starter):
    write_patch_split(cup.folder / "patches", count=12)
    cup.apply(RULES)
    files = {"ONNX": save(patch_detector(), cup.folder / "m.onnx"), "Python": python_starter, "C": c_starter}
    with LiveServer(cup.site.settings) as server:
        for name, file in files.items():
            team = cup.add_team(name)
            submission = curl(server, team, file)
            assert submission["status"] == "scored", submission
        env = {"TORSOBENCH_URL": server.url, "TORSOBENCH_TOKEN": team.token}
        repeat = torsobench("submit", file, "--phase", "main", "--wait", env=env)
        rows = httpx.get(f"{server.url}/api/v1/phases/main/leaderboard").json()["rows"]

    assert repeat.exit_code == 0 and "Mean" in repeat.stdout and "Verdict" in repeat.stdout
    assert {row["team"] for row in rows} == set(files)
    assert (rows[0]["team"], rows[0]["budget"]["flops_basis"]) == ("ONNX", "counted")
    assert all(row["budget"]["p95_ms"] > 0 and row["budget"]["verdict"] != "unmeasured" for row in rows)


def test_without_an_engine_the_team_is_told_and_prediction_files_go_on(cup):
    write_patch_split(cup.folder / "patches")
    cup.apply(RULES)
    team = cup.add_team()
    (cup.folder / "empty.json").write_text("[]")
    with LiveServer(cup.site.settings, TORSOBENCH_DOCKER="no-such-engine") as server:
        model = curl(server, team, save(patch_detector(), cup.folder / "m.onnx"))
        file = curl(server, team, cup.folder / "empty.json")

    assert (model["status"], model["counts_against_quota"]) == ("failed", False)
    assert "sandbox" in model["error"]["message"]
    assert file["status"] == "scored"

import json
import select
import socket
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from server.operations.threads import THREADS
from tests.support.command import torsobench
from tests.support.labels import predict
from tests.support.live import (
    BOARD,
    MISHAPS,
    UPLOAD,
    LiveServer,
    Server,
    environment_of,
    eventually,
    hanging_process,
    is_gone,
)

embedded = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)


def curl(server, token, file, query=""):
    command = ["curl", "-sS", "-H", f"Authorization: Bearer {token}", "-F", f"file=@{file}"]
    return json.loads(subprocess.check_output([*command, server.url + UPLOAD + query]))


def test_it_serves_from_a_folder_with_the_users_own_modules_and_stops_cleanly(cup, labels):
    for name in ("server.py", "evaluator.py", "templates/__init__.py", "gunicorn.conf.py", "flask.py"):
        (cup.folder / name).parent.mkdir(exist_ok=True)
        (cup.folder / name).write_text("raise SystemExit('the wrong module')")
    cup.apply()
    team = cup.add_team()
    with LiveServer(cup.site.settings, cwd=cup.folder) as server:
        answer = server.upload(team, predict(labels), query="?wait=60")
        assert answer.json()["status"] == "scored"
        assert server.get("/healthz").json()["status"] == "ok"
        assert server.get("/welcome/an-invitation?token=in-a-query").status_code in (404, 410)
        processes = server.descendants()

        assert server.stop() == 0
    assert server.url.startswith("http://127.0.0.1:")
    eventually(lambda: all(map(is_gone, processes)))
    lines = {line.get("request_id"): line for line in map(json.loads, server.log.splitlines())}
    logged = lines[answer.headers["X-Request-ID"]]
    assert (logged["path"], logged["status"], logged["submission"]) == (UPLOAD, 200, "1")
    assert not any(secret in server.log for secret in (team.token, "an-invitation", "in-a-query"))


def test_a_busy_port_gets_one_message(settings):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        refusal = torsobench("serve", "--port", port, env=environment_of(settings))

    assert refusal.exit_code == 2
    assert f"Port {port} is in use" in refusal.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "answer"), [("paper", "expected.json"), ("torso-script", "expected-torso-script.json")]
)
def test_the_reference_cases_get_their_scores_through_curl(cup, shared, live, rules, answer):
    cases = shared / "cases/reality-test"
    cup.apply(f"""
        name = "Real"
        splits.real = {{ path = '{shared}/data/torso21/reality-test', public_fraction = 1.0 }}
        phases.main = {{ split = "real", rules = "{rules}" }}
    """)
    (cup.folder / "empty.json").write_text("[]")
    token = cup.add_team().token
    sent = {answer: cases / "predictions.json", "expected-empty.json": cup.folder / "empty.json"}
    for expected, file in sent.items():
        classes = curl(live, token, file, "?wait=60")["scores"]["public"]["classes"]
        for name, figures in json.loads((cases / expected).read_text())["classes"].items():
            assert classes[name]["iou"] == pytest.approx(figures.pop("iou"), abs=1e-4)
            assert {metric: classes[name][metric] for metric in figures} == pytest.approx(figures, abs=1e-9)


@pytest.mark.slow
@embedded
@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_ending_the_server_in_the_middle_of_a_job_loses_nothing(cup, labels, ending):
    cup.apply()
    team, options = cup.add_team(), {"PYTHONPATH": MISHAPS, "TORSOBENCH_LEASE_SECONDS": 5}
    with Server(cup.site.settings, **options) as first:
        assert first.upload(team, predict(labels), name="hang-once").status_code == 202
        hanging_process(cup.site.settings, 1)
        processes = first.descendants()
        getattr(first, ending)()
    eventually(lambda: all(map(is_gone, processes)), 10)

    with Server(cup.site.settings, first.port, **options) as second:
        assert second.get("/api/v1/submissions/1?wait=60", headers=team.headers).json()["status"] == "scored"


@pytest.mark.slow
@embedded
def test_dead_processes_are_replaced(cup, labels, live):
    cup.apply()
    team = cup.add_team()
    victims = live.descendants("server.jobs.worker") + live.descendants("web_process")[:1]
    assert len(victims) == 2
    orphans = live.descendants()
    for victim in victims:
        victim.kill()
    eventually(lambda: all(map(is_gone, orphans)))

    assert live.upload(team, predict(labels), query="?wait=60").json()["status"] == "scored"


@pytest.mark.slow
@pytest.mark.parametrize("settings", ["sqlite", "postgresql"], indirect=True)
def test_twenty_uploads_at_once_get_five_through_a_quota_of_five(cup, labels):
    cup.apply(
        'name = "Cup"\nsplits.hidden.path = "hidden"\nphases.main = { split = "hidden", daily_limit = 5 }'
    )
    team = cup.add_team()
    # Two servers, so that it is the database's lock that holds, and not one within a process.
    with Server(cup.site.settings) as one, Server(cup.site.settings) as other, ThreadPoolExecutor(20) as pool:
        files = [predict(labels, seed=seed) for seed in range(20)]
        answers = list(pool.map(lambda server, file: server.upload(team, file), [one, other] * 10, files))

    assert Counter(answer.status_code for answer in answers) == {202: 5, 429: 15}
    assert len(team.get(UPLOAD).json) == 5


@pytest.mark.slow
def test_an_early_refusal_reaches_a_client_that_is_still_sending(cup):
    cup.apply()
    team = cup.add_team()
    team.headers["Authorization"] = "Bearer wrong"
    (cup.folder / "large").write_bytes(bytes(40 << 20))
    with Server(cup.site.settings) as server:
        assert curl(server, "wrong", cup.folder / "large")["error"]["code"] == "not_signed_in"
        assert server.upload(team, bytes(40 << 20)).json()["error"]["code"] == "not_signed_in"


@pytest.mark.slow
def test_stalled_uploads_cannot_use_up_the_threads(cup, labels):
    cup.apply()
    team = cup.add_team()
    with Server(cup.site.settings) as server, ExitStack() as stack:
        stalled = [stack.enter_context(server.stall_upload(team)) for _ in range(THREADS + 20)]

        assert server.get(BOARD, timeout=20).status_code == 200
        assert server.upload(team, predict(labels)).status_code == 202
        (cut_off, *_), _, _ = select.select(stalled, [], [], 20)
        assert cut_off.recv(100).startswith(b"HTTP/1.1 408")
    assert len(team.get(UPLOAD).json) == 1

"""`torsobench submit` against a local stand-in that misbehaves as proxies and restarting servers do."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from evaluator.errors import Refused
from tests.support.command import torsobench
from torsobench import api_client

HANG_UP = None


def answer(status, error=None, **fields):
    submission = {"id": 7, "url": "/submissions/7", "status": status, "error": error, "delay": None}
    return 200, {**submission, "scores": {}, **fields}


@pytest.fixture
def submit(tmp_path, monkeypatch):
    """Gives the command's result, and the method and body of each request."""
    monkeypatch.setattr(api_client, "RETRY_PAUSES", (0, 0, 0))
    script, requests = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            boundary = self.headers.get_boundary("")
            requests.append((self.command, body.replace(boundary.encode(), b"")))
            if (step := script.pop(0)) is not HANG_UP:
                self.send_response(step[0])
                self.send_header("Location", "/moved/api/v1/phases")
                self.end_headers()
                self.wfile.write(json.dumps(step[1]).encode())

        do_GET = do_POST

        def log_message(self, *_):
            pass

    def run(*steps, path=tmp_path / "a.json", options=("--json",)):
        script[:], requests[:] = steps, []
        env = {"TORSOBENCH_URL": f"http://127.0.0.1:{server.server_port}", "TORSOBENCH_TOKEN": "t"}
        return torsobench("submit", path, "--phase", "p", "--wait", *options, env=env), list(requests)

    (tmp_path / "a.json").write_text("[the content]")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield run
        server.shutdown()


def test_a_rejected_model_shows_its_log_as_plain_text(submit):
    rejected = answer("rejected", {"message": "It crashed."}, practice_log="line 3\n\x1b[2JKeyError")
    result, _ = submit(rejected, options=())
    assert result.exit_code == 2
    assert "line 3\n?[2JKeyError\n" in result.stderr and "It crashed." in result.stderr


def test_a_restart_during_the_upload_and_during_the_wait(submit):
    result, requests = submit(HANG_UP, (502, ""), answer("queued"), HANG_UP, (503, ""), answer("scored"))
    assert result.exit_code == 0 and json.loads(result.stdout)["status"] == "scored"
    assert [method for method, _ in requests] == ["POST"] * 3 + ["GET"] * 3
    assert b"[the content]" in requests[0][1] and requests[0] == requests[1] == requests[2]


@pytest.mark.parametrize(
    ("steps", "exit_code", "message"),
    [
        ([HANG_UP] * 4, 1, "not counted twice"),
        ([answer("queued"), *[(502, "")] * 4], 1, "The submission is safe: /submissions/7"),
        ([answer("failed", {"code": "x", "message": "It crashed.\x1b[2J"})], 1, "It crashed.?[2J"),
        ([answer("cancelled")], 1, "was cancelled"),
        ([(301, "")], 2, "moved to /moved."),
        ([(413, "<html>")], 2, "larger than the server takes"),
        ([(200, "<html>")], 1, "Check TORSOBENCH_URL"),
    ],
)
def test_bad_ends(submit, steps, exit_code, message):
    result, requests = submit(*steps)
    assert (result.exit_code, len(requests)) == (exit_code, len(steps))
    assert message in result.stderr


def test_a_folder_gives_the_same_bytes_each_time(submit, tmp_path):
    _, first = submit(answer("scored"), path=tmp_path)
    os.utime(tmp_path / "a.json", (0, 0))
    (tmp_path / ".DS_Store").write_text("x")
    _, second = submit(answer("scored"), path=tmp_path)
    assert b"PK\x03\x04" in first[0][1] and first == second


@pytest.mark.parametrize(
    ("url", "token", "named"), [("no address", "t", "URL"), ("http://127.0.0.1", "“t”", "TOKEN")]
)
def test_faulty_settings_are_refused_before_anything_is_sent(url, token, named):
    with pytest.raises(Refused, match=f"TORSOBENCH_{named}"):
        api_client.connect(url, token)

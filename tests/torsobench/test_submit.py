"""`torsobench submit` against the real application on a local port."""

import json
import threading

import pytest
from werkzeug.serving import make_server

from tests.support.command import torsobench
from tests.support.labels import predict
from tests.support.onnx_models import patch_detector, save


@pytest.fixture
def submit(cup):
    cup.apply()
    server = make_server("127.0.0.1", 0, cup.app, threaded=True)
    env = {"TORSOBENCH_URL": f"http://127.0.0.1:{server.port}/", "TORSOBENCH_TOKEN": cup.add_team().token}
    stopping = threading.Event()

    def work():
        while not stopping.wait(0.05):
            cup.work()

    threads = [threading.Thread(target=work), threading.Thread(target=server.serve_forever, args=(0.01,))]
    for thread in threads:
        thread.start()
    yield lambda path, *options: torsobench("submit", path, "--phase", "main", *options, env=env)
    stopping.set()
    server.shutdown()
    for thread in threads:
        thread.join()


def test_waiting_ends_with_the_scorecard_and_a_repeat_counts_once(submit, labels, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(predict(labels, skill=1)))
    result = submit(tmp_path / "a.json", "--wait")
    assert result.exit_code == 0, result.stderr
    assert "/submissions/1" in result.stdout and "Mean" in result.stdout and "1.000" in result.stdout

    again = json.loads(submit(tmp_path / "a.json", "--json").stdout)
    assert (again["id"], again["status"]) == (1, "scored")


def test_a_folder_of_yolo_text_in_a_teams_own_order(submit, labels, tmp_path):
    (tmp_path / "run").mkdir()
    for name, image in labels.items():
        lines = []
        for label in image["annotations"]:
            (x1, y1), (x2, y2) = label["vector"]
            box = f"{(x1 + x2) / 320} {(y1 + y2) / 240} {(x2 - x1) / 160} {(y2 - y1) / 120}"
            lines.append(f"{['robot', 'ball'].index(label['type'])} {box}")
        (tmp_path / "run" / name).with_suffix(".txt").write_text("\n".join(lines))
    result = submit(tmp_path / "run", "--classes", "robot,ball", "--wait", "--json")
    assert json.loads(result.stdout)["scores"]["public"]["summary"]["ap"] == pytest.approx(1)


def test_a_network_beside_the_predictions_is_passed_over_as_it_is_at_home(submit, labels, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "predictions.json").write_text(json.dumps(predict(labels, skill=1)))
    network = save(patch_detector(), tmp_path / "run" / "best.onnx")
    card = json.loads(submit(tmp_path / "run", "--wait", "--json").stdout)["scores"]["public"]
    assert card["summary"]["ap"] == pytest.approx(1)
    assert card["notices"] == ["These files were not read: best.onnx."]
    assert "takes prediction files, not ONNX models" in submit(network).stderr


@pytest.mark.slow
def test_gunicorns_early_refusal_of_a_large_upload_is_no_outage(cup, live, labels, tmp_path):
    cup.apply()
    env = {"TORSOBENCH_URL": live.url, "TORSOBENCH_TOKEN": cup.add_team().token}
    (tmp_path / "a.json").write_text(json.dumps(predict(labels, skill=1)) + " " * 20_000_000)
    command = ("submit", tmp_path / "a.json", "--phase", "main", "--wait")
    refused = torsobench(*command, "--token", "wrong", env=env)
    assert refused.exit_code == 2 and "Trying again" not in refused.stderr
    assert "1.000" in torsobench(*command, env=env).stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--wait"], "a.json: the JSON is cut off"),
        (["--token", "wrong"], "token"),
        (["--phase", "nope"], "nope"),
    ],
)
def test_refusals_exit_2(submit, tmp_path, options, message):
    (tmp_path / "a.json").write_text('[{"image_id": 1')
    result = submit(tmp_path / "a.json", *options)
    assert result.exit_code == 2 and message in result.stderr

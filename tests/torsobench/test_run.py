import pytest

from tests.support.command import torsobench, torsobench_json
from tests.support.onnx_models import patch_detector, save
from tests.support.patch_split import write_patch_split

pytestmark = pytest.mark.usefixtures("sandbox_folder")


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    return write_patch_split(tmp_path_factory.mktemp("split"))


@pytest.fixture
def model(tmp_path):
    return save(patch_detector(), tmp_path / "patches.onnx")


def test_scores_equal_those_of_its_own_predictions_without_docker(model, split, tmp_path, monkeypatch):
    (tmp_path / "evaluator.py").write_text("raise SystemExit('the user’s own file was imported')")
    (tmp_path / "jetson.toml").write_text("mflop = 0.1\ncamera = [800, 600]\n")
    monkeypatch.chdir(tmp_path)
    options = ["--split", split, "--profile", "jetson.toml", "--output", "found.json"]
    card = torsobench_json("run", model.name, *options, env={"TORSOBENCH_DOCKER": "absent"})
    budget = card.pop("budget")
    assert card == torsobench_json("score", "found.json", "--labels", split)
    assert card["summary"]["ap75"] == 1
    assert (budget["flops"], budget["flops_basis"], budget["flops_over"]) == (18 * 160 * 128, "counted", True)
    assert 0 < budget["median_ms"] <= budget["p95_ms"]


def test_the_table_ends_with_the_verdict(model, split):
    result = torsobench("run", model, "--split", split)
    assert result.exit_code == 0
    scores, budget = result.stdout.split("Cost of a frame")
    assert "ball" in scores
    assert all(word in budget for word in ("counted", "measured", "estimated", "Verdict"))


def test_a_graph_that_says_too_little_is_refused_with_the_key_to_add(split, tmp_path):
    model = save(patch_detector(metadata={}), tmp_path / "bare.onnx")
    result = torsobench("run", model, "--split", split)
    assert result.exit_code == 2
    assert "bare.onnx: " in result.stderr and "model.toml" in result.stderr


def test_refusals_before_the_run(model, split, tmp_path):
    labels = split / "annotations.yaml"
    (source := tmp_path / "my-model").mkdir()
    (source / "Dockerfile").touch()
    for arguments, message in [
        ([source], "`docker save`"),
        ([labels], "this is no model"),
        ([model, "--profile", "nao"], "nor one of nao-v6"),
        ([model, "--output", labels], "would overwrite"),
        ([model, "--output", tmp_path / "absent/found.json"], "cannot write there"),
    ]:
        result = torsobench("run", *arguments, "--split", split)
        assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_an_image_at_home_shows_its_log_when_it_fails(misbehaving_image, split):
    result = torsobench("run", misbehaving_image("crash", 3), "--split", split)
    assert result.exit_code == 2
    assert "exit code 42" in result.stderr and "MARKER request" in result.stderr

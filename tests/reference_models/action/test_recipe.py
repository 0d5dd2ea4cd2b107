import numpy as np
import onnxruntime
import pytest

from tests.support.class_folders import skeletons
from tests.support.command import torsobench, torsobench_json

torch = pytest.importorskip("torch")

from reference_models.action.recipe import RECIPE  # noqa: E402

IDENTITY = {"classes": '["falling", "standing"]'}


def test_nine_units_widen_and_halve_as_published():
    values, shapes = torch.zeros(1, 3, 30, 14), []
    for unit in RECIPE.build(IDENTITY).eval().units:
        values = unit(values)
        shapes.append(values.shape[1:])
    assert shapes == [(64, 30, 14)] * 3 + [(128, 15, 14)] * 3 + [(256, 8, 14)] * 3


def test_the_export_answers_as_the_module_does_wherever_the_robot_is():
    torch.manual_seed(0)
    module = RECIPE.build(IDENTITY).eval()
    session = onnxruntime.InferenceSession(RECIPE.export(module, IDENTITY).SerializeToString())
    clip = skeletons(drop=90)[None].astype(np.float32)
    moved = clip * np.float32([3, 3, 0.5]) + np.float32([200, -40, 0])
    clip[:, :, 4] = moved[:, :, 4] = 0
    expected = module(torch.from_numpy(clip)).softmax(dim=1).detach().numpy()
    for given in (clip, moved):
        np.testing.assert_allclose(session.run(None, {"skeletons": given})[0], expected, atol=1e-5)
    assert np.isfinite(session.run(None, {"skeletons": 0 * clip})[0]).all()


@pytest.mark.slow
def test_a_short_training_beats_a_constant_answer_on_another_seed(tmp_path):
    for name, count, seed in (("train", 180, 1), ("test", 60, 2)):
        torsobench("split", "clips", tmp_path / name, "--count", count, "--seed", seed)
    options = (
        "--split",
        tmp_path / "train",
        "--output",
        tmp_path / "model",
        "--steps",
        45,
        "--batch-size",
        12,
    )
    torsobench_json("baseline", "train", "st-gcn", *options)
    card = torsobench_json(
        "baseline", "run", tmp_path / "model", "--split", tmp_path / "test", "--profile", "none"
    )
    constant_f1 = 2 / 7 / 6
    assert card["summary"]["f1"] > 4 * constant_f1

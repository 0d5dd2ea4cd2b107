import cv2
import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="PyTorch is not installed")

from curation.poses import write_pose_split  # noqa: E402
from evaluator.sandbox.onnx_runner.grouping import Grouping  # noqa: E402
from evaluator.skeletons import FIELD_LIMBS, NAO_KEYPOINTS  # noqa: E402
from evaluator.tracks.pose.front_view import front_view  # noqa: E402
from reference_models.pose.examples import Examples  # noqa: E402
from reference_models.pose.network import OpenPose  # noqa: E402
from reference_models.pose.skeletons import skeletons_of  # noqa: E402
from tests.support.command import torsobench, torsobench_json  # noqa: E402
from tests.support.onnx_models import save  # noqa: E402
from tests.support.pose_cases import FRAMES, constant_model, document, split_of  # noqa: E402

BODY = np.float32(front_view(NAO_KEYPOINTS)) * (70, 60) + (30, 18)


def test_the_full_network_has_the_published_size():
    """Lightweight OpenPose's paper gives 4.1 million parameters."""
    network = OpenPose(18, 19).eval()
    assert round(sum(part.numel() for part in network.parameters()), -5) == 4_100_000
    stages = network(torch.zeros(1, 3, 32, 48))
    assert [[maps.shape for maps in stage] for stage in stages] == [[(1, 19, 4, 6), (1, 38, 4, 6)]] * 2


def test_augmented_maps_follow_the_image_and_mirroring_swaps_the_sides():
    image = np.zeros((96, 128, 3), np.uint8)
    cv2.circle(image, (BODY[1] * 16 - 8).astype(int).tolist(), 48, (255, 0, 0), cv2.FILLED, shift=4)
    corners = np.float32([[(30, 18), (100, 78)], [(50, 30), (75, 60)]])
    points = np.stack([BODY, BODY * np.nan])
    examples = Examples(image[None], np.zeros(2, np.int32), points, corners, np.array([False, True]))
    batch = examples.batch(np.zeros(16, np.int64), np.random.default_rng(0))
    for pixels, heatmaps, fields, counted in zip(*batch, strict=True):
        [skeleton], _ = Grouping(FIELD_LIMBS, 0.1)(heatmaps[:18], fields)
        red = pixels[..., 0].astype(int) - pixels[..., 1] > 70
        np.testing.assert_allclose(
            skeleton[1, :2] * (128, 96), np.argwhere(red).mean(0)[::-1] + 0.5, atol=0.6
        )
        assert skeleton[NAO_KEYPOINTS.index("r_sho"), 0] < skeleton[NAO_KEYPOINTS.index("l_sho"), 0]
        assert 0 < (counted == 0).sum() < 40


def test_skeletons_come_in_the_frames_own_pixels(tmp_path):
    model = save(
        constant_model(points=[[BODY]], scores=[[1]]), tmp_path / "m", FRAMES + 'output = "keypoints"'
    )
    [skeletons] = skeletons_of(model, [np.zeros((480, 640, 3), np.uint8)])
    np.testing.assert_allclose(skeletons, [np.column_stack([(BODY - (0, 4)) * 4, np.ones(18)])], atol=1e-3)


def test_another_skeleton_is_refused(tmp_path):
    split_of(tmp_path, document([]))
    result = torsobench("baseline", "train", "openpose", "--split", tmp_path, "--output", tmp_path / "run")
    assert result.exit_code == 2 and "18 keypoints" in result.stderr


@pytest.mark.slow
def test_a_short_training_learns_and_its_export_finds_the_robot(tmp_path):
    write_pose_split(tmp_path / "split", count=2, seed=77, size=(320, 240))
    split, run = ("--split", tmp_path / "split"), tmp_path / "run"
    plan = "--steps", 100, "--batch-size", 4, "--size", "64x48"
    losses = torsobench_json("baseline", "train", "openpose-small", *split, "--output", run, *plan)["losses"]
    assert np.mean(losses[-5:]) < 0.6 * np.mean(losses[:5])
    card = torsobench_json("baseline", "run", run, *split, "--profile", "none")
    assert card["summary"]["pck"] > 0.5

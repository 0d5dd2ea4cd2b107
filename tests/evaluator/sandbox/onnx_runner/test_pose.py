import json

import numpy as np
import pytest

from evaluator.errors import Refused
from evaluator.sandbox.frame_protocol import Setup
from evaluator.sandbox.onnx_runner.answering import load_model
from evaluator.sandbox.onnx_runner.grouping import Grouping
from evaluator.skeletons import FIELD_LIMBS, NAO_KEYPOINTS
from evaluator.tracks.pose.front_view import front_view
from reference_models.pose.targets import maps_of
from tests.support.onnx_models import save, ultralytics_metadata
from tests.support.pose_cases import FRAMES, SIX, constant_model

SETUP = Setup("pose", ["robot"], [], None, 1, SIX)
NAO_SETUP = SETUP._replace(keypoints=NAO_KEYPOINTS)
IMAGE = np.zeros((128, 160, 3), np.uint8)
POINTS = np.dstack([np.random.default_rng(0).uniform(5, 120, (2, 6, 2)), np.full((2, 6), 0.5)])
FLAT = POINTS.reshape(2, -1)


@pytest.fixture
def answer_of(tmp_path):
    def answer_of(settings, setup=SETUP, metadata=None, **outputs):
        path = save(constant_model(metadata, **outputs), tmp_path / "m", settings and FRAMES + settings)
        return load_model(path, setup)[1](IMAGE, {})

    return answer_of


def test_finished_keypoints_come_best_first(answer_of):
    answer = answer_of('output = "keypoints"', points=[POINTS], scores=[[0.4, 0.8]])
    np.testing.assert_allclose(answer["keypoints"], POINTS[::-1], rtol=1e-6)
    assert answer["scores"].tolist() == pytest.approx([0.8, 0.4])


def test_own_order_fractions_and_scores_from_the_points(answer_of):
    names = json.dumps([name.replace("_", " ").title() for name in reversed(SIX)])
    settings = f'output = "keypoints"\ncoordinates = "fractions"\nkeypoints = {names}'
    answer = answer_of(settings, points=POINTS[:1, ::-1] / (160, 128, 1))
    np.testing.assert_allclose(answer["keypoints"], POINTS[:1], rtol=1e-6)
    assert answer["scores"].tolist() == [0.5]


def test_classes_are_mapped_and_left_out(answer_of):
    setup = SETUP._replace(classes=["referee", "robot"])
    settings = 'output = "keypoints"\nclasses = ["", "robot", "referee"]'
    answer = answer_of(settings, setup, points=[POINTS], scores=[[0.9, 0.8]], labels=[[0, 1]])
    np.testing.assert_allclose(answer["keypoints"], POINTS[1:], rtol=1e-6)
    assert answer["classes"].tolist() == [1]


def test_a_bare_ultralytics_export_loses_its_duplicates(answer_of):
    rows = [[0, 0, 9, 9, 0, *FLAT[0] + 5], [41, 40, 30, 30, 0.6, *FLAT[0] + 1]]
    rows += [[40, 40, 30, 30, 0.7, *FLAT[0]], [120, 40, 30, 30, 0.5, *FLAT[1]]]
    metadata = ultralytics_metadata(["robot"], 160, 128, task="pose", kpt_shape=[6, 3])
    answer = answer_of(None, metadata=metadata, output0=np.transpose(rows)[None])
    np.testing.assert_allclose(answer["keypoints"], POINTS, rtol=1e-6)


def test_a_bare_end_to_end_export(answer_of):
    rows = [[1, 1, 30, 30, 0.7, 0, *POINTS[0, :, :2].ravel()], [0] * 18]
    metadata = ultralytics_metadata(["robot"], 160, 128, task="pose", end2end=True)
    answer = answer_of(None, metadata=metadata, output0=[rows])
    np.testing.assert_allclose(answer["keypoints"], POINTS[:1, :, :2], rtol=1e-6)


def bodies(*places):
    """In cells of a map of 40 by 32."""
    return np.float32([np.array(front_view(NAO_KEYPOINTS)) * (14, 20) + place for place in places])


@pytest.mark.parametrize("axes", [(0, 1, 2, 3), (0, 2, 3, 1)])
def test_heatmaps_of_the_last_stage_become_skeletons_in_pixels(answer_of, axes):
    wanted = bodies((3.3, 4.6))
    stages = [*maps_of(bodies((20, 2)), 40, 32), *maps_of(wanted, 40, 32)]
    outputs = {f"out{number}": maps[None].transpose(axes) for number, maps in enumerate(stages)}
    answer = answer_of('output = "heatmaps"', NAO_SETUP, **outputs)
    np.testing.assert_allclose(answer["keypoints"][..., :2], 4 * wanted, atol=0.01)


def test_heatmaps_of_another_skeleton_take_its_limbs(answer_of):
    heatmaps, fields = maps_of(bodies((3, 4)), 40, 32)
    settings = 'output = "heatmaps"\nlimbs = [["top", "hip"], ["hip", "knee"]]'
    setup = SETUP._replace(keypoints=["top", "hip", "knee"])
    answer = answer_of(settings, setup, heatmaps=[heatmaps[[1, 8, 9]]], pafs=[fields[:4]])
    np.testing.assert_allclose(answer["keypoints"][..., :2], 4 * bodies((3, 4))[:, [1, 8, 9]], atol=0.01)


@pytest.mark.parametrize("seed", range(10))
def test_fields_keep_robots_apart_whose_arms_interleave(seed):
    rng = np.random.default_rng(seed)
    wanted = bodies(*(np.array([(2, 3), (9, 8), (18, 4)]) + rng.uniform(0, 1, (3, 2))))
    heatmaps, fields = maps_of(wanted, 40, 32)
    skeletons, scores = Grouping(FIELD_LIMBS, 0.1)(heatmaps[:18], fields)
    found = skeletons[skeletons[:, 1, 0].argsort(), :, :2] * (40, 32)
    np.testing.assert_allclose(found, wanted, atol=0.01)
    assert (scores > 0.75).all()


def test_a_keypoint_without_a_peak_has_no_score_and_lies_amid_the_others():
    wanted = bodies((3, 4))
    wanted[0, 4] = np.nan
    heatmaps, fields = maps_of(wanted, 40, 32)
    [skeleton], _ = Grouping(FIELD_LIMBS, 0.1)(heatmaps[:18], fields)
    np.testing.assert_allclose(skeleton[4] * (40, 32, 1), [*np.nanmean(wanted[0], axis=0), 0], atol=0.01)


@pytest.mark.parametrize("level", [0, 1, np.nan, np.inf, None])
def test_flat_broken_and_noisy_maps_give_finite_skeletons(level):
    maps = np.random.default_rng(0).random((56, 32, 40), np.float32)
    if level is not None:
        maps[:18] = level
    skeletons, _ = Grouping(FIELD_LIMBS, 0.1)(maps[:18], maps[18:])
    assert np.isfinite(skeletons).all() and len(skeletons) <= 120


@pytest.mark.parametrize(
    ("settings", "outputs", "words"),
    [
        ("\n", {"points": [POINTS]}, 'output = "heatmaps"'),
        ('output = "keypoints"', {"points": [POINTS[:, :5]]}, r"\[1, N, 6, 3\]"),
        ('output = "keypoints"', {"points": [POINTS[..., :2]]}, "an output `scores`"),
        ('output = "keypoints"', {"points": [POINTS / 160]}, 'coordinates = "fractions"'),
        ('output = "keypoints"', {"points": [POINTS], "scores": [[1, 1, 1]]}, "differ in number"),
        ('output = "keypoints"\nkeypoints = ["hed"]', {"points": [POINTS]}, "lack 'head'"),
        ('output = "ultralytics"', {"output0": np.zeros((1, 56, 9))}, r"with 6 keypoints is \[1, 23, N\]"),
        ('output = "heatmaps"', {"maps": np.zeros((1, 7, 4, 4))}, "limbs = "),
        (
            'output = "heatmaps"\nlimbs = [["head", "trunk"]]',
            {"maps": np.zeros((1, 7, 4, 4))},
            r"\[1, 2, H, W\]",
        ),
    ],
)
def test_a_graph_that_does_not_fit_is_refused_with_the_mend(answer_of, settings, outputs, words):
    with pytest.raises(Refused, match=words):
        answer_of(settings, **outputs)

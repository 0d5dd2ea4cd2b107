import numpy as np
import pytest
from numpy.testing import assert_allclose

from evaluator.scorecard import plain_scores
from tests.support.detection_cases import (
    BALL,
    TRACK,
    aps_of,
    awkward_case,
    box,
    card_of,
    coco_labels,
    pycocotools_aps,
    read_case,
)


def assert_same(ours, theirs):
    assert_allclose(ours, theirs, rtol=0, atol=1e-9)


@pytest.mark.parametrize("seed", range(25))
def test_ap_equals_pycocotools(tmp_path, seed):
    labels, results = awkward_case(seed)
    split, detections = read_case(tmp_path, labels, results)
    summary, classes = plain_scores(TRACK, split, TRACK.judge(split, detections, "paper"), np.ones(12, bool))
    expected = pycocotools_aps(labels, results)
    assert_same(aps_of(classes), expected)
    assert_same(aps_of({"mean": summary})[0], np.nanmean(expected, axis=0))


@pytest.mark.parametrize("count", [7, 20, 100, 300])
def test_a_recall_exactly_on_a_step_is_rounded_as_pycocotools_does(tmp_path, count):
    labels = coco_labels([box(at, BALL, [9, 9, 30, 30]) for at in range(1, count + 1)], count)
    results = [box(at, BALL, [9, 9, 30, 30], score=1 / at) for at in range(1, count + 1)]
    results += [box(at, BALL, [99, 9, 30, 30], score=1 / at) for at in range(1, count + 1)]
    assert_same(aps_of(card_of(tmp_path, labels, results)["classes"]), pycocotools_aps(labels, results))


def repeated(entries, key, counts):
    return [entry | {key: entry[key] + 100 * at} for entry in entries for at in range(counts[entry[key] - 1])]


@pytest.mark.parametrize("seed", range(4))
def test_a_weighted_resample_equals_pycocotools_on_the_images_repeated(tmp_path, seed):
    labels, results = awkward_case(seed, ties=False)
    counts = np.random.default_rng(seed).multinomial(12, np.full(12, 1 / 12), size=35).T
    outcomes = TRACK.judge(*read_case(tmp_path, labels, results), "paper")
    figures = outcomes.figures(np.ascontiguousarray(counts, np.float32))
    for column in (0, 17, 34):
        drawn = labels | {
            "images": repeated(labels["images"], "id", counts[:, column]),
            "annotations": repeated(labels["annotations"], "image_id", counts[:, column]),
        }
        expected = pycocotools_aps(drawn, repeated(results, "image_id", counts[:, column]))
        assert_same(figures[:, :3, column], expected)


@pytest.mark.parametrize("seed", range(3))
def test_a_slice_equals_pycocotools_on_those_images_alone(tmp_path, seed):
    labels, results = awkward_case(seed)
    slices = card_of(tmp_path, labels, results)["slices"]
    assert [(entry["value"], entry["images"]) for entry in slices] == [("SPL", 8), ("HSL", 4)]
    for entry in slices:
        ids = [image["id"] for image in labels["images"] if image["metadata"]["League"] == entry["value"]]
        assert_same(aps_of(entry["classes"]), pycocotools_aps(labels, results, ids))


def test_the_second_opinion_is_pycocotools_on_the_masked_images(tmp_path):
    labels, results = awkward_case(0)
    split, detections = read_case(tmp_path, labels, results)
    opinion = TRACK.second_opinion(split, detections, np.arange(12) < 5)
    assert_same(aps_of(opinion), pycocotools_aps(labels, results, [1, 2, 3, 4, 5]))
    assert TRACK.second_opinion(split, TRACK.no_predictions(), np.ones(12, bool))["ball"]["ap"] == 0

import hashlib

import numpy as np
import pytest

from evaluator.resampling import Resamples, basic_intervals, paired_interval, resample
from evaluator.scorecard import plain_scores, summarise
from evaluator.splits.split import Catalogue
from evaluator.tracks.protocol import Upload
from tests.support.detection_cases import TRACK, coco_labels, plausible_case, read_case, summary_of


def weights_of(folder, mask, metadata=lambda image_id: {}):
    split, _ = read_case(folder, coco_labels([], len(mask), metadata), [])
    return resample(split.images, mask, lambda weights: weights.astype(float))


def test_each_resample_draws_as_many_images_as_the_mask_has(tmp_path):
    mask = np.arange(90) % 3 == 0
    weights = weights_of(tmp_path, mask)
    assert weights.sum(axis=0).tolist() == [30] * 1000
    assert not weights[~mask].any()
    assert weights[mask].mean(axis=1) == pytest.approx(1, abs=0.12)


def test_the_draws_never_change(tmp_path):
    """Stored resamples of earlier submissions are compared with those of new ones."""
    weights = weights_of(tmp_path, np.ones(50, bool)).astype(np.uint8)
    assert hashlib.sha256(weights.tobytes()).hexdigest()[:16] == "7ba8220f0bea2453"


@pytest.mark.parametrize(("recordings", "together"), [(20, True), (19, False)])
def test_whole_recordings_are_drawn_where_there_are_enough(tmp_path, recordings, together):
    weights = weights_of(tmp_path, np.ones(60, bool), lambda at: {"Recording": f"r{at % recordings}"})
    assert np.array_equal(weights[0], weights[recordings]) == together


def test_basic_intervals_mirror_the_quantiles_and_skip_missing_resamples():
    resampled = np.random.default_rng(0).beta(2, 30, (3, 1000))
    resampled[0, ::3] = resampled[2] = np.nan
    intervals = basic_intervals(np.array([0.2, 0.05, 0.5]), resampled)
    assert intervals[0] == pytest.approx(0.4 - np.nanquantile(resampled[0], [0.975, 0.025]))
    assert intervals[1] == pytest.approx([0, 0.1 - np.quantile(resampled[1], 0.025)])
    assert np.isnan(intervals[2]).all()


def test_pairing_tells_apart_entries_whose_own_intervals_overlap(tmp_path):
    labels, results = plausible_case(0)
    a = summary_of(tmp_path, labels, results)
    b = summary_of(tmp_path, labels, [result for at, result in enumerate(results) if at % 62])
    assert b.scorecard["intervals"]["ap"][1] > a.scorecard["intervals"]["ap"][0]
    difference = a.scorecard["summary"]["ap"] - b.scorecard["summary"]["ap"]
    stored = Resamples.from_bytes(b.resamples.to_bytes())
    low, high = paired_interval(a.resamples, stored, difference, "ap")
    assert 0 < low < difference < high
    assert paired_interval(stored, a.resamples, -difference, "ap") == pytest.approx((-high, -low))
    assert paired_interval(stored, b.resamples, 0, "iou", "ball") == (0, 0)
    assert paired_interval(stored, b.resamples, 0, "iou", "crossbar") is None


@pytest.mark.slow
def test_intervals_from_471_images_cover_the_whole_splits_mean_ap(shared):
    split = TRACK.read_split(shared / "data/torso21/reality-test").split
    upload = Upload(shared / "cases/reality-test/predictions.json", "predictions.json")
    outcomes = TRACK.judge(
        split, TRACK.read_predictions(upload, Catalogue(split.images, split.classes)), "paper"
    )
    whole, _ = plain_scores(TRACK, split, outcomes, np.ones(len(split.images), bool))
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(300):
        mask = rng.permutation(len(split.images)) < 471
        intervals = summarise(TRACK, split, outcomes, mask, rules="paper", hidden=False).scorecard[
            "intervals"
        ]
        covered.append([low <= whole[metric] <= high for metric, (low, high) in intervals.items()])
    coverage = dict(zip(whole, np.mean(covered, axis=0).tolist(), strict=True))
    print(coverage)
    assert min(coverage.values()) >= 0.9

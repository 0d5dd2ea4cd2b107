import numpy as np
import pytest

from evaluator.board_figures import BoardFigures
from evaluator.scorecard import as_weights
from evaluator.slice_figures import slice_figures
from evaluator.slices import ImageGroup
from evaluator.splits.split import Catalogue
from evaluator.tracks.protocol import Upload
from tests.support.detection_cases import BALL, TRACK, box, card_of, coco_labels, plausible_case, read_case


def balls(ids):
    return [box(at, BALL, [9, 9, 30, 30]) for at in ids]


def test_a_slices_interval_is_close_to_that_of_its_images_resampled(tmp_path):
    case = plausible_case(0, 400, lambda at: {"League": "SPL" if at % 2 else "HSL"})
    _, spl = card_of(tmp_path, *case)["slices"]
    alone = card_of(tmp_path, *case, mask=np.arange(400) % 2 == 0)
    for metric in ("ap", "ap75", "iou"):
        assert spl["intervals"][metric] == pytest.approx(alone["intervals"][metric], abs=0.015)


def test_the_frames_of_a_recording_count_as_one(tmp_path):
    def width(key):
        labels = coco_labels(balls(range(1, 401)), 400, lambda at: {"Hall": "A", key: (at - 1) // 20})
        hall, *others = card_of(tmp_path, labels, balls(range(1, 201)))["slices"]
        assert all((entry["intervals"]["iou"] is None) == (key == "Recording") for entry in others)
        return np.diff(hall["intervals"]["iou"])[0]

    assert width("Run") == pytest.approx(2 * 1.96 * (0.25 / 400) ** 0.5, rel=0.25)
    assert width("Recording") == pytest.approx(2 * 1.96 * (0.25 / 20) ** 0.5, rel=0.25)


def test_values_that_begin_with_a_number_are_in_its_order(tmp_path):
    bands = ["10 m and more"] * 3 + ["1.5 to 3 m"] * 2 + ["3 to 4.5 m"] * 4 + ["0 to 1.5 m"]
    labels = coco_labels(
        [], 10, lambda at: {"distance": bands[at - 1], "light": "dim" if at > 3 else "9 lux"}
    )
    values = [entry["value"] for entry in card_of(tmp_path, labels, [])["slices"]]
    assert values == ["0 to 1.5 m", "1.5 to 3 m", "3 to 4.5 m", "10 m and more", "dim", "9 lux"]


def test_the_intervals_of_a_rounded_slice_tell_no_more_than_its_rounded_figures(tmp_path):
    def shown(labelled, found):
        split, detections = read_case(tmp_path, coco_labels(balls(labelled), 40), balls(found))
        board = BoardFigures(split.images, TRACK.judge(split, detections, "paper"), [0])
        group = ImageGroup("Hall", "A", np.ones(40, bool), step=0.1)
        return [part[:, :3].tolist() for part in slice_figures(board, [group], np.full((2, 4), 0.7))]

    expected = shown(range(1, 41), range(1, 24))
    assert shown(range(1, 41), range(16, 41)) == expected
    assert shown(range(1, 38), range(9, 31)) == expected
    assert shown(range(1, 41), range(1, 29))[1] != expected[1]


def test_hidden_intervals_are_coarse_and_hold_the_exact_figure(tmp_path):
    case = plausible_case(
        0, 111, lambda at: {"Place": "Lab" if at <= 70 else "Hall" if at <= 110 else "Yard"}
    )
    hidden = card_of(tmp_path, *case, hidden=True)["slices"]
    assert [entry["rounded_to"] for entry in hidden] == [None, 0.1]
    for shown, exact in zip(hidden, card_of(tmp_path, *case)["slices"], strict=False):
        for name, intervals in shown["class_intervals"].items():
            for metric, (low, high) in intervals.items():
                assert round(low, 2) == low <= exact["classes"][name][metric] <= high == round(high, 2)


def test_slices_of_40_real_images_cover_the_figures_of_all(shared):
    split = TRACK.read_split(shared / "data/torso21/reality-test").split
    upload = Upload(shared / "cases/reality-test/predictions.json", "predictions.json")
    detections = TRACK.read_predictions(upload, Catalogue(split.images, split.classes))
    board = BoardFigures(split.images, TRACK.judge(split, detections, "paper"), range(len(split.classes)))
    everything, rng = np.ones(len(split.images), bool), np.random.default_rng(0)
    truth = board.figures(everything, as_weights(everything))
    groups = [ImageGroup("", "", rng.permutation(len(everything)) < 40) for _ in range(400)]
    values, intervals = slice_figures(board, groups, None)
    low, high = np.moveaxis(intervals, -1, 0)
    assert ((low <= truth) & (truth <= high)).mean(axis=-1).min() >= 0.89
    assert ((high - low)[0].mean(axis=-1) < 1.5 * 2 * 1.96 * values[0].std(axis=-1)).all()

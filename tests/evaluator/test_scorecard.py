import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from evaluator.errors import Refused
from evaluator.scorecard import summarise
from tests.support.detection_cases import (
    BALL,
    TRACK,
    awkward_case,
    box,
    card_of,
    coco_labels,
    plausible_case,
    read_case,
    summary_of,
)


def league(image_id):
    return {"League": "SPL" if image_id % 2 else "HSL"}


@pytest.mark.parametrize("hidden", [False, True])
def test_nothing_outside_the_mask_changes_a_byte(tmp_path, hidden):
    labels, results = plausible_case(0, 200, league)
    other_labels, other_results = awkward_case(1, images=200)
    mask = np.random.default_rng(0).random(200) < 0.5

    def mixed(inside, outside):
        return [at for at in inside if mask[at["image_id"] - 1]] + [
            at for at in outside if not mask[at["image_id"] - 1]
        ]

    before = summary_of(tmp_path, labels, results, mask=mask, hidden=hidden)
    labels["annotations"] = mixed(labels["annotations"], other_labels["annotations"])
    labels["images"] += coco_labels([], 230, league)["images"][200:]
    longer = np.append(mask, np.zeros(30, bool))
    after = summary_of(tmp_path, labels, mixed(results, other_results), mask=longer, hidden=hidden)
    assert len(before.scorecard["slices"]) == 2
    assert json.dumps(after.scorecard) == json.dumps(before.scorecard)
    assert after.resamples.to_bytes() == before.resamples.to_bytes()


def test_classes_narrow_the_card_and_its_means(tmp_path):
    labels, results = plausible_case(0, 20)
    whole = card_of(tmp_path, labels, results)["classes"]
    card = card_of(tmp_path, labels, results, classes=["ROBOT", "ball"])
    assert card["classes"] == {name: whole[name] for name in ("ball", "robot")}
    assert card["summary"]["ap"] == pytest.approx((whole["ball"]["ap"] + whole["robot"]["ap"]) / 2)
    assert list(card["tables"]["errors"]["rows"]) == ["ball", "robot"]
    with pytest.raises(Refused, match="no class 'bal'"):
        card_of(tmp_path, labels, results, classes=["bal"])


def test_a_class_without_labels_is_null_and_outside_every_mean(tmp_path):
    labels = coco_labels([box(1, BALL, [9, 9, 30, 30])], 2)
    card = card_of(tmp_path, labels, labels["annotations"])
    nothing = dict.fromkeys(("ap", "ap50", "ap75", "iou"))
    assert card["classes"]["robot"] == {"labels": 0, **nothing, "intervals": nothing}
    assert card["summary"] == pytest.approx(dict.fromkeys(nothing, 1))
    assert card["intervals"]["ap"] == pytest.approx([1 / (1 + 1.96**2), 1])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize("rules", TRACK.rules)
@pytest.mark.parametrize("images", [0, 1, 3])
@pytest.mark.parametrize("objects", [[], [box(1, BALL, [9, 9, 30, 30])]])
def test_tiny_parts_give_valid_json(tmp_path, objects, images, rules, hidden):
    mask = np.arange(3) < images
    card = card_of(tmp_path, coco_labels(objects, 3, league), objects, mask=mask, rules=rules, hidden=hidden)
    assert json.loads(json.dumps(card, allow_nan=False)) == card
    assert (card["summary"]["ap"] is not None) == bool(objects and images)
    assert (card["intervals"]["ap"] is not None) == bool(objects and images > 1)


def place(image_id):
    return {"Place": "Lab" if image_id <= 70 else "Hall" if image_id <= 110 else "Garden"}


def test_a_hidden_slice_that_would_leave_a_small_remainder_is_rounded(tmp_path):
    case = plausible_case(0, 120, place)
    lab, hall, garden = card_of(tmp_path, *case)["slices"]
    assert [entry["rounded_to"] for entry in (lab, hall, garden)] == [None] * 3
    hidden_lab, hidden_hall = card_of(tmp_path, *case, hidden=True)["slices"]
    assert without_intervals(hidden_lab) == without_intervals(lab)
    assert without_intervals(hidden_hall) == without_intervals(hall) | {
        "rounded_to": 0.1,
        "summary": to_tenths(hall["summary"]),
        "classes": {name: to_tenths(scores) for name, scores in hall["classes"].items()},
    }


def without_intervals(entry):
    return {key: value for key, value in entry.items() if "intervals" not in key}


def to_tenths(scores):
    return {metric: round(value, 1) for metric, value in scores.items()}


@pytest.mark.parametrize("seed", range(5))
def test_subtracting_hidden_slices_does_not_give_the_one_image_that_remains(tmp_path, seed):
    labels, results = plausible_case(seed, 111, place)
    card = card_of(tmp_path, labels, results, hidden=True)
    lab, hall = card["slices"]
    for name, scores in card["classes"].items():
        remainder = 111 * scores["iou"] - 70 * lab["classes"][name]["iou"] - 40 * hall["classes"][name]["iou"]
        doubt = 40 * hall["rounded_to"] / 2
        true = card_of(tmp_path, labels, results, mask=np.arange(111) == 110)["classes"][name]["iou"]
        assert 1e-3 < abs(remainder - true) <= doubt


def test_a_few_labels_in_a_hidden_slice_have_no_figure_and_stay_out_of_its_mean(tmp_path):
    labels, results = plausible_case(0, 120, league)
    labels["annotations"] = [
        at for at in labels["annotations"] if at["category_id"] != BALL or at["image_id"] < 10
    ]
    with_four, with_five = card_of(tmp_path, labels, results, hidden=True)["slices"]
    assert set(with_four["classes"].pop("ball").values()) == {None}
    assert with_four["summary"]["ap"] == pytest.approx(
        np.mean([scores["ap"] for scores in with_four["classes"].values()])
    )
    assert set(with_four["class_intervals"]["ball"].values()) == {None}
    assert without_intervals(with_five) == without_intervals(card_of(tmp_path, labels, results)["slices"][1])


def test_a_key_with_a_value_per_image_makes_no_slices(tmp_path):
    assert card_of(tmp_path, *plausible_case(0, 60, lambda at: {"time": at}))["slices"] == []


def test_threads_may_share_a_split_and_its_outcomes(tmp_path):
    split, detections = read_case(tmp_path, *plausible_case(0, 60, league))
    outcomes = TRACK.judge(split, detections, "paper")

    def card(_):
        return summarise(TRACK, split, outcomes, np.ones(60, bool), rules="paper", hidden=False)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(card, range(8))) == [card(0)] * 8

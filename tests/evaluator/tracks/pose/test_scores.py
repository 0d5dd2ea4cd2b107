import numpy as np
import pytest

from evaluator.scorecard import plain_scores
from evaluator.skeletons import mirrored_order
from tests.support.pose_cases import (
    SIX,
    TRACK,
    card_of,
    document,
    judged,
    label,
    pycocotools_aps,
    random_case,
    read,
    result,
    split_of,
)

APS = ("ap", "ap50", "ap75")
# Its box is 60 by 80, so a keypoint is correct within 20 pixels.
BODY = np.array([(130, 100), (130, 130), (100, 130), (160, 130), (110, 180), (150, 180)], float)
LOWER = BODY + np.array([0, 19])


def as_table(by_class):
    return np.array([[scores[key] for key in APS] for scores in by_class.values()], float)


@pytest.mark.parametrize("count", [18, 6])
@pytest.mark.parametrize("seed", range(25))
def test_ap_equals_pycocotools(tmp_path, seed, count):
    labels, results = random_case(seed, count)
    split, outcomes = judged(tmp_path, labels, results)
    _, by_class = plain_scores(TRACK, split, outcomes, np.ones(12, bool))
    np.testing.assert_allclose(as_table(by_class), pycocotools_aps(labels, results), rtol=0, atol=1e-9)


def test_the_random_cases_hold_what_is_hard():
    labels, results = random_case(0, 6, images=60)
    kinds = {(bool(one["iscrowd"]), bool(one["num_keypoints"])) for one in labels["annotations"]}
    assert len(kinds) == 4
    assert np.bincount([one["image_id"] for one in results if one["category_id"] == 1]).max() > 20
    assert 0.1 < pycocotools_aps(labels, results)[0, 0] < 0.9


def test_second_opinion_agrees_on_a_part_with_sigmas_by_class(tmp_path):
    labels, results = random_case(1, 6, images=30)
    labels["categories"][1]["sigmas"] = [0.2] * 6
    split, mask = split_of(tmp_path, labels), np.arange(30) % 3 > 0
    poses = read(tmp_path, split, results)
    _, ours = plain_scores(TRACK, split, TRACK.judge(split, poses, "coco"), mask)
    np.testing.assert_allclose(as_table(ours), as_table(TRACK.second_opinion(split, poses, mask)), atol=1e-9)


def test_nothing_predicted_scores_nothing(tmp_path):
    split = split_of(tmp_path, document([label(1, BODY)]))
    for poses in (TRACK.no_predictions(), read(tmp_path, split, [])):
        summary, _ = plain_scores(TRACK, split, TRACK.judge(split, poses, "coco"), np.ones(1, bool))
        assert summary == {"ap": 0, "ap50": 0, "ap75": 0, "pck": 0}
        assert len(TRACK.fingerprint(poses)) == 0
        assert TRACK.second_opinion(split, poses, np.ones(1, bool))["robot"]["ap"] == 0


def pck_by_keypoint(card):
    return [row["pck"] for row in card["tables"]["keypoints.robot"]["rows"].values()]


def test_pck_counts_labelled_points_within_a_fifth_of_the_diagonal(tmp_path):
    labels = [label(1, BODY, [2, 2, 1, 2, 0, 2]), label(2, BODY), label(2, BODY + 300, iscrowd=1)]
    off = np.array([(0, 0), (12, 16), (0, 0), (0, 20.01), (99, 99), (0, 0)])
    card = card_of(tmp_path, document(labels, images=2), [result(1, BODY + off)])
    assert pck_by_keypoint(card) == [0.5, 0.5, 0.5, 0, 0, 0.5]
    assert card["summary"]["pck"] == 4 / 11


def test_pck_pairs_a_skeleton_that_is_too_rough_for_ap(tmp_path):
    card = card_of(tmp_path, document([label(1, BODY)]), [result(1, LOWER)])
    assert (card["summary"]["ap50"], card["summary"]["pck"]) == (0, 1)


def test_pck_keeps_a_match_from_a_more_confident_stray(tmp_path):
    stray = np.vstack([BODY[:1], BODY[1:] + 200])
    card = card_of(tmp_path, document([label(1, BODY)]), [result(1, stray, 0.9), result(1, BODY, 0.3)])
    assert card["summary"]["pck"] == 1


def test_pck_gives_each_skeleton_to_one_label(tmp_path):
    card = card_of(tmp_path, document([label(1, BODY), label(1, BODY + 1)]), [result(1, LOWER)])
    assert card["summary"]["pck"] == 0.5


def many(flags_of, move=lambda image: BODY, images=80):
    ids = range(1, images + 1)
    labels = document([label(image, BODY, flags_of(image)) for image in ids], images=images)
    return labels, [result(image, move(image)) for image in ids]


def test_keypoint_intervals_are_those_of_a_share(tmp_path):
    head_off = np.vstack([BODY[:1] - 50, BODY[1:]])
    card = card_of(tmp_path, *many(lambda _: 2, lambda image: head_off if image % 2 else BODY, images=400))
    intervals = card["tables"]["keypoints.robot"]["intervals"]
    assert intervals["head"]["pck"] == pytest.approx([0.451, 0.549], abs=0.008)
    assert intervals["trunk"]["pck"] == pytest.approx([400 / (400 + 1.96**2), 1])


def test_the_diagram_is_a_body_with_the_tables_values(tmp_path):
    labels, results = random_case(2, 18)
    card = card_of(tmp_path, labels, results)
    diagram = card["diagrams"]["keypoints.robot"]
    points = {point["name"]: point for point in diagram["points"]}
    assert [point["value"] for point in points.values()] == pck_by_keypoint(card)
    assert points["r_wri"]["x"] < points["nose"]["x"] < points["l_wri"]["x"]
    assert points["nose"]["y"] < points["r_hip"]["y"] < points["r_ank"]["y"]
    assert len(diagram["lines"]) == 17


def test_a_rarely_labelled_hidden_keypoint_cannot_be_worked_out(tmp_path):
    case = many(lambda image: [2 * (image < 4), 2, 2, 2, 2, 2])
    assert None not in pck_by_keypoint(card_of(tmp_path, *case))
    card = card_of(tmp_path, *case, hidden=True)
    shown = pck_by_keypoint(card)
    assert shown[0] is None and shown.count(None) == 2
    assert card["tables"]["keypoints.robot"]["rows"]["head"]["labelled"] is None
    assert [point["value"] for point in card["diagrams"]["keypoints.robot"]["points"]] == shown


def test_labels_outside_the_mask_change_nothing(tmp_path):
    labels, results = random_case(3, 18, images=120)
    mask = np.arange(120) % 2 == 0
    before = card_of(tmp_path, labels, results, hidden=True, mask=mask)
    labels["annotations"] = [one for one in labels["annotations"] if mask[one["image_id"] - 1]]
    assert card_of(tmp_path, labels, results, hidden=True, mask=mask) == before


def test_exchanged_sides_earn_a_hint(tmp_path):
    assert card_of(tmp_path, *many(lambda _: 2))["hints"] == []
    [hint] = card_of(tmp_path, *many(lambda _: 2, lambda _: BODY[mirrored_order(SIX)]))["hints"]
    assert "left and right" in hint


def test_worst_images_and_their_skeletons(tmp_path):
    labels = document([*(label(image, BODY) for image in (1, 2, 3)), label(1, BODY + 300, 0)], images=3)
    labels["categories"][0]["skeleton"] = [[1, 2], [2, 3]]
    foot_off = np.vstack([BODY[:5], BODY[5:] + 50])
    results = [result(1, BODY), result(2, foot_off), result(3, BODY + 200), result(3, BODY + 250, 0.1)]
    _, outcomes = judged(tmp_path, labels, results)
    assert outcomes.mistakes(["robot"]).tolist() == [0, 1 / 6, 2]
    wrong = [
        [shape.outcome for shape in outcomes.shapes(row, ["robot"]) if not shape.correct] for row in range(3)
    ]
    assert wrong == [[], ["left_foot misplaced"], ["missed", "no such label"]]
    drawn = outcomes.shapes(0, ["robot"])[0]
    assert drawn.kind == "skeleton"
    np.testing.assert_array_equal(drawn.points, BODY[[0, 1, 1, 2, 3, 3, 4, 4, 5, 5]])

import numpy as np
import pytest

from tests.support.detection_cases import (
    BALL,
    CLASSES,
    CORNER,
    GOALPOST,
    ROBOT,
    TRACK,
    awkward_case,
    box,
    card_of,
    coco_labels,
    plausible_case,
    pycocotools_precision,
    read_case,
)

LABELS = coco_labels(
    [
        box(1, BALL, [10, 10, 20, 20], blurred=True),
        box(1, BALL, [100, 10, 100, 100], concealed=True),
        box(1, BALL, [300, 10, 50, 50], blurred=True),
        box(1, ROBOT, [10, 200, 80, 160]),
        box(2, BALL, [0, 0, 200, 200], iscrowd=1),
        box(2, CORNER, [300, 300, 32, 24]),
    ],
    images=2,
)
RESULTS = [
    box(1, BALL, [10, 10, 20, 20], score=0.9),
    box(1, BALL, [11, 10, 20, 20], score=0.8),
    box(1, BALL, [160, 10, 100, 100], score=0.7),
    box(1, BALL, [10, 200, 80, 160], score=0.6),
    box(1, BALL, [500, 400, 20, 20], score=0.5),
    box(1, BALL, [300, 10, 50, 50], score=0.25),
    box(2, BALL, [50, 50, 20, 20], score=0.9),
    {"image_id": 2, "category_id": CORNER, "point": [320, 315], "score": 0.9},
]


def rows(card, name):
    return {key: value for table in card["tables"].values() for key, value in table["rows"][name].items()}


def test_figures_of_a_case_worked_out_by_hand(tmp_path):
    card = card_of(tmp_path, LABELS, RESULTS)
    assert rows(card, "ball") == {
        **{"precision": 1 / 5, "recall": 1 / 3, "false_positives_per_image": 2, "pixel_error": None},
        **{"recall_at_99_precision": 1 / 3, "best_threshold": 0.9, "best_f1": 0.5},
        **{"blurred": 0.5, "concealed": 0, "small": 1, "large": 0},
        **{"missed": 2, "duplicate": 1, "badly_placed": 1, "wrong_class": 1, "background": 1},
    }
    corner = rows(card, "L-Intersection")
    assert (corner["pixel_error"], corner["small"]) == (5, None)
    assert rows(card, "robot")["best_threshold"] is None


def test_the_worst_images_and_their_shapes(tmp_path):
    outcomes = TRACK.judge(*read_case(tmp_path, LABELS, RESULTS), "paper")
    assert outcomes.mistakes(CLASSES).tolist() == [7, 0]
    assert outcomes.mistakes(["robot"]).tolist() == [1, 0]
    assert [shape.outcome for shape in outcomes.shapes(0, ["ball"])] == [
        *("found", "missed", "missed"),
        *("found", "duplicate", "badly placed", "wrong class", "background"),
    ]
    assert [(shape.kind, shape.source, shape.correct) for shape in outcomes.shapes(1, CLASSES)] == [
        (kind, source, True) for source in ("label", "prediction") for kind in ("ellipse", "point")
    ]


def test_curves_are_pycocotools_precision(tmp_path):
    labels, results = awkward_case(1)
    lines = card_of(tmp_path, labels, results)["curves"]["precision_recall"]["lines"]
    assert list(lines) == ["ball", "robot", "L-Intersection"]
    expected = pycocotools_precision(labels, results)[0].T[[0, 2, 3]]
    assert np.array(list(lines.values())) == pytest.approx(expected, abs=6e-5)


@pytest.mark.parametrize("seed", range(4))
def test_thresholds_equal_trying_every_one(tmp_path, seed):
    rng = np.random.default_rng(seed)
    scores = rng.random(400).round(2)
    is_right = rng.random(400) > (1 - scores) ** 4
    labels = coco_labels([box(at, BALL, [9, 9, 30, 30]) for at in range(1, 401)], 400)
    results = [
        box(at + 1, BALL, [9 if is_right[at] else 99, 9, 30, 30], score=scores[at]) for at in range(400)
    ]
    tried = {score: (is_right[scores >= score].sum(), (scores >= score).sum()) for score in set(scores)}
    f1, threshold = max((2 * hits / (kept + 400), score) for score, (hits, kept) in tried.items())
    recall = max(hits / 400 for hits, kept in tried.values() if 100 * hits >= 99 * kept)
    assert card_of(tmp_path, labels, results)["tables"]["thresholds"]["rows"]["ball"] == {
        "recall_at_99_precision": recall,
        "best_threshold": threshold,
        "best_f1": f1,
    }


def test_the_interval_of_a_recall_is_close_to_the_binomial_one(tmp_path):
    labels = coco_labels([box(at, BALL, [9, 9, 30, 30]) for at in range(1, 401)], 400)
    card = card_of(tmp_path, labels, labels["annotations"][:200])
    interval = card["tables"]["working_point"]["intervals"]["ball"]["recall"]
    assert interval == pytest.approx([0.5 - 1.96 * 0.025, 0.5 + 1.96 * 0.025], abs=0.006)


def test_counts_of_errors_and_the_best_f1_have_intervals(tmp_path):
    labels = coco_labels([box(at, BALL, [9, 9, 30, 30]) for at in range(1, 401)], 400)
    tables = card_of(tmp_path, labels, labels["annotations"][:200])["tables"]
    errors = tables["errors"]["intervals"]["ball"]
    assert errors["missed"] == pytest.approx([200 - 19.6, 200 + 19.6], abs=3)
    assert errors["background"] == [0, 4]
    # Without false positives, F1 is 2r / (1 + r), whose slope at a recall of 0.5 is 8/9.
    reach = 1.96 * 0.025 * 8 / 9
    interval = tables["thresholds"]["intervals"]["ball"]["best_f1"]
    assert interval == pytest.approx([2 / 3 - reach, 2 / 3 + reach], abs=0.006)


@pytest.mark.parametrize(("images", "per_image"), [(8, 1), (4, 2)])
def test_a_few_small_balls_that_were_all_found_feign_no_certainty(tmp_path, images, per_image):
    balls = [box(at + 1, BALL, [50 * nth, 9, 20, 20]) for at in range(images) for nth in range(per_image)]
    card = card_of(tmp_path, coco_labels(balls, 100), balls)
    expected = pytest.approx([images / (images + 1.96**2), 1])
    assert card["tables"]["recall"]["intervals"]["ball"]["small"] == expected
    assert card["classes"]["ball"]["intervals"]["ap50"] == expected
    assert card["classes"]["ball"]["intervals"]["iou"] == pytest.approx([100 / (100 + 1.96**2), 1])


@pytest.mark.parametrize(("images", "low"), [(150, 0), (200, 0.98)])
def test_a_precision_of_99_percent_takes_many_detections_to_show(tmp_path, images, low):
    balls = [box(at + 1, BALL, [9, 9, 20, 20]) for at in range(images)]
    intervals = card_of(tmp_path, coco_labels(balls, images), balls)["tables"]["thresholds"]["intervals"]
    assert intervals["ball"]["recall_at_99_precision"] == pytest.approx([low, 1], abs=0.005)


def renumbered(results, numbers):
    return [
        result | {"category_id": numbers.get(result["category_id"], result["category_id"])}
        for result in results
    ]


def with_second_choices(results):
    """As `yolo val` writes them: a weak detector of balls has little but echoes of the robots."""
    robots = [at for at in results if at["category_id"] == ROBOT]
    echoes = [at | {"category_id": BALL, "score": at["score"] / 100} for at in robots]
    return [at for at in results if at["category_id"] != BALL] + echoes


def centred(results):
    return [
        result | {"bbox": [x + w / 2, y + h / 2, w, h]}
        for result in results
        for x, y, w, h in [result["bbox"]]
    ]


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (list, []),
        (with_second_choices, []),
        (lambda results: renumbered(with_second_choices(results), {BALL: ROBOT, ROBOT: BALL}), ["swapped"]),
        (centred, ["centre"]),
        (lambda results: [at | {"bbox": [side / 4 for side in at["bbox"]]} for at in results], ["resized"]),
        (lambda results: results[:2], []),
        (lambda results: [at for at in results if at["category_id"] == BALL], []),
        (
            lambda results: renumbered(results, {BALL: ROBOT, ROBOT: BALL}),
            ["ball and robot seem to be swapped"],
        ),
        (lambda results: renumbered(results, {1: 2, 2: 3, 3: 4}), ["shifted by one"]),
        (
            lambda results: centred(renumbered(results, {BALL: GOALPOST, GOALPOST: BALL})),
            ["centre", "swapped"],
        ),
    ],
)
def test_hints(tmp_path, spoil, expected, hidden):
    labels, results = plausible_case(0, images=40)
    hints = card_of(tmp_path, labels, spoil(results), hidden=hidden)["hints"]
    assert len(hints) == len(expected)
    assert all(words in hint for words, hint in zip(expected, hints, strict=True))


def test_hidden_thresholds_and_curves_lie_on_coarse_grids(tmp_path):
    card = card_of(tmp_path, *plausible_case(0), hidden=True)
    grid = [step / 20 for step in range(21)]
    curves = card["curves"]["precision_recall"]
    assert curves["x"] == grid
    for name in CLASSES:
        assert rows(card, name)["best_threshold"] in grid
        assert rows(card, name)["recall_at_99_precision"] in grid
        assert all(value == round(value, 2) for value in curves["lines"][name])


def test_small_hidden_groups_have_no_figures(tmp_path):
    labels, results = plausible_case(0)
    for label in labels["annotations"]:
        label["concealed"] = label["image_id"] > (3 if label["category_id"] == BALL else 117)
    labels["annotations"] = [
        at for at in labels["annotations"] if at["category_id"] != ROBOT or at["image_id"] < 9
    ]
    results = [at for at in results if at["category_id"] != GOALPOST or at["image_id"] == 1]
    card = card_of(tmp_path, labels, results, hidden=True)
    assert set(rows(card, "robot").values()) == set(rows(card, "goalpost").values()) == {None}
    assert list(card["curves"]["precision_recall"]["lines"]) == ["ball", "L-Intersection"]
    for name in ("ball", "L-Intersection"):
        assert rows(card, name)["blurred"] > 0.5
        assert rows(card, name)["concealed"] is None
        assert card["tables"]["recall"]["intervals"][name]["concealed"] is None


def test_fingerprints_survive_small_changes_and_tell_detectors_apart(tmp_path):
    labels, results = plausible_case(0)
    nudged = [
        at | {"bbox": np.add(at["bbox"], 0.1).tolist(), "score": at["score"] / 2} for at in results[::-1]
    ]
    first, copied, other = (
        TRACK.fingerprint(read_case(tmp_path, labels, entry)[1])
        for entry in (results, nudged, plausible_case(1)[1])
    )
    assert np.isin(first, copied).mean() > 0.9
    assert np.isin(first, other).mean() < 0.05

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from evaluator.classification.answers import Answers
from evaluator.scorecard import summarise
from evaluator.splits.split import Images, ObjectClass, Split
from evaluator.tracks import get_track

NAMES = ("left", "right", "none")
METRICS = ("precision", "recall", "f1")


def make_split(labels, track="gesture"):
    count = len(labels)
    sides = np.ones(count, np.int32)
    metadata = tuple({"distance": "near" if row % 2 else "far"} for row in range(count))
    images = Images(np.arange(count), tuple(map(str, range(count))), sides, sides, metadata)
    classes = tuple(ObjectClass(row, name) for row, name in enumerate(NAMES))
    return Split(track, images, classes, {"classes": np.array(labels, np.int32)})


def make_answers(classes, probabilities=None):
    classes = np.array(classes, np.int32)
    rows = np.flatnonzero(classes >= 0).astype(np.int32)
    return Answers(
        rows, classes[rows], np.ones(len(rows)) if probabilities is None else np.array(probabilities)[rows]
    )


def card_of(split, answers, mask=None, hidden=False):
    track = get_track(split.track)
    mask = np.ones(len(split.images), bool) if mask is None else mask
    return summarise(track, split, track.judge(split, answers, "paper"), mask, rules="paper", hidden=hidden)[
        0
    ]


@pytest.mark.parametrize("track_name", ["gesture", "action"])
@pytest.mark.parametrize("seed", range(12))
def test_figures_equal_scikit_learns(track_name, seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(8, 200)
    labels = rng.integers(2 + seed % 2, size=count)
    given = np.where(rng.random(count) < 0.5, labels, rng.integers(-1, 3, count))
    given[given == (1 if seed % 3 == 0 else 9)] = -1
    probabilities, mask = rng.integers(2, 11, count) / 10, rng.random(count) < 0.8
    split, answers = make_split(labels, track_name), make_answers(given, probabilities)
    counted = np.where(probabilities > 0.5, given, -1) if track_name == "action" else given
    card = card_of(split, answers, mask)

    def expected(rows):
        *figures, support = precision_recall_fscore_support(
            labels[rows], counted[rows], labels=range(3), zero_division=0
        )
        return np.where(support > 0, figures, np.nan).T

    def table(by_class):
        return np.array([[by_class[name][metric] for metric in METRICS] for name in NAMES], float)

    opinion = get_track(track_name).second_opinion(split, answers, mask)
    for found in (card["classes"], opinion):
        np.testing.assert_allclose(table(found), expected(mask), atol=1e-12)
    assert [*card["summary"].values()] == pytest.approx(np.nanmean(expected(mask), axis=0), abs=1e-12)
    near = next(entry for entry in card["slices"] if entry["value"] == "near")
    np.testing.assert_allclose(
        table(near["classes"]), expected(mask & (np.arange(count) % 2 == 1)), atol=1e-12
    )
    matrix = [[*row.values()] for row in card["tables"]["confusion"]["rows"].values()]
    assert matrix == confusion_matrix(labels[mask], counted[mask], labels=[0, 1, 2, -1])[:3].tolist()


@pytest.mark.parametrize(("track", "recall"), [("action", 1 / 3), ("gesture", 1)])
def test_only_the_action_track_drops_answers_of_one_half_or_less(track, recall):
    card = card_of(make_split([0, 0, 0], track), make_answers([0, 0, 0], [0.4, 0.5, 0.500001]))
    assert (card["classes"]["left"]["recall"], card["classes"]["left"]["precision"]) == (recall, 1)


def test_a_missing_answer_is_no_false_alarm():
    table = card_of(make_split([2] * 40), make_answers([0, 1, -1, 2, 2] * 8))["tables"]["false_alarms"]
    low, high = table["intervals"]["none"]["false_alarm_rate"]
    assert 0.2 < low < table["rows"]["none"]["false_alarm_rate"] == 0.4 < high < 0.6


def test_few_hidden_labels_are_not_broken_down():
    labels = [0] * 30 + [2] * 29
    tables = card_of(make_split(labels), make_answers(labels), hidden=True)["tables"]
    assert tables["confusion"]["rows"]["left"]["left"] == 30
    assert {
        *tables["confusion"]["rows"]["none"].values(),
        *tables["false_alarms"]["rows"]["none"].values(),
        *tables["confusion"]["intervals"]["none"].values(),
        *tables["false_alarms"]["intervals"]["none"].values(),
    } == {None}


def test_the_counts_of_the_matrix_have_wilsons_intervals():
    tables = card_of(make_split([0] * 100), make_answers([0] * 90 + [1] * 10))["tables"]
    assert tables["confusion"]["intervals"]["left"] == {
        "left": [82, 95],
        "right": [5, 18],
        "none": [0, 4],
        "(no answer)": [0, 4],
    }


def test_a_precision_from_two_answers_is_uncertain_however_many_labels_there_are():
    intervals = card_of(make_split([0] * 100), make_answers([0] * 2 + [-1] * 98))["classes"]["left"][
        "intervals"
    ]
    assert intervals["precision"][0] < 0.35
    assert intervals["recall"][1] < 0.08


def test_labels_outside_the_mask_change_nothing():
    rng = np.random.default_rng(0)
    labels, mask = rng.integers(3, size=300), rng.random(300) < 0.5
    answers = make_answers(rng.integers(-1, 3, 300))
    others = np.where(mask, labels, (labels + 1) % 3)
    assert card_of(make_split(labels), answers, mask, True) == card_of(
        make_split(others), answers, mask, True
    )


@pytest.mark.parametrize(
    ("given", "hint"),
    [([0, 2, 1], "right as none, none as right"), ([0, 1, 2], None), ([2, 2, 2], None)],
    ids=["alphabetical order", "right", "constant"],
)
def test_mixed_up_classes_get_a_hint(given, hint):
    hints = card_of(make_split([0, 1, 2] * 10), make_answers(given * 10))["hints"]
    assert hint in hints[0] if hint else not hints


def test_a_fingerprint_shows_a_copy_but_not_two_good_entries():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=500)
    first, second = (make_answers(labels, rng.uniform(0.5, 1, 500)) for _ in range(2))
    copy = make_answers(labels, first.probabilities + 1e-7)
    assert np.isin(copy.fingerprint(), first.fingerprint()).mean() > 0.99
    assert np.isin(second.fingerprint(), first.fingerprint()).mean() < 0.05
    assert len(make_answers(labels).fingerprint()) == 0

"""What must hold for any labels and predictions that were taken."""

import json

import numpy as np

from evaluator.scorecard import as_weights
from evaluator.splits.split import Catalogue
from evaluator.tracks import get_track
from tests.fuzz.target import check_message


def check_upload(split, upload):
    track = get_track(split.track)
    predictions = track.read_predictions(upload, Catalogue(split.images, split.classes))
    track.fingerprint(predictions)
    for notice in predictions.notices:
        check_message(notice)
    check_scores(split, predictions)


def check_scores(split, predictions):
    track, everything = get_track(split.track), np.ones(len(split.images), bool)
    classes = [known.name for known in split.classes]
    for rules in track.rules:
        outcomes = track.judge(split, predictions, rules)
        figures = outcomes.figures(as_weights(everything))[..., 0]
        assert not ((figures < 0) | (figures > 1 + 1e-9)).any(), figures
        ranked = figures[:, [metric.key for metric in track.metrics].index(track.default_metric)]
        assert np.isfinite(ranked[outcomes.label_counts(everything) > 0]).all(), figures
    shown = outcomes.details(everything, classes, hidden=False), outcomes.shapes(0, classes)
    json.dumps(shown, allow_nan=False)

"""The scorecard of a whole split whose labels the user has."""

import numpy as np

from evaluator.errors import Refused
from evaluator.scorecard import summarise
from evaluator.scorecard_types import Scorecard
from evaluator.splits.split import Catalogue, Split
from evaluator.tracks.protocol import Track, Upload


def scorecard_of(track: Track, split: Split, upload: Upload, rules: str) -> Scorecard:
    if rules not in track.rules:
        raise Refused(f"There are no rules {rules!r}. The {track.name} track has: {', '.join(track.rules)}.")
    read = track.read_predictions(upload, Catalogue(split.images, split.classes))
    outcomes = track.judge(split, read, rules)
    everything = np.ones(len(split.images), bool)
    return summarise(
        track, split, outcomes, everything, rules=rules, hidden=False, notices=read.notices
    ).scorecard

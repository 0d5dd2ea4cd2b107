"""What one class's ranking gives at each score threshold, at overlap 0.50."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaluator.compiled import kernel
from evaluator.tracks.detection.judgement import Judgement
from evaluator.tracks.protocol import Mask, Weights
from evaluator.weighted_sums import ratio

_HITS_PER_ERROR = 99
"""A precision of 99%, in whole numbers."""


class Sweep(NamedTuple):
    """A class's detections in some images, best first, without the ignored ones."""

    image_rows: NDArray[np.int32]
    scores: NDArray[np.float64]
    is_hit: NDArray[np.bool_]
    ends_score: NDArray[np.bool_]
    """Whether a threshold can fall after it. None can part equal scores."""

    @classmethod
    def of(cls, judgement: Judgement, class_row: int, mask: Mask) -> "Sweep":
        ranking, ranked = judgement.ranking, judgement.ranking.stretch(class_row)
        kept = mask[ranking.image_rows[ranked]] & (ranking.ignored[ranked] & 1 == 0)
        scores = judgement.ranked_scores[ranked][kept]
        ends_score = scores != np.append(scores[1:], np.nan)
        return cls(
            ranking.image_rows[ranked][kept], scores, ranking.label_rows[ranked][kept] >= 0, ends_score
        )

    def precision_at(self, recalls: NDArray[np.float64], labels: float) -> NDArray[np.float64]:
        """The best precision at each recall or beyond, as AP uses it."""
        ranks = np.flatnonzero(self.is_hit) + 1
        found = np.arange(1, len(ranks) + 1)
        envelope = np.maximum.accumulate((found / ranks)[::-1])[::-1]
        return np.append(envelope, 0)[np.searchsorted(found / labels, recalls)]

    def best_threshold(self, labels: float, grid: NDArray[np.float64] | None) -> float:
        """The lowest score to keep for the best F1, or NaN. Without a grid, any score may be chosen."""
        thresholds = self.scores[self.ends_score] if grid is None else grid[::-1]
        kept = np.searchsorted(-self.scores, -thresholds, side="right")
        f1 = 2 * np.append(0, self.is_hit.cumsum())[kept] / (kept + labels)
        return float(thresholds[f1.argmax()]) if f1.any() else np.nan

    def kept_and_found(self, threshold: float, images: int) -> NDArray[np.int64]:
        """By image, the detections from that score up, and the hits among them."""
        kept = self.scores >= threshold
        counted = (self.image_rows[rows] for rows in (kept, kept & self.is_hit))
        return np.stack([np.bincount(image_rows, minlength=images) for image_rows in counted], axis=1)

    def recall_at_99(
        self, label_counts: NDArray[np.float64], weights: Weights, unseen_errors: int = 0
    ) -> NDArray[np.float64]:
        """By weighting, the most recall that any threshold gives with a precision of at least 99%."""
        hits, errors, best = np.zeros((3, weights.shape[1]))
        errors += unseen_errors
        _most_hits(self.image_rows, self.is_hit, self.ends_score, weights, label_counts, hits, errors, best)
        return ratio(best, label_counts)


@kernel
def _most_hits(
    image_rows: NDArray[np.int32],
    is_hit: NDArray[np.bool_],
    ends_score: NDArray[np.bool_],
    weights: Weights,
    label_counts: NDArray[np.float64],
    hits: NDArray[np.float64],
    errors: NDArray[np.float64],
    best: NDArray[np.float64],
) -> None:
    for row in range(len(image_rows)):
        counts, image = hits if is_hit[row] else errors, image_rows[row]
        for column in range(len(best)):
            counts[column] += weights[image, column]
        if ends_score[row]:
            hopeful = 0
            for column in range(len(best)):
                needed = _HITS_PER_ERROR * errors[column]
                best[column] = hits[column] if hits[column] >= needed else best[column]
                hopeful += label_counts[column] >= needed
            if not hopeful:
                return

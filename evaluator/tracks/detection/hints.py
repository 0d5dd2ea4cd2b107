"""Mistakes in writing a file that only the labels can show."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evaluator.tracks.detection.judgement import MATCH_OVERLAP, Judgement
from evaluator.tracks.detection.matching import Neighbours
from evaluator.tracks.protocol import Mask

_SAMPLE = 500
"""Of each class, so many of the best detections are looked at, whatever the scale of the scores."""
_MIN_EVIDENCE, _MIN_HIDDEN_EVIDENCE = 5, 10
_TIMES_BETTER = 2
_HARDLY_ANY = 0.05
_NOTHING_FITS = (
    "Hardly any of the best boxes lies on a label. Unless the detector is untrained, check that the values "
    "are in the right order (in YOLO text the score comes last), that they refer to the original image and "
    "not to a resized one, and that each names the right image."
)


def hints(judgement: Judgement, mask: Mask, class_rows: Sequence[int], *, hidden: bool) -> list[str]:
    """They name no image and no count."""
    needed = _MIN_HIDDEN_EVIDENCE if hidden else _MIN_EVIDENCE
    rows = _best_detections(judgement, mask)
    boxes = judgement.detections.boxes[rows]
    as_sent = judgement.neighbours(rows, boxes)
    boxes[:, :2] -= boxes[:, 2:] / 2
    from_centre = judgement.neighbours(rows, boxes)
    found = []
    near = as_sent
    if _fits(from_centre) >= max(needed, _TIMES_BETTER * _fits(as_sent)):
        near = from_centre
        found.append(
            "The boxes fit the labels far better if x and y are taken as their centre. Give the top left "
            "corner: subtract half the width from x and half the height from y."
        )
    mixed_up = _mixed_up(judgement, rows, near, needed)
    mixed_up = {sent: meant for sent, meant in mixed_up.items() if {sent, meant} & set(class_rows)}
    found += _class_hints(mixed_up, [known.name for known in judgement.split.classes])
    sent_classes = np.unique(judgement.detections.class_rows[rows])
    could_fit = min(len(rows), judgement.label_counts[mask][:, sent_classes].sum())
    nothing_fits = could_fit >= 2 * needed and _fits(as_sent) < _HARDLY_ANY * could_fit
    return [_NOTHING_FITS] if nothing_fits and not found else found


def _best_detections(judgement: Judgement, mask: Mask) -> NDArray[np.int64]:
    ranking = judgement.ranking
    stretches = map(ranking.stretch, range(len(judgement.split.classes)))
    return np.concatenate(
        [ranking.detection_rows[ranked][mask[ranking.image_rows[ranked]]][:_SAMPLE] for ranked in stretches]
    )


def _fits(near: Neighbours) -> int:
    return int((np.maximum(near.own_overlap, near.other_overlap) >= MATCH_OVERLAP).sum())


def _mixed_up(judgement: Judgement, rows: NDArray[np.int64], near: Neighbours, needed: int) -> dict[int, int]:
    """From a class as sent to the other class on whose labels its detections mostly lie."""
    detections = judgement.detections
    images, sent_classes = detections.image_rows[rows], detections.class_rows[rows]
    scores = detections.scores[rows]
    right = near.own_overlap >= MATCH_OVERLAP
    # `yolo val` and darknet repeat a box under its less likely classes, which is no mix-up.
    best_right = np.full((len(judgement.split.images), len(judgement.split.classes)), -np.inf)
    np.maximum.at(best_right, (images[right], sent_classes[right]), scores[right])
    astray = ~right & (near.other_overlap >= MATCH_OVERLAP) & (scores >= best_right[images, near.other_class])
    mixed_up = {}
    for sent in sorted(set(sent_classes[astray].tolist())):
        votes = np.bincount(near.other_class[astray & (sent_classes == sent)])
        if votes.max() >= max(needed, _TIMES_BETTER * (right & (sent_classes == sent)).sum()):
            mixed_up[sent] = int(votes.argmax())
    return mixed_up


def _class_hints(mixed_up: dict[int, int], names: Sequence[str]) -> list[str]:
    mend = "Check your class numbers, or state your own order with --classes (the form field `classes`)."
    offsets = {(meant - sent) % len(names) for sent, meant in mixed_up.items()}
    if len(mixed_up) > 1 and len(names) > 2 and offsets in ({1}, {len(names) - 1}):
        sent, meant = next(iter(mixed_up.items()))
        return [
            f"The classes seem to be shifted by one: what is sent as {names[sent]} lies on {names[meant]} "
            f"labels, and so on. {mend}"
        ]
    found = []
    for sent, meant in mixed_up.items():
        if mixed_up.get(meant) != sent:
            found.append(
                f"What is sent as {names[sent]} lies mostly on {names[meant]} labels, so classes seem to be "
                f"swapped. {mend}"
            )
        elif sent < meant:
            found.append(f"The classes {names[sent]} and {names[meant]} seem to be swapped. {mend}")
    return found

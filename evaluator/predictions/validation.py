"""The one validation that every form of detections passes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.predictions.class_names import LEFT_OUT, ClassList, find_classes
from evaluator.predictions.detections import Detections
from evaluator.predictions.draft import Draft
from evaluator.predictions.image_names import WITHDRAWN, find_images
from evaluator.predictions.references import Reference
from evaluator.splits.split import Catalogue
from evaluator.splits.torso_classes import POINT_BOX_FRACTION, geometry_of
from evaluator.splits.torso_geometry import MAX_COORDINATE

Floats = NDArray[np.float64]
Rows = NDArray[np.int32]

LARGEST_FRACTION = 2
MIN_BOXES_FOR_CORNERS = 20
FAR_PAST_THE_IMAGE = 1.2
"""As a multiple of the image's side."""


class Identified(NamedTuple):
    """A row for each of a draft's predictions."""

    image_rows: Rows
    class_rows: Rows
    scores: Floats
    keep: NDArray[np.bool_] | slice
    """Picks those that are scored."""
    notices: tuple[str, ...]


def identify(draft: Draft, catalogue: Catalogue, listed: ClassList | None) -> Identified:
    """All that does not depend on what a prediction outlines."""
    scores, score_notices = _scores(draft)
    image_rows, image_notices = _image_rows(draft, catalogue)
    references, codes = draft.classes.finish()
    classes = find_classes(
        references, catalogue.classes, listed, draft.name, from_zero=draft.classes_from_zero
    )
    class_rows = classes.rows[codes]
    kept = (image_rows != WITHDRAWN) & (class_rows != LEFT_OUT)
    empty = () if kept.any() else ("The file holds no detections.",)
    notices = (*image_notices, *classes.notices, *score_notices, *empty)
    return Identified(image_rows, class_rows, scores, slice(None) if kept.all() else kept, notices)


def validate(
    draft: Draft, catalogue: Catalogue, listed: ClassList | None, notices: Sequence[str] = ()
) -> Detections:
    boxes = np.concatenate(draft.boxes)
    _check_boxes(draft, boxes)
    image_rows, class_rows, scores, keep, own_notices = identify(draft, catalogue, listed)

    is_point = np.zeros(draft.count, np.bool_)
    polygon_rows = np.full(draft.count, -1, np.int32)
    points, owners = np.concatenate(draft.points), np.concatenate(draft.polygon_owners)
    _check_geometry(draft, points, class_rows, catalogue, "point", "an intersection")
    _check_geometry(draft, owners, class_rows, catalogue, "polygon", "a goalpost or a crossbar")
    is_point[points] = True
    polygon_rows[owners] = np.arange(len(owners))

    if draft.box_form == "centred fractions":
        boxes = _from_fractions(draft, boxes, image_sizes(catalogue, image_rows))
    else:
        _check_pixels(draft, boxes, image_rows, catalogue)
    sides = POINT_BOX_FRACTION * image_sizes(catalogue, image_rows[points])
    boxes[points] = np.hstack([boxes[points, :2] - sides / 2, sides])

    return Detections(
        image_rows=image_rows[keep],
        class_rows=class_rows[keep],
        boxes=boxes[keep],
        scores=scores[keep],
        is_point=is_point[keep],
        polygon_rows=polygon_rows[keep],
        polygons=np.concatenate(draft.polygons),
        notices=(*notices, *own_notices),
    )


def refuse_any(draft: Draft, faulty: NDArray[np.bool_] | np.bool_, cause: str) -> None:
    if count := np.count_nonzero(faulty):
        others = f" (and {count - 1:,} more)" if count > 1 else ""
        raise Refused(f"{draft.place(int(faulty.argmax()))}{others}: {cause}")


def _check_boxes(draft: Draft, boxes: Floats) -> None:
    # NaN fails every comparison, so two quick passes clear a sound file.
    lowest = boxes.min(initial=0)
    if not (lowest >= -MAX_COORDINATE and boxes.max(initial=0) <= MAX_COORDINATE):
        refuse_any(
            draft,
            ~np.isfinite(boxes).all(axis=1),
            "a coordinate is missing or not a finite number. Mend or leave out such detections.",
        )
        refuse_any(
            draft,
            (np.abs(boxes) > MAX_COORDINATE).any(axis=1),
            f"a coordinate is beyond {MAX_COORDINATE:,.0f}. Clip boxes to the image.",
        )
    if lowest < 0:
        refuse_any(
            draft,
            (boxes[:, 2] < 0) | (boxes[:, 3] < 0),
            "the box has a negative width or height. Check the order of its four values.",
        )


def _scores(draft: Draft) -> tuple[Floats, tuple[str, ...]]:
    if draft.count and not draft.has_scores:
        return np.ones(draft.count), (
            "The file has no scores, so all are 1. AP then depends on the order of the detections, "
            "and every one of them counts at the working threshold.",
        )
    scores = np.concatenate(draft.scores)
    if scores.min(initial=0) >= 0 and scores.max(initial=1) <= 1:
        return scores, ()
    refuse_any(
        draft,
        ~np.isfinite(scores),
        "the score is missing or not a finite number (NaN or infinity). Give every detection a score.",
    )
    return scores, (
        f"Scores run from {scores.min():g} to {scores.max():g}, outside 0..1. AP uses only their order, "
        "but the working threshold of 0.25 assumes that range.",
    )


def _image_rows(draft: Draft, catalogue: Catalogue) -> tuple[Rows, tuple[str, ...]]:
    references, codes = draft.images.finish()
    found = find_images(references, catalogue, draft.name, cut_at_dot=draft.names_cut_at_dot)
    if draft.image_sizes:
        _check_claimed_sizes(draft, references, codes, found.rows, catalogue)
    if withdrawn := np.count_nonzero(found.rows == WITHDRAWN):
        dropped = (
            f"Predictions for images that are no longer in the split were left out (images: {withdrawn:,})."
        )
        return found.rows[codes], (*found.notices, dropped)
    return found.rows[codes], found.notices


def _check_claimed_sizes(
    draft: Draft, references: list[Reference], codes: Rows, rows: Rows, catalogue: Catalogue
) -> None:
    claimed = np.array([draft.image_sizes.get(reference, (0, 0)) for reference in references]).reshape(-1, 2)
    resized = ((claimed > 0) & (claimed != image_sizes(catalogue, rows))).any(axis=1) & (rows != WITHDRAWN)
    refuse_any(
        draft,
        resized[codes],
        "the file gives this image another width or height than the split does. "
        "Scale the coordinates and the stated size back to the original image.",
    )


def _check_geometry(
    draft: Draft, positions: NDArray[np.intp], class_rows: Rows, catalogue: Catalogue, shape: str, takers: str
) -> None:
    fits = np.array([geometry_of(entry.name) == shape for entry in catalogue.classes] + [True])
    faulty = np.zeros(draft.count, np.bool_)
    faulty[positions] = ~fits[class_rows[positions]]  # LEFT_OUT picks the last.
    refuse_any(draft, faulty, f"only {takers} may be given as a {shape}. Give this class a box.")


def image_sizes(catalogue: Catalogue, image_rows: Rows) -> Floats:
    images = catalogue.images
    return np.stack([images.widths[image_rows], images.heights[image_rows]], axis=1, dtype=np.float64)


def _from_fractions(draft: Draft, boxes: Floats, sizes: Floats) -> Floats:
    in_pixels = (boxes[:, 0] > LARGEST_FRACTION) | (boxes[:, 1] > LARGEST_FRACTION)
    if 10 * np.count_nonzero(in_pixels) > len(boxes):
        refuse_any(
            draft,
            in_pixels,
            "the box is in pixels, but this form takes its centre and size as fractions of the image "
            "(normalised to 0..1). Divide them by the image's width and height.",
        )
    return np.hstack([(boxes[:, :2] - boxes[:, 2:] / 2) * sizes, boxes[:, 2:] * sizes])


def _check_pixels(draft: Draft, boxes: Floats, image_rows: Rows, catalogue: Catalogue) -> None:
    """Each test starts on a few boxes, which mostly settle it."""
    first = boxes[:MIN_BOXES_FOR_CORNERS]
    if len(boxes) and first.max() <= LARGEST_FRACTION and boxes.max() <= LARGEST_FRACTION:
        raise Refused(
            f"{draft.name}: no coordinate is above {LARGEST_FRACTION}, so they are fractions (normalised) "
            "where pixels belong. Multiply them by each image's width and height, and give each box by "
            "its top left corner and its size."
        )
    if len(first) == MIN_BOXES_FOR_CORNERS and all(
        (part[:, 2:] >= part[:, :2]).all() for part in (first, boxes)
    ):
        far = (boxes[:, :2] + boxes[:, 2:] > FAR_PAST_THE_IMAGE * image_sizes(catalogue, image_rows)).any(
            axis=1
        )
        if 10 * np.count_nonzero(far) > len(boxes):
            raise Refused(
                f"{draft.name}: the boxes are corners (x1, y1, x2, y2) where x, y, width and height belong: "
                "read as sizes, many reach far past the image. Send x1, y1, x2 - x1, y2 - y1."
            )

"""From an upload to validated poses."""

import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.predictions.draft import Draft
from evaluator.predictions.uploads import read_upload
from evaluator.predictions.validation import LARGEST_FRACTION, identify, image_sizes, refuse_any
from evaluator.splits.split import Catalogue
from evaluator.tracks.pose.forms import read_pose_draft
from evaluator.tracks.pose.poses import FARTHEST, Poses
from evaluator.tracks.protocol import Upload


def read_poses(upload: Upload, catalogue: Catalogue) -> Poses:
    keypoints = catalogue.classes[0].keypoints if catalogue.classes else ()
    if not keypoints:
        raise Refused("The list of images names no `keypoints`. Download images.json from the phase's page.")
    draft, listed, notices = read_upload(upload, catalogue, read_pose_draft)
    points = np.concatenate(draft.boxes).reshape(-1, len(keypoints), 2)
    image_rows, class_rows, scores, keep, own_notices = identify(draft, catalogue, listed)
    if draft.box_form == "centred fractions":
        _check_fractions(draft, points)
        with np.errstate(over="ignore"):
            points *= image_sizes(catalogue, image_rows)[:, None]
    _check_pixels(draft, points)
    return Poses(image_rows[keep], class_rows[keep], points[keep], scores[keep], (*notices, *own_notices))


def _check_fractions(draft: Draft, points: NDArray[np.float64]) -> None:
    outside = points > LARGEST_FRACTION
    if 10 * np.count_nonzero(outside) > outside.size:
        refuse_any(
            draft,
            outside.any(axis=(1, 2)),
            "the keypoints are in pixels, but this form takes fractions of the image (normalised to 0..1). "
            "Divide them by the image's width and height.",
        )


def _check_pixels(draft: Draft, points: NDArray[np.float64]) -> None:
    highest = points.max(initial=0)
    # NaN fails every comparison, so two quick passes clear a sound file.
    if not (points.min(initial=0) >= -FARTHEST and highest <= FARTHEST):
        refuse_any(
            draft,
            ~np.isfinite(points).all(axis=(1, 2)),
            "a coordinate is missing or not a finite number. Give every keypoint a place, if only 0, 0.",
        )
        refuse_any(
            draft,
            (np.abs(points) > FARTHEST).any(axis=(1, 2)),
            f"a coordinate is beyond {FARTHEST:,}. Clip keypoints to the image.",
        )
    if draft.box_form == "pixels" and 0 < highest <= LARGEST_FRACTION:
        raise Refused(
            f"{draft.name}: no coordinate is above {LARGEST_FRACTION}, so they are fractions (normalised) "
            "where pixels belong. Multiply them by each image's width and height."
        )

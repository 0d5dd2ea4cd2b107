"""Notices answers in the wrong units, so that a practice run shows what would score nothing."""

import numpy as np
from numpy.typing import NDArray

from evaluator.predictions.validation import FAR_PAST_THE_IMAGE, LARGEST_FRACTION
from evaluator.sandbox.failures import ModelFailed
from evaluator.sandbox.model_side import Placement

_FEWEST_BOXES, _FEWEST_FAR = 5, 3


class CoordinateWatch:
    """Sees coordinates as they were sent. Mapped back to the image, they would no longer tell."""

    def __init__(self) -> None:
        self._largest, self._has_fraction = 0.0, False
        self._boxes = self._far = 0
        self._may_be_corners = True

    def see(self, values: NDArray[np.float64]) -> None:
        if values.size and self._largest <= LARGEST_FRACTION:
            self._largest = max(self._largest, float(np.abs(values).max()))
            # A stand-in for "nothing found", such as 0, 0, 1, 1, is no fraction.
            self._has_fraction |= bool((values % 1).any())

    def see_boxes(self, boxes: NDArray[np.float64], placement: Placement) -> None:
        self.see(boxes)
        self._may_be_corners = self._may_be_corners and bool((boxes[:, 2:] >= boxes[:, :2]).all())
        if self._may_be_corners:
            frame = np.add(placement[2:], np.multiply(placement[:2], 2))
            reach = FAR_PAST_THE_IMAGE * frame
            # A box that is too large either way, such as an uncut one of a robot close by, tells nothing.
            fits_as_corners = ((boxes[:, :2] >= frame - reach) & (boxes[:, 2:] <= reach)).all(axis=1)
            self._boxes += len(boxes)
            self._far += int((fits_as_corners & (boxes[:, :2] + boxes[:, 2:] > reach).any(axis=1)).sum())

    def conclude(self) -> None:
        if self._has_fraction and self._largest <= LARGEST_FRACTION:
            raise ModelFailed(
                "malformed_output",
                f"No coordinate is above {LARGEST_FRACTION}, so they are fractions (normalised) where pixels "
                "belong. Multiply them by the width and height of the frame.",
            )
        is_enough = self._boxes >= _FEWEST_BOXES and self._far >= _FEWEST_FAR
        if self._may_be_corners and is_enough and 10 * self._far > self._boxes:
            raise ModelFailed(
                "malformed_output",
                "The boxes are corners (x1, y1, x2, y2) where x, y, width and height belong: read as sizes, "
                "many reach far past the frame. Send x1, y1, x2 - x1, y2 - y1.",
            )

"""An entry's predictions: at most one class for each image."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

NO_ANSWER = -1

_COMMON_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class Answers:
    image_rows: NDArray[np.int32]
    """Each at most once."""
    class_rows: NDArray[np.int32]
    probabilities: NDArray[np.float64]
    notices: tuple[str, ...] = ()

    @classmethod
    def none(cls) -> "Answers":
        return cls(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))

    def __len__(self) -> int:
        return len(self.image_rows)

    def fingerprint(self) -> NDArray[np.uint64]:
        """Good entries agree on classes and on round probabilities. Only the unusual ones show a copy."""
        steps = np.rint(np.clip(self.probabilities, -1e6, 1e6) * 1000).astype(np.int64)
        _, positions, counts = np.unique(steps, return_inverse=True, return_counts=True)
        unusual = counts[positions] <= max(1, _COMMON_SHARE * len(steps))
        hashes = (
            (self.image_rows.astype(np.uint64) << np.uint64(40))
            | (self.class_rows.astype(np.uint16).astype(np.uint64) << np.uint64(24))
            | (steps % 2**24).astype(np.uint64)
        )
        return np.unique(hashes[unusual])

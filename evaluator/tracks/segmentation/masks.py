"""A submission's masks. They wait in a temporary file, so that memory does not grow with their number."""

import numpy as np

from evaluator.splits.split import Images
from evaluator.tracks.segmentation.spool import Spool
from evaluator.tracks.segmentation.tiles import Packed, empty_mask


class Masks:
    def __init__(self) -> None:
        self.notices: list[str] = []
        self.sizes: dict[int, tuple[int, int]] = {}
        """Width and height, for each row that has a mask."""
        self._spool = Spool()

    def __len__(self) -> int:
        return len(self.sizes)

    def put(self, row: int, size: tuple[int, int], packed: Packed) -> None:
        self._spool.put(row, packed.data)
        self.sizes[row] = size

    def get(self, row: int, size: tuple[int, int]) -> Packed:
        """An image without a mask is all background."""
        if row not in self.sizes:
            return empty_mask(*size)
        if self.sizes[row] != size:
            raise ValueError("These masks were read for another split")
        return np.frombuffer(self._spool.get(row), np.uint64)


def size_of(images: Images, row: int) -> tuple[int, int]:
    return images.widths.item(row), images.heights.item(row)

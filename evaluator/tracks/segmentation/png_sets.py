"""A set of PNG files, one for each image, be they labels or predictions."""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from evaluator.byte_sizes import MEGABYTE
from evaluator.errors import Refused
from evaluator.splits.split import Images
from evaluator.threads import in_batches
from evaluator.tracks.segmentation.conventions import KNOWN_VALUES, Convention, OwnValues, read_mask
from evaluator.tracks.segmentation.masks import Masks, size_of
from evaluator.tracks.segmentation.png import decode_png
from evaluator.tracks.segmentation.tiles import empty_mask

_BYTES_PER_PIXEL = 9
"""More than 16-bit RGBA takes without any compression."""


class MaskFile(NamedTuple):
    row: int
    name: str
    size: int
    read: Callable[[], bytes]


def read_pngs(files: Sequence[MaskFile], images: Images, own: OwnValues | None = None) -> Masks:
    masks = Masks()

    def read(file: MaskFile) -> Convention:
        width, height = size = size_of(images, file.row)
        if file.size > _BYTES_PER_PIXEL * width * height + MEGABYTE:
            raise Refused(
                f"{file.name} has {file.size:,} bytes, too many for a mask of {width:,} × {height:,} pixels. "
                "Save it at its image's size, and without other data."
            )
        packed, convention = read_mask(decode_png(file.read(), file.name, *size), file.name, own)
        masks.put(file.row, size, packed)
        return convention

    conventions = list(itertools.chain.from_iterable(in_batches(lambda batch: [*map(read, batch)], files)))
    if "simulation" in conventions:
        for file, convention in zip(files, conventions, strict=True):
            if convention == "only 127":
                masks.put(file.row, masks.sizes[file.row], empty_mask(*masks.sizes[file.row]))
    elif "other colours" in conventions:
        raise Refused(
            f"{files[conventions.index('other colours')].name} has colours that fit no convention: they are "
            f"not the known greys, and no mask has simulation's green. {KNOWN_VALUES}."
        )
    return masks

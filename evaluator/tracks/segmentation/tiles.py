"""Masks in their packed form, which is compared without unpacking it.

Each class is a plane of tiles, 8 × 8 pixels in one 64-bit word, from left to right and top to bottom.
A packed mask is a bit for each tile of both planes, set where the tile differs from the one before, and then
those tiles. So its size follows the length of its outlines, and even noise takes only two bits a pixel.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaluator.compiled import kernel
from evaluator.tracks.segmentation.values import FIELD, LINES, LabelMap

Packed = NDArray[np.uint64]
Counts = NDArray[np.int64]

SEEN_YOEO, SEEN_127, SEEN_WHITE, SEEN_OTHER = 1, 2, 4, 8
"""Flags for the values that `pack_mask` met, 0 aside."""

_ONE = np.uint64(1)


class Grid(NamedTuple):
    """The cells of an image in which pixels are counted apart."""

    cells: NDArray[np.uint16]
    """Of each tile. Those of the second plane follow those of the first."""
    starts: Packed
    """A bit per tile, set where its cell differs from the one before."""


def flag_words(width: int, height: int) -> int:
    """How many words of a packed mask come before its tiles."""
    return 2 * ((((width + 7) // 8) * ((height + 7) // 8) + 63) // 64)


def empty_mask(width: int, height: int) -> Packed:
    return np.zeros(flag_words(width, height), np.uint64)


def pack_mask(values: LabelMap) -> tuple[Packed, int]:
    """Takes YOEO's values or those of TORSO-21's real masks, and tells which it met."""
    height, width = values.shape
    return _pack(np.ascontiguousarray(values), flag_words(width, height))


def changed_tiles(packed: Packed, width: int, height: int) -> tuple[NDArray[np.intp], Packed]:
    """The positions of the tiles that are stored, and those tiles."""
    words = flag_words(width, height)
    flags = np.unpackbits(packed[:words].view(np.uint8), bitorder="little")
    return np.flatnonzero(flags.view(bool)), packed[words:]


def unpack_mask(packed: Packed, width: int, height: int) -> NDArray[np.bool_]:
    """By class, row and column."""
    positions, stored = changed_tiles(packed, width, height)
    lengths = np.diff(positions, prepend=0, append=64 * flag_words(width, height))
    planes = np.repeat(np.insert(stored, 0, 0), lengths).view(np.uint8).reshape(2, -1)
    bands, stride = (height + 7) // 8, (width + 7) // 8 * 8
    columns = planes[:, : bands * stride].reshape(2, bands, stride)
    return np.unpackbits(columns, axis=1, bitorder="little")[:, :height, :width].view(bool)


def unpack_values(packed: Packed, width: int, height: int) -> LabelMap:
    field, lines = unpack_mask(packed, width, height).view(np.uint8)
    values: LabelMap = FIELD * field - (FIELD - LINES) * lines
    return values


@functools.lru_cache(maxsize=64)
def grid_of(width: int, height: int, columns: int, rows: int) -> Grid:
    """A tile belongs to the cell that holds its centre."""
    across = np.minimum((np.arange(0, width, 8) + 4) * columns // width, columns - 1)
    down = np.minimum((np.arange(0, height, 8) + 4) * rows // height, rows - 1)
    plane = np.resize(down[:, None] * columns + across, 32 * flag_words(width, height))
    cells = np.concatenate([plane, plane + columns * rows])
    starts = np.packbits(np.diff(cells, prepend=-1) != 0, bitorder="little").view(np.uint64)
    return Grid(cells.astype(np.uint16), starts)


@kernel
def count_pixels(
    label: Packed, prediction: Packed, cells: NDArray[np.uint16], starts: Packed, counts: Counts
) -> None:
    """Adds to each cell's row of `counts` its labelled pixels, its predicted ones, and those in both."""
    words = len(starts)
    # Until a mask has its first change, these point at a word of its flags, and the tile counts as empty.
    at_label = at_prediction = words - 1
    start = labelled = predicted = both = 0
    for word in range(words):
        changes = label[word] | prediction[word] | starts[word]
        while changes:
            lowest = changes & (~changes + _ONE)
            changes ^= lowest
            tile = 64 * word + _ones(lowest - _ONE)
            _add(counts, cells[start], tile - start, labelled, predicted, both)
            at_label += (label[word] & lowest) != 0
            at_prediction += (prediction[word] & lowest) != 0
            first = label[at_label] if at_label >= words else np.uint64(0)
            second = prediction[at_prediction] if at_prediction >= words else np.uint64(0)
            start, labelled, predicted, both = tile, _ones(first), _ones(second), _ones(first & second)
    _add(counts, cells[start], 64 * words - start, labelled, predicted, both)


@kernel
def _add(counts: Counts, cell: int, tiles: int, labelled: int, predicted: int, both: int) -> None:
    counts[cell, 0] += tiles * labelled
    counts[cell, 1] += tiles * predicted
    counts[cell, 2] += tiles * both


@kernel
def _ones(word: np.uint64) -> int:
    """The compiler knows this form, and makes one instruction of it."""
    word -= (word >> _ONE) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))  # type: ignore[return-value]


@kernel
def _pack(values: LabelMap, words: int) -> tuple[Packed, int]:
    height, width = values.shape
    stride = (width + 7) // 8 * 8
    tiles = np.zeros(64 * words, np.uint64)
    # A byte is one column of a tile, so that the inner loop treats many pixels at once.
    columns = tiles.view(np.uint8)
    seen = none = np.uint8(0)
    for y in range(height):
        row, bit = values[y], np.uint8(1 << (y & 7))
        field, lines = columns[y // 8 * stride :], columns[256 * words + y // 8 * stride :]
        for x in range(width):
            value = row[x]
            field[x] |= bit if value != 0 else none
            lines[x] |= bit if (value == 1) | (value == 127) else none
            kind = np.uint8(SEEN_OTHER) if value != 0 else none
            kind = np.uint8(SEEN_YOEO) if (value == 1) | (value == 2) else kind
            kind = np.uint8(SEEN_127) if value == 127 else kind
            kind = np.uint8(SEEN_WHITE) if value >= 254 else kind
            seen = np.uint8(seen | kind)
    return _without_repeats(tiles), int(seen)


@kernel
def _without_repeats(tiles: Packed) -> Packed:
    words = len(tiles) // 64
    packed = np.empty(words + len(tiles), np.uint64)
    count, previous = words, np.uint64(0)
    for word in range(words):
        flags, group = np.uint64(0), tiles[64 * word :]
        for bit in range(64):
            differs = group[bit] != previous
            previous = packed[np.uint64(count)] = group[bit]
            count += differs
            flags |= np.uint64(differs) << np.uint64(bit)
        packed[word] = flags
    return packed[:count].copy()

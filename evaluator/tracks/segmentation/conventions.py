"""What the values in a mask's PNG mean: TORSO-21's real or simulated ones, YOEO's, or a team's own."""

import functools
from collections.abc import Mapping
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from evaluator.compiled import kernel
from evaluator.errors import Refused
from evaluator.tracks.segmentation import tiles
from evaluator.tracks.segmentation.png import Png
from evaluator.tracks.segmentation.tiles import Packed, pack_mask
from evaluator.tracks.segmentation.values import BACKGROUND, FIELD, LINES, LabelMap

Convention = Literal["grey", "only 127", "simulation", "other colours"]
"""127 is a line in reality and the ball in simulation, and colours are simulation's only if its green is
among them. For those two, the other masks of the set decide."""
OwnValues = Mapping[int, int]
"""From the values that a team has listed to those of a label map."""

KNOWN_VALUES = (
    "Write background, lines and field as 0, 1 and 2, as 0, 127 and 255, "
    "or as black, (204, 204, 204) and (0, 255, 0)"
)

_UNKNOWN = 3
_GROUND_COLOURS = frozenset({(0, 255, 0), (204, 204, 204)})
_HAS_COLOUR, _HAS_GREEN, _HAS_CLEAR = 1, 2, 4


def read_mask(png: Png, name: str, own: OwnValues | None) -> tuple[Packed, Convention]:
    pixels = png.pixels if png.pixels.dtype == np.uint8 else _as_bytes(png.pixels, name)
    if png.palette is not None:
        pixels = _through_palette(pixels, png.palette, name, is_listed=own is not None)
    if pixels.ndim == 3:
        pixels, simulated, found = _split_colours(pixels)
        if found & _HAS_CLEAR:
            raise Refused(
                f"{name} has transparent pixels that are not black, which could be background or not. "
                "Save it without an alpha channel."
            )
        if found & _HAS_COLOUR:
            if own is not None:
                raise Refused(f"{name} is in colour, but --classes lists grey values. Leave that list out.")
            return pack_mask(simulated)[0], "simulation" if found & _HAS_GREEN else "other colours"
    return _read_grey(pixels, name) if own is None else (_read_listed(pixels, name, own), "grey")


def _read_grey(pixels: LabelMap, name: str) -> tuple[Packed, Convention]:
    packed, seen = pack_mask(pixels)
    if seen == tiles.SEEN_YOEO or not seen & (tiles.SEEN_YOEO | tiles.SEEN_OTHER):
        return packed, "only 127" if seen == tiles.SEEN_127 else "grey"
    values = np.unique(pixels).tolist()
    if {0, 127, 204}.issuperset(values):
        return pack_mask((pixels == 204).view(np.uint8))[0], "other colours"
    mend = (
        "If it was smoothed, resize it with nearest-neighbour sampling. If it holds scores, choose classes"
        if len(values) > 8
        else "Or list your own values with --classes (the form's field `classes`), as in 100=lines,200=field"
    )
    raise Refused(
        f"{name} has the values {_listed(values)}, which fit no convention. {KNOWN_VALUES}. {mend}."
    )


def _read_listed(pixels: LabelMap, name: str, own: OwnValues) -> Packed:
    table = np.full(256, _UNKNOWN, np.uint8)
    table[[0, *own]] = [BACKGROUND, *own.values()]
    packed, seen = pack_mask(_looked_up(pixels, table))
    if seen & tiles.SEEN_OTHER:
        values = np.unique(pixels[table[pixels] == _UNKNOWN]).tolist()
        raise Refused(f"{name} has the values {_listed(values)}, which --classes does not list. Add them.")
    return packed


def _through_palette(positions: LabelMap, palette: NDArray[np.uint8], name: str, is_listed: bool) -> LabelMap:
    """A palette holds either the mask's true values, or colours that only make its positions visible."""
    if positions.max() >= len(palette):
        raise Refused(f"{name} has values that its palette lacks. Save it as a grey PNG.")
    colours = [tuple(colour) for colour in palette[:3].tolist()]
    is_grey = all(len(set(colour)) == 1 for colour in colours)
    is_simulated = not is_listed and (all(map(_is_simulations, colours)) or _GROUND_COLOURS.issubset(colours))
    if not palette.any() or not (is_grey or is_simulated):
        return positions
    if (palette == palette[:, :1]).all():
        return _looked_up(positions, np.resize(palette[:, 0], 256))
    table = np.resize(palette[:, ::-1], (256, 1, 3))
    return _looked_up(cv2.cvtColor(positions, cv2.COLOR_GRAY2BGR), table)


def _is_simulations(colour: tuple[int, ...]) -> bool:
    """Goals and robots have colours such as (127, 51, 25)."""
    is_object = {0, 25, 51, 127, 255}.issuperset(colour) and not {25, 51}.isdisjoint(colour)
    return is_object or colour in (*_GROUND_COLOURS, (0, 0, 0), (127, 127, 127))


def _as_bytes(pixels: NDArray[np.uint16], name: str) -> LabelMap:
    """16 bits hold a byte's value as it is, or stretched to their own range."""
    values = _bytes_of_words().take(pixels)
    if values.min() < 0:
        raise Refused(
            f"{name} has the 16-bit values {_listed(np.unique(pixels[values < 0]).tolist())}, "
            f"which fit no convention. {KNOWN_VALUES}."
        )
    return values.astype(np.uint8)


@functools.cache
def _bytes_of_words() -> NDArray[np.int16]:
    table, values = np.full(1 << 16, -1, np.int16), np.arange(256)
    table[values] = table[values * 256] = table[values * 257] = values
    return table


def _looked_up(pixels: NDArray[Any], table: NDArray[np.uint8]) -> LabelMap:
    return np.asarray(cv2.LUT(pixels, table), np.uint8)


def _listed(values: list[int]) -> str:
    return ", ".join(map(str, values[:8])) + (f" and {len(values) - 8:,} more" if len(values) > 8 else "")


def _split_colours(pixels: NDArray[Any]) -> tuple[LabelMap, LabelMap, int]:
    """The mask read as grey, the mask read as simulation's colours, and flags to tell which."""
    grey, simulated = np.empty((2, *pixels.shape[:2]), np.uint8)
    read = _read_bgra if pixels.shape[2] == 4 else _read_bgr
    return grey, simulated, read(pixels.reshape(-1), grey.reshape(-1), simulated.reshape(-1))


@kernel
def _read_bgr(pixels: LabelMap, grey: LabelMap, simulated: LabelMap) -> int:
    found = np.uint8(0)
    for at in range(len(grey)):
        blue, green, red = pixels[3 * at], pixels[3 * at + 1], pixels[3 * at + 2]
        grey[at] = blue
        simulated[at], flags = _read_colour(blue, green, red)
        found = np.uint8(found | flags)
    return int(found)


@kernel
def _read_bgra(pixels: LabelMap, grey: LabelMap, simulated: LabelMap) -> int:
    found = np.uint8(0)
    for at in range(len(grey)):
        blue, green, red, alpha = pixels[4 * at], pixels[4 * at + 1], pixels[4 * at + 2], pixels[4 * at + 3]
        grey[at] = blue
        simulated[at], flags = _read_colour(blue, green, red)
        found = np.uint8(found | flags | _HAS_CLEAR * ((alpha == 0) & ((blue | green | red) != 0)))
    return int(found)


@kernel
def _read_colour(blue: int, green: int, red: int) -> tuple[int, int]:
    is_grey = (blue == green) & (green == red)
    is_green = (blue == 0) & (green == 255) & (red == 0)
    value = FIELD * is_green + LINES * (is_grey & (blue == 204))
    return value, _HAS_COLOUR * (not is_grey) + _HAS_GREEN * is_green

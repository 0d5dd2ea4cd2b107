"""Pictures that let an organizer judge a selection or an overlap at a glance."""

import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from curation.pruning import Doubles
from evaluator.splits.pictures import read_thumbnail
from evaluator.text import printable

_TILE = (200, 150)
_GAP, _LINE = 8, 17
_INK, _GRID, _BLUE, _ORANGE = "#1c1c1c", "#dddddd", "#2563a8", "#c2570c"
_BINS = 60


class Tile(NamedTuple):
    file: Path
    name: str
    note: str


def contact_sheet(title: str, groups: Sequence[Sequence[Tile]], *, abreast: int = 1) -> bytes:
    """A JPEG. The first tile of each group is framed, and the others stand beside it."""
    step_x, step_y, top = _TILE[0] + _GAP, _TILE[1] + 2 * _LINE + 2 * _GAP, 3 * _LINE
    group_width = max(map(len, groups), default=0) * step_x + 2 * _GAP
    font, heading = ImageFont.load_default(13), ImageFont.load_default(17)
    width = max(min(abreast, len(groups)) * group_width, int(heading.getlength(title)) + 2 * _GAP)
    sheet = Image.new("RGB", (width, top + math.ceil(len(groups) / abreast) * step_y), "white")
    draw = ImageDraw.Draw(sheet)
    draw.text((_GAP, _LINE), title, _INK, heading)
    for number, group in enumerate(groups):
        row, column = divmod(number, abreast)
        left, y = _GAP + column * group_width, top + row * step_y
        draw.rectangle((left - 4, y - 4, left + _TILE[0] + 3, y + _TILE[1] + 3), _BLUE)
        for place, tile in enumerate(group):
            x, name = left + place * step_x, printable(tile.name[-80:])
            sheet.paste(Image.fromarray(read_thumbnail(tile.file, _TILE)), (x, y))
            while font.getlength(name) > _TILE[0]:
                name = "…" + name[2:]
            draw.text((x, y + _TILE[1] + 5), name, _INK, font)
            draw.text((x, y + _TILE[1] + 5 + _LINE), tile.note, _INK if place else _BLUE, font)
    return _encoded(sheet, "JPEG")


def error_histogram(errors: Doubles, limit: float) -> bytes:
    """A PNG. Heights are logarithmic, or a camera that stands still would flatten the outliers."""
    left, top, right, bottom = 80, 90, 860, 430
    chart = Image.new("RGB", (900, 500), "white")
    draw, font = ImageDraw.Draw(chart), ImageFont.load_default(15)
    reach = 1.02 * max(errors.max(), limit, 1e-9)
    usual, high = (
        np.histogram(errors[part], _BINS, (0, reach))[0] for part in (errors <= limit, errors > limit)
    )
    decades = math.log10(2 * (usual + high).max())

    def x_of(error: float) -> float:
        return left + (right - left) * error / reach

    def y_of(count: int) -> float:
        return bottom - (bottom - top) * math.log10(max(2 * count, 1)) / decades

    for count in (10**power for power in range(len(str((usual + high).max())))):
        draw.line((left, y_of(count), right, y_of(count)), _GRID)
        draw.text((left - _GAP, y_of(count)), f"{count:,}", _INK, font, anchor="rm")
    for place, (below, above) in enumerate(zip(usual, high, strict=True)):
        start, end = x_of(place * reach / _BINS), x_of((place + 1) * reach / _BINS) - 2
        draw.rectangle((start, y_of(below + above), end, bottom), _ORANGE)
        draw.rectangle((start, y_of(below), end, bottom), _BLUE)
    draw.line((left, bottom, right, bottom), _INK)
    for error in np.arange(0, reach, float(f"{reach / 6:.0e}")):
        draw.line((x_of(error), bottom, x_of(error), bottom + 5), _INK)
        draw.text((x_of(error), bottom + _GAP), f"{error:.3g}", _INK, font, anchor="ma")
    draw.line((x_of(limit), top, x_of(limit), bottom), _INK, 2)
    draw.text((left, 20), "Images by reconstruction error", _INK, ImageFont.load_default(19))
    draw.text((left, 55), f"{usual.sum():,} up to {limit:.3g}: pruned by distance", _BLUE, font)
    draw.text((right, 55), f"{high.sum():,} above it: all kept", _ORANGE, font, anchor="ra")
    draw.text(
        ((left + right) / 2, 468), "Mean squared error, for pixels from 0 to 1", _INK, font, anchor="ma"
    )
    return _encoded(chart, "PNG")


def _encoded(picture: Image.Image, kind: str) -> bytes:
    data = io.BytesIO()
    picture.save(data, kind, quality=88)
    return data.getvalue()

"""The position densities of a split's labels, as pictures."""

import base64
import io
from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

Density = Sequence[Sequence[float]]

# From night blue to yellow, ever lighter, so that the order holds in grey and for colour-blind readers.
_STOPS = np.array([(12, 20, 48), (38, 74, 128), (30, 146, 140), (134, 204, 92), (255, 240, 120)])
_PANEL, _MARGIN, _TITLE, _BAR, _SCALE = (384, 288), 24, 32, 10, 28
_PANELS_ACROSS = 4
_INK = (20, 32, 26)
RAMP: Density = [list(range(256))]


def highest(density: Density) -> float:
    return max(map(max, density))


def heatmap(density: Density) -> Image.Image:
    """A pixel for each cell. The lightest colour is the map's own highest value."""
    places = np.array(density) / (highest(density) or 1) * (len(_STOPS) - 1)
    channels = [np.interp(places, range(len(_STOPS)), channel) for channel in _STOPS.T]
    return Image.fromarray(np.dstack(channels).round().astype(np.uint8))


def heatmap_url(density: Density) -> str:
    file = io.BytesIO()
    heatmap(density).save(file, "PNG")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def heatmap_sheet(densities: Mapping[str, Density]) -> Image.Image:
    """A titled panel for each class, with its scale beneath it."""
    rows = -(-len(densities) // _PANELS_ACROSS)
    columns = -(-len(densities) // rows)
    (width, height), font = _PANEL, ImageFont.load_default(17)
    across, down = width + _MARGIN, _TITLE + height + _BAR + _SCALE + _MARGIN
    sheet = Image.new("RGB", (columns * across + _MARGIN, rows * down + _MARGIN), "white")
    draw = ImageDraw.Draw(sheet)
    for position, (name, density) in enumerate(densities.items()):
        left, top = _MARGIN + position % columns * across, _MARGIN + position // columns * down
        bar = top + _TITLE + height + _BAR // 2
        draw.text((left, top + _TITLE // 4), name, _INK, font)
        sheet.paste(heatmap(density).resize(_PANEL, Image.Resampling.BILINEAR), (left, top + _TITLE))
        sheet.paste(heatmap(RAMP).resize((width, _BAR)), (left, bar))
        draw.text((left, bar + _BAR + 2), "0", _INK, font)
        draw.text((left + width, bar + _BAR + 2), f"{highest(density):.3f}", _INK, font, anchor="ra")
    return sheet

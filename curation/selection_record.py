"""What a selection leaves beside its split: the fate of each image, and two pictures."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np

from curation.diversity import Selection
from curation.sheets import Tile, contact_sheet, error_histogram

FOLDER = "selection"
"""Not at the top, where a JSON file could be taken for the labels."""

_ROWS, _DROPPED_IN_A_ROW = 12, 5


def write_record(selection: Selection, files: Mapping[str, Path], split_folder: Path) -> None:
    folder = split_folder / FOLDER
    folder.mkdir()
    (folder / "images.json").write_bytes(msgspec.json.encode(_fates(selection, list(files))))
    (folder / "errors.png").write_bytes(error_histogram(selection.errors, selection.error_limit))
    title = "Kept images (framed) beside what was dropped for them, the least alike first"
    (folder / "dropped.jpg").write_bytes(contact_sheet(title, _groups(selection, files)))


def _fates(selection: Selection, names: list[str]) -> dict[str, dict[str, object]]:
    is_kept, is_outlier, (nearest, distances) = selection.is_kept, selection.is_outlier, selection.pruning
    return {
        name: {
            "kept": bool(is_kept[row]),
            "outlier": bool(is_outlier[row]),
            "error": float(selection.errors[row]),
        }
        | ({} if is_kept[row] else {"dropped_for": names[nearest[row]], "distance": float(distances[row])})
        for row, name in enumerate(names)
        if row >= selection.given
    }


def _groups(selection: Selection, files: Mapping[str, Path]) -> list[list[Tile]]:
    """Where the most was lost: if those look alike, so do the rest."""
    names, (nearest, distances) = list(files), selection.pruning
    dropped = np.flatnonzero(~selection.is_kept[selection.given :]) + selection.given
    dropped = dropped[np.argsort(-distances[dropped], kind="stable")]

    def tile(row: int, note: str) -> Tile:
        return Tile(files[names[row]], names[row], note)

    groups = []
    for kept in list(dict.fromkeys(nearest[dropped].tolist()))[:_ROWS]:
        own = dropped[nearest[dropped] == kept]
        shown = own[np.linspace(0, len(own) - 1, min(len(own), _DROPPED_IN_A_ROW)).astype(int)]
        others = (tile(row, f"dropped, distance {distances[row]:.3g}") for row in shown)
        groups.append([tile(kept, f"kept, in place of {len(own):,}"), *others])
    return groups

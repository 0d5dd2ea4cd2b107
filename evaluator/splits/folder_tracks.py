"""The track of a split whose labels are its folders, told from the kind of its files."""

from pathlib import Path

from evaluator.classification.folders import class_folders, files_in
from evaluator.predictions.image_names import IMAGE_SUFFIXES
from evaluator.splits.label_files import holds_labels

_SUFFIXES = {"gesture": IMAGE_SUFFIXES, "action": (".json", ".npy")}


def track_of_folders(root: Path) -> str | None:
    """None for a split with a labels file, and for one that only lacks it."""
    if not root.is_dir() or holds_labels(root) or (root / "images").is_dir():
        return None
    counts = {track: len(sample_files(root, track)) for track in _SUFFIXES}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def sample_files(root: Path, track: str) -> list[str]:
    """By their paths from the split's folder."""
    return [path for folder in class_folders(root) for path in files_in(folder, _SUFFIXES[track])]

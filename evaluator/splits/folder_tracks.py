"""The track of a split whose labels are its folders, told from the kind of its files."""

from pathlib import Path

from evaluator.splits.label_files import holds_labels
from evaluator.tracks import get_track, track_names
from evaluator.tracks.protocol import HasClassFolders


def track_of_folders(root: Path) -> str | None:
    """None for a split with a labels file, and for one that only lacks it."""
    if not root.is_dir() or holds_labels(root) or (root / "images").is_dir():
        return None
    counts = {name: len(sample_files(root, name)) for name in track_names()}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def sample_files(root: Path, track_name: str) -> list[str]:
    track = get_track(track_name)
    return track.sample_files(root) if isinstance(track, HasClassFolders) else []

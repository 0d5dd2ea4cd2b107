"""Faults of a split whose labels are its folders: gestures, or clips of skeletons."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from curation.checking.findings import Finding
from curation.checking.rarity import check_rarity
from evaluator.errors import Refused
from evaluator.splits.folder_tracks import sample_files
from evaluator.splits.pictures import open_picture
from evaluator.splits.split import Split
from evaluator.splits.tasks import read_task, tasks_in
from evaluator.tracks import get_track


def check_folders(
    root: Path, track_name: str, public_fraction: float, on_file: Callable[[], None]
) -> tuple[int, list[Finding]]:
    """How many images or clips there are, and the findings. Each task is checked by itself."""
    track, has_pictures = get_track(track_name), track_name == "gesture"
    paths = sample_files(root, track_name)
    contents, findings = _decode(root, paths, on_file) if has_pictures else ({}, [])
    for task in list(tasks_in(track, root)) or [""]:
        try:
            split = read_task(track, root, task).split
        except Refused as refusal:
            if not any(f"{root / (finding.image or '')} " in str(refusal) for finding in findings):
                findings.append(Finding.of("refused", None, refusal))
            continue
        classes = [f"{known.name} ({task})" if task else known.name for known in split.classes]
        labels = [classes[row] for row in split.labels["classes"].tolist()]
        if not has_pictures:
            contents, empty = _clip_contents(split)
            findings += empty
        findings += _repeats(dict(zip(split.images.paths, labels, strict=True)), contents)
        findings += check_rarity(classes, [[label] for label in labels], split.images, public_fraction)
    return len(paths), findings


def _decode(
    root: Path, paths: list[str], on_file: Callable[[], None]
) -> tuple[dict[str, bytes], list[Finding]]:
    """By path, a digest of the pixels, which is the same however the file was saved."""

    def digest(path: str) -> bytes | Finding:
        try:
            return hashlib.sha256(open_picture(root / path).convert("RGB").tobytes()).digest()
        except Refused as refusal:
            return Finding.of("unreadable-image", path, refusal)

    contents, findings = {}, []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for path, found in zip(paths, pool.map(digest, paths), strict=True):
            if isinstance(found, Finding):
                findings.append(found)
            else:
                contents[path] = found
            on_file()
    return contents, findings


def _clip_contents(split: Split) -> tuple[dict[str, bytes], list[Finding]]:
    clips = dict(zip(split.images.paths, split.labels["skeletons"], strict=True))
    contents = {path: clip.tobytes() for path, clip in clips.items() if clip.any()}
    cause, mend = "No skeleton has 80% of its points, so a model gets only zeros.", "Take the clip out."
    return contents, [Finding("empty-clip", path, cause, mend) for path in sorted(clips.keys() - contents)]


def _repeats(labels: Mapping[str, str], contents: Mapping[str, bytes]) -> Iterator[Finding]:
    first_with: dict[bytes, str] = {}
    for path in sorted(labels.keys() & contents):
        first = first_with.setdefault(contents[path], path)
        if labels[first] != labels[path]:
            yield Finding("contradiction", path, f"It is the same as {first}.", "Keep the right one.")
        elif first != path:
            yield Finding("duplicate", path, f"It is the same as {first}.", "Remove one of the two.")

"""The action and gesture tracks against scikit-learn: `python -m benchmarks.classification`.

Both sides start from a table of predictions and labels in memory. Inputs are synthetic.
"""

import argparse
import csv
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from benchmarks.timing import best_times, print_target, print_times
from curation.clips import write_clip_split
from curation.simulated_answers import simulate_answers
from evaluator.resampling import RESAMPLES
from evaluator.scorecard import summarise
from evaluator.splits.split import Catalogue, Split
from evaluator.tracks import get_track
from evaluator.tracks.gesture.labels import TASK_FOLDERS
from evaluator.tracks.protocol import Upload

_DISTINCT_CLIPS = 60


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1500, help="the usual size")
    usual = parser.parse_args().count
    for name, write in (("gesture", _write_gestures), ("action", _write_clips)):
        for count in (usual, 10 * usual):
            with tempfile.TemporaryDirectory() as folder:
                write(Path(folder, "split"), count)
                _compare(name, Path(folder))


def _compare(name: str, folder: Path) -> None:
    track, file = get_track(name), folder / "predictions.csv"
    split = track.read_split(folder / "split").split
    file.write_bytes(simulate_answers(split, skill=0.8, seed=1))
    catalogue, everything = Catalogue(split.images, split.classes), np.ones(len(split.images), bool)

    def ours() -> float:
        outcomes = track.judge(split, track.read_predictions(Upload(file, file.name), catalogue), "paper")
        card = summarise(track, split, outcomes, everything, rules="paper", hidden=False).scorecard
        return card["summary"]["f1"] or 0

    peer = partial(_scikit_learn, split, file, 0.5 if name == "action" else 0)
    assert abs(ours() - peer(0)) < 1e-12
    contenders = {
        "torsobench: the full scorecard": ours,
        "scikit-learn: the figures alone": partial(peer, 0),
        f"scikit-learn: with {RESAMPLES:,} resamples": partial(peer, RESAMPLES),
        "torsobench: reading the split's folders": partial(track.read_split, folder / "split"),
    }
    times = best_times(contenders, seconds_each=2)
    print_times(f"{track.title}, {len(split.images):,} files", times)
    full, _, resampled, _ = times.values()
    print_target("The full scorecard against scikit-learn's", resampled / full, at_least=10)


def _scikit_learn(split: Split, file: Path, threshold: float, resamples: int) -> float:
    rows = {name: row for row, name in enumerate(split.images.names)}
    classes = {known.name: row for row, known in enumerate(split.classes)}
    labels, answers = split.labels["classes"], np.full(len(rows), -1)
    with file.open(newline="") as lines:
        for line in csv.DictReader(lines):
            if float(line["score"]) > threshold:
                answers[rows[line["image"]]] = classes[line["class"]]
    scores = partial(precision_recall_fscore_support, labels=[*classes.values()], zero_division=0)
    confusion_matrix(labels, answers)
    rng = np.random.default_rng(0)
    for _ in range(resamples):
        drawn = rng.integers(len(labels), size=len(labels))
        scores(labels[drawn], answers[drawn])
    return float(scores(labels, answers)[2].mean())


def _write_gestures(folder: Path, count: int) -> None:
    """Scoring reads only an image's header, so a blank one serves for all."""
    for name in TASK_FOLDERS["kick"]:
        (folder / name).mkdir(parents=True)
    blank = folder / "blank.png"
    Image.new("RGB", (640, 480)).save(blank)
    for number, distance in enumerate(np.random.default_rng(0).integers(1000, 9000, count)):
        name = TASK_FOLDERS["kick"][number % 3]
        (folder / name / f"{number} {distance} log{number // 50}.png").hardlink_to(blank)


def _write_clips(folder: Path, count: int) -> None:
    clips = sorted(write_clip_split(folder, count=_DISTINCT_CLIPS, seed=0).glob("*/*.json"))
    for number in range(_DISTINCT_CLIPS, count):
        clip = clips[number % len(clips)]
        clip.with_stem(f"copy-{number}").hardlink_to(clip)


if __name__ == "__main__":
    main()

"""From a file of skeletons to keypoint AP, beside pycocotools and its two Rust rewrites.

Every time covers reading the predictions, matching and accumulating. Labels are loaded beforehand on all
sides. The workload is synthetic: three robots an image and, as Ultralytics writes them, three decimals.
"""

import contextlib
import io
import json
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import best_times, print_target, print_times
from evaluator.scorecard import as_weights
from evaluator.skeletons import NAO_KEYPOINTS, NAO_SIGMAS
from evaluator.splits.split import Catalogue, Split
from evaluator.tracks.pose import PoseTrack
from evaluator.tracks.protocol import Upload
from torsobench.whole_scorecard import scorecard_of

SIZES = (1_000, 10_000)
ROBOTS, SKELETONS = 3, 8
"""The means of an image."""
TRACK = PoseTrack()
RUST_PEERS = ("hotcoco", "ultrafast-pycocotools")


def write_workload(folder: Path, images: int) -> tuple[Path, Path]:
    rng, count = np.random.default_rng(images), ROBOTS * images
    image_ids = np.sort(rng.integers(1, images + 1, count))
    corners, sizes = rng.uniform(0, 400, (count, 2)), rng.uniform((25, 60), (120, 240), (count, 2))
    points = corners[:, None] + rng.random((count, 18, 2)) * sizes[:, None]
    flags = rng.choice(3, (count, 18), p=(0.15, 0.2, 0.65)) * (rng.random((count, 1)) > 0.1)
    labelled = np.dstack([points.round() * (flags > 0)[..., None], flags]).astype(int)
    annotations = [
        {
            "id": row + 1,
            "image_id": int(image_ids[row]),
            "category_id": 1,
            "bbox": [*corners[row], *sizes[row]],
            "area": sizes[row].prod() / 2,
            "iscrowd": int(row % 50 == 0),
            "keypoints": labelled[row].ravel().tolist(),
            "num_keypoints": int(np.count_nonzero(flags[row])),
        }
        for row in range(count)
    ]
    sources = np.sort(rng.integers(count, size=SKELETONS * images))
    errors = rng.gamma(2, 0.04, len(sources))
    guessed = rng.normal(points[sources], (errors * np.sqrt(sizes[sources].prod(axis=1)))[:, None, None])
    triples = np.dstack([guessed, rng.random(guessed.shape[:2])]).round(3).reshape(len(sources), -1)
    scores = (np.exp(-8 * errors) * rng.uniform(0.6, 1, len(sources))).round(5)
    results = [
        {"image_id": image_id, "category_id": 1, "keypoints": keypoints, "score": score}
        for image_id, keypoints, score in zip(
            image_ids[sources].tolist(), triples.tolist(), scores.tolist(), strict=True
        )
    ]
    labels = {
        "info": {},
        "images": [{"id": number, "width": 640, "height": 640} for number in range(1, images + 1)],
        "categories": [{"id": 1, "name": "robot", "keypoints": NAO_KEYPOINTS}],
        "annotations": annotations,
    }
    files = folder / "labels.json", folder / "poses.json"
    for file, content in zip(files, (labels, results), strict=True):
        file.write_text(json.dumps(content))
    return files


def our_ap(split: Split, file: Path) -> float:
    poses = TRACK.read_predictions(Upload(file, file.name), Catalogue(split.images, split.classes))
    weights = as_weights(np.ones(len(split.images), bool))
    return float(TRACK.judge(split, poses, "coco").average_precision(weights)[0, 0, 0])


def peer_ap(evaluator: Any, labels: Any, file: Path, *, one_area: bool = True) -> float:
    evaluation = evaluator(labels, labels.loadRes(str(file)), "keypoints")
    settings = evaluation.params
    settings.kpt_oks_sigmas = np.array(NAO_SIGMAS)
    if one_area:
        settings.areaRng, settings.areaRngLbl = [[0, 1e10]], ["all"]
    evaluation.params = settings
    evaluation.evaluate()
    evaluation.accumulate()
    return float(np.asarray(evaluation.eval["precision"])[..., 0, -1].mean())


def contenders(labels: str, split: Split, file: Path) -> dict[str, Callable[[], float]]:
    import hotcoco
    import ultrafast_pycocotools as ultrafast
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    truth = COCO(labels)
    return {
        "torsobench": partial(our_ap, split, file),
        "hotcoco": partial(peer_ap, hotcoco.COCOeval, hotcoco.COCO(labels), file),
        "ultrafast-pycocotools": partial(peer_ap, ultrafast.COCOeval, ultrafast.COCO(labels), file),
        "pycocotools, one area range": partial(peer_ap, COCOeval, truth, file),
        "pycocotools, default settings": partial(peer_ap, COCOeval, truth, file, one_area=False),
    }


def compare(folder: Path, images: int) -> None:
    labels, file = write_workload(folder, images)
    split = TRACK.read_split(labels).split
    with contextlib.redirect_stdout(io.StringIO()):
        runs = contenders(str(labels), split, file)
    results: dict[str, float] = {}
    timed = {name: lambda name=name: results.update({name: runs[name]()}) for name in runs}
    whole = partial(scorecard_of, TRACK, split, Upload(file, file.name), "coco")
    times = best_times({**timed, "torsobench, whole scorecard with 1,000 resamples": whole})
    if not np.allclose(list(results.values()), results["pycocotools, default settings"], rtol=0, atol=1e-9):
        raise SystemExit(f"The contenders disagree: {results}")
    print_times(f"{images:,} images, {SKELETONS * images:,} skeletons of 18 points", times)
    ours = times["torsobench"]
    for peer in ("pycocotools, default settings", "pycocotools, one area range"):
        print_target(f"Faster than {peer}", times[peer] / ours, at_least=20)
    print_target("Time against the fastest peer", ours / min(times[name] for name in RUST_PEERS))


def main() -> None:
    TRACK.warm_up()
    with tempfile.TemporaryDirectory() as folder:
        for images in SIZES:
            compare(Path(folder), images)


if __name__ == "__main__":
    main()

"""From a file of predictions to AP per class, beside pycocotools and its two Rust rewrites.

Every time covers reading the predictions, matching and accumulating. Labels are loaded beforehand on all
sides. The peers compute only what AP needs (one area range, one detection limit) and may use every core.
"""

import contextlib
import io
import multiprocessing
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import best_times, peak_megabytes, print_target, print_times
from benchmarks.workloads import Workload, torso_split, write_workload
from evaluator.predictions.coco import read_results
from evaluator.scorecard import as_weights
from evaluator.splits.split import Catalogue, Split
from evaluator.tracks.detection import DetectionTrack
from evaluator.tracks.protocol import Upload

SIZES = ((13_000, 1), (157_000, 1), (1_570_000, 10))
TRACK = DetectionTrack()
RUST_PEERS = ("hotcoco", "ultrafast-pycocotools")
PARSING = "torsobench, parsing alone"


def our_ap(split: Split, file: Path) -> float:
    detections = TRACK.read_predictions(Upload(file, file.name), Catalogue(split.images, split.classes))
    weights = as_weights(np.ones(len(split.images), bool))
    return float(np.nanmean(TRACK.judge(split, detections, "paper").average_precision(weights)[:, 0]))


def peer_evaluation(evaluator: Any, labels: Any, file: Path, *, only_ap: bool = True) -> Any:
    evaluation = evaluator(labels, labels.loadRes(str(file)), "bbox")
    if only_ap:
        settings = evaluation.params
        settings.areaRng, settings.areaRngLbl, settings.maxDets = [[0, 1e10]], ["all"], [100]
        evaluation.params = settings
    evaluation.evaluate()
    evaluation.accumulate()
    return evaluation


def peer_ap(evaluator: Any, labels: Any, file: Path, *, only_ap: bool = True) -> float:
    precision = np.asarray(peer_evaluation(evaluator, labels, file, only_ap=only_ap).eval["precision"])[
        ..., 0, -1
    ]
    return float(precision[precision >= 0].mean())


def contenders(workload: Workload) -> dict[str, Callable[[], float]]:
    # Imported here, so that the process whose memory is measured does without them.
    import hotcoco
    import ultrafast_pycocotools
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    labels, file = str(workload.labels_file), workload.predictions_file
    return {
        "torsobench": partial(our_ap, TRACK.read_split(workload.labels_file).split, file),
        "hotcoco": partial(peer_ap, hotcoco.COCOeval, hotcoco.COCO(labels), file),
        "ultrafast-pycocotools": partial(
            peer_ap, ultrafast_pycocotools.COCOeval, ultrafast_pycocotools.COCO(labels), file
        ),
        "pycocotools": partial(peer_ap, COCOeval, COCO(labels), file),
        "pycocotools, default settings": partial(peer_ap, COCOeval, COCO(labels), file, only_ap=False),
    }


def our_memory(workload: Workload) -> float:
    our_ap(TRACK.read_split(workload.labels_file).split, workload.predictions_file)
    return peak_megabytes()


def compare(workload: Workload) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        runs = contenders(workload)
    results: dict[str, float] = {}
    times = best_times(
        {name: lambda name=name: results.update({name: runs[name]()}) for name in runs}
        | {PARSING: lambda: read_results(workload.predictions_file.read_bytes(), "predictions")}
    )
    if not np.allclose(list(results.values()), results["pycocotools"], rtol=0, atol=1e-9):
        raise SystemExit(f"The contenders disagree: {results}")
    print_times(workload.title, times)
    ours = times["torsobench"]
    print_target(
        "Faster than pycocotools, default settings",
        times["pycocotools, default settings"] / ours,
        at_least=40,
    )
    print_target("Faster than pycocotools", times["pycocotools"] / ours, at_least=40)
    fastest = min(times[name] for name in RUST_PEERS)
    print_target("Time against the fastest peer", ours / fastest, at_most=1.25)
    print_target("Our parsing alone against the fastest peer", times[PARSING] / fastest)
    work = best_times({name: runs[name] for name in ("torsobench", *RUST_PEERS)}, clock=time.process_time)
    print_target(
        "Processor time against the thriftiest peer",
        work["torsobench"] / min(work[name] for name in RUST_PEERS),
    )


def main() -> None:
    split = torso_split(__doc__)
    TRACK.warm_up()
    with tempfile.TemporaryDirectory() as folder:
        for detections, copies in SIZES:
            workload = write_workload(Path(folder), split, detections, copies)
            compare(workload)
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print_target(
                "Peak memory of the process", pool.apply(our_memory, [workload]), at_most=1000, unit="MB"
            )


if __name__ == "__main__":
    main()

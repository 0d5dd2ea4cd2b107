"""From a file of predictions to the full scorecard, beside the best that can be put together from peers.

Ours covers reading, judging and the whole card: AP, pixel IoU, 1,000 resamples, slices, thresholds, kinds of
error, curves and hints. The peers' side is hotcoco's evaluation, its `slice_by` and its 1,000 resamples
(halved, since it resamples two entries), plus OpenCV rasters for the IoU. It has no intervals per class, for
slices or for the IoU, and none of the further figures. Labels are loaded beforehand on both sides.
"""

import json
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import cv2
import hotcoco
import msgspec
import numpy as np

from benchmarks.plain_ap import TRACK, peer_evaluation
from benchmarks.timing import best_times, print_target, print_times
from benchmarks.workloads import Workload, torso_split, write_workload
from evaluator.resampling import RESAMPLES
from evaluator.tracks.protocol import Upload
from torsobench.whole_scorecard import scorecard_of

SIZES = (13_000, 157_000)
BALL = 1
OURS = "torsobench"

ByCell = dict[tuple[int, int], list[dict[str, Any]]]


def by_cell(objects: list[dict[str, Any]]) -> ByCell:
    cells = defaultdict(list)
    for entry in objects:
        if entry.get("score", 1) > 0.25:
            cells[entry["image_id"], entry["category_id"]].append(entry)
    return cells


def opencv_ious(sizes: dict[int, tuple[int, int]], labelled: ByCell, predicted: ByCell) -> list[float]:
    """Paints only where both sides have shapes, and only the window that holds them."""
    ious = []
    for cell in labelled.keys() & predicted.keys():
        boxes = [entry["bbox"] for entry in labelled[cell] + predicted[cell]]
        left, top = (max(0, int(min(box[axis] for box in boxes))) for axis in (0, 1))
        right, bottom = (
            min(sizes[cell[0]][axis], int(max(box[axis] + box[axis + 2] for box in boxes)) + 1)
            for axis in (0, 1)
        )
        masks = np.zeros((2, max(bottom - top, 1), max(right - left, 1)), np.uint8)
        for mask, side in zip(masks, (labelled, predicted), strict=True):
            for entry in side[cell]:
                paint(mask, entry, left, top)
        either = cv2.countNonZero(masks[0] | masks[1])
        ious.append(cv2.countNonZero(masks[0] & masks[1]) / either if either else 1)
    return ious


def paint(mask: np.ndarray, entry: dict[str, Any], left: int, top: int) -> None:
    x, y, width, height = entry["bbox"]
    x, y = x - left, y - top
    if "segmentation" in entry:
        cv2.fillPoly(
            mask, [np.array(entry["segmentation"], np.int32).reshape(-1, 2)], 1, offset=(-left, -top)
        )
    elif entry["category_id"] == BALL:
        cv2.ellipse(mask, ((x + width / 2, y + height / 2), (width, height), 0), 1, cv2.FILLED)
    else:
        cv2.rectangle(mask, (round(x), round(y), round(width), round(height)), 1, cv2.FILLED)


def times_of(workload: Workload, seconds_each: float) -> dict[str, float]:
    file = workload.predictions_file
    split = TRACK.read_split(workload.labels_file).split
    document = json.loads(workload.labels_file.read_bytes())
    sizes = {image["id"]: (image["width"], image["height"]) for image in document["images"]}
    slices = defaultdict(list)
    for image in document["images"]:
        for key, value in image["metadata"].items():
            slices[f"{key}: {value}"].append(image["id"])
    labels, labelled = hotcoco.COCO(str(workload.labels_file)), by_cell(document["annotations"])
    first, second = (peer_evaluation(hotcoco.COCOeval, labels, file) for _ in range(2))
    parsed = msgspec.json.decode(file.read_bytes())
    resampling = "hotcoco: 1,000 resamples, halved"
    times = best_times(
        {
            OURS: lambda: scorecard_of(TRACK, split, Upload(file, file.name), "paper"),
            "hotcoco: file to AP": lambda: peer_evaluation(hotcoco.COCOeval, labels, file),
            "hotcoco: slices": lambda: first.slice_by(dict(slices)),
            resampling: lambda: hotcoco.compare(first, second, n_bootstrap=RESAMPLES),
            "OpenCV: pixel IoU, the file already parsed": lambda: opencv_ious(
                sizes, labelled, by_cell(parsed)
            ),
        },
        seconds_each=seconds_each,
    )
    times[resampling] /= 2
    return times


def compare(workload: Workload) -> None:
    times = times_of(workload, seconds_each=6)
    print_times(workload.title, times)
    ours = times.pop(OURS)
    print_target("Faster than the peers together", sum(times.values()) / ours, at_least=10)


def main() -> None:
    split = torso_split(__doc__)
    TRACK.warm_up()
    with tempfile.TemporaryDirectory() as folder:
        for detections in SIZES:
            compare(write_workload(Path(folder), split, detections))


if __name__ == "__main__":
    main()

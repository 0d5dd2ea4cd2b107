"""The full scorecard of awkward inputs, against that of the usual one and against the peers of `scorecard`.

All predictions are simulated. The last three inputs have synthetic labels, and the one before has some added.
"""

import json
import random
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.plain_ap import TRACK
from benchmarks.scorecard import OURS, times_of
from benchmarks.simulation import SIMULATION_IMAGES, simulation_labels
from benchmarks.workloads import Workload, torso_split, write_workload
from evaluator.splits import torso
from evaluator.splits.split import Split

USUAL = 13_000
Records = list[dict[str, Any]]


def changed(
    workload: Workload, title: str, change: Callable[[dict[str, Records], Records], None]
) -> Workload:
    files = workload.labels_file, workload.predictions_file
    labels, predictions = (json.loads(file.read_bytes()) for file in files)
    change(labels, predictions)
    for file, content in zip(files, (labels, predictions), strict=True):
        file.write_text(json.dumps(content))
    return workload._replace(title=title)


def tie_and_shuffle(_labels: dict[str, Records], predictions: Records) -> None:
    random.Random(0).shuffle(predictions)
    for prediction in predictions:
        prediction["score"] = 1


def crowd_one_image(labels: dict[str, Records], predictions: Records) -> None:
    rng = random.Random(0)
    for _ in range(1000):
        x, y = rng.uniform(0, 300), rng.uniform(0, 200)
        place = {"image_id": labels["images"][0]["id"], "category_id": labels["categories"][0]["id"]}
        label = {"id": len(labels["annotations"]) + 1, "bbox": [x, y, 90, 90], "area": 8100, "iscrowd": 0}
        labels["annotations"].append(place | label)
        predictions.append(place | {"bbox": [x + rng.gauss(0, 5), y, 90, 90], "score": rng.random()})


def enlarge(_labels: dict[str, Records], predictions: Records) -> None:
    """Each is so sure that it counts for the pixel IoU."""
    rng = random.Random(0)
    for prediction in predictions:
        box = [rng.uniform(0, 400), rng.uniform(0, 200), rng.uniform(900, 1500), rng.uniform(500, 880)]
        prediction.update(bbox=[round(value, 2) for value in box], score=round(rng.uniform(0.3, 1), 5))


def make_sure(_labels: dict[str, Records], predictions: Records) -> None:
    for prediction in predictions:
        prediction["score"] = round(0.3 + 0.7 * prediction["score"], 5)


def workloads(folder: Path, real: Split) -> Iterator[tuple[Workload, int]]:
    """Each with its number of detections. They share their files, so each is good until the next."""

    def simulated(images: int, detections: int) -> Workload:
        return write_workload(folder, torso.torso_split(simulation_labels(images), TRACK.name), detections)

    yield write_workload(folder, real, USUAL)._replace(title="The usual input"), USUAL
    yield changed(write_workload(folder, real, USUAL), "All scores tied, in no order", tie_and_shuffle), USUAL
    title = "1,000 more labels and boxes in one image"
    yield changed(write_workload(folder, real, USUAL), title, crowd_one_image), USUAL + 1000
    yield changed(simulated(157, 157_000), "1,000 boxes in each of 157 frames", make_sure), 157_000
    yield changed(simulated(1570, 47_100), "30 large boxes in each of 1,570 1080p frames", enlarge), 47_100
    yield simulated(SIMULATION_IMAGES, 200_000)._replace(title="Simulation's 24,000 images"), 200_000


def main() -> None:
    real = torso_split(__doc__)
    TRACK.warm_up()
    headings = ("detections", "ms", "× usual", "per detection", "peers, ms", "faster")
    print(" " * 46 + "".join(f"{heading:>14}" for heading in headings))
    usual = None
    with tempfile.TemporaryDirectory() as folder:
        for workload, detections in workloads(Path(folder), real):
            times = times_of(workload, seconds_each=1.5)
            ours = times.pop(OURS)
            usual, peers = usual or ours, sum(times.values())
            cells = (
                f"{detections:,}",
                f"{ours * 1000:,.0f}",
                f"{ours / usual:.1f}×",
                f"{ours / usual * USUAL / detections:.1f}×",
                f"{peers * 1000:,.0f}",
                f"{peers / ours:.1f}×",
            )
            print(f"{workload.title:<46}" + "".join(f"{cell:>14}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()

"""What `commands` runs, in groups. A group's lines run in turn in one folder, once for each size."""

import json
import shutil
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from benchmarks.crowd import TEAMS, Size, open_season
from benchmarks.simulation import SIMULATION_IMAGES, simulation_labels
from benchmarks.workloads import write_workload
from curation.clips import write_clip_split
from curation.poses import write_pose_split
from curation.synthetic import write_split
from curation.yaml_writing import as_yaml
from evaluator.splits.torso import torso_split
from reference_models.shipped import small_detector_path
from server.settings import Settings
from server.site import Site
from tests.support.labels import predict


class Line(NamedTuple):
    text: str
    """The words after `torsobench`. {size} and what the group's `prepare` returns are filled in."""
    note: str = ""
    until: str | None = None
    """It stays running for the lines after it, and is timed until it prints this."""
    data: str = "data"


class Group(NamedTuple):
    unit: str
    sizes: tuple[Any, ...]
    prepare: Callable[[Path, Any], dict[str, str] | None]
    lines: tuple[Line, ...]


def _labels(folder: Path, images: int) -> None:
    labels = simulation_labels(images)
    (folder / "labels").mkdir()
    (folder / "labels/annotations.yaml").write_bytes(as_yaml({"images": labels}))
    workload = write_workload(folder, torso_split(labels, "detection"), 8 * images)
    listed = json.loads(workload.labels_file.read_bytes())
    named = [image | {"file_name": name} for image, name in zip(listed["images"], labels, strict=True)]
    (folder / "images.json").write_text(json.dumps({"images": named, "categories": listed["categories"]}))
    workload.predictions_file.rename(folder / "predictions.json")


def _images(folder: Path, count: int) -> None:
    write_split(folder / "unmasked", count=count, seed=1)
    shutil.rmtree(folder / "unmasked/segmentations")
    (folder / "table.csv").write_text("recording,file,location,league\nfinal,scenes/images,Hall,SPL\n")
    shutil.copy(small_detector_path(), folder / "model.onnx")


def _training(folder: Path, count: int) -> None:
    write_split(folder / "scenes", count=count, seed=0, size=(320, 240))
    write_pose_split(folder / "poses", count=count, seed=0, size=(320, 240))
    write_clip_split(folder / "clips", count=count, seed=0)


def _competition(folder: Path, size: Size) -> dict[str, str]:
    with closing(Site.open(Settings(folder / "data"))) as site, open_season(site, folder, size) as season:
        season.close()
        shown = yaml.safe_load((folder / "shown/annotations.yaml").read_bytes())["images"]
        (folder / "predictions.json").write_text(json.dumps(predict(shown)))
    return {"token": season.owner.token}


GROUPS = {
    "labels": Group(
        "images, labels alone",
        (400, SIMULATION_IMAGES),
        _labels,
        (
            Line("score predictions.json --labels labels", "the first time"),
            Line("score predictions.json --labels labels"),
            Line("check predictions.json --images images.json"),
            Line("split check labels"),
            Line("split stats labels --heatmaps heatmaps.png"),
            Line("split convert labels coco.json"),
        ),
    ),
    "images": Group(
        "images",
        (20, 200),
        _images,
        (
            Line("split synth scenes --count {size} --layout reality"),
            Line("split poses poses --count {size}"),
            Line("split gestures gestures --count {size}"),
            Line("split clips clips --count {size}"),
            Line("split import table.csv pool"),
            Line("split check scenes"),
            Line("split convert scenes yolo --to yolo"),
            Line("split masks unmasked"),
            Line("split overlap pool scenes"),
            Line("split join scenes --into pool"),
            Line("flops model.onnx"),
            Line("run model.onnx --split scenes"),
        ),
    ),
    "models": Group(
        "images",
        (20, 200),
        _training,
        (
            Line("split select scenes chosen --count 10 --sigmas 20 --steps 2"),
            Line("baseline train small --split scenes --output detector --steps 2 --batch-size 2"),
            Line("baseline train openpose-small --split poses --output pose --steps 2 --batch-size 2"),
            Line("baseline train st-gcn --split clips --output action --steps 2 --batch-size 2"),
            Line("baseline export detector --output exported.onnx"),
            Line("baseline run small --split scenes"),
            Line("split film film", "30 frames"),
            Line("baseline falls film --pose pose --action action", "30 frames"),
        ),
    ),
    "server": Group(
        "",
        (Size(teams=2, images=120), Size(TEAMS, images=1570)),
        _competition,
        (
            Line("admin apply competition.toml", "unchanged"),
            Line("admin apply competition.toml", "a new installation", data="new"),
            Line("admin add-team Newcomers"),
            Line("admin add-organizer"),
            Line("admin reset-password ada"),
            Line("admin backup backup.zip"),
            Line("admin restore backup.zip", data="restored"),
            Line("admin reveal main"),
            Line("report main --format csv --output report.csv"),
            Line("report main --format html --output report.html"),
            Line("report main --format pdf --output report.pdf"),
            Line("report main --issue"),
            Line("report main --verify"),
            Line("admin prune"),
            Line("serve --port 0", until="http://"),
            Line("submit predictions.json --phase files --wait --url {url} --token {token}"),
            Line("admin doctor"),
            Line("worker --check"),
            Line("admin rescore main"),
        ),
    ),
    "alone": Group(
        "size",
        ("one",),
        lambda *_: None,
        (Line("probe"), Line("demo --port 0", until="The demo is running")),
    ),
}
LEFT_OUT = {"admin build-runner": "Its time is that of Docker and of the downloads."}

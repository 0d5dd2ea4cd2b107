import json
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from pycocotools.coco import COCO

from evaluator.splits.storage import pack
from evaluator.tracks import get_track
from tests.support.command import torsobench_json
from tests.support.curating import (
    CLASSES,
    entries_in,
    entry,
    files_in,
    label,
    refusal,
    split,
    unlabelled,
    write_split,
)

ENTRIES = {
    "a <&> 1.2.png": entry(
        label("ball", (10.25, 10), (30, 30), blurred=True),
        label("goalpost", (50, 5), (58, 6), (57, 70), (49, 69), concealed=True),
        label("robot", (70, 20), (110, 100), color="red", number=3),
        label("L-Intersection", (1, 119)),
        label("T-Intersection", (33, 77)),
        label("X-Intersection", (0, 0)),
        label("field edge", (0, 20), (80, 15), (160, 22)),
        label("obstacle", (120, 0), (150, 60)),
        metadata={"donor": "Équipe 7", "Ingame": "True"},
    ),
    "empty.png": entry(),
}
ENTRIES["empty.png"]["annotations"] += [
    {"type": kind, "in_image": False} for kind in ("field edge", "obstacle")
]


@pytest.fixture
def source(tmp_path):
    return write_split(tmp_path / "source", ENTRIES)


def scored(path):
    return pack(get_track("detection").read_split(path).split)


def aps(predictions, labels):
    return [
        own["ap"] for own in torsobench_json("score", predictions, "--labels", labels)["classes"].values()
    ]


def write_xml(path, images):
    listed = "".join(
        f'<image id="0" name="{name}" width="160" height="120">{own}</image>' for name, own in images
    )
    path.write_text(f"<annotations><version>1.1</version>{listed}</annotations>")
    return path


@pytest.mark.parametrize("form", ["coco", "cvat", "torso"])
def test_a_round_trip_loses_nothing(source, tmp_path, form):
    split("convert", source, tmp_path / "there", "--to", form)
    split("convert", tmp_path / "there", tmp_path / "back", "--to", "torso")
    assert entries_in(tmp_path / "back") == entries_in(source)
    assert files_in(tmp_path / "back" / "images") == files_in(source / "images")


def test_coco_has_the_benchmarks_boxes_and_ids(source, tmp_path):
    split("convert", source, tmp_path / "labels.json")
    coco = COCO(tmp_path / "labels.json")
    assert {own["id"]: own["name"] for own in coco.cats.values()} == dict(enumerate(CLASSES, 1))
    boxes = {own["category_id"]: own["bbox"] for own in coco.imgToAnns[7000]}
    assert (boxes[2], boxes[6]) == ([49, 5, 9, 65], [-4, -3, 8, 6])
    assert scored(tmp_path / "labels.json") == scored(source)


def test_other_peoples_coco_keeps_its_boxes_or_is_refused(tmp_path):
    box = {"image_id": 1, "category_id": 8, "bbox": [10, 10, 30, 20]}
    categories = [{"id": 8, "name": "x-intersection"}, {"id": 9, "name": "referee"}]

    def write(annotation):
        images = [{"id": 1, "file_name": "a.png", "width": 160, "height": 120}]
        document = {"images": images, "categories": categories, "annotations": [annotation]}
        (tmp_path / "in.json").write_text(json.dumps(document))
        return tmp_path / "in.json", tmp_path / "out.yaml"

    assert "of the class 'referee'" in refusal("convert", *write(box | {"category_id": 9}))
    assert "a crowd" in refusal("convert", *write(box | {"iscrowd": 1}))
    split("convert", *write(box))
    assert entries_in(tmp_path / "out.yaml")["a.png"]["annotations"] == [
        label("X-Intersection", (10, 10), (40, 30))
    ]


def test_yolo_is_laid_out_as_both_trainers_look_for_it(tmp_path):
    far = {"far.png": entry(label("robot", (150, 10), (250, 50))), "later.png": unlabelled()}
    source, out = write_split(tmp_path / "source", ENTRIES | far), tmp_path / "yolo"
    assert "not labelled yet were left out: 1" in split("convert", source, out, "--to", "yolo")

    data = yaml.safe_load((out / "data.yaml").read_text())
    settings = dict(line.split(" = ") for line in (out / "darknet/obj.data").read_text().splitlines())
    assert list(data["names"].values()) == Path(settings["names"]).read_text().split() == list(CLASSES)
    rows = []
    for part, key in (("train", "train"), ("val", "valid")):
        images = sorted(Path(data["path"], data[part]).glob("*.png"))
        assert images
        assert images == sorted(map(Path, Path(settings[key]).read_text().splitlines()))
        for image in images:
            text = Path("/labels/".join(str(image).rsplit("/images/", 1))).with_suffix(".txt").read_text()
            assert text == image.with_suffix(".txt").read_text()
            rows += [list(map(float, line.split())) for line in text.splitlines()]
    boxes = np.array(rows)[:, 1:]
    assert len(boxes) == 7
    assert ((boxes > 0) & (boxes <= 1)).all()
    assert [2, 155 / 160, 0.25, 10 / 160, pytest.approx(1 / 3)] in rows


def test_converted_labels_are_perfect_predictions(source, tmp_path):
    split("convert", source, tmp_path / "yolo", "--to", "yolo")
    assert aps(tmp_path / "yolo" / "labels", source) == pytest.approx([1] * 6)


def test_cvat_gets_its_own_shapes_and_a_list_of_labels(source, tmp_path):
    split("convert", source, tmp_path / "cvat", "--to", "cvat")
    first, empty = ElementTree.parse(tmp_path / "cvat/annotations.xml").iterfind("image")
    assert [shape.tag for shape in first] == [
        "box",
        "polygon",
        "box",
        *["points"] * 3,
        "polyline",
        "box",
        "tag",
    ]
    assert first[1].get("points") == "50.0,5.0;58.0,6.0;57.0,70.0;49.0,69.0"
    listed = {own["name"]: own for own in json.loads((tmp_path / "cvat/cvat-labels.json").read_text())}
    for shape in (*first, *empty):
        own = listed[shape.get("label")]
        assert own["type"] == shape.tag.replace("box", "rectangle")
        assert [one["name"] for one in own["attributes"]] == [one.get("name") for one in shape]


def test_what_labellers_draw_in_cvat(tmp_path):
    shapes = (
        '<points label="x-intersection" occluded="1" points="1.50,2.00;30.00,40.00"/>'
        '<ellipse label="Ball" cx="20" cy="30" rx="5" ry="8" rotation="90">'
        '<attribute name="blurred">true</attribute></ellipse>'
        '<box label="goalpost" xtl="40" ytl="48" xbr="60" ybr="52" rotation="90"/>'
    )
    split("convert", write_xml(tmp_path / "in.xml", [("a.png", shapes)]), tmp_path / "out.yaml")
    assert entries_in(tmp_path / "out.yaml")["a.png"] == entry(
        label("X-Intersection", (1.5, 2), concealed=True),
        label("X-Intersection", (30, 40), concealed=True),
        label("ball", (12, 25), (28, 35), blurred=True),
        label("goalpost", (52, 40), (52, 60), (48, 60), (48, 40)),
    )


def test_labels_go_back_into_the_split(tmp_path):
    entries = {name: unlabelled(metadata={"donor": name}) for name in ("a.png", "b.png", "c.png")}
    target = write_split(tmp_path / "split", entries | {"done.png": entry(label("ball", (1, 1), (5, 5)))})
    before, original = entries_in(target), (target / "annotations.yaml").read_bytes()
    images = [
        ("task/images/a.png", '<box label="robot" xtl="1" ytl="2" xbr="30" ybr="40"/>'),
        ("b.png", '<tag label="nothing to label"/>'),
        ("c.png", ""),
        ("done.png", ""),
    ]
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.write(write_xml(tmp_path / "x.xml", images), "annotations.xml")

    output = split("convert", tmp_path / "export.zip", "--into", target)

    assert entries_in(target) == before | {
        "a.png": before["a.png"] | entry(label("robot", (1, 2), (30, 40))),
        "b.png": before["b.png"] | entry(),
    }
    assert "not labelled yet: 1." in output
    assert (target / "history/annotations-1.yaml").read_bytes() == original


def test_a_task_for_one_type_leaves_the_others_alone(source, tmp_path):
    name, before = next(iter(entries_in(source).items()))
    export = write_xml(
        tmp_path / "in.xml", [("a &lt;&amp;> 1.2.png", '<polyline label="field edge" points="0,1;9,2"/>')]
    )
    meta = "<meta><job><labels><label><name>field edge</name></label></labels></job></meta>"
    export.write_text(export.read_text().replace("</version>", f"</version>{meta}"))
    split("convert", export, "--into", source)
    others = [one for one in before["annotations"] if one["type"] != "field edge"]
    assert entries_in(source)[name]["annotations"] == [label("field edge", (0, 1), (9, 2)), *others]


BOX = '<box label="ball" xtl="1" ytl="2" xbr="30" ybr="40"/>'


def test_labels_that_an_export_removes_are_noticed(tmp_path):
    robot = label("robot", (1, 1), (9, 9))
    target = write_split(tmp_path / "split", {"a.png": entry(robot), "b.png": entry(robot, robot)})
    export = write_xml(tmp_path / "in.xml", [("a.png", BOX), ("b.png", BOX)])
    assert "fewer labels: 1, such as b.png" in split("convert", export, "--into", target)
    assert "fewer" not in split("convert", export, "--into", target)


@pytest.mark.parametrize(
    ("images", "cause"),
    [
        ([("other.png", BOX)], "has no image 'other.png'"),
        ([("empty.png", BOX), ("x/empty.png", BOX)], "are one image"),
        ([("empty.png", BOX.replace("ball", "bal"))], "Did you mean 'ball'?"),
        ([("empty.png", BOX.replace('"30"', '"nan"'))], "no finite number"),
        ([("empty.png", BOX.replace('xbr="30"', ""))], "the coordinate None"),
        ([("empty.png", '<polygon label="goalpost" points="1,1;5,1;5,9"/>')], "Give four points"),
        ([("empty.png", '<mask label="robot" rle="1,1"/>')], "Draw it with 'rectangle'"),
        ([("empty.png", "<box")], "not valid XML"),
        ([("empty.png", "")], "no image is labelled yet"),
        ([], "lists no images"),
    ],
)
def test_a_faulty_export_changes_nothing(source, tmp_path, images, cause):
    before = files_in(source)
    assert cause in refusal("convert", write_xml(tmp_path / "in.xml", images), "--into", source)
    assert files_in(source) == before


def test_entities_are_never_expanded(source, tmp_path):
    (tmp_path / "in.xml").write_text('<!DOCTYPE a [<!ENTITY b "c">]><annotations>&b;</annotations>')
    assert "entities" in refusal("convert", tmp_path / "in.xml", "--into", source)


def test_a_refusal_quotes_little_of_the_file(source, tmp_path):
    (tmp_path / "in.xml").write_text(f'<?xml version="1.0" encoding="utf{"9" * 5000}"?><annotations/>')
    message = refusal("convert", tmp_path / "in.xml", "--into", source)
    assert "unknown encoding" in message
    assert len(message) < 1000


def test_nothing_is_overwritten_or_written_outside(source, tmp_path):
    (tmp_path / "odd.yaml").write_text(yaml.dump({"images": {"../../../out.png": entry()}}))
    before = files_in(tmp_path)
    assert "exists already" in refusal("convert", source, source / "annotations.yaml")
    assert "no empty folder" in refusal("convert", source, source, "--to", "coco")
    assert "leads out of" in refusal("convert", tmp_path / "odd.yaml", tmp_path / "new", "--to", "yolo")
    assert files_in(tmp_path) == before


@pytest.mark.slow
def test_the_real_labels(shared, tmp_path):
    real = shared / "data/torso21/reality-test"
    for there in ("coco.json", "cvat.xml"):
        split("convert", real, tmp_path / there)
        split("convert", tmp_path / there, tmp_path / f"{there}.yaml")
        assert scored(tmp_path / f"{there}.yaml") == scored(real)
    split("convert", real, tmp_path / "yolo", "--to", "yolo")
    for predictions in ("coco.json", "yolo", "cvat.xml.yaml"):
        assert aps(tmp_path / predictions, real) == pytest.approx([1] * 6, abs=1e-9)

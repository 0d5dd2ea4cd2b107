import json
import os

import pytest
import yaml

from evaluator.errors import Refused
from evaluator.splits import cache
from evaluator.splits.label_files import parse_labels
from evaluator.splits.storage import pack, unpack
from evaluator.tracks import get_track
from tests.support.detection_cases import BALL, GOALPOST, TRACK, box, coco_labels

TORSO = """\
images:
  "b 12:00.5.png":
    id: 9
    width: 640
    height: 480
    metadata: &lab {League: SPL, Ingame: 'True'}
    annotations:
    - {type: robot, in_image: true, vector: [[50, 90], [10, 20]], blurred: true}
    - {type: ball, in_image: false, vector: [[1, 1], [5, 5]]}
    - {type: goalpost, in_image: 'True', vector: [[0, 0], [9, 2], [8, 60], [1, 50]]}
    - {type: obstacle, in_image: true, vector: [[1, 1], [5, 5]]}
    - {type: field edge, in_image: true, vector: [[1, 1], [5, 5], [9, 9]]}
  a.png:
    id: 4
    width: 640
    height: 480
    metadata: *lab
    annotations:
    - {type: l-intersection, in_image: true, vector: [[4, 100]]}
"""


def read(folder, content, name="annotations.yaml"):
    (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return TRACK.read_split(folder).split


def simulation(names, annotations=()):
    metadata = {"camera_pose": {"position": {"x": 1}}, "fov": 42, "tags": ["a", "b"]}
    image = {"width": 64, "height": 48, "annotations": list(annotations), "metadata": metadata}
    return yaml.safe_dump({"images": dict.fromkeys(names, image)}, sort_keys=False)


def test_torso_labels(tmp_path):
    split = read(tmp_path, TORSO)
    assert (split.images.ids.tolist(), split.images.names) == ([4, 9], ("a.png", "b 12:00.5.png"))
    assert split.images.metadata[0] == {"League": "SPL", "Ingame": "True"}
    assert len(split.classes) == 6
    assert split.labels["class_rows"].tolist() == [3, 1, 2]
    assert split.labels["boxes"].tolist() == [[-12, 88, 32, 24], [0, 0, 9, 60], [10, 20, 40, 70]]
    assert split.labels["polygon_rows"].tolist() == [-1, 0, -1]
    assert split.labels["blurred"].tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("bar", "labels"),
    [
        ({"type": "top_bar", "in_image": True, "vector": [[0, 0], [9, 0], [9, 2], [0, 2]]}, [6]),
        ({"type": "horizontal_post", "in_image": False}, []),
    ],
)
def test_simulation_has_a_crossbar(tmp_path, bar, labels):
    split = read(tmp_path, simulation(["img_1.PNG"], [bar]))
    assert split.classes[-1][:2] == (7, "crossbar")
    assert split.labels["class_rows"].tolist() == labels
    assert split.images.metadata[0] == {"fov": "42", "tags": "a, b"}


def test_derived_ids_are_sparse_and_do_not_depend_on_order_or_collide(tmp_path):
    names = ["img_63036.PNG", "img_139428.PNG", "c.png"]  # The first two have the same hash.
    forward, backward = (read(tmp_path, simulation(order)).images for order in (names, names[::-1]))
    assert (forward.names, forward.ids.tolist()) == (backward.names, backward.ids.tolist())
    assert 10**7 < forward.ids.min() < forward.ids.max() < 2**31
    assert sorted(forward.ids[1:] - forward.ids[:-1])[0] == 1


def test_coco_labels(tmp_path):
    post = box(1, GOALPOST, [0, 0, 9, 60], segmentation=[[0, 0, 9, 2, 8, 60, 1, 50]])
    document = coco_labels([post, box(1, BALL, [1, 2, 3, 4], iscrowd=1), box(1, BALL, [5, 6, 7, 8])])
    document["categories"].append({"id": 0, "name": "Schiedsrichter*in"})
    split = read(tmp_path, document, "instances_val.json")
    assert split.classes[0][:2] == (0, "Schiedsrichter*in")
    assert split.labels["crowd"].tolist() == [False, True, False]
    assert split.labels["polygons"].tolist() == [[[0, 0], [9, 2], [8, 60], [1, 50]]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no `images`"),
        ("images: {}", "lists no images"),
        (TORSO.replace("id: 9", "id: 4"), "2 images have the id 4"),
        (TORSO.replace("robot", "robt"), "annotation 1: the type 'robt' is unknown"),
        (TORSO.replace("[[50, 90], [10, 20]]", "[[50, 90]]"), "two corners"),
        (TORSO.replace("[[4, 100]]", "[[.nan, 100]]"), "'a.png', annotation 1: a coordinate is not a finite"),
        (TORSO.replace(", vector: [[4, 100]]", ""), r"list of \[x, y\]"),
        (TORSO.replace("robot, in_image: true", "robot"), "in_image"),
        (TORSO.replace("width: 640", "width: 0"), "width"),
        (json.dumps(coco_labels([box(2, BALL, [1, 2, 3, 4])])), r"annotations\[0\] has image_id 2"),
        (json.dumps(coco_labels([box(1, 9, [1, 2, 3, 4])])), "category_id 9"),
        (json.dumps(coco_labels([box(1, BALL, [1, 2, -3, 4])])), r"annotations\[0\].bbox\[2\]"),
        (json.dumps(coco_labels([])).replace("robot", "Ball"), "same id or name"),
    ],
)
def test_bad_labels_are_refused_with_the_place_and_the_cause(tmp_path, content, message):
    with pytest.raises(Refused, match=rf"annotations\.yaml: .*{message}"):
        read(tmp_path, content)


def test_paths_that_lead_to_no_labels(tmp_path):
    with pytest.raises(Refused, match="holds no labels"):
        TRACK.read_split(tmp_path)
    with pytest.raises(Refused, match="No such file"):
        TRACK.read_split(tmp_path / "absent")
    (tmp_path / "annotations.pkl").write_bytes(b"\x80\x04")
    with pytest.raises(Refused, match="pickle"):
        TRACK.read_split(tmp_path / "annotations.pkl")
    with pytest.raises(Refused, match="not valid JSON"):
        read(tmp_path, '{"images": [', "train.json")
    with pytest.raises(Refused, match="several files"):
        read(tmp_path, "{}", "valid.json")


@pytest.mark.parametrize(("name", "message"), [("ball\0", r"categories\[0\].name"), ("b\udce4ll", "Unicode")])
def test_a_name_that_is_not_plain_text_is_refused(tmp_path, name, message):
    with pytest.raises(Refused, match=message):
        read(tmp_path, coco_labels([]) | {"categories": [{"id": 1, "name": name}]}, "labels.json")


@pytest.mark.parametrize("data", [b'{"any": ["\\ud800"]}', b'{"\\udce4": NaN}', b'["\xed\xa0\x80"]'])
def test_half_a_character_is_refused_wherever_it_stands(data):
    with pytest.raises(Refused, match="not valid Unicode"):
        parse_labels(data, "labels.json")


def test_a_name_that_no_file_can_have_is_an_image_without_a_file(tmp_path):
    (tmp_path / "images").mkdir()
    (tmp_path / "labels.yaml").write_text(
        f"images: {{{'a' * 300}: {{width: 1, height: 1, annotations: []}}}}"
    )
    assert get_track("detection").read_split(tmp_path).image_files() == [None]


def test_a_refusal_shortens_what_it_quotes(tmp_path):
    label = {"type": "b" * 5000, "in_image": True, "vector": [[0, 0], [1, 1]]}
    with pytest.raises(Refused, match=r"a…a.*b…b") as refusal:
        read(tmp_path, {"images": {"a" * 5000: {"width": 1, "height": 1, "annotations": [label]}}}, "a.json")
    assert len(str(refusal.value)) < 1000


def test_equal_labels_pack_to_equal_bytes(tmp_path):
    packed = pack(read(tmp_path, TORSO))
    assert pack(unpack(packed)) == packed
    assert pack(read(tmp_path, yaml.safe_dump(yaml.safe_load(TORSO)))) == packed
    assert pack(read(tmp_path, TORSO.replace("100", "101"))) != packed


def test_labels_are_parsed_once_and_a_damaged_cache_is_ignored(tmp_path, monkeypatch):
    monkeypatch.setenv("TORSOBENCH_CACHE", str(tmp_path / "cache"))
    packed = pack(read(tmp_path, TORSO))
    with monkeypatch.context() as patch:
        patch.setattr("evaluator.bounded_yaml.load_yaml", None)
        assert pack(read(tmp_path, TORSO)) == packed
    [entry] = (tmp_path / "cache").iterdir()
    entry.write_bytes(entry.read_bytes().replace(b"SPL", b"HSL"))
    assert pack(read(tmp_path, TORSO)) == packed


def test_a_long_yaml_file_is_parsed_once_for_all_commands(tmp_path, monkeypatch):
    monkeypatch.setenv("TORSOBENCH_CACHE", str(tmp_path))
    text = f"a: &a {'x' * 1_000_000}\nb: [*a, *a, .nan, -0.0, yes, 1, '1', {2**70}, <<, {{~: 1, 2: 3}}]"
    first = parse_labels(text.encode(), "a.yaml")
    assert parse_labels(text.replace("yes", "no").encode(), "a.yaml")["b"][4] is False
    monkeypatch.setattr("evaluator.bounded_yaml.load_yaml", lambda *_: "parsed again")
    assert repr(parse_labels(text.encode(), "a.yaml")) == repr(first)
    assert all(entry.stat().st_size < 1_001_000 for entry in tmp_path.iterdir())


def test_other_code_parses_anew(tmp_path, monkeypatch):
    def parsed_by(version):
        (tmp_path / version / "splits").mkdir(parents=True, exist_ok=True)
        (tmp_path / version / "splits/reader.py").write_text(version[0])
        monkeypatch.setattr(cache, "_SOURCES", tmp_path / version)
        return cache.cached_document(b"labels", "yaml", lambda: version)

    assert (cache._SOURCES / "bounded_yaml.py").is_file()
    monkeypatch.setenv("TORSOBENCH_CACHE", str(tmp_path / "cache"))
    assert [parsed_by(version) for version in ("1", "2", "1 elsewhere")] == ["1", "2", "1"]


def test_a_full_cache_drops_what_was_used_longest_ago_and_nothing_else(tmp_path, monkeypatch):
    def use(data, parsed):
        return cache.cached_document(data, data.decode(), lambda: parsed * 1000)[0]

    monkeypatch.setenv("TORSOBENCH_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "_KEPT_BYTES", 2500)
    (tmp_path / "notes").write_bytes(bytes(5000))
    use(b"a", "1"), use(b"b", "1")
    for second, path in enumerate(sorted(tmp_path.iterdir())):
        os.utime(path, (second, second))
    assert [use(b"a", "2"), use(b"c", "2")] == ["1", "2"]
    assert sorted(path.name[0] for path in tmp_path.iterdir()) == ["a", "c", "n"]


def test_an_unwritable_cache_does_no_harm(tmp_path, monkeypatch):
    monkeypatch.setenv("TORSOBENCH_CACHE", str(tmp_path / "annotations.yaml" / "cache"))
    assert len(read(tmp_path, TORSO).images) == 2

import json

import pytest

from evaluator.errors import Refused
from tests.support import prediction_files as files
from tests.support.prediction_files import CLASS_NAMES, assert_same, read, zipped

SAMPLE = files.sample_detections()
RESULTS = files.coco_results(SAMPLE)
HEADER = "image,class,x,y,width,height,score\n"
YOLO = "0 .5 .5 .1 .1 .9\n"


def third(**changes):
    entry = {key: value for key, value in (RESULTS[2] | changes).items() if value is not ...}
    return json.dumps([*RESULTS[:2], entry, *RESULTS[3:]])


def with_boxes(change):
    return [result | {"bbox": change(*result["bbox"])} for result in RESULTS]


def document(**changes):
    return files.coco_document(SAMPLE) | changes


FAULTS = [
    (third(score=float("nan")), "line 1, near .*NaN.*not finite"),
    (third(bbox=[1, float("-inf"), 3, 4]), "not finite"),
    (third(score="nan"), "entry 3: .*not a finite"),
    (third(score=7).replace(": 7}", ": 1e999}"), "entry 3, score: .*finite"),
    (third(score=...), "entry 3: the score is missing"),
    (third(bbox=[9, 9, -1, 5]), "entry 3: .*negative"),
    (third(bbox=[9, 9, 1e300, 5]), "entry 3: .*beyond"),
    (third(bbox=[9, 9, 5]), "entry 3, bbox: .*length"),
    (third(bbox=[9, 9, 5, 5, 5]), "entry 3, bbox: .*length"),
    (third(bbox=...), "entry 3: there is no bbox"),
    (third(image_id=70001.5), "entry 3, image_id"),
    (third(image_id=10**30), "does not have 1 of"),
    (third(category_id=9), "class number 9 is not among 1=ball"),
    (third(category_id="robto"), "Did you mean 'robot'"),
    (third(point=[5, 5]), "entry 3: only an intersection"),
    (third(polygon=[[5, 5]] * 4), "entry 3: only a goalpost"),
    (third(polygon=[[5, 5]] * 5), "entry 3: a polygon has four"),
    (str(RESULTS), "Python's notation"),
    (json.dumps(RESULTS) * 2, "second list"),
    (third(image_id="a\\x").replace("\\\\", "\\"), "backslash"),
    ([[1, 2, 3]], "entry 1: expected `object`"),
    ({"results": 1}, "without `annotations`"),
    (files.coco_results(SAMPLE, first_class=0), "count from 0"),
    (
        files.coco_results(SAMPLE, lambda row: row + 1),
        "such as 1, 2, 3.*70001 or 'pitch-a.png'.*own numbering",
    ),
    (with_boxes(lambda x, y, w, h: [2 * x, 2 * y, 2 * x + w, 2 * y + h]), "corners"),
    (with_boxes(lambda *box: [value / 640 for value in box]), "fractions"),
    (document(images=[{"id": 0, "file_name": "pitch-a"}]), "annotation 11: the id 1 is not among"),
    (
        document(categories=[{"id": 0, "name": "ball"}, {"id": 0, "name": "robot"}]),
        "category 2: its id is taken",
    ),
    (
        document(
            images=[{"id": row, "file_name": name, "width": 640} for row, name in enumerate(files.NAMES)]
        ),
        "annotation 11 .*another width",
    ),
    ("", "is empty"),
    ("// run 3\n" + json.dumps(RESULTS), "text above the JSON"),
    ("pitch-a,ball,1,2,3,4,0.5", "without a header"),
    ("image,class,x,y,score", "no column for width, height"),
    ("image,class,x,y,w,h,X", "two columns"),
    (HEADER + "\npitch-a,ball,1,2,3,four,0.5", "line 3: height is 'four'"),
    (HEADER + "pitch-a,ball,1,5,2,3,4,0,5", "line 2: .*this line has 9"),
    (HEADER + "pitch-a,ball,1,2,3,4,0.5\npitch-a,ball,1", "line 3: .*this line has 3"),
    (HEADER + 'pitch-a,ball,"1,234",2,3,4,0.5', "one decimal mark"),
    (HEADER + 'pitch-a,"ball,1,2,3,4,0.5', "line 2 or above: a quote"),
    (HEADER + ",ball,1,2,3,4,0.5", "line 2: the image is empty"),
    (HEADER + "pitch-a,ball,1,,3,4,0.5", "line 2: a coordinate is missing"),
    (
        "images:\n pitch-a:\n  annotations:\n  - {type: ball, vector: [[1, .nan], [3, 4]]}",
        "annotation 1: .*finite",
    ),
    ("images:\n pitch-a:\n  annotations:\n  - {type: ball}", "image 1, annotation 1: `vector` has 0"),
    ("images:\n pitch-a:\n  detections: []", "image 1: .*annotations"),
    (zipped({"pitch-a.txt": YOLO + "\n0 .5 .5"}), "pitch-a.txt, line 3: the line has 3 values"),
    (
        zipped({"pitch-a.txt": YOLO, "pitch-d.txt": "0 .5 .5 .1 .1"}),
        "pitch-d.txt, line 1: the score is missing",
    ),
    (zipped({"pitch-a.txt": "0 50 50 10 10"}), "in pixels"),
    (zipped({"pitch-a.txt": YOLO, "other.txt": YOLO}), "such as 'other'"),
    (zipped({"a/pitch-a.txt": YOLO, "b/pitch-a.txt": YOLO}), "the same image"),
    (zipped({"pitch-a.txt": YOLO, "classes.txt": "person"}), "no class 'person'"),
    (zipped({"pitch-a.txt": YOLO, "classes.txt": "ball", "x.names": "robot"}), "different classes"),
    (zipped({"a.json": "[]", "b.csv": HEADER}), "several sets of predictions: a.json, b.csv"),
    (zipped({"a.png": "x"}), "holds no predictions"),
    (zipped({"comp4_det_test_ball.txt": "pitch-a 0.5 1 2"}), "line 1: the line is incomplete"),
    (zipped({"xl/workbook.xml": ""}), "Save it as CSV"),
    (b"7z\xbc\xaf\x27\x1c", "Use zip"),
]


@pytest.mark.parametrize(("content", "message"), FAULTS, ids=[message for _, message in FAULTS])
def test_faults_are_placed_and_explained(tmp_path, content, message):
    with pytest.raises(Refused, match=f"^sent.*{message}") as refusal:
        read(tmp_path, content)
    assert "stored-by-hash" not in str(refusal.value)


def test_a_fault_far_into_a_file_is_placed(tmp_path):
    many = [*RESULTS * 100, RESULTS[0] | {"bbox": [1, 2, "x", 4]}]
    with pytest.raises(Refused, match="entry 4,001, bbox"):
        read(tmp_path, many)
    many[-1] = RESULTS[0] | {"score": float("nan")}
    with pytest.raises(Refused, match="line 4,001, near"):
        read(tmp_path, json.dumps(many).replace("},", "},\n"))


def test_large_boxes_near_the_origin_are_not_taken_for_corners(tmp_path):
    assert len(read(tmp_path, with_boxes(lambda *_: [-5, 10, 330, 240]))) == len(SAMPLE)


def test_scores_that_are_absent_or_unusual_earn_a_notice(tmp_path):
    found = read(tmp_path, [{key: r[key] for key in r if key != "score"} for r in RESULTS])
    assert (found.scores == 1).all() and "no scores" in found.notices[0]
    found = read(tmp_path, third(score=-3))
    assert found.scores[2] == -3 and "outside 0..1" in found.notices[0]


@pytest.mark.parametrize(
    ("first", "classes"),
    [
        (0, ",".join(CLASS_NAMES)),
        (0, str(CLASS_NAMES).lower()),
        (11, ", ".join(f"{number}={name}" for number, name in enumerate(CLASS_NAMES, 11))),
    ],
)
def test_a_teams_own_numbers(tmp_path, first, classes):
    assert_same(read(tmp_path, files.coco_results(SAMPLE, first_class=first), classes=classes), SAMPLE)


@pytest.mark.parametrize(
    ("classes", "message"),
    [
        ("ball,robot", "ambiguous.*1=ball,2=robot or .*0=ball,1=robot"),
        ("1=ball", "class number 2 is not among 1=ball"),
        ("ball,robto", "Did you mean 'robot'"),
        ("ball,,robot", "no class ''"),
        ("1=ball,robot", "either names alone"),
        ("1=ball,1=robot", "each number once"),
    ],
)
def test_faulty_class_lists(tmp_path, classes, message):
    with pytest.raises(Refused, match=message):
        read(tmp_path, RESULTS, classes=classes)


def test_classes_are_renamed_and_left_out(tmp_path):
    names = ["My Post", "person", "top_bar", "obstacle", 1]
    sent = [RESULTS[0] | {"category_id": name} for name in names]
    found = read(tmp_path, sent, classes="my_post=goalpost,person=-")
    assert found.class_rows.tolist() == [1, 0]
    assert "'person', 'top_bar', 'obstacle'" in found.notices[0]

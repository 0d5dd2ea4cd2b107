import gzip
import shutil

import pytest

from evaluator.errors import Refused
from tests.support.class_folders import read_answers, split_of, write_clips, write_gestures

A, B = "left/7000 2000 secret-left.png", "none_kick/7200 2000 secret-none_kick.png"
EXPECTED = {A: ("left", 0.7), B: ("none", 0.6)}


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    return split_of(write_gestures(tmp_path_factory.mktemp("gestures")))


@pytest.fixture
def read(split, tmp_path):
    return lambda content, classes=None: read_answers(split, tmp_path / "mine", content, classes)


@pytest.mark.parametrize(
    "content",
    [
        f"image,class,score\n{A},left,0.7\n{B},none_kick,0.6\n",
        f"\ufeffOur results\r\n\r\nFile name;Prediction;Confidence\r\n{A};LEFT;0,7\r\n;;\r\n{B};None;0,6\r\n",
        f"path\tlabel\tprob\nC:\\data\\{A.replace('/', chr(92))}\t0\t0.7\n{B[10:-4]}\t2\t0.6\n".encode(
            "utf-16"
        ),
        f"file,label,predicted,score\n{A},right,left,0.7\n{B},left,none,0.6\n",
        f"image,p_left,p_right,p_none\n{A},0.7,0.2,0.1\n{B},0.3,0.1,0.6\n",
        f"image,class,score\n{A},right,0.2\n{A},left,0.7\n{B},none,0.6\n{A[:-4]},none,0.1\n",
        gzip.compress(f"image,class,score\n{A},left,0.7\n{B},none,0.6\n".encode()),
        [{"file_name": A, "class": "left", "score": 0.7}, {"image_id": B, "class": 2, "score": 0.6}],
        [{"file_name": A, "label": "left", "score": 0.7}, {"file_name": B, "category_id": 2, "score": "0.6"}],
        [{"image": A, "scores": [0.7, 0.2, 0.1]}, {"image": B, "probabilities": [0.3, 0.1, 0.6]}],
        {A: {"left": 0.7, "right": 0.2, "none": 0.1}, B: [0.3, 0.1, 0.6]},
        {
            "predictions": [
                {"image": A, "class": "left", "score": 0.7},
                {"image": B, "class": "none", "score": 0.6},
            ]
        },
        f'{{"image": "{A}", "class": "left", "score": 0.7}}\n'
        f'{{"image": "{B}", "class": "none", "score": 0.6}}\n',
    ],
    ids=range(13),
)
def test_each_form_gives_the_same_answers(read, content):
    assert read(content) == EXPECTED


def test_a_teams_own_order_holds_for_numbers_and_lists(read):
    order = "left,none_kick,right"
    assert read(f"image,class,score\n{A},0,0.7\n{B},1,0.6\n", order) == EXPECTED
    assert read({A: [0.7, 0.1, 0.2], B: [0.3, 0.6, 0.1]}, order) == EXPECTED


@pytest.mark.parametrize(
    "content", ["[]", "{}", "image,class\n", f"image,class\n{A},\n", {A: None}], ids=range(5)
)
def test_no_answer_is_valid(read, content):
    assert read(content) == {}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (f"{A},left\n", "no header"),
        ("class,score\nleft,1\n", "no column for the image"),
        (f"image,score\n{A},1\n", "no column for the class"),
        ("image,class\nother.png,left\n", "does not have 1 of the 1"),
        ("image,class\n,left\n", "line 2: it names no image"),
        (f"image,class\n{A},lefft\n", "Did you mean 'left'"),
        (f"image,class\n{A},3\n", "class number 3"),
        (f"image,class\n{A},left\n{A},right\n", "line 3.*another answer"),
        (f"image,class,score\n{A},left,inf\n", "line 2: the score is not finite"),
        (f"image,class,score\n{A},left,nan\n", "line 2: the score is missing or NaN"),
        (f"image,class,score\n{A},left,1\n{B},none,\n", "line 3: the score is missing"),
        (f"image,left,right\n{A},0.1,0.2\n", "none for 'none'"),
        (f"image,left,right,none\n{A},0.1,,0.2\n", "line 2: a probability is missing"),
        (f"image,label,left,right,none\n{A},left,0.1,0.8,0.1\n", "true labels"),
        ({A: [0.5, 0.5]}, "one for each class"),
        ([{"image": A, "class": ["left"]}], "entry 1: the class is"),
        ([{"image": A, "class": "left", "score": "high"}], "entry 1: a probability is 'high'"),
        (["left"], "not an object"),
        (f'[{{"image": "{A}", "cla', "cut off"),
    ],
    ids=range(20),
)
def test_a_bad_file_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(Refused, match=cause):
        read(content)


def test_namesakes_in_two_folders_go_by_path_or_by_published_name(tmp_path):
    root, twin = write_gestures(tmp_path / "split"), A.replace("left/", "right/")
    shutil.copy(root / A, root / twin)
    split = split_of(root)
    published = split.images.names[split.images.paths.index(twin)]
    for name in (twin, f"images/{published}"):
        found = read_answers(split, tmp_path / "mine", {A: "left", name: "none"})
        assert found == {A: ("left", 1), twin: ("none", 1)}
    with pytest.raises(Refused, match="fits several images"):
        read_answers(split, tmp_path / "mine", {A.removeprefix("left/"): "left"})


def test_an_action_needs_a_probability_and_a_clip_needs_no_suffix(tmp_path):
    split = split_of(write_clips(tmp_path / "split"), "action")
    found = read_answers(split, tmp_path / "mine", "clip,action,probability\nsecret-falling-0,standing,0.8\n")
    assert found == {"falling/secret-falling-0.json": ("standing", 0.8)}
    with pytest.raises(Refused, match="no probability from 0 to 1"):
        read_answers(split, tmp_path / "mine", {"secret-falling-0.json": [3.5, -1]})

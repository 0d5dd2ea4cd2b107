import json

import pytest

from evaluator.predictions.listing import write_listing
from tests.support import prediction_files as files
from tests.support.command import torsobench, torsobench_json


@pytest.fixture
def images(tmp_path):
    (tmp_path / "images.json").write_bytes(write_listing(files.catalogue_of(), "detection"))
    return tmp_path / "images.json"


def test_a_valid_file_with_a_notice(tmp_path, images):
    (tmp_path / "a.csv").write_text("image,class,x,y,w,h\npitch-a,ball,10,20,30,40")
    result = torsobench("check", tmp_path / "a.csv", "--images", images)
    assert result.exit_code == 0
    assert "a.csv is valid" in result.stdout and "Notice: The file has no scores" in result.stdout


def test_ids_from_zero_need_a_class_list(tmp_path, images):
    (tmp_path / "a.json").write_text(json.dumps(files.coco_results(files.sample_detections(), first_class=0)))
    arguments = ("check", tmp_path / "a.json", "--images", images)
    refused = torsobench(*arguments, "--json")
    assert (refused.exit_code, refused.stdout) == (2, "") and "from 0" in refused.stderr
    accepted = torsobench_json(*arguments, "--classes", ",".join(files.CLASS_NAMES))
    assert accepted == {"track": "detection", "predictions": 40, "notices": []}


def test_another_file_in_place_of_the_listing(tmp_path):
    (tmp_path / "a.json").write_text("[]")
    result = torsobench("check", tmp_path / "a.json", "--images", tmp_path / "a.json")
    assert result.exit_code == 2 and "Download images.json" in result.stderr


def test_what_darknet_prints_is_refused_with_the_option_to_add(tmp_path, images):
    path = tmp_path / "result.txt"
    path.write_text("a.png: Predicted in 2 ms.\nball: 90%\t(left_x: 10  top_y: 20  width: 30  height: 40)\n")
    result = torsobench("check", path, "--images", images)
    assert (result.exit_code, "-out result.json" in result.stderr) == (2, True)

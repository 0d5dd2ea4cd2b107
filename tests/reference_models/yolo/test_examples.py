import cv2
import numpy as np
import pytest
import yaml

from evaluator.budget.darknet_cfg import parse_cfg
from evaluator.tracks import get_track
from reference_models.yolo.examples import load_examples
from tests.support.detectors import built_in_cfg


@pytest.mark.parametrize(
    ("letter_box", "robot", "point"),
    [(0, [20, 24, 20, 16], [48, 32, 3.2, 3.2]), (1, [20, 28, 20, 8], [48, 32, 3.2, 1.6])],
)
def test_labels_land_on_their_pixels_in_the_networks_class_order(tmp_path, letter_box, robot, point):
    image = np.zeros((160, 320, 3), np.uint8)
    image[40:80, 50:150] = (0, 0, 255)
    cv2.imwrite(str(tmp_path / "a.png"), image)
    annotations = [
        {"type": "ball", "in_image": True, "vector": [[0, 0], [9, 9]]},
        {"type": "robot", "in_image": True, "vector": [[50, 40], [150, 80]]},
        {"type": "T-Intersection", "in_image": True, "vector": [[240, 80]]},
    ]
    labels = {"images": {"a.png": {"width": 320, "height": 160, "annotations": annotations}}}
    (tmp_path / "annotations.yaml").write_text(yaml.safe_dump(labels))
    cfg = built_in_cfg("small", (64, 64)).replace("[net]", f"[net]\nletter_box={letter_box}")

    with (tmp_path / "cache").open("w+b") as cache:
        located = get_track("detection").read_split(tmp_path)
        examples = load_examples(located, parse_cfg(cfg, "small"), ["t-intersection", "Robot"], cache)
    assert examples.classes.tolist() == [1, 0]
    assert examples.is_point.tolist() == [False, True]
    np.testing.assert_allclose(examples.boxes, [robot, point], rtol=1e-6)
    left, top, width, height = cv2.boundingRect((examples.images[0, ..., 0] == 255).view(np.uint8))
    assert [left + width / 2, top + height / 2, width, height] == robot

import pytest

from evaluator.errors import Refused
from evaluator.splits.selection import sampling_units, select_images
from tests.support.detection_cases import coco_labels, read_case


def images_with(folder, metadata):
    return read_case(folder, coco_labels([], len(metadata), lambda at: metadata[at - 1]), [])[0].images


def test_selection_ignores_letter_case(tmp_path):
    images = images_with(
        tmp_path, [{"League": "SPL", "Ingame": True}, {"league": "spl"}, {"League": "HSL"}, {}]
    )
    assert select_images(images, {}).all()
    assert select_images(images, {"LEAGUE": ["Spl"]}).tolist() == [True, True, False, False]
    assert select_images(images, {"League": ["SPL", "HSL"], "ingame": ["true"]}).tolist() == [
        True,
        False,
        False,
        False,
    ]
    with pytest.raises(Refused, match="keys are: Ingame, League"):
        select_images(images, {"Liga": ["SPL"]})
    with pytest.raises(Refused, match="values are: HSL, SPL"):
        select_images(images, {"League": ["MSL"]})


def test_an_image_outside_any_recording_is_a_unit_of_its_own(tmp_path):
    images = images_with(tmp_path, [*({"recording": at // 2} for at in range(40)), {}, {}])
    assert sampling_units(images).tolist() == [*(at // 2 for at in range(40)), 20, 21]

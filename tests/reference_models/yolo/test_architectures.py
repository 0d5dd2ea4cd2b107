import pytest

from evaluator.budget.darknet_cfg import parse_cfg
from evaluator.budget.darknet_count import count_network
from reference_models.yolo.architectures import ARCHITECTURES


def built_in(name, classes):
    architecture = ARCHITECTURES[name]
    return parse_cfg(architecture.write_cfg(classes, architecture.size), name)


@pytest.mark.parametrize("name", ["yolov4", "yolov4-tiny"])
def test_layers_are_darknets(shared, name):
    assert built_in(name, 80) == parse_cfg((shared / "data" / "darknet" / f"{name}.cfg").read_text(), name)


@pytest.mark.parametrize(("name", "mflop"), [("yolov4", 127_325), ("yolov4-tiny", 6_797)])
def test_flops_are_darknets_for_seven_classes(name, mflop):
    assert count_network(built_in(name, 7)).flops / 1e6 == pytest.approx(mflop, rel=0.005)

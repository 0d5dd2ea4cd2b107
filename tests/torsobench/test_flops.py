import numpy as np
import pytest

from tests.support.command import torsobench, torsobench_json
from tests.support.onnx_models import model_from_text, save


def convolution(path, sizes="8, 8", settings=None):
    text = f"g (float[N, 3, {sizes}] x) => (float y) {{ y = Conv(x, w) }}"
    model = model_from_text(text, w=np.ones((4, 3, 3, 3), np.float32))
    model.graph.node[0].name = "[bold]stem\x1b"
    return save(model, path, settings)


def test_a_row_per_layer_and_the_total(tmp_path):
    _, layer, total, _, summary = torsobench("flops", convolution(tmp_path / "m.onnx")).stdout.splitlines()
    assert layer.split() == ["[bold]stem?", "Conv", "1×4×6×6", "7,776", "100.0%", "108"]
    assert total.split() == ["Total", "7,776", "100.0%", "108"]
    assert summary == "7.78 kFLOP and 108 parameters for x 1×3×8×8"


def test_an_open_size(tmp_path):
    bare, zipped = (
        convolution(tmp_path / "m.onnx", "H, W"),
        convolution(tmp_path / "m.zip", "H, W", "size=[12,8]"),
    )
    counted = torsobench_json("flops", zipped)
    assert (counted["flops"], counted["parameters"]) == (2 * 108 * 60, 108)
    assert torsobench_json("flops", bare, "--size", "12x8") == counted


def test_a_size_that_would_be_ignored_is_refused(tmp_path):
    result = torsobench("flops", convolution(tmp_path / "m.onnx"), "--size", "640x640")
    assert result.exit_code == 2
    assert "fixes the size" in result.stderr


def test_a_darknet_file(shared):
    counted = torsobench_json("flops", shared / "data/darknet/yolov4-tiny.cfg")
    assert counted["flops"] == pytest.approx(6_910e6, rel=0.005)


@pytest.mark.parametrize("content", [b"", b"hello", b"PK\x03\x04 cut short"])
def test_other_files_are_refused_by_name(tmp_path, content):
    (tmp_path / "m.onnx").write_bytes(content)
    result = torsobench("flops", tmp_path / "m.onnx", "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "m.onnx: " in result.stderr

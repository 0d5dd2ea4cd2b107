import zipfile

import numpy as np
import onnx
import pytest

from evaluator.errors import Refused
from evaluator.sandbox.frame_protocol import Setup
from evaluator.sandbox.onnx_runner.network import Network
from tests.support import prediction_files
from tests.support.onnx_models import model_from_text, save

SETUP = Setup("detection", ["ball"], [], None, 1)
PIXELS = np.random.default_rng(0).integers(0, 256, (4, 6, 3), np.uint8)
ECHO = "g ({}) => (float[] y) {{ y = Cast <to = 1> (x) }}"
GRAPH = model_from_text(ECHO.format("float[1, 3, 4, 6] x")).SerializeToString()


@pytest.fixture
def echo(tmp_path):
    return lambda inputs, settings: Network(
        save(model_from_text(ECHO.format(inputs)), tmp_path / "m", settings), SETUP
    )


def zipped(path, files, method=zipfile.ZIP_DEFLATED):
    path.write_bytes(prediction_files.zipped(files, method))
    return path


@pytest.mark.parametrize(("shape", "order"), [("N, 3, H, W", (2, 0, 1)), ("N, H, W, 3", (0, 1, 2))])
def test_pixels_are_scaled_then_centred(echo, shape, order):
    mean, std = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
    network = echo(f"float[{shape}] x", f"size = [6, 4]\nscale = 255\nmean = {mean}\nstd = {std}")
    for _ in range(2):
        (fed,) = network.run(PIXELS, {}, ["y"])
        assert fed[0] == pytest.approx(((PIXELS / 255 - mean) / std).transpose(order), abs=1e-5)


@pytest.mark.parametrize(("shape", "colour"), [("1, 1, 4, 6", "grey"), ("1, 4, 6, 2", "yuyv")])
def test_the_channels_imply_the_colour(echo, shape, colour):
    assert echo(f"uint8[{shape}] x", 'resize = "stretch"').image.frame_format()[:3] == (6, 4, colour)


@pytest.mark.parametrize(
    ("inputs", "settings", "cause"),
    [
        ("float[1, 3, 8, 3] x", "", 'layout = "nchw"'),
        ("float[1, 3, H, W] x", "", r"size = \["),
        ("float[1, 8, 8, 8] x", "", "no image"),
        ("float[4, 3, 8, 8] x", "", "batch of 1"),
        ("float[1, 8] x", "", "one image input"),
        ("bool[1, 3, 8, 8] x", "", "float or uint8"),
        ("uint8[1, 3, 8, 8] x", "scale = 255", "whole numbers"),
        ("float[1, 3, 8, 8] x, float[1, 1] far", "", "supplies only images"),
        ("float[1, 3, 8, 8] x", 'inputs.far.source = "distance"', "no input 'far'"),
    ],
)
def test_inputs_that_cannot_be_fed(echo, inputs, settings, cause):
    with pytest.raises(Refused, match=cause):
        echo(inputs, settings)


def test_a_second_input(tmp_path):
    model = model_from_text("g (float[1, 3, 4, 6] x, float[N, 1] far) => (float[] y) { y = Identity(far) }")
    setup = SETUP._replace(inputs=["distance"])
    with pytest.raises(Refused, match='source = "distance"'):
        Network(save(model, tmp_path / "m"), setup)
    network = Network(save(model, tmp_path / "m", 'inputs.far = {source = "distance", scale = 1000}'), setup)
    assert network.run(PIXELS, {"distance": "2500"}, ["y"])[0].tolist() == [[2.5]]


@pytest.mark.parametrize("name", ["kick_in", "standby"])
def test_b_humans_networks_take_a_distance(shared, tmp_path, name):
    model = onnx.load(shared / f"data/models/b-human/{name}_without_softmax.onnx")
    path = save(model, tmp_path / "m", 'scale = 1\ninputs.args_1.source = "distance"')
    network = Network(path, SETUP._replace(inputs=["distance"]))
    frame = np.full((network.image.height, network.image.width, 3), 100, np.uint8)
    near, far = (network.run(frame, {"distance": mm}, ["Output_Layer"])[0] for mm in (2000, 7000))
    assert not np.allclose(near, far)


@pytest.mark.parametrize(
    "files",
    [
        {
            "net/Best.ONNX": GRAPH,
            "net/Model.toml": "scale = 7",
            "__MACOSX/net/._Best.ONNX": "x",
            "net/a.md": "",
        },
        {"net\\m.onnx": GRAPH, "model.toml.txt": "\ufeff# ours\r\n\r\nScale = 7\r\n"},
        {"m.onnx": GRAPH, "model.toml": "scale = 7".encode("utf-16")},
    ],
)
def test_zips_as_people_make_them(tmp_path, files):
    assert Network(zipped(tmp_path / "m", files), SETUP).settings.scale == 7


def test_a_folder(tmp_path):
    (tmp_path / "m.onnx").write_bytes(GRAPH)
    (tmp_path / "model.toml").write_text("scale = 7")
    assert Network(tmp_path, SETUP).settings.scale == 7


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"best/data.pkl": ""}, "no .onnx file"),
        ({"a.onnx": GRAPH, "b.onnx": GRAPH}, "more than one .onnx"),
        ({"a.onnx": GRAPH, "config.toml": ""}, "Rename it"),
        ({"a.onnx": GRAPH[:40]}, "could not load"),
        ({"a.onnx": bytes(3 << 20)}, "3 MB unpacked"),
    ],
)
def test_faulty_zips(tmp_path, monkeypatch, files, cause):
    monkeypatch.setattr("evaluator.sandbox.onnx_runner.package.MAX_NETWORK_BYTES", 1 << 20)
    with pytest.raises(Refused, match=cause):
        Network(zipped(tmp_path / "m", files), SETUP)


def test_a_compression_without_a_bound_is_refused(tmp_path):
    with pytest.raises(Refused, match="plain zip"):
        Network(zipped(tmp_path / "m", {"a.onnx": GRAPH}, zipfile.ZIP_BZIP2), SETUP)


def graph_with_weights_at(location):
    text = "g (float[1, 3, 4, 6] x) => (float[] y) { y = Add(x, w) }"
    model = model_from_text(text, w=np.zeros((1, 3, 4, 6), np.float32))
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], location, 0, 288)
    model.graph.initializer[0].ClearField("raw_data")
    return model.SerializeToString()


WEIGHTS = np.full(72, 5, np.float32).tobytes()


def test_weights_in_a_file_of_their_own(tmp_path):
    files = {"net/m.onnx": graph_with_weights_at("m.onnx.data"), "net/m.onnx.data": WEIGHTS}
    (summed,) = Network(zipped(tmp_path / "m", files), SETUP).run(PIXELS * 0, {}, ["y"])
    assert (summed == 5).all()


@pytest.mark.parametrize("location", ["outside", "../outside", "{}/outside", "../../../../../..{}/outside"])
@pytest.mark.parametrize("in_zip", [False, True])
def test_weights_outside_the_submission_are_not_read(tmp_path, monkeypatch, location, in_zip):
    (tmp_path / "inner").mkdir()
    for folder in (tmp_path, tmp_path / "inner"):
        (folder / "outside").write_bytes(WEIGHTS)
    monkeypatch.chdir(tmp_path / "inner")
    path, graph = tmp_path / "inner/m", graph_with_weights_at(location.format(tmp_path))
    path.write_bytes(graph)
    with pytest.raises(Refused, match="weights in another file"):
        Network(zipped(path, {"m.onnx": graph}) if in_zip else path, SETUP)

import json
import random
import subprocess
import sys
import zipfile
from contextlib import suppress

import numpy as np
import onnx
import pytest

from evaluator.budget.onnx_count import count_model
from evaluator.errors import Refused
from tests.support.onnx_models import model_from_text, patch_detector, save, ultralytics_metadata


def ones(*shape, kind=np.float32):
    return np.ones(shape, kind)


@pytest.fixture
def count(tmp_path):
    def counted(inputs, body, *, functions="", settings=None, **more):
        model = model_from_text(f"g ({inputs}) => (float y) {{ {body} }} {functions}", **more)
        return count_model(save(model, tmp_path / "model", settings))

    return counted


@pytest.mark.parametrize(
    ("name", "mflop"),
    [
        ("dutch-nao-team/robot_detection", 92.4),
        ("dutch-nao-team/ball_classifier_939params_2024-10", 0.097),
        ("dutch-nao-team/ball_classifier", 0.164),
        ("dutch-nao-team/field_boundary", 8.92),
        ("b-human/kick_in_without_softmax", 45.4),
        ("b-human/standby_without_softmax", 35.6),
    ],
)
def test_real_teams_networks(shared, name, mflop):
    counted = count_model(shared / "data/models" / f"{name}.onnx")
    assert counted.flops == pytest.approx(mflop * 1e6, rel=0.003)


def test_the_parameters_are_those_that_a_team_states(shared):
    model = shared / "data/models/dutch-nao-team/ball_classifier_939params_2024-10.onnx"
    assert count_model(model).parameters == 939


IMAGE = "float[1, 3, 8, 8] x"
SCALE, ZERO = np.float32(0.1), np.uint8(0)


@pytest.mark.parametrize(
    ("inputs", "body", "weights", "multiply_adds"),
    [
        (IMAGE, "y = Conv <group = 3, strides = [2, 2]> (x, w)", {"w": ones(6, 1, 3, 3)}, 6 * 9 * 9),
        (IMAGE, "y = ConvTranspose <strides = [2, 2]> (x, w)", {"w": ones(3, 5, 2, 2)}, 3 * 64 * 20),
        ("uint8[1, 3, 8, 8] x", "y = ConvInteger(x, w)", {"w": ones(2, 3, 1, 1, kind="u1")}, 2 * 64 * 3),
        (
            "uint8[1, 3, 8, 8] x",
            """a = QLinearConv(x, s, z, w, s, z, s, z)
               b = com.microsoft.QLinearAdd(a, s, z, a, s, z, s, z)
               c = com.microsoft.QLinearConcat <axis = 1> (s, z, a, s, z, b, s, z)
               d = com.microsoft.QLinearGlobalAveragePool <channels_last = 0> (c, s, z, s, z)
               e = Flatten(d)
               f = com.microsoft.QGemm <transB = 1> (e, s, z, v, s, z, , s, z)
               y = QLinearMatMul(f, s, z, v, s, z, s, z)""",
            {"w": ones(2, 3, 1, 1, kind="u1"), "v": ones(5, 4, kind="u1"), "s": SCALE, "z": ZERO},
            2 * 64 * 3 + 20 + 20,
        ),
        (IMAGE, 'y = com.microsoft.FusedConv <activation = "Relu"> (x, w)', {"w": ones(1, 3, 8, 8)}, 192),
        ("float[7, 2] x", "y = Gemm <transA = 1, transB = 1> (x, w)", {"w": ones(5, 7)}, 2 * 7 * 5),
        ("float[2, 1, 4, 7] x", "y = MatMul(x, w)", {"w": ones(3, 7, 5)}, 6 * 4 * 7 * 5),
        ("float[7] x", "y = MatMul(x, w)", {"w": ones(7)}, 7),
        ("float[2, 3, 4] x", 'y = Einsum <equation = "...j,jk->...k"> (x, w)', {"w": ones(4, 5)}, 120),
        ("float[3, 4] x", 'y = Einsum <equation = "ij, jk"> (x, w)', {"w": ones(4, 5)}, 60),
        ("float[3, 4] x", 'y = Einsum <equation = "ij,jk,lk->il"> (x, w, w)', {"w": ones(4, 5)}, 60 + 60),
        ("float[3, 4] x", 'y = Einsum <equation = "ij,ij->ji"> (x, x)', {}, 0),
        (
            "float[9, batch, 4] x",
            'y = LSTM <hidden_size = 5, direction = "bidirectional"> (x, w, r)',
            {"w": ones(2, 20, 4), "r": ones(2, 20, 5)},
            9 * 2 * 20 * 9,
        ),
        (
            "float[9, 1, 4] x",
            '"", y = GRU <hidden_size = 5> (x, w, r)',
            {"w": ones(1, 15, 4), "r": ones(1, 15, 5)},
            1215,
        ),
        (
            "float[1, 4, 6, 8] x",
            "y = Attention(x, k, v)",
            {"k": ones(1, 2, 10, 8), "v": ones(1, 2, 10, 3), "opset": 23},
            4 * 6 * 10 * (8 + 3),
        ),
    ],
)
def test_each_kind_of_product(count, inputs, body, weights, multiply_adds):
    assert count(inputs, body, **weights).flops == 2 * multiply_adds


ROW, SQUARE = "float[1, 4] x", {"w": ones(4, 4)}
PRODUCT = 32


def branch(condition):
    return f"""{condition}
        y = If (c) <then_branch = a () => (float o) {{ o = MatMul(x, w) }},
                    else_branch = b () => (float o) {{ h = MatMul(x, w) o = MatMul(h, w) }}>"""


def loop(arguments, goes_on="more = Identity(c)"):
    return f"""last, all = Loop ({arguments}, x)
        <body = b (int64 i, bool c, float h) => (bool more, float o, float e)
            {{ o = MatMul(h, w) e = Identity(o) {goes_on} }}>
        y = Identity(last)"""


BY_IMAGE = "m = ReduceMax <keepdims = 0> (x) {} = Cast <to = {}> (m)"


def test_a_branch_counts_as_taken_or_else_as_the_dearer(count):
    assert count(ROW, branch(""), c=True, **SQUARE).flops == PRODUCT
    assert count(ROW, branch(BY_IMAGE.format("c", 9)), **SQUARE).flops == 2 * PRODUCT


def test_loops_of_known_length(count):
    counted = count(ROW, loop("n, t") + " z = MatMul(all, w)", n=5, t=True, **SQUARE)
    assert (counted.flops, counted.parameters, len(counted.layers)) == (10 * PRODUCT, 16, 2)
    assert count(ROW, loop('"", t', "more = Less(i, n)"), n=2, t=True, **SQUARE).flops == 3 * PRODUCT
    assert count(ROW, loop("n, t", BY_IMAGE.format("more", 9)), n=4, t=True, **SQUARE).flops == 4 * PRODUCT


@pytest.mark.parametrize(
    "body",
    [
        BY_IMAGE.format("k", 7) + loop("k, t"),
        loop('"", t', BY_IMAGE.format("more", 9)),
        loop("n, t", BY_IMAGE.format("more", 9)),
    ],
)
def test_a_loop_of_unknown_length_is_refused(count, body):
    with pytest.raises(Refused, match="Loop node 'last' runs an unknown number"):
        count(ROW, body, n=2**63 - 1, t=True, **SQUARE)


def test_an_endless_loop_is_refused(count, monkeypatch):
    monkeypatch.setattr("evaluator.budget.onnx_walk.MAX_NODES", 200)
    with pytest.raises(Refused, match="steps"):
        count(ROW, loop('"", t'), t=True, **SQUARE)


def test_a_scan(count):
    body = """s, all = Scan (x, steps) <num_scan_inputs = 1, scan_input_axes = [1],
                body = b (float h, float step) => (float o, float e) { o = MatMul(h, w) e = Identity(step) }>
              y = MatMul(all, w)"""
    assert count(ROW, body, steps=ones(1, 6, 4), **SQUARE).flops == 12 * PRODUCT


def function(name, body, domain="own"):
    return f'<domain: "{domain}", opset_import: ["": 18, "own": 1]> {name} (a, b) => (c) {{ {body} }}'


def test_functions_are_expanded(count):
    functions = function("Once", "c = MatMul(a, b)") + function(
        "Twice", "h = own.Once(a, b) c = own.Once(h, b)"
    )
    counted = count(ROW, "y = own.Twice(x, w)", functions=functions, **SQUARE)
    assert (counted.flops, counted.parameters) == (2 * PRODUCT, 16)


@pytest.mark.parametrize(
    ("body", "functions", "cause"),
    [
        ("y = own.Mystery(x)", "", "operator 'own.Mystery', whose cost is not known"),
        ("y = own.Relu(x)", "", "'own.Relu'"),
        ("y = Det(w)", "", "'Det'"),
        ("y = MatMul(x, w)", function("MatMul", "c = Identity(a)", domain=""), "reserved domain"),
        ("y = own.F(x, w)", function("F", "c = own.F(a, b)"), "steps"),
        (
            "y = own.F0(x, w)",
            "".join(function(f"F{n}", f"h = own.F{n + 1}(a, b) c = own.F{n + 1}(h, b)") for n in range(40)),
            "steps",
        ),
        ("i = NonZero(x) f = Cast <to = 1> (i) y = MatMul(f, w)", "", "depends on the image"),
        ("t = Transpose(x) y = MatMul(t, w)", "", "cannot be worked out past a MatMul"),
        ("y = MatMul(nothing, w)", "", "'nothing'"),
        ("y = Relu(h) h = Relu(y)", "", "cycle"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_counted_is_refused(count, body, functions, cause):
    with pytest.raises(Refused, match=cause):
        count(ROW, body, functions=functions, **SQUARE)


def test_sizes_that_depend_on_the_image_are_fine_after_the_last_product(count):
    assert count(ROW, "h = MatMul(x, w) i = NonZero(h) y = Transpose(i)", **SQUARE).flops == PRODUCT


def test_nodes_out_of_order(count):
    assert count(ROW, "y = MatMul(h, w) h = Relu(x)", **SQUARE).flops == PRODUCT


def test_stated_shapes_are_not_believed(tmp_path):
    text = "g (float[50, 4] x) => (float[1, 4] y) <float[1, 4] h> { h = Relu(x) y = MatMul(h, w) }"
    assert count_model(save(model_from_text(text, **SQUARE), tmp_path / "m")).flops == 50 * PRODUCT


def test_open_sizes_come_from_the_settings_or_the_exporter(count):
    inputs, body, weights = (
        "float[N, 3, H, W] x, float[N, 1] distance",
        "y = Conv(x, w)",
        {"w": ones(1, 3, 1, 1)},
    )
    with pytest.raises(Refused, match=r"size = \["):
        count(inputs, body, **weights)
    shapes = {"x": (1, 3, 20, 30), "distance": (1, 1)}
    assert count(inputs, body, settings="size = [30, 20]", **weights).inputs == shapes
    assert count(inputs, body, metadata=ultralytics_metadata(["ball"], 30, 20), **weights).inputs == shapes
    assert count("uint8[N, H, W, 3] x", "y = Identity(x)", settings="size = [30, 20]").inputs == {
        "x": (1, 20, 30, 3)
    }


def test_external_data_is_read_from_the_submission_alone(tmp_path, monkeypatch):
    text = "g (float[1, 8] x) => (float y) { h = Reshape(x, shape) y = MatMul(h, w) }"
    model = model_from_text(text, shape=np.array([2, 4]), **SQUARE)
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    with zipfile.ZipFile(tmp_path / "m.zip", "w") as archive:
        for name in ("m.onnx", "m.data"):
            archive.write(tmp_path / name, f"export/{name}")
    assert count_model(tmp_path / "m.zip").flops == 2 * PRODUCT
    monkeypatch.chdir(tmp_path)
    with pytest.raises(Refused, match="cannot be counted"):
        count_model(tmp_path / "m.onnx")


def test_a_damaged_file_ends_in_a_count_or_a_refusal(tmp_path):
    whole, path, choose = patch_detector(size=(8, 8)).SerializeToString(), tmp_path / "m", random.Random(1)
    counted = 0
    for _ in range(150):
        damaged = bytearray(whole)
        damaged[choose.randrange(len(whole))] = choose.randrange(128)
        path.write_bytes(damaged)
        with suppress(Refused):
            counted += count_model(path).flops >= 0
    assert 0 < counted < 150


def test_the_entry_for_the_sandbox(tmp_path):
    good, bad = save(patch_detector(), tmp_path / "good"), tmp_path / "bad"
    bad.write_text("[]")
    done = subprocess.run([sys.executable, "-m", "evaluator.budget", bad, good], capture_output=True)
    refusal, counted = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, counted["flops"]) == (2, 18 * 160 * 128)
    assert "not an ONNX file" in refusal["error"]

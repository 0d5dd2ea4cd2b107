import io
import json
import zipfile

import numpy as np
import pytest
from PIL import Image

from evaluator.errors import Refused
from evaluator.sandbox.fitting import fit
from evaluator.sandbox.frame_protocol import FrameFormat, Setup, pack_array
from evaluator.sandbox.model_side import Placement
from evaluator.sandbox.onnx_runner.answering import load_model
from evaluator.splits.image_entries import ImageEntry, tabulate_images
from evaluator.tracks.segmentation.answers import MaskRecorder
from evaluator.tracks.segmentation.values import CLASSES
from tests.support.command import torsobench_json
from tests.support.masks import PAINT, SETTINGS, paint_reader, random_masks, rle_of, write_mask_split
from tests.support.onnx_models import save

SETUP = Setup("segmentation", ["field", "lines"], [], None, 1)
MASK = np.random.default_rng(0).integers(0, 3, (16, 24)).astype(np.uint8)
ALL = 'classes = ["Background", "lines", "field"]\n'
ARG_MAX = "best = ArgMax<axis=1, keepdims=0>({})\n"


def answer_of(tmp_path, settings, *body, **graph):
    path = save(paint_reader(*body, size=(24, 16), **graph), tmp_path / "model.zip", settings)
    return load_model(path, SETUP)[1](PAINT[MASK], {})["mask"]


def recorded(tmp_path, size, answer, placement):
    recorder = MaskRecorder(tabulate_images([ImageEntry("a.jpg", 1, *size)])[0], CLASSES)
    recorder.add(0, json.dumps(answer, default=pack_array).encode(), placement)
    recorder.write(tmp_path / "masks")
    with zipfile.ZipFile(tmp_path / "masks") as archive:
        return np.asarray(Image.open(io.BytesIO(archive.read("a.jpg.png"))))


@pytest.mark.parametrize(
    ("settings", "body", "graph"),
    [
        (ALL + 'output = "logits"', "out = Identity(image)", {}),
        (ALL + 'output = "probabilities"', "out = Transpose<perm=[0,2,3,1]>(image)", {}),
        (
            'classes = ["field", "", "lines"]\noutput = "logits"',
            "out = Gather<axis=1>(image, order)",
            {"order": [2, 0, 1]},
        ),
        (
            'classes = ["field", "lines"]\noutput = "probabilities"',
            "out = Conv(image, mix)",
            {"mix": np.float32([[0, 1, 1], [0, 1, 0]]).reshape(2, 3, 1, 1)},
        ),
        (
            'classes = ["field", "lines", "robot"]\noutput = "labels"',
            "turned = Gather<axis=1>(image, order)\n" + ARG_MAX.format("turned"),
            {"outputs": "int64[1,?,?] best", "order": [2, 1, 0]},
        ),
    ],
    ids=["logits", "channels last", "own order", "a plane each", "labels"],
)
def test_output_forms(tmp_path, settings, body, graph):
    mask = answer_of(tmp_path, SETTINGS + settings, body, **graph)

    assert (mask.dtype, mask.tolist()) == (np.uint8, MASK.tolist())


@pytest.mark.parametrize("settings", [None, 'classes = ["ball", "goalpost", "robot"]'])
def test_yoeo_needs_no_settings(tmp_path, settings):
    body = ARG_MAX.format("InputLayer") + "Segmentations = Cast<to=2>(best)\nDetections = Identity(boxes)"
    outputs = "float[1,?,?] Detections, uint8[1,?,?] Segmentations"
    boxes = np.zeros((1, 45, 8), np.float32)

    assert (
        answer_of(tmp_path, settings, body, name="InputLayer", outputs=outputs, boxes=boxes) == MASK
    ).all()


@pytest.mark.parametrize(
    ("settings", "body", "cause"),
    [
        ("", "out = Identity(image)", r'classes = \["background", "lines", "field"\]'),
        (
            'classes = ["field", "lines"]\noutput = "logits"',
            "out = Identity(image)",
            r"must be \[1, 2, height",
        ),
        (ALL + 'output = "probabilities"', "out = Neg(image)", "not from 0 to 1"),
        (ALL + 'output = "labels"', "out = ReduceMean(image, axes)", "other values than the class numbers"),
        (
            'classes = ["", "line", "field"]\noutput = "logits"',
            "out = Identity(image)",
            "Did you mean 'lines'",
        ),
    ],
)
def test_settings_that_do_not_fit_the_graph(tmp_path, settings, body, cause):
    with pytest.raises(Refused, match=cause):
        answer_of(tmp_path, SETTINGS + settings, body, axes=[1])


@pytest.mark.parametrize("frame", [(96, 96), (96, 65), (100, 32), (48, 32)])
@pytest.mark.parametrize("how", ["letterbox", "stretch"])
@pytest.mark.parametrize("form", ["mask", "rle"])
def test_an_answer_is_mapped_back_exactly(tmp_path, frame, how, form):
    pixels, placement = fit(PAINT[MASK], None, FrameFormat(*frame, "bgr", how))
    values = pixels.argmax(axis=2).astype(np.uint8)
    answer = {"mask": values, "rle": {"field": rle_of(values == 2), "lines": rle_of(values == 1)}}

    assert (recorded(tmp_path, (24, 16), {form: answer[form]}, placement) == MASK).all()


def test_a_coarser_mask_covers_the_whole_frame(tmp_path):
    inside = recorded(tmp_path, (96, 47), {"mask": MASK}, Placement(0, 8, 96, 47))

    assert (inside == MASK.repeat(4, 0).repeat(4, 1)[8:55]).all()


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({}, "exactly one of"),
        ({"mask": MASK + 1}, "0 is background"),
        ({"mask": MASK.astype(float)}, "uint8"),
        ({"mask": MASK.T}, "does not fit the frame"),
        ({"mask": MASK[:0]}, "does not fit the frame"),
        ({"rle": {"field": {"size": [10**9, 10**9], "counts": "0"}}}, "does not fit the frame"),
        ({"rle": {"lines": {"size": [16, 24], "counts": [5]}}}, "`rle.lines`: its `counts`"),
    ],
)
def test_bad_answers(tmp_path, answer, cause):
    with pytest.raises(ValueError, match=cause):
        recorded(tmp_path, (24, 16), answer, Placement(0, 0, 24, 16))


def test_run_scores_a_model_and_keeps_its_masks(tmp_path):
    folder = write_mask_split(tmp_path / "split", random_masks(5))
    model = save(paint_reader(size=(156, 160)), tmp_path / "model.zip", SETTINGS + ALL + 'output = "logits"')
    kept, track = tmp_path / "masks.zip", ("--track", "segmentation")

    card = torsobench_json("run", model, "--split", folder, *track, "--profile", "none", "--output", kept)

    assert card["summary"] == {"iou": 1, "pooled_iou": 1}
    assert torsobench_json("score", kept, "--labels", folder, *track)["classes"] == card["classes"]

import cv2
import numpy as np
import pytest

from evaluator.errors import Refused
from evaluator.sandbox.frame_protocol import FrameFormat, Setup
from evaluator.sandbox.onnx_runner.answering import load_model
from tests.support.onnx_models import (
    PATCH_CLASSES,
    model_from_text,
    paint_patches,
    patch_detector,
    save,
    ultralytics_metadata,
)

SETUP = Setup("detection", ["robot", "ball", "L-Intersection", "goalpost"], [], None, 1)
IMAGE = paint_patches(160, 128, {"ball": (10, 20, 30, 40), "robot": (100, 5, 7, 9)})
RIGHT = np.array([[10, 20, 30, 40, 0.9, 1], [100, 5, 7, 9, 0.9, 0]])
FRAMES = 'colour = "rgb"\nscale = 255\nresize = "stretch"\n'
CLASSES = 'classes = ["ball", "goalpost", "robot"]\n'


@pytest.fixture
def load(tmp_path):
    return lambda model, settings=None, setup=SETUP: load_model(save(model, tmp_path / "m", settings), setup)


@pytest.fixture
def decoded(load):
    """The answer of a graph whose outputs are the given arrays."""

    def answer_of(settings, metadata=None, **outputs):
        declared = ", ".join(f"{'int64' if name == 'labels' else 'float'}[] {name}" for name in outputs)
        body = " ".join(f"{name} = Identity({name}_)" for name in outputs)
        arrays = {f"{k}_": np.array(v, np.int64 if k == "labels" else np.float32) for k, v in outputs.items()}
        text = f"g (float[1, 3, 128, 160] x) => ({declared}) {{ {body} }}"
        _, answer = load(model_from_text(text, metadata=metadata, **arrays), settings and FRAMES + settings)
        return answer(IMAGE, {})["boxes"]

    return answer_of


@pytest.mark.parametrize("form", ["ultralytics", "yolov5", "end-to-end"])
@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
@pytest.mark.parametrize(("element", "scale"), [("float", 255), ("float", 1), ("float16", 255), ("uint8", 1)])
def test_each_form_layout_and_type(load, form, layout, element, scale):
    model = patch_detector(form, layout=layout, element=element, full=255 / scale, metadata={})
    wanted, answer = load(model, f'{CLASSES}output="{form}"\ncolour="bgr"\nresize="stretch"\nscale={scale}')
    assert wanted == FrameFormat(160, 128, "bgr", "stretch")
    assert answer(IMAGE, {})["boxes"] == pytest.approx(RIGHT)
    assert answer(np.zeros_like(IMAGE), {})["boxes"].shape == (0, 6)


@pytest.mark.parametrize(
    ("form", "metadata"),
    [
        ("ultralytics", ultralytics_metadata(PATCH_CLASSES, 160, 128, args={"nms": False}, end2end=False)),
        ("end-to-end", ultralytics_metadata(PATCH_CLASSES, 160, 128, end2end=True)),
        ("end-to-end", ultralytics_metadata(PATCH_CLASSES, 160, 128, args={"nms": True}, end2end=False)),
        ("yolov5", {"stride": "32", "names": str(list(PATCH_CLASSES))}),
        ("yolov5", {"torsobench": CLASSES + FRAMES.replace("stretch", "letterbox") + 'output = "yolov5"'}),
    ],
)
def test_a_bare_file_that_says_enough(load, form, metadata):
    wanted, answer = load(patch_detector(form, metadata=metadata))
    assert wanted == FrameFormat(160, 128, "rgb", "letterbox")
    assert answer(IMAGE, {})["boxes"] == pytest.approx(RIGHT)


def test_an_end_to_end_export_from_before_the_flag(decoded):
    metadata = ultralytics_metadata(["ball", "robot"], 160, 128, description="Ultralytics YOLOv10n model")
    rows = [[[10, 20, 40, 60, 0.9, 0], [100, 5, 107, 14, 0.9, 1]]]
    assert decoded(None, metadata, output0=rows) == pytest.approx(RIGHT)


def test_yoeo_needs_only_its_classes(load):
    model = patch_detector("yolov5", metadata={})
    model.graph.input[0].name = model.graph.node[0].input[0] = "InputLayer"
    wanted, answer = load(model, CLASSES)
    assert wanted == FrameFormat(160, 128, "rgb", "letterbox", pad=0)
    assert answer(IMAGE, {})["boxes"] == pytest.approx(RIGHT)


def test_every_missing_key_is_named_at_once_in_lines_that_work(load):
    model = patch_detector(metadata={})
    setup = SETUP._replace(classes=list(PATCH_CLASSES))
    with pytest.raises(Refused) as refusal:
        load(model, setup=setup)
    lines = str(refusal.value).splitlines()[1:]
    assert [line.split()[0] for line in lines] == ["classes", "output", "colour", "scale", "resize"]
    assert len(load(model, "\n".join(lines), setup)[1](IMAGE, {})["boxes"]) == 2


@pytest.mark.parametrize(
    ("classes", "positions"),
    [('["Ball", "", "l_intersection"]', [1, 2]), ('["", "ball", "GOAL POST"]', [3])],
)
def test_the_settings_rename_and_leave_out_classes(load, classes, positions):
    _, answer = load(patch_detector(), f"classes = {classes}")
    assert answer(IMAGE, {})["boxes"][:, 5].tolist() == positions


def test_the_line_for_an_unknown_class_keeps_the_models_order(load):
    with pytest.raises(Refused) as refusal:
        load(patch_detector(), 'classes = ["Ball", "penalty mark", "robot"]')
    line = str(refusal.value).splitlines()[-1].strip()
    assert line == 'classes = ["ball", "", "robot"]'
    assert load(patch_detector(), line)[1](IMAGE, {})["boxes"] == pytest.approx(RIGHT)


def test_classes_beyond_the_splits_are_left_out(load):
    _, answer = load(patch_detector(), setup=SETUP._replace(classes=["robot"]))
    assert answer(IMAGE, {})["boxes"] == pytest.approx(RIGHT[1:])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (
            'classes = ["ball", "goalpst", "robot"]',
            "'goalpst' is not one of the split's. Did you mean 'goalpost'",
        ),
        ("classes = []", "names no class"),
        ('classes = ["ball"]', r"1 classes is \[1, 5, N\], but the graph gives 'output0' \[1, 7, 3\]"),
        ('output = "boxes"', r"\[1, N, 6\]"),
        ('output_name = "output"', "Did you mean 'output0'"),
        ('colour = "grey"', "has 1 channels"),
        ("size = [128, 160]", r"\[width, height\]"),
        ("scale = 0.0039", "scale = 255"),
        ("mean = [1, 2]", "2 values"),
        ('color = "rgb"', "Did you mean 'colour'"),
        ('box_format = "xyxy"', "Remove `box_format`"),
    ],
)
def test_settings_that_do_not_fit(load, settings, cause):
    with pytest.raises(Refused, match=cause):
        load(patch_detector(), settings)


BOXES = CLASSES + 'output = "boxes"\n'


@pytest.mark.parametrize(
    ("settings", "box"),
    [
        ("", [10, 20, 40, 60]),
        ('box_format = "yxyx"', [20, 10, 60, 40]),
        ('box_format = "xywh"', [10, 20, 30, 40]),
        ('box_format = "cxcywh"', [25, 40, 30, 40]),
        ('box_format = "yxyx"\ncoordinates = "fractions"', [20 / 128, 10 / 160, 60 / 128, 40 / 160]),
    ],
)
def test_finished_boxes_in_each_format(decoded, settings, box):
    assert decoded(BOXES + settings, y=[[*box, 0.9, 0], [0, 0, 0, 0, 0, -1]]) == pytest.approx(RIGHT[:1])


def test_a_weak_box_that_is_inside_out_has_no_area(decoded):
    found = decoded(BOXES, y=[[10, 20, 40, 60, 0.9, 0], [50, 20, 49, 60, 0.1, 0]])
    assert found[:, 2:4].tolist() == [[30, 40], [0, 40]]


def test_finished_boxes_in_separate_outputs(decoded):
    box = [10, 20, 40, 60]
    assert decoded(BOXES, boxes=[box], labels=[0], scores=[0.9]) == pytest.approx(RIGHT[:1])
    assert decoded(BOXES, dets=[[[*box, 0.9]]], labels=[[0]]) == pytest.approx(RIGHT[:1])
    six = decoded(BOXES, boxes=[[box] * 6], labels=[[0] * 6], scores=[[0.9] * 6])
    assert six == pytest.approx(RIGHT[[0] * 6])


@pytest.mark.parametrize(
    ("settings", "outputs", "cause"),
    [
        (BOXES, {"y": [[0.1, 0.1, 0.4, 0.6, 0.9, 0]]}, 'coordinates = "fractions"'),
        (BOXES, {"y": [[100, 5, 7, 9, 0.9, 0]]}, 'box_format = "xywh"'),
        (BOXES, {"y": [[10, 20, 40, 60, 0.9, 3]]}, "not one of 0 to 2"),
        (BOXES, {"y": [[10, 20, 40, 60, 1, 0.9]]}, "a box, a score and a class"),
        (BOXES, {"y": [[10, 20, 40, 60, 90, 0]]}, "scores from 90"),
        (BOXES, {"a": np.ones((2, 6)), "b": np.ones((3, 6))}, "output_name = 'a'"),
        (CLASSES + 'output = "yolov5"', {"y": [[[9, 9, 4, 4, -3, 1, 0, 0]]]}, "sigmoid"),
    ],
)
def test_outputs_that_would_be_misread(decoded, settings, outputs, cause):
    with pytest.raises(Refused, match=cause):
        decoded(settings, **outputs)


@pytest.mark.parametrize("form", ["ultralytics", "yolov5"])
@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("transposed", [False, True])
def test_suppression_equals_opencvs(decoded, form, multi_label, transposed):
    random = np.random.default_rng(7)
    centres, sizes = random.uniform(20, 110, (400, 2)), random.uniform(20, 40, (400, 2))
    objectness, chances = random.random((400, 1)) ** (form == "yolov5"), random.random((400, 3))
    table = np.hstack([centres, sizes, *[objectness] * (form == "yolov5"), chances])
    settings = f'output = "{form}"\nmin_score = 0.3\nnms_iou = 0.4\nmax_detections = 50\n'
    settings += f"multi_label = {str(multi_label).lower()}"
    found = decoded(CLASSES + settings, y=[table.T if transposed else table])

    scores = objectness * chances
    rows, classes = np.nonzero(multi_label | (scores == scores.max(axis=1, keepdims=True)))
    candidates = np.c_[
        (centres - sizes / 2)[rows], sizes[rows], scores[rows, classes], np.take([1, 3, 0], classes)
    ]
    kept = candidates[cv2.dnn.NMSBoxesBatched(candidates[:, :4], candidates[:, 4], classes, 0.3, 0.4)]
    assert len(kept) > 50
    assert found == pytest.approx(kept[np.argsort(-kept[:, 4])[:50]], abs=1e-4)

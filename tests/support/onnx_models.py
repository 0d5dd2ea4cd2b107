"""Small ONNX graphs whose right answers are known."""

import zipfile

import numpy as np
import onnx
from onnx import helper, numpy_helper, parser

PATCH_CLASSES = ("ball", "goalpost", "robot")
"""What `patch_detector` calls a red, a green and a blue patch."""


def model_from_text(text, *, opset=18, metadata=None, **weights):
    """A model from ONNX's text syntax, with arrays as its initializers."""
    header = f'<ir_version: 10, opset_import: ["": {opset}, "com.microsoft": 1, "own": 1]>\n'
    model = parser.parse_model(header + text)
    model.graph.initializer.extend(numpy_helper.from_array(np.asarray(v), k) for k, v in weights.items())
    helper.set_model_props(model, metadata or {})
    return model


def save(model, path, settings=None):
    """A bare file or, with the text of a model.toml, a zip."""
    if settings is None:
        onnx.save(model, path)
        return path
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("model.onnx", model.SerializeToString())
        archive.writestr("model.toml", settings)
    return path


def ultralytics_metadata(classes, width, height, **more):
    names = dict(enumerate(classes))
    values = {
        "author": "Ultralytics",
        "stride": 32,
        "task": "detect",
        "imgsz": [height, width],
        "names": names,
    }
    return {key: str(value) for key, value in (values | more).items()}


_OUTPUTS = {
    "ultralytics": "output0 = Concat <axis = 1> (cx, cy, w, h, per_class)",
    "yolov5": """columns = Concat <axis = 1> (cx, cy, w, h, score, identity)
                 output0 = Transpose <perm = [0, 2, 1]> (columns)""",
    "end-to-end": """columns = Concat <axis = 1> (x1, y1, x2, y2, score, number)
                     output0 = Transpose <perm = [0, 2, 1]> (columns)""",
}


def patch_detector(
    form="ultralytics", *, size=(160, 128), layout="nchw", element="float", full=1.0, metadata=None
):
    """Finds the box around each channel's pixels that are over 0.8 of `full` while the others are under 0.4.

    With its default metadata it is a complete submission, as Ultralytics would export it.
    A channel's class is its number, and a find has the score 0.9. It costs 18 FLOPs a pixel.
    """
    width, height = size
    shape = f"1, 3, {height}, {width}" if layout == "nchw" else f"1, {height}, {width}, 3"
    order = [0, 1, 2, 3] if layout == "nchw" else [0, 3, 1, 2]
    if metadata is None:
        metadata = ultralytics_metadata(PATCH_CLASSES, width, height, end2end=form == "end-to-end")
    text = f"""patches ({element}[{shape}] images) => (float[1, ?, ?] output0) {{
        numbers = Cast <to = 1> (images)
        planes = Transpose <perm = {order}> (numbers)
        bright = Greater(planes, high)
        lit = Greater(planes, low)
        lit_numbers = Cast <to = 1> (lit)
        others = Conv(lit_numbers, other_channels)
        alone = Less(others, half)
        hit = And(bright, alone)
        mask = Cast <to = 1> (hit)
        {_extent("x", 2)}
        {_extent("y", 3)}
        w = Sub(x2, x1)
        h = Sub(y2, y1)
        x_sum = Add(x1, x2)
        y_sum = Add(y1, y2)
        cx = Mul(x_sum, half)
        cy = Mul(y_sum, half)
        seen = Sign(x2)
        score = Mul(seen, sure)
        per_class = Mul(score, identity)
        {_OUTPUTS[form]}
    }}"""
    floats = {
        "high": 0.8 * full,
        "low": 0.4 * full,
        "half": 0.5,
        "sure": 0.9,
        "other_channels": (1 - np.eye(3)).reshape(3, 3, 1, 1),
        "identity": np.eye(3)[None],
        "number": [[[0, 1, 2]]],
    }
    for axis, side in (("x", width), ("y", height)):
        floats |= {
            f"{axis}_up": np.arange(1, side + 1),
            f"{axis}_down": np.arange(side, 0, -1),
            f"{axis}_side": side,
        }
    weights = {name: np.asarray(value, np.float32) for name, value in floats.items()}
    return model_from_text(text, opset=13, metadata=metadata, row=np.array([1, 1, 3]), **weights)


def _extent(axis, across):
    return f"""{axis}_any = ReduceMax <axes = [{across}], keepdims = 0> (mask)
        {axis}_ends = Mul({axis}_any, {axis}_up)
        {axis}_starts = Mul({axis}_any, {axis}_down)
        {axis}_end = ReduceMax <axes = [2]> ({axis}_ends)
        {axis}_start = ReduceMax <axes = [2]> ({axis}_starts)
        {axis}_first = Sub({axis}_side, {axis}_start)
        {axis}1 = Reshape({axis}_first, row)
        {axis}2 = Reshape({axis}_end, row)"""


def paint_patches(width, height, boxes):
    """A dark RGB image with a patch for each entry of class name to x, y, width and height."""
    image = np.full((height, width, 3), 30, np.uint8)
    for name, (x, y, w, h) in boxes.items():
        image[y : y + h, x : x + w] = np.eye(3)[PATCH_CLASSES.index(name)] * 255
    return image

"""model.toml, completed by what well-known exporters write into a graph."""

import ast
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import msgspec

from evaluator.errors import Refused
from evaluator.sandbox.frame_protocol import Colour, Fit
from evaluator.settings_file import read_toml

METADATA_KEY = "torsobench"
"""A graph may carry the text of its model.toml under this key."""

Side = Annotated[int, msgspec.Meta(ge=1, le=4096)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Finite = Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]
Divisor = Annotated[float, msgspec.Meta(ge=1e-9, le=1e9)]
OutputForm = Literal[
    "boxes",
    "end-to-end",
    "ultralytics",
    "yolov5",
    "yoeo",
    "logits",
    "probabilities",
    "labels",
    "keypoints",
    "heatmaps",
]
BoxFormat = Literal["xyxy", "yxyx", "xywh", "cxcywh"]


class ExtraInput(msgspec.Struct, frozen=True):
    source: str
    """The name under which the split supplies it."""
    scale: Divisor = 1
    offset: Finite = 0
    """Taken off before the scale divides."""


class ModelSettings(msgspec.Struct, frozen=True):
    classes: list[str] | None = None
    output: OutputForm | None = None
    output_name: str | None = None

    layout: Literal["nchw", "nhwc"] | None = None
    size: tuple[Side, Side] | None = None
    colour: Colour | None = None
    resize: Fit | None = None
    pad: Annotated[int, msgspec.Meta(ge=0, le=255)] | None = None
    patch: tuple[Side, Side] | None = None
    patch_distance: Annotated[float, msgspec.Meta(ge=1, le=1e6)] | None = None
    scale: Divisor | None = None
    mean: Finite | list[Finite] = 0
    std: Divisor | list[Divisor] = 1
    inputs: dict[str, ExtraInput] = {}

    box_format: BoxFormat | None = None
    coordinates: Literal["pixels", "fractions"] | None = None
    min_score: Share = 0.001
    nms_iou: Share | None = None
    multi_label: bool = False
    max_detections: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 300

    keypoints: list[str] | None = None
    limbs: Annotated[list[tuple[str, str]], msgspec.Meta(min_length=1, max_length=1024)] | None = None
    min_peak: Share = 0.1

    def __post_init__(self) -> None:
        if self.scale is not None and self.scale < 1:
            raise ValueError("Pixels are divided by `scale`. For values from 0 to 1, write `scale = 255`")


def missing_keys(*lines: str) -> Refused:
    return Refused(
        "The graph does not say all that is needed to run it. "
        "Zip it with a file model.toml that has these lines, or add them to yours:\n    "
        + "\n    ".join(lines)
    )


def read_settings(
    text: bytes | None, metadata: Mapping[str, str], input_names: Sequence[str]
) -> ModelSettings:
    if text is None:
        text = metadata.get(METADATA_KEY, "").encode()
    written = read_toml(text, "model.toml", ModelSettings)
    implied = _conventions(metadata, input_names)
    return msgspec.structs.replace(
        written, **{key: value for key, value in implied.items() if getattr(written, key) is None}
    )


def _conventions(metadata: Mapping[str, str], input_names: Sequence[str]) -> dict[str, Any]:
    yolo = {"colour": "rgb", "scale": 255, "resize": "letterbox", "layout": "nchw"}
    if list(input_names) == ["InputLayer"]:
        return yolo | {"output": "yoeo", "pad": 0}
    if "names" not in metadata or "stride" not in metadata:
        return {}
    implied = yolo | {"classes": _class_names(metadata), "size": _size(metadata)}
    if metadata.get("channels") == "1":
        implied["colour"] = "grey"
    if "task" not in metadata:
        return implied | {"output": "yolov5"}
    family = f"{metadata.get('head')} {metadata.get('description')}".partition("trained on")[0].lower()
    if "rtdetr" in family.replace("-", ""):
        # Its frames are stretched, and its rows have changed between releases.
        return implied | {"resize": "stretch", "box_format": "cxcywh", "coordinates": "fractions"}
    if metadata["task"] not in ("detect", "pose"):
        return implied
    has_nms = _literal(metadata, "args", dict[str, Any], {}).get("nms")
    if has_nms or metadata.get("end2end", str("yolov10" in family)) == "True":
        return implied | {"output": "end-to-end"}
    return implied | {"output": "ultralytics"}


def _class_names(metadata: Mapping[str, str]) -> list[str] | None:
    names = _literal(metadata, "names", dict[int, str] | list[str], None)
    if isinstance(names, dict):
        return [names[number] for number in sorted(names)] if set(names) == set(range(len(names))) else None
    return names and list(names)


def _size(metadata: Mapping[str, str]) -> tuple[int, int] | None:
    height_and_width = _literal(metadata, "imgsz", tuple[Side, Side], None)
    return height_and_width and (height_and_width[1], height_and_width[0])


def _literal(metadata: Mapping[str, str], key: str, kind: Any, otherwise: Any) -> Any:
    """Ultralytics stores the `str()` of each value."""
    try:
        return msgspec.convert(ast.literal_eval(metadata.get(key, "")[:100_000]), kind)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError, msgspec.ValidationError):
        return otherwise

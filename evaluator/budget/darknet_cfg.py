"""Reads a darknet .cfg. What would change the computation and is not understood is refused by name."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import cast, get_args

from evaluator.budget.darknet_layers import (
    BOX_FIELDS,
    Activation,
    Convolution,
    Layer,
    MaxPool,
    Network,
    Route,
    Shape,
    Shortcut,
    Upsample,
    Yolo,
)
from evaluator.budget.darknet_sections import Section, split_sections
from evaluator.errors import Refused
from evaluator.text import decode_text, did_you_mean, quoted

MAX_CFG_BYTES = 1_000_000
_MOST_LAYER_VALUES = 2**31

# Darknet options that we don't implement, each with the value at which it does nothing.
_UNSUPPORTED = {
    "antialiasing": "0",
    "binary": "0",
    "dilation": "1",
    "dontload": "0",
    "dontloadscales": "0",
    "flipped": "0",
    "maxpool_depth": "0",
    "scale": "1",
    "share_index": "",
    "stride_x": "",
    "stride_y": "",
    "weights_type": "none",
    "xnor": "0",
}


def read_darknet_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_CFG_BYTES + 1)
    except OSError as error:
        raise Refused(f"{path}: {error.strerror}.") from None
    if len(data) > MAX_CFG_BYTES:
        raise Refused(f"{path} is over 1 MB, too large for a darknet text file. Is it the weights?")
    return decode_text(data, str(path))


def parse_cfg(text: str, file_name: str) -> Network:
    sections = split_sections(text, file_name)
    if len(sections) < 2 or sections[0].kind not in ("net", "network"):
        raise Refused(f"{file_name}: a darknet .cfg has a [net] section and then its layers. This has not.")
    net = sections[0]
    stack = _Stack(Shape(net.integer("channels", 3), net.integer("height"), net.integer("width")))
    for section in sections[1:]:
        stack.add(section)
    return Network(stack.input, tuple(stack.layers), letterbox=net.flag("letter_box"))


class _Stack:
    """The layers so far."""

    def __init__(self, input_shape: Shape) -> None:
        self.input = input_shape
        self.layers: list[Layer] = []
        self.heads: set[int] = set()
        """Layers whose output darknet changes in place, so that no other may read it."""

    def add(self, section: Section) -> None:
        if section.kind not in _READERS:
            known = ", ".join(f"[{kind}]" for kind in _READERS)
            raise section.refusal(
                f"[{section.kind}] layers are not supported, only {known}. Export the network to ONNX."
            )
        for key, harmless in _UNSUPPORTED.items():
            if section.word(key, harmless) != harmless:
                raise section.refusal(f"`{key}` is not supported. Export the network to ONNX instead.", key)
        layer = _READERS[section.kind](section, self)
        if min(layer.shape) < 1:
            raise section.refusal("nothing is left of the image here. Raise `width` and `height` in [net].")
        if math.prod(layer.shape) > _MOST_LAYER_VALUES:
            raise section.refusal(
                f"this layer would give over {_MOST_LAYER_VALUES:,} values. "
                "Check its numbers, and `width` and `height` in [net]."
            )
        self.layers.append(layer)

    def previous(self, section: Section) -> Shape:
        return self.layers[self.resolve(section, -1)].shape if self.layers else self.input

    def resolve(self, section: Section, reference: int, key: str | None = None) -> int:
        index = reference + len(self.layers) if reference < 0 else reference
        if not 0 <= index < len(self.layers):
            raise section.refusal(
                f"layer {reference} is none of the {len(self.layers)} layers before this one. "
                "They count from 0, or back from -1.",
                key,
            )
        if index in self.heads:
            raise section.refusal(
                f"this reads layer {index}, which is a detection head. [route] from an earlier one.",
                key,
            )
        return index


def _activation(section: Section, default: Activation) -> Activation:
    name, known = section.word("activation", default), get_args(Activation)
    if name not in known:
        raise section.refusal(
            f"the activation {quoted(name)} is none of {', '.join(known)}.{did_you_mean(name, known)}",
            "activation",
        )
    return cast(Activation, name)


def _slide(source: Shape, channels: int, size: int, stride: int, padding: int) -> Shape:
    return Shape(channels, *((side + padding - size) // stride + 1 for side in source[1:]))


def _convolution(section: Section, stack: _Stack) -> Convolution:
    source = stack.previous(section)
    filters, size, stride, groups = (
        section.integer(key, 1) for key in ("filters", "size", "stride", "groups")
    )
    if source.channels % groups or filters % groups:
        raise section.refusal(
            f"`groups` must divide both the {source.channels} input channels and the {filters} filters.",
            "groups",
        )
    padding = size // 2 if section.flag("pad") else section.integer("padding", 0, least=0)
    return Convolution(
        shape=_slide(source, filters, size, stride, 2 * padding),
        input_channels=source.channels,
        size=size,
        stride=stride,
        padding=padding,
        groups=groups,
        batch_norm=section.flag("batch_normalize"),
        activation=_activation(section, "logistic"),
    )


def _max_pool(section: Section, stack: _Stack) -> MaxPool:
    source = stack.previous(section)
    stride = section.integer("stride", 1)
    size = section.integer("size", stride)
    padding = section.integer("padding", size - 1, least=0)
    if padding > 2 * (size - 1):
        raise section.refusal(f"a window of {size} takes a `padding` of at most {2 * (size - 1)}.", "padding")
    shape = _slide(source, source.channels, size, stride, padding)
    return MaxPool(shape, size, stride, (padding // 2, padding - padding // 2))


def _route(section: Section, stack: _Stack) -> Route:
    sources = tuple(stack.resolve(section, reference, "layers") for reference in section.integers("layers"))
    shapes = [stack.layers[index].shape for index in sources]
    if len({shape[1:] for shape in shapes}) > 1:
        sizes = " and ".join(f"{shape.width}×{shape.height}" for shape in shapes[:4])
        raise section.refusal(
            f"this joins layers of different sizes, {sizes}. "
            "Check their numbers, and that `width` and `height` in [net] are multiples of 32.",
            "layers",
        )
    groups, group = section.integer("groups", 1), section.integer("group_id", 0, least=0)
    if group >= groups or any(shape.channels % groups for shape in shapes):
        raise section.refusal("`groups` must divide each layer's channels, and `group_id` be less than it.")
    channels = sum(shape.channels for shape in shapes) // groups
    return Route(shapes[0]._replace(channels=channels), sources, groups, group)


def _shortcut(section: Section, stack: _Stack) -> Shortcut:
    reference, *others = section.integers("from")
    source = stack.resolve(section, reference, "from")
    if others or stack.layers[source].shape != stack.previous(section):
        raise section.refusal("`from` must name one layer of the same shape as the one before this.", "from")
    return Shortcut(stack.layers[source].shape, source, _activation(section, "linear"))


def _upsample(section: Section, stack: _Stack) -> Upsample:
    channels, height, width = stack.previous(section)
    stride = section.integer("stride", 2)
    return Upsample(Shape(channels, height * stride, width * stride), stride)


def _dropout(section: Section, stack: _Stack) -> Route:
    """Outside training it passes its input on."""
    return Route(stack.previous(section), (stack.resolve(section, -1),))


def _anchors(section: Section) -> tuple[tuple[float, float], ...]:
    sides = section.numbers("anchors")
    if len(sides) % 2 or min(sides) <= 0:
        raise section.refusal("`anchors` takes pairs of a width and a height, all above 0.", "anchors")
    pairs = list(zip(sides[::2], sides[1::2], strict=True))
    mask = section.integers("mask", ",".join(map(str, range(len(pairs)))))
    if not all(0 <= index < len(pairs) for index in mask):
        raise section.refusal(f"`mask` must pick from the {len(pairs)} anchors, counted from 0.", "mask")
    return tuple(pairs[index] for index in mask)


def _yolo(section: Section, stack: _Stack) -> Yolo:
    last = stack.resolve(section, -1)
    feeder = stack.layers[last]
    anchors, classes = _anchors(section), section.integer("classes", 20)
    needed = len(anchors) * (BOX_FIELDS + classes)
    if feeder.shape.channels != needed:
        raise section.refusal(
            f"{len(anchors)} anchors and {classes} classes need `filters={needed}` in the layer before "
            f"this [yolo], which has {feeder.shape.channels}."
        )
    stack.heads.add(last + 1)
    if bounded_size := section.flag("new_coords"):
        if not isinstance(feeder, Convolution) or feeder.activation != "logistic":
            raise section.refusal("`new_coords` needs `activation=logistic` in the convolution before it.")
        # The head applies that sigmoid itself, so that every head reads logits.
        stack.layers[last] = replace(feeder, activation="linear")
        stack.heads.add(last)
    return Yolo(feeder.shape, anchors, classes, section.number("scale_x_y", 1, least=1), bounded_size)


_READERS: dict[str, Callable[[Section, _Stack], Layer]] = {
    "convolutional": _convolution,
    "conv": _convolution,
    "maxpool": _max_pool,
    "route": _route,
    "shortcut": _shortcut,
    "upsample": _upsample,
    "dropout": _dropout,
    "yolo": _yolo,
}

"""A darknet network as plain records, with every shape worked out."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Activation = Literal["linear", "relu", "leaky", "mish", "swish", "logistic"]

LEAKY_SLOPE = 0.1
BATCH_NORM_EPSILON = 1e-6
BOX_FIELDS = 5
"""x, y, width, height and objectness come before the class scores."""


class Shape(NamedTuple):
    channels: int
    height: int
    width: int


@dataclass(frozen=True)
class Convolution:
    """Like every layer but a route, it reads the output of the layer before it."""

    shape: Shape
    """Of the output."""
    input_channels: int
    size: int
    stride: int
    padding: int
    groups: int
    batch_norm: bool
    activation: Activation

    @property
    def kernel_shape(self) -> tuple[int, int, int, int]:
        return self.shape.channels, self.input_channels // self.groups, self.size, self.size


@dataclass(frozen=True)
class MaxPool:
    shape: Shape
    size: int
    stride: int
    padding: tuple[int, int]
    """Before and after, on both axes."""


@dataclass(frozen=True)
class Route:
    """Joins earlier outputs along the channels."""

    shape: Shape
    sources: tuple[int, ...]
    groups: int = 1
    group: int = 0
    """Each source's channels are cut into `groups` equal parts, and this one is taken."""


@dataclass(frozen=True)
class Shortcut:
    shape: Shape
    source: int
    activation: Activation


@dataclass(frozen=True)
class Upsample:
    shape: Shape
    stride: int


@dataclass(frozen=True)
class Yolo:
    """A detection head. It reads logits: for each anchor, the box fields and then the classes."""

    shape: Shape
    anchors: tuple[tuple[float, float], ...]
    """Widths and heights in pixels of the network's input."""
    classes: int
    reach: float
    """The span, in cells, within which a cell can put a box's centre. Darknet calls it scale_x_y."""
    bounded_size: bool
    """A side is its anchor's times (2·sigmoid)², and not times an exponential. Darknet's new_coords."""


Layer = Convolution | MaxPool | Route | Shortcut | Upsample | Yolo


@dataclass(frozen=True)
class Network:
    input: Shape
    layers: tuple[Layer, ...]
    letterbox: bool

    @property
    def convolutions(self) -> dict[int, Convolution]:
        return {index: layer for index, layer in enumerate(self.layers) if isinstance(layer, Convolution)}

    @property
    def heads(self) -> dict[int, Yolo]:
        return {index: layer for index, layer in enumerate(self.layers) if isinstance(layer, Yolo)}

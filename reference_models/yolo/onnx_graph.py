"""A detector as an ONNX graph. It is written directly, so a server without PyTorch can enter a baseline."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

from evaluator.budget.darknet_layers import (
    BOX_FIELDS,
    LEAKY_SLOPE,
    Activation,
    Convolution,
    MaxPool,
    Route,
    Shortcut,
    Upsample,
    Yolo,
)
from reference_models.yolo.detector import Detector

# Old enough for the runtimes that robots carry.
_OPSET, _IR_VERSION = 13, 7


def to_onnx(detector: Detector) -> onnx.ModelProto:
    """Takes `image`, bytes by row, column and channel. Gives `detections`, [1, 4 + classes, boxes].

    Its rows are the centre and the size in pixels of the input, then each class's score times the objectness.
    Its columns go by head, anchor, row of the grid and column of the grid.
    """
    network = detector.network
    graph = _Graph(detector)
    for index in range(len(network.layers)):
        graph.add_layer(index)
    heads = [graph.outputs[index] for index in network.heads]
    graph.nodes.append(helper.make_node("Concat", heads, ["detections"], axis=2))
    boxes = sum(len(head.anchors) * head.shape.height * head.shape.width for head in network.heads.values())
    channels, height, width = network.input
    image = helper.make_tensor_value_info("image", onnx.TensorProto.UINT8, (1, height, width, channels))
    detections = helper.make_tensor_value_info(
        "detections", onnx.TensorProto.FLOAT, (1, 4 + len(detector.classes), boxes)
    )
    return helper.make_model(
        helper.make_graph(graph.nodes, "detector", [image], [detections], graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="torsobench",
    )


class _Graph:
    def __init__(self, detector: Detector) -> None:
        self.detector = detector
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.outputs: list[str] = []
        """Each layer's tensor."""

    def add_layer(self, index: int) -> None:
        layer = self.detector.network.layers[index]
        if index == 0 and isinstance(layer, Convolution) and layer.groups == 1:
            self.outputs.append(self._convolve_frame(layer))
            return
        previous = self.outputs[-1] if self.outputs else self._planar_frame()
        match layer:
            case Convolution():
                weights = map(self._floats, self.detector.weights[index].folded())
                window = _window(layer.size, layer.stride, layer.padding, layer.padding)
                sums = self._node("Conv", previous, *weights, group=layer.groups, **window)
                output = self._activate(sums, layer.activation)
            case MaxPool():
                output = self._node("MaxPool", previous, **_window(layer.size, layer.stride, *layer.padding))
            case Route():
                parts = [self._group(source, layer) for source in layer.sources]
                output = self._node("Concat", *parts, axis=1) if len(parts) > 1 else parts[0]
            case Shortcut():
                output = self._activate(
                    self._node("Add", previous, self.outputs[layer.source]), layer.activation
                )
            case Upsample():
                scales = self._floats([1, 1, layer.stride, layer.stride])
                nearest = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
                output = self._node("Resize", previous, "", scales, **nearest)
            case Yolo():
                output = self._decode(previous, layer)
        self.outputs.append(output)

    def _convolve_frame(self, layer: Convolution) -> str:
        """Takes the frame as one channel of interleaved colours, with a kernel that is interleaved alike.

        Rearranging and scaling the frame instead would cost a small network a sixth of its time.
        """
        channels, height, width = self.detector.network.input
        rows = self._node("Reshape", "image", self._integers([1, 1, height, width * channels]))
        kernel, bias = self.detector.weights[0].folded()
        interleaved = kernel.transpose(0, 2, 3, 1).reshape(len(kernel), 1, layer.size, -1)
        sums = self._node(
            "Conv",
            self._node("Cast", rows, to=onnx.TensorProto.FLOAT),
            self._floats(interleaved / 255),
            self._floats(bias),
            kernel_shape=interleaved.shape[2:],
            strides=(layer.stride, layer.stride * channels),
            pads=(layer.padding, layer.padding * channels) * 2,
        )
        return self._activate(sums, layer.activation)

    def _planar_frame(self) -> str:
        planes = self._node("Transpose", "image", perm=(0, 3, 1, 2))
        return self._node("Div", self._node("Cast", planes, to=onnx.TensorProto.FLOAT), self._floats(255))

    def _activate(self, tensor: str, activation: Activation) -> str:
        match activation:
            case "linear":
                return tensor
            case "relu":
                return self._node("Relu", tensor)
            case "leaky":
                return self._node("LeakyRelu", tensor, alpha=LEAKY_SLOPE)
            case "logistic":
                return self._node("Sigmoid", tensor)
            case "swish":
                return self._node("Mul", tensor, self._node("Sigmoid", tensor))
            case "mish":
                return self._node("Mul", tensor, self._node("Tanh", self._node("Softplus", tensor)))

    def _group(self, source: int, route: Route) -> str:
        if route.groups == 1:
            return self.outputs[source]
        channels = self.detector.network.layers[source].shape.channels // route.groups
        return self._slice(self.outputs[source], route.group * channels, (route.group + 1) * channels)

    def _decode(self, logits: str, head: Yolo) -> str:
        _, height, width = head.shape
        fields = BOX_FIELDS + head.classes
        by_anchor = self._node("Reshape", logits, self._integers([1, len(head.anchors), fields, -1]))
        by_field = self._node("Transpose", by_anchor, perm=(0, 2, 1, 3))
        squashed = self._node("Sigmoid", by_field)

        _, input_height, input_width = self.detector.network.input
        cell = np.array([input_width / width, input_height / height]).reshape(2, 1, 1)
        corners = np.indices((height, width))[::-1].reshape(2, 1, -1)
        offsets = self._node("Mul", self._slice(squashed, 0, 2), self._floats(head.reach * cell))
        centres = self._node("Add", offsets, self._floats((corners + (1 - head.reach) / 2) * cell))

        anchors = np.array(head.anchors).T[:, :, None]
        if head.bounded_size:
            half = self._slice(squashed, 2, 4)
            sizes = self._node("Mul", self._node("Mul", half, half), self._floats(4 * anchors))
        else:
            sizes = self._node("Mul", self._node("Exp", self._slice(by_field, 2, 4)), self._floats(anchors))

        scores = self._node("Mul", self._slice(squashed, 4, 5), self._slice(squashed, BOX_FIELDS, fields))
        rows = self._node("Concat", centres, sizes, scores, axis=1)
        return self._node("Reshape", rows, self._integers([1, 4 + head.classes, -1]))

    def _slice(self, tensor: str, start: int, stop: int) -> str:
        return self._node("Slice", tensor, *(self._integers([value]) for value in (start, stop, 1)))

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"layer{len(self.outputs)}/{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def _floats(self, values: ArrayLike) -> str:
        return self._constant(np.asarray(values, np.float32))

    def _integers(self, values: ArrayLike) -> str:
        return self._constant(np.asarray(values, np.int64))

    def _constant(self, array: np.ndarray) -> str:
        name = f"layer{len(self.outputs)}/constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name


def _window(size: int, stride: int, before: int, after: int) -> dict[str, tuple[int, ...]]:
    return {"kernel_shape": (size, size), "strides": (stride, stride), "pads": (before, before, after, after)}

"""The FLOPs and parameters of an ONNX submission, for one frame."""

from collections import ChainMap
from pathlib import Path

import msgspec
import onnx

from evaluator.budget.flop_count import LARGEST_COUNT, FlopCount
from evaluator.budget.onnx_graph import parse_model
from evaluator.budget.onnx_values import shaped
from evaluator.budget.onnx_walk import Walk
from evaluator.errors import Refused
from evaluator.sandbox.onnx_runner.package import read_package
from evaluator.sandbox.onnx_runner.settings import read_settings
from evaluator.sandbox.onnx_runner.shapes import Dimensions, input_shape
from evaluator.text import printable, quoted

_MALFORMED = (LookupError, ValueError, TypeError, AttributeError, OverflowError, RuntimeError, StopIteration)
"""What a node with missing or ill-typed inputs and attributes ends in."""


def count_model(path: Path, size: tuple[int, int] | None = None) -> FlopCount:
    """`path` is an ONNX file, or a zip or folder with one. `size` is a width and height for an open input."""
    package = read_package(path)
    model = parse_model(package.graph)
    graph = model.graph
    stored = {tensor.name for tensor in graph.initializer} | {
        one.values.name for one in graph.sparse_initializer
    }
    fed = [one for one in graph.input if one.name not in stored]
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    try:
        settings = read_settings(package.settings, metadata, [one.name for one in fed])
        settings = msgspec.structs.replace(settings, size=size or settings.size)
        shapes = {one.name: input_shape(one.name, _declared(one), settings) for one in fed}
        inputs = {one.name: shaped(one.type.tensor_type.elem_type, shapes[one.name]) for one in fed}
        _, layers = Walk(_opset(model), package.weights).graph(graph, inputs, ChainMap())
    except _MALFORMED as error:
        raise Refused(f"The graph is not valid ONNX ({printable(repr(error))}). Export it again.") from None
    flops, parameters = sum(layer.flops for layer in layers), sum(layer.parameters for layer in layers)
    if max(flops, parameters) > LARGEST_COUNT:
        raise Refused("The graph claims tensors larger than any machine could hold. Export it again.")
    return FlopCount(flops, parameters, shapes, tuple(layers))


def _opset(model: onnx.ModelProto) -> int:
    versions = {entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx")}
    if len(versions) != 1:
        raise Refused("The graph must name one version of the standard operators. Export it again.")
    return int(versions.pop())


def _declared(value: onnx.ValueInfoProto) -> Dimensions:
    if not value.type.tensor_type.HasField("shape"):
        raise Refused(f"The input {quoted(value.name)} is not a tensor with a shape. Export it with one.")
    return [
        dimension.dim_value if dimension.HasField("dim_value") else dimension.dim_param or None
        for dimension in value.type.tensor_type.shape.dim
    ]

"""What can be known of a graph's tensors without an image. The shapes that a file states are not trusted."""

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, TypeProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from evaluator.budget.onnx_operators import SHAPE_ARITHMETIC, Shape
from evaluator.text import printable

MAX_WORKED_OUT = 2048
"""Larger tensors are weights, whose values decide no shape."""
_STAND_IN_OPSET = 19


class Value(NamedTuple):
    type: TypeProto | None
    data: NDArray[Any] | None = None
    why_open: str = "depends on the image"

    @property
    def shape(self) -> Shape | None:
        if self.type is None or not self.type.tensor_type.HasField("shape"):
            return None
        dimensions = self.type.tensor_type.shape.dim
        if all(dimension.HasField("dim_value") and dimension.dim_value >= 0 for dimension in dimensions):
            return tuple(dimension.dim_value for dimension in dimensions)
        return None

    @property
    def element(self) -> int:
        return self.type.tensor_type.elem_type if self.type else TensorProto.UNDEFINED

    def scalar(self) -> int | None:
        return int(self.data.item()) if self.data is not None and self.data.size == 1 else None


def shaped(element: int, shape: Sequence[int] | None) -> Value:
    return Value(helper.make_tensor_type_proto(element, shape))


def known(data: NDArray[Any]) -> Value:
    return shaped(helper.np_dtype_to_tensor_dtype(data.dtype), data.shape)._replace(data=data)


def stored(tensor: TensorProto, weights: Mapping[str, bytes]) -> Value:
    value = shaped(tensor.data_type, tensor.dims)
    if math.prod(tensor.dims) > MAX_WORKED_OUT:
        return value
    if tensor.data_location != TensorProto.EXTERNAL:
        return value._replace(data=numpy_helper.to_array(tensor))
    place = {entry.key: entry.value for entry in tensor.external_data}
    if place.get("location") not in weights:
        return value
    kind = helper.tensor_dtype_to_np_dtype(tensor.data_type)
    if kind.kind not in "fiub":
        return value
    data = np.frombuffer(
        weights[place["location"]], kind, math.prod(tensor.dims), int(place.get("offset", 0))
    )
    return value._replace(data=data.reshape(tensor.dims))


def attributes_of(node: NodeProto) -> dict[str, Any]:
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}


def outputs_of(node: NodeProto, inputs: Mapping[str, Value], opset: int) -> dict[str, Value]:
    """For a standard operator without subgraphs."""
    if node.op_type in ("Shape", "Size") and (shape := inputs[node.input[0]].shape) is not None:
        limits = attributes_of(node)
        sizes = (
            shape[limits.get("start") : limits.get("end")] if node.op_type == "Shape" else math.prod(shape)
        )
        return {node.output[0]: known(np.array(sizes, np.int64))}
    outputs = _inferred(node, inputs, opset)
    data = {name: value.data for name, value in inputs.items()}
    if node.op_type not in SHAPE_ARITHMETIC or any(array is None for array in data.values()):
        return outputs
    shapes = [value.shape for value in outputs.values()]
    if node.op_type != "NonZero" and any(s is None or math.prod(s) > MAX_WORKED_OUT for s in shapes):
        return outputs
    return _worked_out(node, data, opset) or outputs


def stand_in_outputs(node: NodeProto, inputs: Mapping[str, Value], element: int) -> dict[str, Value]:
    """`node` is a standard operator that stands for one with other element types and more attributes."""
    taken = onnx.defs.get_schema(node.op_type, _STAND_IN_OPSET).attributes
    plain = helper.make_node(node.op_type, node.input, node.output[:1])
    plain.attribute.extend(attribute for attribute in node.attribute if attribute.name in taken)
    floats = {name: _retyped(inputs[name], TensorProto.FLOAT) for name in node.input}
    return {
        name: _retyped(value, element) for name, value in _inferred(plain, floats, _STAND_IN_OPSET).items()
    }


def _retyped(value: Value, element: int) -> Value:
    return shaped(element, value.shape)._replace(why_open=value.why_open)


def _inferred(node: NodeProto, inputs: Mapping[str, Value], opset: int) -> dict[str, Value]:
    why_open = next((value.why_open for value in inputs.values() if value.shape is None), None)
    types: dict[str, TypeProto] = {}
    if all(value.type is not None for value in inputs.values()):
        try:
            types = onnx.shape_inference.infer_node_outputs(
                onnx.defs.get_schema(node.op_type, opset),
                node,
                {name: value.type for name, value in inputs.items() if value.type is not None},
                {name: numpy_helper.from_array(v.data) for name, v in inputs.items() if v.data is not None},
                opset_imports=[helper.make_opsetid("", opset)],
            )
        except (
            onnx.shape_inference.InferenceError,
            onnx.checker.ValidationError,
            onnx.defs.SchemaError,
        ) as error:
            cause = printable(" ".join(str(error).split()))
            why_open = why_open or f"cannot be worked out past a {node.op_type} node ({cause})"
    values = {name: Value(types.get(name)) for name in node.output if name}
    return {name: value._replace(why_open=why_open or value.why_open) for name, value in values.items()}


def _worked_out(node: NodeProto, data: dict[str, Any], opset: int) -> dict[str, Value] | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            arrays = ReferenceEvaluator(node, opsets={"": opset}).run(None, data)
        return {name: known(np.asarray(array)) for name, array in zip(node.output, arrays, strict=True)}
    except Exception:  # The reference operators raise whatever numpy does. The values then stay unknown.
        return None

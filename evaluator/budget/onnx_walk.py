"""Follows a graph node by node, into branches and loops, and adds up what each layer costs."""

from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence

import msgspec
import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, helper

from evaluator.budget.flop_count import LayerCost
from evaluator.budget.onnx_graph import MAX_NODES, in_order, too_many_nodes
from evaluator.budget.onnx_operators import FREE, MICROSOFT_STAND_INS, MULTIPLY_ADDS, RECURRENT, Call
from evaluator.budget.onnx_parameters import ParameterLedger
from evaluator.budget.onnx_values import (
    Value,
    attributes_of,
    known,
    outputs_of,
    shaped,
    stand_in_outputs,
    stored,
)
from evaluator.errors import Refused
from evaluator.text import printable, quoted

Scope = ChainMap[str, Value]
Walked = tuple[list[Value], list[LayerCost]]

_NO_BOUND = 2**31 - 1
"""Exporters write a `while` as a loop of the largest count."""


class Walk:
    def __init__(self, opset: int, weights: Mapping[str, bytes]) -> None:
        self._opset, self._weights = opset, weights
        self._ledger = ParameterLedger()
        self._steps = 0

    def graph(self, graph: GraphProto, inputs: Mapping[str, Value], outer: Scope) -> Walked:
        scope = outer.new_child()
        for tensor in graph.initializer:
            scope[tensor.name] = stored(tensor, self._weights)
            self._ledger.store(tensor.name, tensor.data_type, tensor.dims)
        for sparse in graph.sparse_initializer:
            scope[sparse.values.name] = shaped(sparse.values.data_type, sparse.dims)
            self._ledger.store(sparse.values.name, sparse.values.data_type, sparse.values.dims)
        scope.update(inputs)
        self._steps += len(graph.node) + 1
        if self._steps > MAX_NODES:
            raise too_many_nodes()
        layers = [layer for node in in_order(graph) for layer in self._node(node, scope)]
        return [scope.get(output.name, Value(None)) for output in graph.output], layers

    def _node(self, node: NodeProto, scope: Scope) -> list[LayerCost]:
        for name in node.input:
            if name and name not in scope:
                raise Refused(
                    f"{_label(node)} reads {quoted(name)}, which nothing makes. Export the graph again."
                )
        is_standard = node.domain in ("", "ai.onnx")
        control = {"If": self._branch, "Loop": self._loop, "Scan": self._scan}.get(node.op_type)
        if is_standard and control:
            outputs, layers = control(node, scope)
            scope.update(zip(node.output, outputs, strict=False))
            return layers
        standard = self._standard(node, scope) if is_standard else self._stand_in(node, scope)
        is_counted = standard.op_type in MULTIPLY_ADDS
        flops = _flops(standard, scope) if is_counted else 0
        parameters = self._ledger.claim(node, weighted=is_counted) if node.input else 0
        if not (is_counted or parameters):
            return []
        first = next(name for name in node.output if name)
        return [LayerCost(node.name or first, node.op_type, scope[first].shape or (), flops, parameters)]

    def _standard(self, node: NodeProto, scope: Scope) -> NodeProto:
        if node.op_type not in FREE and node.op_type not in MULTIPLY_ADDS:
            raise _unknown(node)
        if node.op_type == "Constant" and node.attribute[0].HasField("t"):
            scope[node.output[0]] = stored(node.attribute[0].t, self._weights)
        else:
            node.domain = ""
            scope.update(outputs_of(node, {name: scope[name] for name in node.input if name}, self._opset))
        if node.op_type == "Constant":
            value = scope[node.output[0]]
            self._ledger.store(node.output[0], value.element, value.shape or (0,), inline=True)
        return node

    def _stand_in(self, node: NodeProto, scope: Scope) -> NodeProto:
        stand_in = MICROSOFT_STAND_INS.get(node.op_type)
        if node.domain != "com.microsoft" or stand_in is None or attributes_of(node).get("channels_last"):
            raise _unknown(node)
        standard = helper.make_node(stand_in.operator, node.input[stand_in.inputs], node.output, node.name)
        standard.attribute.extend(node.attribute)
        has_no_output_scale = node.op_type == "QGemm" and not any(node.input[7:])
        gives_floats = has_no_output_scale or node.op_type == "MatMulIntegerToFloat"
        element = TensorProto.FLOAT if gives_floats else scope[standard.input[0]].element
        scope.update(stand_in_outputs(standard, scope, element))
        return standard

    def _branch(self, node: NodeProto, scope: Scope) -> Walked:
        """Where the image decides, the dearer branch counts."""
        branches, condition = attributes_of(node), scope[node.input[0]].scalar()
        if condition is not None:
            return self.graph(branches["then_branch" if condition else "else_branch"], {}, scope)
        cheap, dear = sorted(
            (self.graph(branches[name], {}, scope) for name in ("then_branch", "else_branch")),
            key=lambda walked: sum(layer.flops for layer in walked[1]),
        )
        outputs = [_either(pair) for pair in zip(cheap[0], dear[0], strict=True)]
        return outputs, dear[1] + [msgspec.structs.replace(layer, flops=0) for layer in cheap[1]]

    def _loop(self, node: NodeProto, scope: Scope) -> Walked:
        """Written out turn by turn, since shapes may grow. One that may end early counts in full."""
        body = attributes_of(node)["body"]
        names = [one.name for one in body.input]
        count_name, condition_name = [*node.input, ""][:2]
        count = scope[count_name].scalar() if count_name else None
        bound = count if count is not None and count < _NO_BOUND else None
        condition = scope[condition_name] if condition_name else known(np.array(True))
        carried = [scope[name] for name in node.input[2:]]
        states, turns, layers = [carried], list[list[Value]](), list[LayerCost]()
        may_end_early = False
        while condition.scalar() != 0 and (bound is None or len(turns) < bound):
            may_end_early |= condition.scalar() is None
            if bound is None and (may_end_early or not condition_name or (count_name and count is None)):
                raise Refused(
                    f"{_label(node)} runs an unknown number of times, so its cost cannot be counted. "
                    "Give the loop a constant count, or export the network without it."
                )
            given = [known(np.array(len(turns), np.int64)), known(np.array(True)), *carried]
            (condition, *outputs), cost = self.graph(body, dict(zip(names, given, strict=True)), scope)
            carried = outputs[: len(carried)]
            states.append(carried)
            turns.append(outputs[len(carried) :])
            layers += cost
        if may_end_early:
            carried = [_either(values) for values in zip(*states, strict=True)]
        gathered = [Value(None)] * (len(node.output) - len(carried))
        if turns and not may_end_early:
            gathered = [_stacked(_either(values), len(turns), 0) for values in zip(*turns, strict=True)]
        return carried + gathered, _merged(layers)

    def _scan(self, node: NodeProto, scope: Scope) -> Walked:
        if self._opset < 9:
            raise _unknown(node)
        attributes = attributes_of(node)
        body, scanned = attributes["body"], attributes["num_scan_inputs"]
        given = [scope[name]._replace(data=None) for name in node.input]
        state_count, length = len(given) - scanned, 0
        for position, axis in enumerate(attributes.get("scan_input_axes", [0] * scanned), state_count):
            shape = list(_shape_for(node, given[position]))
            length = shape.pop(axis)
            given[position] = shaped(given[position].element, shape)
        outputs, layers = self.graph(
            body, {one.name: v for one, v in zip(body.input, given, strict=True)}, scope
        )
        slices = outputs[state_count:]
        axes = attributes.get("scan_output_axes", [0] * len(slices))
        gathered = [_stacked(value, length, axis) for value, axis in zip(slices, axes, strict=True)]
        repeated = [msgspec.structs.replace(layer, flops=layer.flops * length) for layer in layers]
        return given[:state_count] + gathered, repeated


def _flops(node: NodeProto, scope: Scope) -> int:
    inputs = [_shape_for(node, scope[name]) if name else () for name in node.input]
    output = () if node.op_type in RECURRENT else _shape_for(node, scope[node.output[0]])
    return 2 * MULTIPLY_ADDS[node.op_type](Call(inputs, output, attributes_of(node)))


def _shape_for(node: NodeProto, value: Value) -> tuple[int, ...]:
    if value.shape is None:
        raise Refused(
            f"{_label(node)} cannot be counted: the size of its data {value.why_open}. "
            "Export the network with fixed sizes, or send it in a container."
        )
    return value.shape


def _either(values: Sequence[Value]) -> Value:
    first = values[0].type
    if first is not None and all(value.type == first for value in values):
        return Value(first)
    return Value(None)


def _stacked(value: Value, length: int, axis: int) -> Value:
    if (shape := value.shape) is None:
        return Value(None)
    axis %= len(shape) + 1
    return shaped(value.element, (*shape[:axis], length, *shape[axis:]))


def _merged(layers: Iterable[LayerCost]) -> list[LayerCost]:
    """One row for all turns of a loop."""
    rows: dict[str, LayerCost] = {}
    for layer in layers:
        if earlier := rows.get(layer.name):
            layer = msgspec.structs.replace(
                layer, flops=earlier.flops + layer.flops, parameters=earlier.parameters + layer.parameters
            )
        rows[layer.name] = layer
    return list(rows.values())


def _label(node: NodeProto) -> str:
    return f"The {printable(node.op_type, 60)} node {quoted(node.name or ''.join(node.output[:1]))}"


def _unknown(node: NodeProto) -> Refused:
    operator = quoted(f"{node.domain}.{node.op_type}".lstrip("."))
    return Refused(
        f"{_label(node)} uses the operator {operator}, whose cost is not known. "
        "Export the network with standard layers, not optimised for a runtime, or send it in a container."
    )

"""Reading an ONNX file into nodes that can be walked in order."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence

import onnx
import onnx.inliner
from google.protobuf.message import DecodeError

from evaluator.errors import Refused
from evaluator.text import printable, quoted

MAX_NODES = 100_000
_MAX_CALL_DEPTH = 50
_RUNTIME_DOMAINS = ("", "ai.onnx", "ai.onnx.ml", "com.microsoft", "com.ms.")


def parse_model(data: bytes) -> onnx.ModelProto:
    """With local functions expanded. External data stays unread."""
    try:
        model: onnx.ModelProto = onnx.ModelProto.FromString(data)
    except DecodeError:
        model = onnx.ModelProto()
    if not model.HasField("graph") or not model.opset_import:
        raise Refused("This is not an ONNX file, or it was cut short. Export the network to ONNX again.")
    if not model.functions:
        return model
    _check_functions(model)
    try:
        return onnx.inliner.inline_local_functions(model)
    except (RuntimeError, ValueError, onnx.checker.ValidationError) as error:
        raise Refused(
            f"The graph's functions are faulty: {printable(str(error))}. Export it again."
        ) from None


def too_many_nodes() -> Refused:
    return Refused(
        f"The graph has over {MAX_NODES:,} steps once its functions and loops are written out. Simplify it."
    )


def _check_functions(model: onnx.ModelProto) -> None:
    """A few nested calls can expand beyond any memory, so add up before expanding."""
    bodies = {
        (function.domain, function.name, function.overload): function.node for function in model.functions
    }
    for domain, name, _ in bodies:
        # onnxruntime would run its own operator of that name, whatever the function says.
        if domain in _RUNTIME_DOMAINS or domain.startswith(_RUNTIME_DOMAINS[-2:]):
            raise Refused(
                f"The function {quoted(name)} is in a reserved domain. Give it a domain of its own."
            )
    sizes: dict[tuple[str, str, str], int] = {}

    def size(nodes: Sequence[onnx.NodeProto], depth: int) -> int:
        if depth > _MAX_CALL_DEPTH:
            raise too_many_nodes()
        total = len(nodes)
        for node in nodes:
            key = (node.domain, node.op_type, node.overload)
            if key in bodies and key not in sizes:
                sizes[key] = size(bodies[key], depth + 1)
            total += sizes.get(key, 0) + sum(size(graph.node, depth + 1) for graph in _subgraphs(node))
        return total

    if size(model.graph.node, 0) > MAX_NODES:
        raise too_many_nodes()


def in_order(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """The file's order wherever it is right: converters leave nodes out of order, and onnxruntime copes."""
    nodes = list(graph.node)
    makers = {name: index for index, node in enumerate(nodes) for name in node.output if name}
    awaited = [{makers[name] for name in _reads(node) if name in makers} for node in nodes]
    users = defaultdict(list)
    for index, sources in enumerate(awaited):
        for source in sources:
            users[source].append(index)
    ready = [index for index, sources in enumerate(awaited) if not sources]
    ordered = []
    while ready:
        index = heapq.heappop(ready)
        ordered.append(nodes[index])
        for user in users[index]:
            awaited[user].remove(index)
            if not awaited[user]:
                heapq.heappush(ready, user)
    if len(ordered) < len(nodes):
        raise Refused("The graph's nodes form a cycle. Export it again.")
    return ordered


def _reads(node: onnx.NodeProto) -> set[str]:
    names = set(node.input)
    for graph in _subgraphs(node):
        own = {value.name for values in (graph.input, graph.initializer) for value in values}
        own.update(name for inner in graph.node for name in inner.output)
        names |= {output.name for output in graph.output}.union(*map(_reads, graph.node)) - own
    return names


def _subgraphs(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    return (attribute.g for attribute in node.attribute if attribute.HasField("g"))

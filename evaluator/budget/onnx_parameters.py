"""Which stored numbers are parameters, and which layer they belong to."""

from collections.abc import Sequence
from math import prod

from onnx import NodeProto, TensorProto

_INDEX_TYPES = (TensorProto.INT64, TensorProto.BOOL, TensorProto.STRING)
_TAKE_SETTINGS = ("Clip", "NonMaxSuppression", "Pad", "Resize", "Upsample")
"""Their further inputs are bounds and scales."""


class ParameterLedger:
    """Initializers count where they first meet the image, `Constant` nodes only at a weighted layer."""

    def __init__(self) -> None:
        self._sources: dict[str, frozenset[str]] = {}
        """For each tensor that is computed from stored ones alone, which those are."""
        self._unclaimed: dict[str, int] = {}
        self._inline: set[str] = set()

    def store(self, name: str, element: int, shape: Sequence[int], *, inline: bool = False) -> None:
        if name not in self._sources:
            self._sources[name] = frozenset([name])
            self._unclaimed[name] = 0 if element in _INDEX_TYPES else prod(shape)
            self._inline |= {name} if inline else set()

    def claim(self, node: NodeProto, *, weighted: bool) -> int:
        """The parameters that this node is the first to use."""
        names = [name for name in node.input if name]
        sources = frozenset[str]().union(*(self._sources.get(name, ()) for name in names))
        if all(name in self._sources for name in names):
            self._sources.update(dict.fromkeys(node.output, sources if len(sources) < 100 else frozenset()))
            return 0
        if node.op_type in _TAKE_SETTINGS:
            return 0
        weighted = weighted or node.op_type.endswith(("Normalization", "PRelu"))
        return sum(self._unclaimed.pop(name, 0) for name in sources if weighted or name not in self._inline)

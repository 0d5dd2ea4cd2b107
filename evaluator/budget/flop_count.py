"""A network's cost for one frame, layer by layer."""

import msgspec

LARGEST_COUNT = 10**18
"""A file can claim any size. Past this, sums over its layers and calls could overflow a float."""


class LayerCost(msgspec.Struct, frozen=True):
    name: str
    operator: str
    output_shape: tuple[int, ...]
    flops: int
    parameters: int


class FlopCount(msgspec.Struct, frozen=True):
    flops: int
    parameters: int
    """Weights that several layers share count once."""
    inputs: dict[str, tuple[int, ...]]
    """The shapes that were counted with."""
    layers: tuple[LayerCost, ...]


def format_flops(flops: float) -> str:
    """Such as "92.4 MFLOP"."""
    rounded = float(f"{flops:.3g}")
    scale, prefix = next(
        (unit for unit in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")) if rounded >= unit[0]), (1, "")
    )
    return f"{rounded / scale:g} {prefix}FLOP"

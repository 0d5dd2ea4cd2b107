"""`torsobench flops`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from evaluator.errors import Refused
from evaluator.text import printable
from torsobench.image_size import ImageSize
from torsobench.options import json_option

if TYPE_CHECKING:
    from evaluator.budget.flop_count import FlopCount


@click.command()
@click.argument("model", type=click.Path(exists=True, path_type=Path))
@click.option("--size", type=ImageSize(least=1), help="For an ONNX input whose size is open.")
@json_option()
def flops(model: Path, size: tuple[int, int] | None, as_json: bool) -> None:
    """Count a network's FLOPs and parameters for one frame.

    MODEL is an ONNX file, a zip or folder with one and its model.toml, or a darknet .cfg.
    """
    import msgspec

    count = _count(model, size)
    if size and not any(set(size) <= set(shape) for shape in count.inputs.values()):
        raise Refused(f"{model}: the network fixes the size of its input. Leave out --size.")
    click.echo(msgspec.json.encode(count).decode() if as_json else _table(count))


def _count(model: Path, size: tuple[int, int] | None) -> FlopCount:
    if model.suffix.lower() == ".cfg":
        from evaluator.budget.darknet_count import count_darknet

        return count_darknet(model)
    from evaluator.budget.onnx_count import count_model

    try:
        return count_model(model, size)
    except Refused as refusal:
        raise Refused(f"{model}: {refusal}") from None


def _table(count: FlopCount) -> str:
    from evaluator.budget.flop_count import format_flops

    def row(name: str, operator: str, shape: tuple[int, ...], flops: int, parameters: int) -> tuple[str, ...]:
        short = name if len(name) <= 40 else f"…{name[-39:]}"
        share = f"{flops / (count.flops or 1):.1%}"
        return printable(short), printable(operator), _sizes(shape), f"{flops:,}", share, f"{parameters:,}"

    rows = [
        ("Layer", "Operator", "Output", "FLOPs", "Share", "Parameters"),
        *(row(one.name, one.operator, one.output_shape, one.flops, one.parameters) for one in count.layers),
        row("Total", "", (), count.flops, count.parameters),
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(
            f"{cell:{align}{width}}" for cell, align, width in zip(cells, "<<<>>>", widths, strict=True)
        )
        for cells in rows
    ]
    inputs = ", ".join(f"{printable(name)} {_sizes(shape)}" for name, shape in count.inputs.items())
    return "\n".join(
        [*lines, "", f"{format_flops(count.flops)} and {count.parameters:,} parameters for {inputs}"]
    )


def _sizes(shape: tuple[int, ...]) -> str:
    return "×".join(map(str, shape))

"""The FLOPs of a darknet .cfg, by the rule that holds for ONNX graphs: two per multiply-add."""

import math
from pathlib import Path

from evaluator.budget.darknet_cfg import parse_cfg, read_darknet_text
from evaluator.budget.darknet_layers import Convolution, Network
from evaluator.budget.flop_count import FlopCount, LayerCost


def count_darknet(path: Path) -> FlopCount:
    return count_network(parse_cfg(read_darknet_text(path), str(path)))


def count_network(network: Network) -> FlopCount:
    layers = tuple(_cost(index, layer) for index, layer in network.convolutions.items())
    return FlopCount(
        flops=sum(layer.flops for layer in layers),
        parameters=sum(layer.parameters for layer in layers),
        inputs={"image": (1, *network.input)},
        layers=layers,
    )


def _cost(index: int, layer: Convolution) -> LayerCost:
    kernel = math.prod(layer.kernel_shape)
    filters, height, width = layer.shape
    return LayerCost(
        name=f"layer {index}",
        operator="convolutional",
        output_shape=(1, *layer.shape),
        flops=2 * kernel * height * width,
        parameters=kernel + filters * (2 if layer.batch_norm else 1),
    )

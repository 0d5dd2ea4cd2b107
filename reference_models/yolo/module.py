"""Any darknet network as a PyTorch module, for training."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from evaluator.budget.darknet_layers import (
    BATCH_NORM_EPSILON,
    BOX_FIELDS,
    LEAKY_SLOPE,
    Activation,
    Convolution,
    MaxPool,
    Network,
    Route,
    Shortcut,
    Upsample,
    Yolo,
)
from reference_models.yolo.detector import ConvolutionWeights

_ACTIVATIONS: dict[Activation, Callable[[Tensor], Tensor]] = {
    "linear": lambda tensor: tensor,
    "relu": functional.relu,
    "leaky": partial(functional.leaky_relu, negative_slope=LEAKY_SLOPE),
    "mish": functional.mish,
    "swish": functional.silu,
    "logistic": torch.sigmoid,
}
# Nearly every cell is empty. Starting from that spares the first steps a flood of false alarms.
_INITIAL_OBJECTNESS = -5.0


class _Block(nn.Module):
    def __init__(self, layer: Convolution) -> None:
        super().__init__()
        filters = layer.shape.channels
        self.convolution = nn.Conv2d(
            layer.input_channels,
            filters,
            layer.size,
            layer.stride,
            layer.padding,
            groups=layer.groups,
            bias=not layer.batch_norm,
        )
        self.norm = nn.BatchNorm2d(filters, eps=BATCH_NORM_EPSILON) if layer.batch_norm else None
        self.activation = layer.activation

    def forward(self, features: Tensor) -> Tensor:
        features = self.convolution(features)
        return _ACTIVATIONS[self.activation](features if self.norm is None else self.norm(features))

    def tensors(self) -> list[Tensor]:
        """The bias, the batch norm's rows if any, and the kernel."""
        norm, kernel = self.norm, self.convolution.weight
        tensors = (
            [self.convolution.bias, kernel]
            if norm is None
            else [norm.bias, norm.weight, norm.running_mean, norm.running_var, kernel]
        )
        return [tensor.detach() for tensor in tensors if tensor is not None]


class DarknetModule(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self._blocks = {index: _Block(layer) for index, layer in network.convolutions.items()}
        self.blocks = nn.ModuleList(self._blocks.values())
        for index, head in network.heads.items():
            if index - 1 in self._blocks:
                bias = self._blocks[index - 1].tensors()[0]
                bias.view(len(head.anchors), -1)[:, BOX_FIELDS - 1] = _INITIAL_OBJECTNESS

    def forward(self, images: Tensor) -> list[Tensor]:
        """Each head's logits, by image, row, column, anchor and field."""
        outputs: list[Tensor] = []
        features = images
        for index, layer in enumerate(self.network.layers):
            match layer:
                case Convolution():
                    features = self._blocks[index](features)
                case MaxPool():
                    if any(layer.padding):
                        features = functional.pad(features, layer.padding * 2, value=-torch.inf)
                    features = functional.max_pool2d(features, layer.size, layer.stride)
                case Route():
                    parts = [outputs[source].chunk(layer.groups, 1)[layer.group] for source in layer.sources]
                    features = torch.cat(parts, 1) if len(parts) > 1 else parts[0]
                case Shortcut():
                    features = _ACTIVATIONS[layer.activation](features + outputs[layer.source])
                case Upsample():
                    features = functional.interpolate(features, scale_factor=layer.stride)
                case Yolo():
                    features = torch.unflatten(features.permute(0, 2, 3, 1), 3, (len(layer.anchors), -1))
            outputs.append(features)
        return [outputs[index] for index in self.network.heads]

    def darknet_weights(self) -> dict[int, ConvolutionWeights]:
        weights = {}
        for index, block in self._blocks.items():
            *rows, kernel = (tensor.cpu() for tensor in block.tensors())
            stacked = torch.stack(rows).numpy()
            weights[index] = ConvolutionWeights(stacked[0], stacked[1:], kernel.numpy().copy())
        return weights

    def load_darknet_weights(self, weights: dict[int, ConvolutionWeights]) -> None:
        for index, (bias, batch_norm, kernel) in weights.items():
            for tensor, array in zip(self._blocks[index].tensors(), (bias, *batch_norm, kernel), strict=True):
                tensor.copy_(torch.from_numpy(array))

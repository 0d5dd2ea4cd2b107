"""The network: a dilated MobileNet v1, an initial stage and one refinement stage."""

import torch
from torch import Tensor, nn

STRIDE = 8

# Outputs, stride and dilation. It ends at conv5_5. conv4_2 has lost its stride, and conv5_1 dilates instead.
_MOBILENET = [(64, 1, 1), (128, 2, 1), (128, 1, 1), (256, 2, 1), (256, 1, 1), (512, 1, 1), (512, 1, 2)]
_MOBILENET += [(512, 1, 1)] * 4
_REFINEMENT_BLOCKS = 5


class OpenPose(nn.Module):
    """Takes RGB from 0 to 255. Gives each stage's heatmaps (the background's last) and then its fields."""

    def __init__(self, keypoints: int, limbs: int, width: float = 1) -> None:
        super().__init__()

        def scaled(channels: int) -> int:
            return max(round(channels * width / 8), 1) * 8

        inputs, features, outputs = scaled(32), scaled(128), (keypoints + 1, 2 * limbs)
        layers = [_convolution(3, inputs, stride=2, normalised=True)]
        for channels, stride, dilation in _MOBILENET:
            layers.append(_separable(inputs, scaled(channels), stride, dilation))
            inputs = scaled(channels)
        self.backbone = nn.Sequential(*layers, _Adapter(inputs, features))
        trunk = nn.Sequential(*(_convolution(features, features) for _ in range(3)))
        self.initial = _Stage(trunk, features, scaled(512), outputs)
        sources = [features + sum(outputs)] + [features] * (_REFINEMENT_BLOCKS - 1)
        trunk = nn.Sequential(*(_WideBlock(source, features) for source in sources))
        self.refinement = _Stage(trunk, features, features, outputs)

    def forward(self, images: Tensor) -> list[tuple[Tensor, Tensor]]:
        features = self.backbone((images - 128) / 256)
        first = self.initial(features)
        return [first, self.refinement(torch.cat([features, *first], dim=1))]


class LastStage(nn.Module):
    """What a submission gives."""

    def __init__(self, network: OpenPose) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        maps: tuple[Tensor, Tensor] = self.network(images)[-1]
        return maps


class _Adapter(nn.Module):
    """Narrows the backbone's features for the stages."""

    def __init__(self, inputs: int, channels: int) -> None:
        super().__init__()
        self.narrow = _convolution(inputs, channels, 1)
        self.trunk = nn.Sequential()
        for _ in range(3):
            depthwise = nn.Conv2d(channels, channels, 3, padding=1, groups=channels, bias=False)
            self.trunk.extend([depthwise, nn.ELU(), nn.Conv2d(channels, channels, 1, bias=False), nn.ELU()])
        self.mix = _convolution(channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        features = self.narrow(features)
        mixed: Tensor = self.mix(features + self.trunk(features))
        return mixed


class _Stage(nn.Module):
    """One branch for heatmaps and fields. Only the last two layers are apart."""

    def __init__(self, trunk: nn.Module, channels: int, hidden: int, outputs: tuple[int, int]) -> None:
        super().__init__()
        self.trunk = trunk
        self.heatmaps, self.fields = (_head(channels, hidden, count) for count in outputs)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        shared = self.trunk(features)
        return self.heatmaps(shared), self.fields(shared)


class _WideBlock(nn.Module):
    """Sees as far as a 7×7 convolution: 1×1, then 3×3 and a dilated 3×3 with a residual connection."""

    def __init__(self, inputs: int, channels: int) -> None:
        super().__init__()
        self.narrow = _convolution(inputs, channels, 1)
        self.trunk = nn.Sequential(
            *(_convolution(channels, channels, dilation=dilation, normalised=True) for dilation in (1, 2))
        )

    def forward(self, features: Tensor) -> Tensor:
        features = self.narrow(features)
        summed: Tensor = features + self.trunk(features)
        return summed


def _head(channels: int, hidden: int, outputs: int) -> nn.Module:
    last = nn.Conv2d(hidden, outputs, 1)
    # Nearly all of every map is zero. Starting there keeps the first steps from killing the units before.
    for parameter in last.parameters():
        nn.init.zeros_(parameter)
    return nn.Sequential(_convolution(channels, hidden, 1), last)


def _separable(inputs: int, outputs: int, stride: int, dilation: int) -> nn.Module:
    depthwise = _convolution(inputs, inputs, stride=stride, dilation=dilation, groups=inputs, normalised=True)
    return nn.Sequential(depthwise, _convolution(inputs, outputs, 1, normalised=True))


def _convolution(
    inputs: int,
    outputs: int,
    size: int = 3,
    *,
    stride: int = 1,
    dilation: int = 1,
    groups: int = 1,
    normalised: bool = False,
) -> nn.Module:
    padding = dilation * (size // 2)
    layer = nn.Conv2d(inputs, outputs, size, stride, padding, dilation, groups, bias=not normalised)
    if normalised:
        return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))
    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    return nn.Sequential(layer, nn.ReLU(inplace=True))

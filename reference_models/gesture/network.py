"""One small separable network for both tasks, which differ in the patch and the number of classes."""

import torch
from torch import Tensor, nn

_SEPARABLE_LAYERS = (
    (16, 1), (16, 2), (32, 1), (32, 2), (32, 1), (32, 1),
    (32, 2), (32, 1), (32, 1), (32, 2), (32, 1), (16, 1),
)  # fmt: skip
"""Channels and stride."""
_STEM_CHANNELS, _DISTANCE_FEATURES, _HIDDEN = 8, 8, 24


class GestureNetwork(nn.Module):
    def __init__(self, size: tuple[int, int], classes: int) -> None:
        super().__init__()
        channels = _STEM_CHANNELS
        layers: list[nn.Module] = [
            nn.Sequential(
                nn.Conv2d(3, channels, 5, 2, 2, bias=False), nn.BatchNorm2d(channels), nn.ReLU(True)
            )
        ]
        for outputs, stride in _SEPARABLE_LAYERS:
            layers.append(_separable(channels, outputs, stride))
            channels = outputs
        self.features = nn.Sequential(*layers, nn.MaxPool2d(2), nn.Flatten())
        with torch.no_grad():
            flat = self.features.eval()(torch.zeros(1, 3, size[1], size[0])).shape[1]
        self.distance = nn.Sequential(nn.Linear(1, _DISTANCE_FEATURES), nn.ReLU())
        self.head = nn.Sequential(
            nn.Linear(flat + _DISTANCE_FEATURES, _HIDDEN),
            nn.ReLU(),
            nn.Dropout(0.3),
            nn.Linear(_HIDDEN, classes),
        )
        self.train()

    def forward(self, image: Tensor, distance: Tensor) -> Tensor:
        """Logits, from YUV with the channels last and a distance, both from 0 to 1."""
        joined = torch.cat([self.features(image.permute(0, 3, 1, 2)), self.distance(distance)], dim=1)
        logits: Tensor = self.head(joined)
        return logits


def _separable(inputs: int, outputs: int, stride: int) -> nn.Sequential:
    """A layer that halves the image has a bias in place of batch normalisation."""
    return nn.Sequential(
        nn.Conv2d(inputs, inputs, 3, stride, 1, groups=inputs, bias=False),
        nn.Conv2d(inputs, outputs, 1, bias=stride > 1),
        *([nn.BatchNorm2d(outputs)] if stride == 1 else []),
        nn.ReLU(True),
    )

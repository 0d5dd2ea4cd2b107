"""The network of section 2.3 of the TORSO-21 paper, with its 3,416,987 parameters."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

SIZE = (128, 112)
LATENT_DIMENSIONS = 300

_CHANNELS = (3, 32, 64, 64, 64)
_SMALLEST_MAP = (_CHANNELS[-1], SIZE[1] // 16, SIZE[0] // 16)


class Doubling(nn.Module):
    """Repeats each pixel 2×2 and convolves 3×3, as one 4×4 transposed convolution: 4/9 of the work."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.layer = nn.ConvTranspose2d(inputs, outputs, 3, padding=1)

    def forward(self, maps: Tensor) -> Tensor:
        folded = functional.avg_pool2d(self.layer.weight, 2, stride=1, padding=1, divisor_override=1)
        return functional.conv_transpose2d(maps, folded, self.layer.bias, stride=2, padding=1)


class Autoencoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        features = math.prod(_SMALLEST_MAP)
        self.down = nn.Sequential(
            *(
                _block(nn.Conv2d(*widths, 3, stride=2, padding=1), widths[1])
                for widths in pairwise(_CHANNELS)
            ),
            nn.Flatten(),
        )
        self.posterior = nn.Linear(features, 2 * LATENT_DIMENSIONS)
        self.expand = nn.Sequential(
            nn.Linear(LATENT_DIMENSIONS, features), nn.LeakyReLU(), nn.Unflatten(1, _SMALLEST_MAP)
        )
        self.up = nn.Sequential(
            *(_block(Doubling(*widths), widths[1]) for widths in pairwise(_CHANNELS[:0:-1])),
            Doubling(_CHANNELS[1], _CHANNELS[0]),
        )

    def encode(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """From pixels between 0 and 1 to the mean and the log variance of each latent dimension."""
        mean, log_variance = self.posterior(self.down(images)).float().chunk(2, dim=1)
        return mean, log_variance

    def decode(self, latents: Tensor) -> Tensor:
        maps = self.expand(latents).contiguous(memory_format=torch.channels_last)
        return torch.sigmoid(self.up(maps).float())


def _block(layer: nn.Module, channels: int) -> nn.Module:
    return nn.Sequential(layer, nn.BatchNorm2d(channels), nn.LeakyReLU(inplace=True))

"""A spatial-temporal graph convolutional network of nine units over the 14-point skeleton."""

import itertools

import torch
from torch import Tensor, nn

from evaluator.tracks.action.skeletons import LIMBS, POINTS

_CHANNELS = (3, 64, 64, 64, 128, 128, 128, 256, 256, 256)
_HALVING_UNITS = (4, 7)
_TEMPORAL_KERNEL = 9
_PARTITIONS = 3


class StGcn(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.input_norm = nn.BatchNorm2d(_CHANNELS[0])
        self.units = nn.Sequential(
            *(
                Unit(inputs, outputs, 2 if number in _HALVING_UNITS else 1)
                for number, (inputs, outputs) in enumerate(itertools.pairwise(_CHANNELS), start=1)
            )
        )
        self.classifier = nn.Linear(_CHANNELS[-1], classes)

    def forward(self, clips: Tensor) -> Tensor:
        """Logits, from clips × frames × points × (x, y, score)."""
        features = self.units(self.input_norm(_centred(clips).permute(0, 3, 1, 2)))
        logits: Tensor = self.classifier(features.mean(dim=(2, 3)))
        return logits


class Unit(nn.Module):
    """Each point gathers from itself and its neighbours, and then from its own past and future."""

    adjacency: Tensor

    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.register_buffer("adjacency", _adjacency(), persistent=False)
        self.importance = nn.Parameter(torch.ones(self.adjacency.numel()))
        self.layers = nn.Sequential(
            nn.Conv2d(_PARTITIONS * inputs, outputs, 1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(True),
            nn.Conv2d(
                outputs, outputs, (_TEMPORAL_KERNEL, 1), (stride, 1), (_TEMPORAL_KERNEL // 2, 0), bias=False
            ),
            nn.BatchNorm2d(outputs),
            nn.Dropout(0.5),
        )
        self.shortcut: nn.Module = nn.Identity()
        if inputs != outputs:
            self.shortcut = nn.Sequential(
                nn.Conv2d(inputs, outputs, 1, (stride, 1), bias=False), nn.BatchNorm2d(outputs)
            )

    def forward(self, features: Tensor) -> Tensor:
        clips, _, frames, points = features.shape
        weights = self.adjacency * self.importance.view_as(self.adjacency)
        gathered = (weights @ features.permute(0, 2, 3, 1)).reshape(clips, frames, points, -1)
        return torch.relu(self.layers(gathered.permute(0, 3, 1, 2)) + self.shortcut(features))


def _adjacency() -> Tensor:
    """Three rows for each point: itself, its neighbours nearer the neck, and those further out."""
    links = torch.zeros(len(POINTS), _PARTITIONS, len(POINTS))
    links[:, 0] = torch.eye(len(POINTS))
    for inner, outer in LIMBS:
        links[outer, 1, inner] = links[inner, 2, outer] = 1
    return (links / links.sum(dim=(1, 2), keepdim=True)).reshape(-1, len(POINTS))


def _centred(clips: Tensor) -> Tensor:
    """Where the robot is in the picture, and how large, says nothing about what it does."""
    is_found = (clips[..., 2:] > 0).to(clips.dtype)

    def mean(values: Tensor) -> Tensor:
        return (values * is_found).sum((1, 2), keepdim=True) / is_found.sum((1, 2), keepdim=True).clamp(min=1)

    offsets = clips[..., :2] - mean(clips[..., :2])
    spread = mean((offsets * offsets).sum(3, keepdim=True)).sqrt().clamp(min=1e-6)
    # Pose estimators differ in their scores, so only whether there is one counts.
    return torch.cat([offsets / spread * is_found, is_found], dim=3)

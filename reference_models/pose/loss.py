"""OpenPose's loss: the squared error of every stage's maps."""

from collections.abc import Sequence

import torch
from torch import Tensor

from reference_models.pose.network import OpenPose

_HEATMAP_WEIGHT = 4
"""A limb covers several times the cells of a peak, and has two fields."""


def pose_loss(network: OpenPose, batch: Sequence[Tensor]) -> Tensor:
    """Robots without labelled keypoints, and crowds, are masked out."""
    images, heatmaps, fields, counted = batch
    errors = [
        weight * ((drawn.float() - wanted).square() * counted).sum()
        for stage in network(images.permute(0, 3, 1, 2).float())
        for drawn, wanted, weight in zip(stage, (heatmaps, fields), (_HEATMAP_WEIGHT, 1), strict=True)
    ]
    return torch.stack(errors).sum() / (2 * len(images))

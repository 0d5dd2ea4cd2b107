"""The detectors' loss: CIoU for the boxes, and cross-entropy for objectness and classes."""

import math
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from evaluator.budget.darknet_layers import BOX_FIELDS, Network, Yolo

_BOX_WEIGHT = 3.0
_CLASS_WEIGHT = 0.5
# A label trains its best anchor, and any other whose sides are within this factor of its own.
_ANCHOR_FACTOR = 2.0
# A cell answers for centres in this share of its reach: the rest would need a saturated sigmoid.
_USABLE_REACH = 0.85
_EPSILON = 1e-7


def detection_loss(network: Network, logits: list[Tensor], labels: Tensor) -> Tensor:
    """`labels` has a row of image, class, centre x and y, width and height each, in pixels of the input."""
    heads = list(network.heads.values())
    _, height, width = network.input
    cells = [labels.new_tensor([width / head.shape.width, height / head.shape.height]) for head in heads]
    misfits = [_misfit(labels[:, 4:], labels.new_tensor(head.anchors)) for head in heads]
    tolerated = torch.cat(misfits, 1).amin(1, keepdim=True).clamp(min=math.log(_ANCHOR_FACTOR))
    matches = [
        _assign(head, labels[:, 0].long(), labels[:, 2:4] / cell, misfit, misfit <= tolerated)
        for head, cell, misfit in zip(heads, cells, misfits, strict=True)
    ]
    matched = torch.cat([rows for rows, _ in matches])
    weights = _balance(labels[:, 1].long(), matched, heads[0].classes)
    losses = [
        _head_loss(head, head_logits.float(), cell, labels[rows], weights[rows], places)
        for head, head_logits, cell, (rows, places) in zip(heads, logits, cells, matches, strict=True)
    ]
    return torch.stack(losses).sum() / max(len(matched), len(logits[0]))


def _balance(classes: Tensor, matched: Tensor, class_count: int) -> Tensor:
    """A weight per label. Each class counts alike in the score, so common ones must not drown the rest."""
    weights = (classes[matched].bincount(minlength=class_count) + 1.0)[classes] ** -0.5
    return weights / weights[matched].mean()


def _misfit(sizes: Tensor, anchors: Tensor) -> Tensor:
    """By label and anchor, the logarithm of the larger factor between their sides."""
    return (sizes[:, None] / anchors).log().abs().amax(2)


def _assign(
    head: Yolo, images: Tensor, centres: Tensor, misfit: Tensor, fitting: Tensor
) -> tuple[Tensor, Tensor]:
    """Pairs labels with places (image, row, column, anchor). A place goes to the label that suits it best."""
    _, height, width = head.shape
    steps = torch.arange(-1, 2, device=centres.device)
    neighbours = torch.cartesian_prod(steps, steps)
    limits = neighbours.new_tensor([width, height])
    cells = centres.long().clamp(min=0).minimum(limits - 1)[:, None] + neighbours
    distance = (cells + 0.5 - centres[:, None]).abs().amax(2)
    near = (distance < _USABLE_REACH * head.reach / 2) | (neighbours == 0).all(1)
    near &= ((cells >= 0) & (cells < limits)).all(2)

    rows, neighbour, anchor = (near[:, :, None] & fitting[:, None]).nonzero(as_tuple=True)
    x, y = cells[rows, neighbour].T
    slot = ((images[rows] * height + y) * width + x) * len(head.anchors) + anchor
    order = (distance[rows, neighbour] + misfit[rows, anchor]).argsort(stable=True)
    order = order[slot[order].argsort(stable=True)]
    winners = order[slot[order].diff(prepend=slot.new_tensor([-1])) > 0]
    return rows[winners], torch.stack([images[rows], y, x, anchor])[:, winners]


def _head_loss(
    head: Yolo, logits: Tensor, cell: Tensor, labels: Tensor, weights: Tensor, places: Tensor
) -> Tensor:
    where = tuple(places)
    chosen, objectness = logits[where], logits[..., BOX_FIELDS - 1]
    iou, complete = complete_iou(decode_boxes(head, chosen, places, cell), labels[:, 2:])
    # Objectness learns the overlap, so that NMS keeps the best placed box.
    overlaps = torch.zeros_like(objectness).index_put_(where, iou.detach())
    emphasis = torch.ones_like(objectness).index_put_(where, weights)
    classes = (labels[:, 1:2] == torch.arange(head.classes, device=labels.device)).float()
    cross_entropy = partial(binary_cross_entropy_with_logits, reduction="sum")
    return (
        _BOX_WEIGHT * (weights * (1 - complete)).sum()
        + cross_entropy(objectness, overlaps, emphasis)
        + _CLASS_WEIGHT * cross_entropy(chosen[:, BOX_FIELDS:], classes, weights[:, None])
    )


def decode_boxes(head: Yolo, logits: Tensor, places: Tensor, cell: Tensor) -> Tensor:
    """Centres and sizes in pixels, from the logits at the given places."""
    _, y, x, anchor = places
    centres = (torch.stack([x, y], 1) + 0.5 + head.reach * (logits[:, :2].sigmoid() - 0.5)) * cell
    factors = (2 * logits[:, 2:4].sigmoid()) ** 2 if head.bounded_size else logits[:, 2:4].clamp(max=10).exp()
    return torch.cat([centres, factors * logits.new_tensor(head.anchors)[anchor]], 1)


def complete_iou(boxes: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """The IoU of each pair of centres and sizes, and its CIoU (Zheng et al., 2020)."""
    pair = torch.stack([boxes, labels])
    centres, sizes = pair[..., :2], pair[..., 2:]
    starts, ends = centres - sizes / 2, centres + sizes / 2
    overlap = (ends.amin(0) - starts.amax(0)).clamp(min=0).prod(1)
    iou = overlap / (sizes.prod(2).sum(0) - overlap + _EPSILON)
    diagonal = (ends.amax(0) - starts.amin(0)).square().sum(1) + _EPSILON
    distance = (centres[0] - centres[1]).square().sum(1)
    angles = torch.atan2(sizes[..., 0], sizes[..., 1])
    aspect = 4 / math.pi**2 * (angles[0] - angles[1]).square()
    trade_off = (aspect / (1 - iou + aspect + _EPSILON)).detach()
    return iou, iou - distance / diagonal - trade_off * aspect

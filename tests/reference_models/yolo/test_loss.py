import math

import numpy as np
import pytest
from pycocotools import mask

from evaluator.budget.darknet_cfg import parse_cfg
from tests.support.detectors import built_in_cfg

torch = pytest.importorskip("torch")

from reference_models.yolo.loss import complete_iou, decode_boxes, detection_loss  # noqa: E402


def test_iou_is_pycocotools():
    boxes, labels = np.random.default_rng(0).uniform(1, 20, (2, 200, 4))
    corners = [np.hstack([each[:, :2] - each[:, 2:] / 2, each[:, 2:]]) for each in (boxes, labels)]
    iou, _ = complete_iou(torch.from_numpy(boxes), torch.from_numpy(labels))
    np.testing.assert_allclose(iou, mask.iou(*corners, [0] * 200).diagonal(), atol=1e-6)


def test_ciou_charges_for_distance_and_shape():
    _, complete = complete_iou(torch.tensor([[1.0, 1, 2, 2]]), torch.tensor([[2.0, 1, 4, 2]]))
    aspect = 4 / math.pi**2 * (math.atan(2) - math.atan(1)) ** 2
    assert complete.item() == pytest.approx(0.5 - 1 / 20 - aspect**2 / (0.5 + aspect), abs=1e-6)


@pytest.mark.parametrize("name", ["small", "yolov4-tiny", "yolov4"])
def test_its_minimum_is_the_labels_and_nothing_else(name):
    network = parse_cfg(built_in_cfg(name, (96, 64)), name)
    heads = list(network.heads.values())
    labels = torch.tensor([[0, 3, 0.5, 63.5, 5, 3], [0, 1, 70, 30, 3, 50], [1, 2, 40, 33, 60, 45]])
    logits = [
        torch.zeros(2, head.shape.height, head.shape.width, len(head.anchors), 12, requires_grad=True)
        for head in heads
    ]
    optimizer = torch.optim.Adam(logits, 0.15)
    for _ in range(100):
        optimizer.zero_grad()
        detection_loss(network, logits, labels).backward()
        optimizer.step()

    found = set()
    for head, values in zip(heads, logits, strict=True):
        places = (values[..., 4] > 0).nonzero().T
        chosen = values[tuple(places)].detach()
        boxes = decode_boxes(head, chosen, places, torch.tensor(96 / head.shape.width))
        for image, box, scores in zip(places[0], boxes, chosen[:, 5:], strict=True):
            iou, _ = complete_iou(box.expand(3, 4), labels[:, 2:])
            assert iou.max() > 0.6
            assert [image, scores.argmax()] == labels[iou.argmax(), :2].tolist()
            found.add(iou.argmax().item())
    assert found == {0, 1, 2}


def test_a_batch_without_labels_only_lowers_objectness():
    network = parse_cfg(built_in_cfg("small", (32, 32)), "small")
    logits = [
        torch.zeros(1, head.shape.height, head.shape.width, len(head.anchors), 12, requires_grad=True)
        for head in network.heads.values()
    ]
    detection_loss(network, logits, torch.zeros(0, 6)).backward()
    for values in logits:
        assert (values.grad[..., 4] > 0).all()
        assert values.grad.count_nonzero() == values[..., 4].numel()

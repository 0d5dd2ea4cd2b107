"""The exported graph against OpenCV's darknet reader, and against the module that is trained."""

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest

from reference_models.yolo.detector import read_folder
from reference_models.yolo.onnx_graph import to_onnx
from tests.support.detectors import built_in_cfg, write_random_darknet

# What teams' networks have and the built-in ones lack.
ODD_CFG = """
[net]
width=48
height=32
channels=3
[convolutional]
batch_normalize=1
filters=8
size=3
stride=2
pad=1
activation=swish
[maxpool]
size=2
stride=1
[convolutional]
filters=8
size=3
groups=4
padding=1
activation=relu
[dropout]
probability=.2
[shortcut]
from=-3
activation=linear
[maxpool]
size=3
stride=2
[convolutional]
filters=24
size=1
activation=logistic
[yolo]
mask=0,1
anchors=4,6, 12,9
num=2
classes=7
scale_x_y=2
new_coords=1
"""


def run_graph(detector, images):
    graph = to_onnx(detector)
    onnx.checker.check_model(graph)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    return [
        as_darknet_rows(detector.network, session.run(None, {"image": image[None]})[0][0]) for image in images
    ]


def as_darknet_rows(network, detections):
    """A row per box in fractions of the image, by head, cell and anchor."""
    rows, start = [], 0
    for head in network.heads.values():
        count = len(head.anchors) * head.shape.height * head.shape.width
        rows.append(detections[:, start : start + count].reshape(len(detections), len(head.anchors), -1).T)
        start += count
    joined = np.concatenate([part.reshape(-1, len(detections)) for part in rows])
    joined[:, :4] /= [network.input.width, network.input.height] * 2
    return joined


def run_opencv(folder, image):
    cfg = folder / "opencv.txt"
    cfg.write_text((folder / "config.cfg").read_text().replace("[yolo]", "[yolo]\nthresh=0"))
    net = cv2.dnn.readNetFromDarknet(str(cfg), str(folder / "yolo_weights.weights"))
    net.setInput(cv2.dnn.blobFromImage(image, 1 / 255))
    return np.delete(np.concatenate(net.forward(net.getUnconnectedOutLayersNames())), 4, axis=1)


def two_images(network):
    """Blocks of colour: plain noise averages out to the same grey in a deep network."""
    _, height, width = network.input
    blocks = np.random.default_rng(1).integers(0, 256, (2, height // 16, width // 16, 3), np.uint8)
    grain = np.random.default_rng(2).integers(0, 32, (height, width, 3), np.uint8)
    return blocks.repeat(16, 1).repeat(16, 2) ^ grain


@pytest.mark.parametrize(
    "cfg",
    [
        pytest.param(built_in_cfg("yolov4-tiny"), id="yolov4-tiny"),
        pytest.param(built_in_cfg("yolov4-tiny", (160, 96)), id="not square"),
        pytest.param(built_in_cfg("yolov4"), id="yolov4", marks=pytest.mark.slow),
        pytest.param(built_in_cfg("small"), id="small"),
        pytest.param(ODD_CFG, id="other layers"),
        pytest.param(
            ODD_CFG.replace("channels=3", "channels=3\n[maxpool]\nsize=2\nstride=2"), id="pooling first"
        ),
    ],
)
def test_raw_detections_are_opencvs(tmp_path, cfg):
    detector = read_folder(write_random_darknet(tmp_path, cfg))
    images = two_images(detector.network)
    ours, on_another_image = run_graph(detector, images)
    np.testing.assert_allclose(ours, run_opencv(tmp_path, images[0]), rtol=0, atol=1e-3, equal_nan=False)
    assert np.abs(ours - on_another_image).max() > 0.01


@pytest.mark.parametrize(
    "cfg",
    [
        pytest.param(built_in_cfg("yolov4-tiny", (96, 64)), id="yolov4-tiny"),
        pytest.param(built_in_cfg("yolov4", (96, 64)), id="yolov4", marks=pytest.mark.slow),
        pytest.param(built_in_cfg("small"), id="small"),
        pytest.param(ODD_CFG, id="other layers"),
        pytest.param(
            ODD_CFG.replace("channels=3", "channels=3\n[maxpool]\nsize=2\nstride=2"), id="pooling first"
        ),
    ],
)
def test_training_sees_the_boxes_that_the_graph_gives(tmp_path, cfg):
    torch = pytest.importorskip("torch")
    from reference_models.yolo.loss import decode_boxes
    from reference_models.yolo.module import DarknetModule

    detector = read_folder(write_random_darknet(tmp_path, cfg))
    network, image = detector.network, two_images(detector.network)[0]
    module = DarknetModule(network).eval().requires_grad_(False)
    module.load_darknet_weights(detector.weights)
    rows = []
    for head, logits in zip(
        network.heads.values(), module(torch.from_numpy(cv2.dnn.blobFromImage(image, 1 / 255))), strict=True
    ):
        places = torch.ones(logits.shape[:4]).nonzero().T
        flat = logits.flatten(0, 3)
        boxes = decode_boxes(head, flat, places, torch.tensor(network.input.width / head.shape.width))
        boxes /= torch.tensor([network.input.width, network.input.height] * 2)
        rows.append(torch.cat([boxes, flat[:, 4:5].sigmoid() * flat[:, 5:].sigmoid()], 1))
    np.testing.assert_allclose(torch.cat(rows), run_graph(detector, [image])[0], rtol=1e-4, atol=1e-4)
    for index, layer in module.darknet_weights().items():
        for part, original in zip(layer, detector.weights[index], strict=True):
            np.testing.assert_array_equal(part, original)

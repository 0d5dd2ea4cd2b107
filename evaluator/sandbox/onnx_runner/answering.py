"""Which code turns a network's outputs into each track's answers."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from evaluator.errors import Refused
from evaluator.sandbox.frame_protocol import Answer, FrameFormat, Pixels, Setup
from evaluator.sandbox.onnx_runner.classification import Classifier
from evaluator.sandbox.onnx_runner.detection import Detector
from evaluator.sandbox.onnx_runner.network import Network
from evaluator.sandbox.onnx_runner.pose import PoseEstimator
from evaluator.sandbox.onnx_runner.segmentation import Segmenter

Answerer = Callable[[Pixels, Mapping[str, Any]], Answer]

ANSWERERS: dict[str, Callable[[Network, Setup], Answerer]] = {
    "action": Classifier,
    "gesture": Classifier,
    "detection": Detector,
    "pose": PoseEstimator,
    "segmentation": Segmenter,
}
_WITHOUT_IMAGES = {"action"}


def load_model(path: Path, setup: Setup) -> tuple[FrameFormat, Answerer]:
    if setup.track not in ANSWERERS:
        raise Refused(f"The {setup.track} track takes no ONNX files. Send a container or predictions.")
    network = Network(path, setup, takes_image=setup.track not in _WITHOUT_IMAGES)
    answerer = ANSWERERS[setup.track](network, setup)
    return network.image.frame_format() if network.takes_image else FrameFormat(), answerer

"""A detector as an ONNX submission."""

import onnx

from evaluator.budget.darknet_count import count_network
from evaluator.budget.darknet_layers import Network
from evaluator.sandbox.frame_protocol import Colour, FrameFormat
from reference_models.submission_file import with_settings
from reference_models.yolo.detector import Detector
from reference_models.yolo.onnx_graph import to_onnx

_DARKNET_MARGIN = 127
_SMALL_FLOPS = 1e9


def frame_format(network: Network) -> FrameFormat:
    """How frames reach the network, in training and in a run alike."""
    channels, height, width = network.input
    colour: Colour = "rgb" if channels == 3 else "grey"
    return FrameFormat(
        width, height, colour, "letterbox" if network.letterbox else "stretch", _DARKNET_MARGIN
    )


def as_submission(detector: Detector) -> onnx.ModelProto:
    """The graph, with its model.toml inside."""
    frames = frame_format(detector.network)
    settings = {
        "classes": detector.classes,
        "output": "ultralytics",
        "colour": frames.colour,
        "layout": "nhwc",
        "scale": 1,
        "resize": frames.fit,
        **({"pad": frames.pad} if frames.fit == "letterbox" else {}),
        "coordinates": "pixels",
        # Faint boxes add a little AP, but sorting them out takes a share of a small network's time.
        "min_score": 0.05 if count_network(detector.network).flops < _SMALL_FLOPS else 0.005,
        "nms_iou": 0.45,
        "multi_label": True,
    }
    return with_settings(to_onnx(detector), settings)

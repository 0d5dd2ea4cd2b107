"""The trained weights that come with torsobench. docs/baselines.md has the commands that made them."""

from pathlib import Path


def small_detector_path() -> Path:
    """An ONNX submission, trained on synthetic scenes only."""
    return Path(__file__).with_name("small_detector.onnx")

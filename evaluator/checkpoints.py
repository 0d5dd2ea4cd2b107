"""Tells a PyTorch checkpoint, which is a zip too, from the archives that we read."""

from collections.abc import Iterable

HOW_TO_EXPORT = "Export a network to ONNX first, such as with `yolo export model=best.pt format=onnx`."


def is_checkpoint(zipped_names: Iterable[str]) -> bool:
    files = {name.partition("/")[2] for name in zipped_names}
    return {"data.pkl", "version"} <= files

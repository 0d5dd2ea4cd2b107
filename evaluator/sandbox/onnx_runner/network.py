"""A submitted graph, loaded and ready for frames."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.sandbox.frame_protocol import Pixels, Setup
from evaluator.sandbox.onnx_runner.feeds import ExtraFeed, GraphInput, ImageFeed, image_input
from evaluator.sandbox.onnx_runner.package import Package, read_package
from evaluator.sandbox.onnx_runner.session import open_session
from evaluator.sandbox.onnx_runner.settings import read_settings
from evaluator.text import did_you_mean, printable, quoted

Outputs = Sequence[NDArray[Any]]


class Network:
    def __init__(self, path: Path, setup: Setup, *, takes_image: bool = True) -> None:
        package = read_package(path)
        self._session = _load(package, setup.cores)
        inputs = [GraphInput(one.name, one.shape, one.type) for one in self._session.get_inputs()]
        names = [one.name for one in inputs]
        self.settings = read_settings(
            package.settings, self._session.get_modelmeta().custom_metadata_map, names
        )
        for name in self.settings.inputs.keys() - names:
            raise Refused(f"model.toml: the graph has no input {quoted(name)}.{did_you_mean(name, names)}")

        self._feeds: dict[str, NDArray[Any]] = {}
        self.takes_image = takes_image
        if takes_image:
            image = image_input(inputs, self.settings)
            self.image = ImageFeed(image, self.settings)
            self._feeds[image.name] = self.image.tensor
        # Where there is one thing to feed and one place for it, its name does not matter.
        only = setup.inputs[0] if not takes_image and len(inputs) == len(setup.inputs) == 1 else None
        others = [one for one in inputs if one.name not in self._feeds]
        extras = {one.name: ExtraFeed(one, self.settings, setup.inputs, only) for one in others}
        self._extras = list(extras.values())
        self._feeds |= {name: one.tensor for name, one in extras.items()}
        self._output_names = [one.name for one in self._session.get_outputs()]

    def sample_outputs(self) -> dict[str, NDArray[Any]]:
        """The tensors for a grey frame, by name. Declared output shapes are often missing or wrong."""
        if self.takes_image:
            image = self.image
            image.fill(np.full((image.height, image.width, image.channels), 128, np.uint8))
        outputs = zip(self._output_names, self._infer(self._output_names), strict=True)
        return {name: output for name, output in outputs if isinstance(output, np.ndarray)}

    def run(self, pixels: Pixels, inputs: Mapping[str, Any], output_names: list[str]) -> Outputs:
        if self.takes_image:
            self.image.fill(pixels)
        for extra in self._extras:
            extra.fill(inputs)
        return self._infer(output_names)

    def _infer(self, output_names: list[str]) -> Outputs:
        try:
            outputs: Outputs = self._session.run(output_names, self._feeds)
        except Exception as error:  # onnxruntime's errors share no other base.
            raise Refused(f"onnxruntime could not run the graph: {_cause(error)}") from None
        return outputs


def _load(package: Package, cores: int) -> Any:
    try:
        return open_session(package.graph, threads=cores, weights=package.weights)
    except Exception as error:
        if re.search("external (data|init)|file_size|weakly_canonical", str(error), re.IGNORECASE):
            raise Refused(
                "The graph keeps its weights in another file, which the submission does not hold in full. "
                "Zip the .onnx file together with that file (often NAME.onnx.data), or export it as one file."
            ) from None
        raise Refused(f"onnxruntime could not load the graph: {_cause(error)} Export it again.") from None


def _cause(error: Exception) -> str:
    return printable(re.sub(r"^\[ONNXRuntimeError\] : \d+ : \w+ : ", "", " ".join(str(error).split())), 600)

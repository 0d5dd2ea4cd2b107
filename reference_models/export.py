"""A PyTorch module as an ONNX submission."""

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from reference_models.submission_file import with_settings

_OPSET = 17


def export_module(
    module: nn.Module, inputs: Mapping[str, Tensor], outputs: Sequence[str], settings: Mapping[str, Any]
) -> onnx.ModelProto:
    """`inputs` has an example of each argument, by its name in the graph. `settings` is its model.toml."""
    file = io.BytesIO()
    with warnings.catch_warnings():
        # PyTorch's newer exporter would need two more packages, and is far slower to start.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            opset_version=_OPSET,
            dynamo=False,
        )
    return with_settings(onnx.load_from_string(file.getvalue()), settings)

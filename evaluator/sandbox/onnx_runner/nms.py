"""Non-maximum suppression by onnxruntime's own operator: a loop in Python would outlast a small network."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaluator.sandbox.onnx_runner.protobuf import field
from evaluator.sandbox.onnx_runner.session import open_session

_FLOAT, _INT64 = 1, 7
_INT_ATTRIBUTE = 2


class Suppression:
    def __init__(self, *, iou: float, min_score: float, per_class: int) -> None:
        limits = {"most": np.int64(per_class), "iou": np.float32(iou), "least": np.float32(min_score)}
        self._run = open_session(_graph(limits)).run

    def __call__(self, boxes: NDArray[np.float32], scores: NDArray[np.float32]) -> NDArray[np.int64]:
        """Takes rows of centre and size, and a row of scores per class. Gives rows of 0, class and box."""
        kept: NDArray[np.int64] = self._run(["kept"], {"boxes": boxes[None], "scores": scores[None]})[0]
        return kept


def _graph(limits: dict[str, Any]) -> bytes:
    """The field numbers are those of onnx.proto."""
    node = field(
        1,
        *(field(1, name.encode()) for name in ("boxes", "scores", *limits)),
        field(2, b"kept"),
        field(4, b"NonMaxSuppression"),
        field(5, field(1, b"center_point_box"), field(3, 1), field(20, _INT_ATTRIBUTE)),
    )
    constants = (
        field(
            5,
            field(2, _FLOAT if value.dtype.kind == "f" else _INT64),
            field(8, name.encode()),
            field(9, value.tobytes()),
        )
        for name, value in limits.items()
    )
    ends = (
        field(number, field(1, name), field(2, field(1, field(1, element))))
        for number, name, element in ((11, b"boxes", _FLOAT), (11, b"scores", _FLOAT), (12, b"kept", _INT64))
    )
    ir_version, opset = field(1, 7), field(8, field(2, 11))
    return ir_version + field(7, node, field(2, b"nms"), *constants, *ends) + opset

"""`python -P -m evaluator.sandbox.onnx_runner MODEL`"""

import gc
import sys
from pathlib import Path

from evaluator.errors import Refused
from evaluator.sandbox.frame_protocol import Channel
from evaluator.sandbox.onnx_runner.answering import load_model


def main(model: Path) -> None:
    channel = Channel()
    try:
        wanted, answer = load_model(model, channel.setup)
        # A full collection of all that was imported would land in some frame's time.
        gc.freeze()
        channel.serve(wanted, answer)
    except Refused as refusal:
        channel.refuse(str(refusal))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

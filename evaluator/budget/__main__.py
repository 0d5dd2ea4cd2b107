"""`python -P -m evaluator.budget MODEL...`: a line of JSON each. It runs inside the sandbox."""

import json
import sys
from pathlib import Path

from evaluator.budget.onnx_count import count_model
from evaluator.errors import Refused


def main(models: list[str]) -> int:
    status = 0
    for model in models:
        try:
            count = count_model(Path(model))
            print(json.dumps({"flops": count.flops, "parameters": count.parameters}))
        except Refused as refusal:
            print(json.dumps({"error": str(refusal)}))
            status = 2
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

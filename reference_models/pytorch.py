"""PyTorch is an extra. This module can be imported without it."""

from importlib.util import find_spec

from evaluator.errors import Refused


def require_pytorch(purpose: str) -> None:
    if find_spec("torch") is None:
        raise Refused(
            f"{purpose} needs PyTorch, which is in the extra `models`. Install torsobench again with it: "
            "in a checkout, `pipx install --force '.[models]'` or `uv tool install --force '.[models]'`."
        )

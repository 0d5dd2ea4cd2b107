"""Muon for kernels and matrices, and AdamW for the rest.

Convolutional networks learn several times faster with it than with AdamW alone, which a CPU needs.
"""

from typing import Any

import torch
from torch import Tensor, nn

_WEIGHT_DECAY = 0.03
_GRADIENT_LIMIT = 10.0


class Optimizer:
    def __init__(self, model: nn.Module) -> None:
        self._parameters = list(model.parameters())
        # Muon takes only matrices, so it works on a view of each kernel.
        self._views = {kernel: _as_matrix(kernel) for kernel in self._parameters if kernel.ndim > 1}
        vectors = [vector for vector in self._parameters if vector.ndim <= 1]
        self._parts: tuple[torch.optim.Optimizer, ...] = (
            torch.optim.Muon(
                [*self._views.values()], weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"
            ),
            torch.optim.AdamW(vectors, betas=(0.9, 0.99), weight_decay=0, fused=True),
        )

    def descend(self, loss: Tensor, learning_rate: float) -> None:
        for parameter in self._parameters:
            parameter.grad = None
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self._parameters, _GRADIENT_LIMIT)
        for kernel, view in self._views.items():
            # Autograd lays a gradient out in memory as its parameter is.
            view.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        for part in self._parts:
            part.param_groups[0]["lr"] = learning_rate
            part.step()

    def state(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def restore(self, state: list[dict[str, Any]]) -> None:
        for part, saved in zip(self._parts, state, strict=True):
            part.load_state_dict(saved)


def _as_matrix(tensor: Tensor) -> Tensor:
    """A row per output, with the rest in the order of the memory: channels may come first or last."""
    columns = tensor[0].numel()
    return tensor.detach().as_strided((len(tensor), columns), (columns, 1))

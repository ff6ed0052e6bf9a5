"""Muon for convolutions, with AdamW for the other weights. On these scenes it needs far fewer steps than AdamW alone.

`torch.optim.Muon` takes only 2-D weights, and computes in bf16, which most CPUs have to emulate.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.95
_WEIGHT_DECAY = 0.05
_ADAM_UPDATE_RMS = 0.2  # Muon's updates are scaled to this, so that one learning rate serves both
# The published coefficients and iteration count of Muon's Newton-Schulz polynomial.
_COEFFICIENTS, _ITERATION_COUNT = (3.4445, -4.775, 2.0315), 5


class Optimizer:
    def __init__(self, hidden_weights: list[nn.Parameter], other_weights: list[nn.Parameter]) -> None:
        self._hidden_weights = hidden_weights
        self._momenta = [torch.zeros_like(weight) for weight in hidden_weights]
        self._adam = torch.optim.AdamW(other_weights, betas=(0.9, 0.98), weight_decay=0, fused=True)

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        self._adam.param_groups[0]["lr"] = learning_rate
        self._adam.step()
        for weight, momentum in zip(self._hidden_weights, self._momenta, strict=True):
            momentum.lerp_(weight.grad, 1 - _MOMENTUM)
            update = _orthogonalize_matrix(weight.grad.lerp(momentum, _MOMENTUM).flatten(1))
            step_size = learning_rate * _ADAM_UPDATE_RMS * math.sqrt(max(update.shape))
            weight.mul_(1 - learning_rate * _WEIGHT_DECAY).sub_(update.reshape(weight.shape), alpha=step_size)

    def state_dict(self) -> dict[str, Any]:
        return {"momenta": self._momenta, "adam": self._adam.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._momenta = state["momenta"]
        self._adam.load_state_dict(state["adam"])


def _orthogonalize_matrix(matrix: Tensor) -> Tensor:
    """Return `matrix`, which has no more rows than columns, with its singular values brought near 1."""
    linear, cubic, quintic = _COEFFICIENTS
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_ITERATION_COUNT):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix

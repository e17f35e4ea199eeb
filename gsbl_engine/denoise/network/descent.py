"""Adam in the eigenbasis of each layer's gradients (SOAP; Vyas et al. 2024).

The features of a small network are nearly collinear, which plain Adam crawls through.
"""

from __future__ import annotations

import torch
from torch import Tensor

_MOMENTUM, _MEMORY = 0.9, 0.98
_STEPS_BETWEEN_BASES = 10


class Descent:
    def __init__(self, parameters: list[Tensor]) -> None:
        self._parameters = parameters
        self._layers = [_Layer(_matrix(one)) for one in parameters]
        self._steps = 0

    def step(self, loss: Tensor, rate: float) -> None:
        gradients = torch.autograd.grad(loss, self._parameters)
        renew = self._steps % _STEPS_BETWEEN_BASES == 0
        self._steps += 1
        rate *= (1 - _MEMORY**self._steps) ** 0.5 / (1 - _MOMENTUM**self._steps)
        for parameter, layer, gradient in zip(
            self._parameters, self._layers, gradients, strict=True
        ):
            _matrix(parameter).sub_(layer.direction(_matrix(gradient), renew), alpha=rate)


class _Layer:
    """Only the side that faces the features is rotated: the other may be one row per dataset."""

    def __init__(self, matrix: Tensor) -> None:
        self._mean, self._square = torch.zeros_like(matrix), torch.zeros_like(matrix)
        self._gram = matrix.new_zeros(matrix.shape[1], matrix.shape[1])
        self._basis = self._gram

    def direction(self, gradient: Tensor, renew: bool) -> Tensor:
        self._gram.lerp_(gradient.T @ gradient, 1 - _MEMORY)
        if renew:
            self._basis = torch.linalg.eigh(self._gram.cpu().double())[1].float().to(gradient)
        self._mean.lerp_(gradient, 1 - _MOMENTUM)
        self._square.lerp_((gradient @ self._basis) ** 2, 1 - _MEMORY)
        return (self._mean @ self._basis / (self._square.sqrt() + 1e-12)) @ self._basis.T


def _matrix(tensor: Tensor) -> Tensor:
    """A view with one row for each unit; a bias is one column."""
    return tensor.detach().view(-1, tensor.shape[-1] if tensor.dim() > 1 else 1)

"""The learned vector field, and its Runge-Kutta step."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import elu, linear

from gsbl_engine.core.study import Variables
from gsbl_engine.core.value import Array

WIDTHS = (32, 32, 32)


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


class Field:
    """Three ELU layers that all datasets share, and an output layer for each dataset.

    That mirrors the equations, which share terms and differ in coefficients. The output layer
    also sees the arguments themselves. At second order it gives the accelerations alone.
    """

    def __init__(self, variables: Variables, datasets: int, rng: np.random.Generator) -> None:
        self.states, self.order, self.device = len(variables.states), variables.order, best_device()
        arguments = len(variables.phase) + len(variables.inputs)
        self.layers = [
            (
                self._parameter(rng.normal(0, narrow**-0.5, (wide, narrow))),
                self._parameter(rng.normal(0, 0.5, wide)),
            )
            for narrow, wide in pairwise((arguments, *WIDTHS))
        ]
        features = WIDTHS[-1] + arguments + 1
        self.output = self._parameter(np.zeros((datasets, self.states, features)))

    @property
    def parameters(self) -> list[Tensor]:
        return [*(part for layer in self.layers for part in layer), self.output]

    def tensor(self, array: Array) -> Tensor:
        """Narrowed before it is moved, since Apple's GPUs have no double precision."""
        return torch.tensor(array, dtype=torch.float32).to(self.device)

    def output_for(self, dataset: Array) -> Tensor:
        """The output layer of each row's dataset, (rows, states, features)."""
        # Not `index_select`, whose gradient on CUDA is summed in an order that varies.
        return self.output[torch.tensor(dataset, device=self.device)]

    def rates(self, phase: Tensor, inputs: Tensor, output: Tensor) -> Tensor:
        """The time derivative of `phase`, (rows, phase)."""
        hidden = arguments = torch.cat([phase, inputs], dim=1)
        for weight, bias in self.layers:
            hidden = elu(linear(hidden, weight, bias))
        features = torch.cat([hidden, arguments, torch.ones_like(phase[:, :1])], dim=1)
        top = (output * features[:, None]).sum(dim=2)
        return top if self.order == 1 else torch.cat([phase[:, self.states :], top], dim=1)

    def increment(self, phase: Tensor, step: Tensor, inputs: Tensor, output: Tensor) -> Tensor:
        """The change over one RK4 step. `step` is (rows, 1) and `inputs` is (rows, 3, inputs).

        Unlike the new state, the change keeps its digits in single precision.
        """
        half = step / 2
        first = self.rates(phase, inputs[:, 0], output)
        second = self.rates(phase.addcmul(half, first), inputs[:, 1], output)
        third = self.rates(phase.addcmul(half, second), inputs[:, 1], output)
        fourth = self.rates(phase.addcmul(step, third), inputs[:, 2], output)
        return step / 6 * (first + fourth).add(second + third, alpha=2)

    def _parameter(self, array: Array) -> Tensor:
        return self.tensor(array).requires_grad_()


def to_array(tensor: Tensor) -> Array:
    return tensor.detach().cpu().numpy().astype(float)

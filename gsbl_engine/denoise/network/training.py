"""The course of the training: gradient steps on the field, in turn with steps on the noise."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch

from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.signals import Denoised
from gsbl_engine.core.training import Cleaned, Training
from gsbl_engine.core.value import Array
from gsbl_engine.denoise.network.descent import Descent
from gsbl_engine.denoise.network.field import Field, to_array
from gsbl_engine.denoise.network.loss import window_loss
from gsbl_engine.denoise.network.nodes import Nodes
from gsbl_engine.denoise.network.noise import Cleaner
from gsbl_engine.denoise.network.outcome import Outcome, by_run
from gsbl_engine.parallel import one_thread


class _Round(NamedTuple):
    reach: int
    steps: int
    rate: float
    sweeps: int = 1


_ROUNDS = (
    _Round(1, 200, 2e-2),
    _Round(1, 200, 2e-2),
    _Round(2, 150, 1e-2),
    _Round(4, 80, 3e-3),
    _Round(10, 40, 1e-3, sweeps=3),
)
_ROWS = 128
_WEIGHT_PENALTY = 1e-8
_MOST_SAMPLES_SHOWN = 25_000


def train(start: Denoised, nodes: Nodes, seed: int, reporter: Reporter) -> Outcome:
    """A training that diverges gives NaN, which `better_of` never keeps."""
    try:
        with _one_torch_thread(), np.errstate(all="ignore"):
            return _Trainer(start, nodes, seed, reporter).run()
    except (np.linalg.LinAlgError, torch.linalg.LinAlgError):
        lost = np.full_like(nodes.values[nodes.sample], np.nan)
        return Outcome(*[lost] * len(Outcome._fields))


@contextmanager
def _one_torch_thread() -> Iterator[None]:
    """More threads are no faster on layers this small, and would round their sums differently."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with one_thread(), torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(threads)


class _Trainer:
    def __init__(self, start: Denoised, nodes: Nodes, seed: int, reporter: Reporter) -> None:
        self._study, self._nodes, self._reporter = start.study, nodes, reporter
        self._rng, variables = np.random.default_rng(seed), start.study.variables
        self._field = Field(variables, len(start.study.datasets), self._rng)
        self._descent, self._cleaner = Descent(self._field.parameters), Cleaner(nodes, self._field)
        self._losses: list[float] = []
        self._total, self._reach = sum(one.steps for one in _ROUNDS), 1

    def run(self) -> Outcome:
        for self._reach, steps, rate, sweeps in _ROUNDS:
            for k in range(steps):
                self._descend(rate * min((k + 1) / 10, 1, 1.5 * (1 - k / steps)))
                self._report()
            for _ in range(sweeps):
                self._cleaner.step(self._reporter)
                self._report()
        self._reporter.publish(self._snapshot())
        return self._outcome()

    def _descend(self, rate: float) -> None:
        rows = self._rng.integers(len(self._nodes.step), size=_ROWS)
        loss = window_loss(self._field, self._nodes, self._cleaner.phase, rows, self._reach)
        size = sum(weight.square().sum() for weight, _ in self._field.layers)
        self._descent.step(loss + _WEIGHT_PENALTY * size, rate)
        self._losses.append(loss.item())

    def _report(self) -> None:
        message = f"Training the network, q = {self._reach}"
        self._reporter.update(len(self._losses), self._total, message, self._snapshot)

    def _snapshot(self) -> Training:
        study, smooth = self._study, self._smooth()
        shown = slice(None, None, len(smooth) // _MOST_SAMPLES_SHOWN + 1)
        runs = tuple(
            Cleaned(run.dataset, run.time[shown], run.values[shown], own[shown])
            for run, own in zip(study.runs, by_run(smooth, study), strict=True)
        )
        losses = np.array(self._losses)
        return Training(study.variables, study.datasets, runs, losses, self._total, self._reach)

    def _smooth(self) -> Array:
        phase = self._cleaner.phase[:, : self._field.states]
        return self._nodes.in_data_units(phase) + self._nodes.centre

    def _outcome(self) -> Outcome:
        nodes, cleaner = self._nodes, self._cleaner
        slope, curvature = self._derivatives()
        return Outcome(
            self._smooth(),
            nodes.in_data_units(slope, 1),
            nodes.in_data_units(curvature, 2),
            nodes.in_data_units(np.sqrt(cleaner.noise)[nodes.dataset]),
            nodes.in_data_units(cleaner.left_out),
            nodes.in_data_units(cleaner.drift(self._reporter), self._field.order),
        )

    def _derivatives(self) -> list[Array]:
        """The first two derivatives along the field, each (nodes, states)."""
        nodes, field, cleaned = self._nodes, self._field, self._cleaner.phase
        rates, bends = np.empty_like(cleaned), np.empty_like(cleaned)
        for rows in nodes.batches(self._reporter):
            phase = field.tensor(cleaned[rows]).requires_grad_()
            inputs = field.tensor(nodes.inputs_here[rows, 0]).requires_grad_()
            own = field.rates(phase, inputs, field.output_for(nodes.dataset[rows]))
            rates[rows] = to_array(own)
            motion = np.hstack([rates[rows], nodes.inputs_here[rows, 1]])
            for j in range(field.states):
                gradient = torch.autograd.grad(own[:, j].sum(), (phase, inputs), retain_graph=True)
                bends[rows, j] = np.vecdot(to_array(torch.cat(gradient, dim=1)), motion)
        return [rates[:, : field.states], bends[:, : field.states]]

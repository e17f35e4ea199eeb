"""The data once every column has its role: what the numerical stages work on."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from gsbl_engine.core.arrays import usable_scale
from gsbl_engine.core.expression import SPACE, TIME, Expression, derivative_symbol, symbols_in
from gsbl_engine.core.notices import Notice
from gsbl_engine.core.value import Array, Value

Item = TypeVar("Item")


@dataclass(frozen=True)
class Variables:
    """The symbols of a model. `units` pairs a symbol, or t, with its unit.

    `formulas` pairs an input with the expression that replaces it when equations are solved; a
    later one may use earlier ones. A state with a formula has a sensor's offset. `space_order` is
    the highest space derivative of fields, and None for time series. The `hidden` states come last
    among the states, and have no samples.
    """

    states: tuple[str, ...]
    inputs: tuple[str, ...] = ()
    order: int = 1
    units: tuple[tuple[str, str], ...] = ()
    formulas: tuple[tuple[str, Expression], ...] = ()
    space_order: int | None = None
    hidden: tuple[str, ...] = ()

    @property
    def measured(self) -> tuple[str, ...]:
        """The states that have samples."""
        return self.states[: len(self.states) - len(self.hidden)]

    @property
    def offsets(self) -> dict[str, str]:
        """For each state whose sensor has an offset, the name of that parameter."""
        return {
            symbol: min(symbols_in(formula) - {symbol})
            for symbol, formula in self.formulas
            if symbol in self.states and len(symbols_in(formula)) > 1
        }

    @property
    def phase(self) -> tuple[str, ...]:
        """What a solver carries: the states, and then at second order their velocities."""
        return tuple(derivative_symbol(x, k) for k in range(self.order) for x in self.states)

    @property
    def rates(self) -> tuple[str, ...]:
        """The derivative that each state's equation defines."""
        return tuple(derivative_symbol(state, self.order) for state in self.states)

    @property
    def arguments(self) -> tuple[str, ...]:
        """Everything that a right-hand side may depend on."""
        if self.space_order is None:
            return (*self.phase, *self.inputs, TIME)
        return (*self.phase, *self.inputs, *self.gradients, SPACE, TIME)

    @property
    def gradients(self) -> tuple[str, ...]:
        """The space derivatives of fields: every state's first, then every second, and so on."""
        orders = range(1, (self.space_order or 0) + 1)
        return tuple(derivative_symbol(u, k, SPACE) for k in orders for u in self.states)

    @property
    def symbols(self) -> tuple[str, ...]:
        """Everything that a term of an implicit equation may depend on."""
        return (*self.arguments, *self.rates)

    def unit(self, symbol: str) -> str:
        return dict(self.units).get(symbol, "")


@dataclass(frozen=True, eq=False)
class Forcing(Value):
    """The inputs of a run between its samples, as piecewise cubics.

    On piece k, input j is the sum over p of ``pieces[k, j, p] * (t - breaks[k])**p``. `breaks` is
    (pieces + 1,), and `jumps` lists the times at which a stepwise input changes.
    """

    breaks: Array
    pieces: Array
    jumps: Array

    def at(self, times: Array, before: bool = False) -> Array:
        """The inputs, (times, inputs); at a jump, the value after it unless `before` is set."""
        piece = np.searchsorted(self.breaks, times, side="left" if before else "right") - 1
        piece = np.clip(piece, 0, len(self.pieces) - 1)
        powers = (times - self.breaks[piece])[:, None] ** np.arange(4)
        return np.einsum("kjp,kp->kj", self.pieces[piece], powers)


@dataclass(frozen=True, eq=False)
class Run(Value):
    """One unbroken recording, belonging to the dataset with index `dataset`.

    `values` is (samples, states) and `inputs` is (samples, inputs), with NaN for empty cells.
    `rates` holds measured first derivatives, shaped like `values` and NaN where there are none.
    `number` is its place among the dataset's runs; the pieces around held-out times share one.
    """

    dataset: int
    time: Array
    values: Array
    inputs: Array
    rates: Array
    forcing: Forcing | None = None
    number: int = 0


@dataclass(frozen=True, eq=False)
class Study(Value):
    """The runs of the named datasets, in dataset order."""

    variables: Variables
    datasets: tuple[str, ...]
    runs: tuple[Run, ...]
    notices: tuple[Notice, ...] = ()

    def by_dataset(self, items: Iterable[Item]) -> list[list[Item]]:
        """`items` has one for each run."""
        groups: list[list[Item]] = [[] for _ in self.datasets]
        for run, item in zip(self.runs, items, strict=True):
            groups[run.dataset].append(item)
        return groups

    @property
    def spread(self) -> Array:
        """Each state's standard deviation over all runs; for a constant state its size, or 1."""
        # A state to a row, as NumPy is slow to reduce down a narrow table.
        values = np.ascontiguousarray(np.concatenate([run.values for run in self.runs]).T)
        values[np.isnan(values).all(axis=1)] = 0
        spread, size = np.nanstd(values, axis=1), np.nanmax(np.abs(values), axis=1)
        return usable_scale(spread, size, 1e-12)

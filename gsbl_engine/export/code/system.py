"""The one description of a model from which every language's code is written."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gsbl_engine.core.expression import Call, Expression, Symbol
from gsbl_engine.core.model import Model, Start
from gsbl_engine.core.result import Result
from gsbl_engine.core.solving import as_fraction
from gsbl_engine.core.study import Forcing, Run, Variables
from gsbl_engine.core.value import Array
from gsbl_engine.export.symbols import coefficient_symbols

_SIGN_WIDTH = 1e-7  # of the smallest variable's size


@dataclass(frozen=True)
class System:
    """`rates` gives the time derivative of each of ``variables.phase``, in the symbols of the
    variables and of the constants. Implicit equations are solved, and second order is first.

    The constants have `symbols` and `meanings`. Their `values` and standard `errors` are
    (datasets, constants).
    """

    variables: Variables
    datasets: tuple[str, ...]
    symbols: tuple[str, ...]
    meanings: tuple[str, ...]
    values: Array
    errors: Array
    rates: tuple[Expression, ...]

    @classmethod
    def of(cls, model: Model) -> System:
        """The constants are the coefficients, and then the parameters that stand inside terms."""
        variables, symbols = model.variables, tuple(coefficient_symbols(model))
        rates: list[Expression] = list(map(Symbol, variables.phase[len(variables.states) :]))
        for index, equation in enumerate(model.equations):
            weights = [Symbol(symbols[k]) for k in model.span(index)]
            rates.append(as_fraction(variables, index, equation, weights))
        constants = symbols, model.labels, model.mean, model.std
        return cls(variables, model.datasets, *constants, tuple(rates))

    @property
    def is_field(self) -> bool:
        return self.variables.space_order is not None

    @property
    def vectors(self) -> dict[str, tuple[str, ...]]:
        """The arguments of a right-hand side that have entries, with the symbols of those."""
        own = self.variables
        every = {"state": own.phase, "gradients": own.gradients, "inputs": own.inputs}
        return {name: one for name, one in (every | {"constants": self.symbols}).items() if one}

    def uses(self, function: str) -> bool:
        return any(_calls(rate, function) for rate in self.rates)


@dataclass(frozen=True)
class Experiment:
    """What a solver needs of one run. `scale` is each variable's size, for tolerances."""

    dataset: int
    start_time: float
    end_time: float
    start: Array
    scale: Array
    forcing: Forcing | None

    @property
    def sign_width(self) -> float:
        """Over which sign() is rounded off, so that solvers go on where friction holds a body."""
        return _SIGN_WIDTH * float(self.scale.min())

    @property
    def max_step(self) -> float:
        """A step short enough not to pass over a pulse in an input."""
        if self.forcing is None:
            return self.end_time - self.start_time
        return 2 * float(np.median(np.diff(self.forcing.breaks)))

    def fields(self) -> dict[str, float | Array]:
        """Its numbers by name. `cubics` has a row for each pair of breaks: the constant parts of
        all inputs, then the linear parts, and so on."""
        forcing, nothing = self.forcing, np.empty(0)
        return {
            "start_time": self.start_time,
            "end_time": self.end_time,
            "start": self.start,
            "scale": self.scale,
            "sign_width": self.sign_width,
            "max_step": self.max_step,
            "jumps": forcing.jumps if forcing else nothing,
            "breaks": forcing.breaks if forcing else nothing,
            "cubics": np.hstack(list(forcing.pieces.transpose(2, 0, 1))) if forcing else nothing,
        }


def experiments(result: Result) -> list[Experiment]:
    """One for each run; fields have none."""
    runs = zip(result.model.starts, result.study.runs, strict=False)
    return [_experiment(start, run, result.model.variables.order) for start, run in runs]


def _experiment(start: Start, run: Run, order: int) -> Experiment:
    duration = float(run.time[-1] - run.time[0])
    size = np.nan_to_num(np.abs(run.values)).max(axis=0)
    scale = np.concatenate([size / duration**k for k in range(order)])
    scale = np.where(start.mean != 0, np.minimum(scale, np.abs(start.mean)), scale)
    scale[scale == 0] = 1
    ends = float(start.time), float(run.time[-1])
    return Experiment(start.dataset, *ends, start.mean, scale, run.forcing)


def _calls(expression: Expression, function: str) -> bool:
    return isinstance(expression, Call) and (
        expression.function == function
        or any(_calls(one, function) for one in expression.arguments)
    )

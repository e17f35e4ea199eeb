"""A result as a script that needs only NumPy and SciPy."""

from __future__ import annotations

import keyword
import math
import pprint
from typing import Any

import numpy as np

from gsbl_engine.core.expression import SPACE
from gsbl_engine.core.model import Model
from gsbl_engine.core.result import Result
from gsbl_engine.core.value import Array
from gsbl_engine.export.code.dialect import Dialect
from gsbl_engine.export.code.system import System, experiments

PYTHON = Dialect(
    {*keyword.kwlist, "np"},
    {"atan": "np.arctan({})", "atan2": "np.arctan2({})", "cot": "(1/np.tan({}))"}
    | {"sign": "sign({})"},
    {},
    prefix="np.",
)
_TEMPLATE = '''\
"""Equations found by GSBL Workbench, with each dataset's constants, starts and inputs.

Run this file to solve every run, or import it and call `simulate`. It needs NumPy and SciPy.
"""

import numpy as np
from scipy.integrate import solve_ivp

# The entries of the state and of the inputs, in order, and what each constant belongs to.
VARIABLES = {variables}
INPUTS = {inputs}
CONSTANTS = {meanings}


{rates}

def inputs_at(run, t):
    """The recorded inputs: a cubic in time between each pair of breaks."""
    if not INPUTS:
        return ()
    k = np.clip(np.searchsorted(run["breaks"], t, side="right") - 1, 0, len(run["cubics"]) - 1)
    return (t - run["breaks"][k]) ** np.arange(4) @ run["cubics"][k].reshape(4, -1)


def simulate(run, times):
    """Solve one entry of RUNS at `times`. The result is (times, variables), NaN where unsolved."""
    times, constants = np.asarray(times, dtype=float), VALUES[run["dataset"]]
    run = {{name: np.asarray(value) for name, value in run.items()}}
    begin, state = float(run["start_time"]), run["start"]
    path = np.full((len(times), len(state)), np.nan)
    path[times == begin] = state

    def sign(value):
        """Rounded off very slightly, so that the solver can go on where friction holds a body."""
        return np.tanh(value / run["sign_width"])

    # The solver starts afresh wherever an input jumps.
    for end in [jump for jump in [*run["jumps"], times.max()] if begin < jump <= times.max()]:
        if end == begin:
            continue
        latest = np.nextafter(end, begin)
        solution = solve_ivp(
            lambda t, state: rates(t, state, constants, inputs_at(run, min(t, latest)), sign),
            (begin, end),
            state,
            method="Radau",
            dense_output=True,
            rtol=1e-9,
            atol=1e-11 * run["scale"],
            max_step=float(run["max_step"]),
        )
        inside = (times > begin) & (times <= solution.t[-1])
        if inside.any():
            path[inside] = solution.sol(times[inside]).T
        if not solution.success:
            break
        begin, state = end, solution.y[:, -1]
    return path


VALUES = {values}

STANDARD_ERRORS = {errors}

RUNS = {runs}

if __name__ == "__main__":
    for run in RUNS:
        times = np.linspace(run["start_time"], run["end_time"], 11)
        print("dataset", ascii(run["dataset"]), "columns", ascii(["t", *VARIABLES]))
        print(np.column_stack([times, simulate(run, times)]))
'''


def as_python(result: Result) -> str:
    system = System.of(result.model)
    runs = [{"dataset": system.datasets[one.dataset]} | one.fields() for one in experiments(result)]
    return _TEMPLATE.format(
        variables=literal(system.variables.phase),
        inputs=literal(system.variables.inputs),
        meanings=literal(dict(zip(system.symbols, system.meanings, strict=True))),
        rates=_rates(system),
        values=by_dataset(system, system.values),
        errors=by_dataset(system, system.errors),
        runs=literal(runs),
    )


def python_snippet(model: Model, dataset: int | None) -> str:
    """The right-hand side alone, with one dataset's constants or a table of all."""
    system = System.of(model)
    table = f"VALUES = {by_dataset(system, system.values)}"
    if dataset is not None:
        table = f"constants = {literal(system.values[dataset])}"
    return f"import numpy as np\n\n\n{_rates(system)}\n\n{table}\n"


def by_dataset(system: System, table: Array) -> str:
    return literal(dict(zip(system.datasets, table, strict=True)))


def literal(value: object) -> str:
    """Arrays and tuples become lists, and a number that is not finite becomes None."""
    return pprint.pformat(_plain(value), width=96, compact=True, sort_dicts=False)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _rates(system: System) -> str:
    names, place = PYTHON.names(system), f"{SPACE}, gradients, " * system.is_field
    lines = [f"def rates(t, state, {place}constants, inputs=(), sign=np.sign):"]
    lines.append('    """The time derivative of the state."""')
    lines += [
        f"    [{', '.join(names[symbol] for symbol in symbols)}] = {vector}"
        for vector, symbols in system.vectors.items()
    ]
    rates = [f"        {PYTHON.code(rate, names)}," for rate in system.rates]
    return "\n".join([*lines, "    return [", *rates, "    ]\n"])

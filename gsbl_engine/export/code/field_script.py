"""A result for fields as a script that needs only NumPy and SciPy. Names stay in strings."""

from __future__ import annotations

import numpy as np

from gsbl_engine.core.expression import SPACE, TIME
from gsbl_engine.core.result import Result
from gsbl_engine.core.value import Array
from gsbl_engine.export.code.python import PYTHON, by_dataset, literal
from gsbl_engine.export.code.system import System
from gsbl_engine.export.field_maps import solved_prediction

_STRIP = 4
_ROWS_FOR_A_SLOPE = 6
_TEMPLATE = '''\
"""Equations found by GSBL Workbench, with each dataset's coefficients, start and ends.

Run this file to solve every field, or import it and call `simulate`. It needs NumPy and SciPy.
It uses central differences, and adds no viscosity: it cannot follow a front into a shock.
"""

import math

import numpy as np
from scipy import sparse
from scipy.integrate import solve_ivp
from scipy.interpolate import CubicSpline

# The entries of x, of u, of d and of c, in order.
VARIABLES = {variables}
INPUTS = {inputs}
DERIVATIVES = {gradients}
TERMS = {labels}
STATES = {states}
REACH = {strip}  # of a difference; unless a field is periodic, so many places at each end are set


def rates(t, place, x, u, d, c, sign=np.sign):
    """The time derivative of x, for inputs u, space derivatives d and coefficients c."""
    return [
{rates}
    ]


def differences(count, spacing):
    """The matrices of the first four derivatives on a ring of `count` places."""
    offsets = np.arange(-REACH, REACH + 1)
    taylor = [offsets.astype(float) ** k / math.factorial(k) for k in range(len(offsets))]
    shifts = [sparse.csr_matrix(np.roll(np.eye(count), offset, axis=1)) for offset in offsets]
    return [
        sum(weight * shift for weight, shift in zip(weights, shifts)) / spacing**order
        for order, weights in enumerate(np.linalg.inv(taylor).T[1:5], 1)
    ]


def simulate(field, times):
    """Solve one entry of FIELDS. Returns even places, and values (times, places, states)."""
    c, recorded, known = COEFFICIENTS[field["dataset"]], field["times"], field["places"]
    place, given = np.linspace(known[0], known[-1], len(known)), REACH
    if field["period"]:
        count = round(field["period"] / (place[1] - place[0]))
        place, given = known[0] + field["period"] * np.arange(count) / count, 0
    free = np.zeros(len(place), bool)
    free[given : len(place) - given] = True
    matrices = differences(len(place), place[1] - place[0])[: len(DERIVATIVES) // STATES]

    def between(values, places, wanted):
        """Values (times, columns, places) at the wanted places, as a function of time."""
        if not np.size(values):
            return lambda t: 0
        return CubicSpline(recorded, CubicSpline(places, values, axis=2)(wanted))

    ends = between(field["ends"], field["end_places"], place[~free])
    inputs = between(field["inputs"], known, place)

    def whole(t, carried):
        x = np.zeros((len(VARIABLES), len(place)))
        x[:, free], x[:STATES, ~free] = carried.reshape(len(x), -1), ends(t)
        return x

    def slope(t, carried):
        x = whole(t, carried)
        d = [matrix @ state for matrix in matrices for state in x[:STATES]]
        return np.ravel([(rate + 0 * place)[free] for rate in rates(t, place, x, inputs(t), d, c)])

    start = CubicSpline(known, field["start"], axis=1)(place[free])
    neighbours = abs(differences(len(place), 1)[1])[free][:, free]
    solution = solve_ivp(
        slope,
        (recorded[0], max(times)),
        start.ravel(),
        method="Radau",
        t_eval=times,
        rtol=1e-6,
        atol=1e-6 * np.repeat(field["scale"], free.sum()),
        jac_sparsity=sparse.kron(np.ones((len(start), len(start))), neighbours),
    )
    values = np.full((len(times), len(place), STATES), np.nan)
    for k, t in enumerate(solution.t):
        values[k] = whole(t, solution.y[:, k])[:STATES].T
    return place, values


COEFFICIENTS = {coefficients}

STANDARD_ERRORS = {errors}

FIELDS = {fields}

if __name__ == "__main__":
    for field in FIELDS:
        times = np.linspace(field["times"][0], field["times"][-1], 11)
        place, values = simulate(field, times)
        shown = np.linspace(0, len(place) - 1, 5).astype(int)
        for k, name in enumerate(VARIABLES[:STATES]):
            print("dataset", ascii(field["dataset"]), "t and", ascii(name), "at", place[shown])
            print(np.column_stack([times, values[:, shown, k]]).round(6))
'''


def field_script(result: Result) -> str:
    """A script that solves the model shown, from the start and the ends of its mean prediction or,
    without one, of the recovered field."""
    model, variables, system = result.model, result.model.variables, System.of(result.model)
    return _TEMPLATE.format(
        variables=literal(variables.phase),
        inputs=literal(variables.inputs),
        gradients=literal(variables.gradients),
        labels=literal(system.meanings),
        states=len(variables.states),
        strip=_STRIP,
        rates="\n".join(f"        {rate}," for rate in _rates(system)),
        coefficients=by_dataset(system, system.values),
        errors=by_dataset(system, system.errors),
        fields=literal([_field(result, k) for k in range(len(model.datasets))]),
    )


def _rates(system: System) -> list[str]:
    """In x, u, d and c: the state, inputs, space derivatives and constants."""
    variables = system.variables
    vectors = {"x": variables.phase, "u": variables.inputs, "d": variables.gradients}
    names = {TIME: "t", SPACE: "place"} | {
        symbol: f"{vector}[{j}]"
        for vector, symbols in (vectors | {"c": system.symbols}).items()
        for j, symbol in enumerate(symbols)
    }
    return [PYTHON.code(rate, names) for rate in system.rates]


def _field(result: Result, dataset: int) -> dict[str, object]:
    assert result.fields is not None
    field, order = result.fields.data[dataset], result.model.variables.order
    time, space, values, slope = field.time, field.space, field.smooth, field.slope[0]
    period = None
    if band := solved_prediction(result, dataset):
        recorded = band.time <= time[-1]
        time, space, values = band.time[recorded], band.space, band.mean[recorded]
        period, slope = band.period, _first_slope(time, values)
    cells = field.cells(time, space)
    strip = _STRIP * np.ptp(space) / (len(space) - 1)
    near = (space <= space[0] + strip) | (space >= space[-1] - strip)
    near = (np.convolve(near, np.ones(3), "same") > 0) & (period is None)
    size = np.abs(values).max(axis=(0, 1))
    size[size == 0] = 1
    return {
        "dataset": result.model.datasets[dataset],
        "period": period,
        "times": time,
        "places": space,
        "scale": np.concatenate([size / np.ptp(time) ** k for k in range(order)]),
        "start": np.hstack([values[0], slope][:order]).T,
        "end_places": space[near],
        "ends": values[:, near].swapaxes(1, 2) if near.any() else [],
        "inputs": field.inputs[cells].swapaxes(1, 2) if field.inputs.size else [],
    }


def _first_slope(time: Array, values: Array) -> Array:
    early = time[:_ROWS_FOR_A_SLOPE] - time[0]
    weights = np.linalg.inv(np.vander(early / early[-1], increasing=True))[1] / early[-1]
    return np.tensordot(weights, values[: len(early)], 1)

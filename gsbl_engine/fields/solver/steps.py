"""Stepping one draw of a field through time: explicitly, or implicitly where it is stiff."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gsbl_engine.compiling import forget_if_stale
from gsbl_engine.core.value import Array
from gsbl_engine.fields.solver.rates import (
    Draw,
    Lines,
    compiled,
    linearise,
    rates,
    subtract_jacobian,
)
from gsbl_engine.simulate.lanes import Status
from gsbl_engine.simulate.methods import Method

_SOLVED, _DIVERGED, _RUNNING = int(Status.SOLVED), int(Status.DIVERGED), int(Status.RUNNING)
_STIFF_BEYOND = 15.0  # the fastest rate times the time between outputs
_STABLE_BELOW = 3.0  # the fastest rate times an explicit step
_RUNAWAY = 1e4  # times the recorded range
_SHORTEST_STEP = 1e-13  # of the duration
_IMPLICIT_EFFORT = 3


class Course(NamedTuple):
    """The output `times`, counted from the start, and how to reach them.

    `place` orders the nodes so that neighbours lie within `reach` places of one another.
    """

    times: Array
    tolerance: float
    place: Array
    reach: int


class Path(NamedTuple):
    """A draw under way. `clock` holds its time and step, and `tally` its next output and the effort
    so far, in explicit steps. `values` is (times, states, nodes)."""

    state: Array
    clock: Array
    tally: Array
    values: Array


@compiled
def _factorise(band: Array) -> None:
    """LU without pivoting. A poor pivot fails the step, and a shorter step mends the pivot."""
    count, middle = len(band), band.shape[1] // 2
    for i in range(count):
        band[i, middle] = 1 / band[i, middle]
        pivot = band[i, middle + 1 :]
        for below in range(1, min(middle, count - 1 - i) + 1):
            row = band[i + below, middle - below :]
            row[0] *= band[i, middle]
            for k in range(middle):
                row[k + 1] -= row[0] * pivot[k]


@compiled
def _substitute(band: Array, place: Array, values: Array, scratch: Array) -> None:
    """Solve in place for `values`, (phase, nodes). `scratch` has a zero margin at each end."""
    (phase, nodes), count, middle = values.shape, len(band), band.shape[1] // 2
    for j in range(phase):
        for i in range(nodes):
            scratch[middle + place[i] * phase + j] = values[j, i]
    for i in range(count):
        total = 0.0
        for k in range(middle):
            total += band[i, k] * scratch[i + k]
        scratch[middle + i] -= total
    for i in range(count - 1, -1, -1):
        total = 0.0
        for k in range(2 * middle, middle, -1):
            total += band[i, k] * scratch[i + k]
        scratch[middle + i] = (scratch[middle + i] - total) * band[i, middle]
    for j in range(phase):
        for i in range(nodes):
            values[j, i] = scratch[middle + place[i] * phase + j]


@compiled
def _combine(out: Array, base: Array, share: float, weights: Array, stages: Array) -> None:
    """out = share * base + weights @ stages."""
    phase, count = out.shape
    for j in range(phase):
        for i in range(count):
            out[j, i] = share * base[j, i]
        for s in range(len(stages)):
            weight = weights[s]
            for i in range(count):
                out[j, i] += weight * stages[s, j, i]


@compiled
def _attempt(
    method: Method, lines: Lines, draw: Draw, course: Course, path: Path, step: float, work: Array
) -> float:
    """Leave the state after a step in ``work[0]``, and return its error over the tolerance."""
    trial, spare, drift, stages = work[0], work[1], work[2], work[3:]
    state, time, implicit = path.state, path.clock[0], method.gamma > 0
    middle = (course.reach + 1) * len(state) - 1
    band = np.zeros((state.size * implicit, 2 * middle + 1))
    scratch = np.zeros(len(band) + 2 * middle)
    for s in range(len(method.nodes)):
        _combine(trial, state, 1.0, method.weights[s], stages[:s])
        rates(lines, draw, time + method.nodes[s] * step, trial, spare)
        if implicit and s == 0:
            for row in range(len(band)):
                band[row, middle] = 1 / method.gamma
            subtract_jacobian(lines, draw, course.place, step, band)
            _factorise(band)
            rates(lines, draw, time + 1e-4 * step, state, drift)
            _combine(drift, drift, 1e4 * step, np.full(1, -1e4 * step), work[1:2])
        _combine(stages[s], spare, step, method.coupling[s], stages[:s])
        if implicit:
            _combine(stages[s], stages[s], 1.0, method.drift[s : s + 1], work[2:3])
            _substitute(band, course.place, stages[s], scratch)
    _combine(trial, state, 1.0, method.change, stages)
    _combine(spare, state, 0.0, method.error, stages)
    squares = 0.0
    for j in range(len(state)):
        for i in range(state.shape[1]):
            squares += (spare[j, i] / lines.scale[j]) ** 2
    return np.sqrt(squares / state.size) / course.tolerance


@compiled
def _has_run_away(state: Array, first: Array, scale: Array) -> bool:
    for j in range(len(first)):
        for i in range(state.shape[1]):
            if not abs(state[j, i] - first[j, i]) < _RUNAWAY * scale[j]:
                return True
    return False


@compiled
def advance(
    explicit: Method,
    implicit: Method,
    lines: Lines,
    draw: Draw,
    course: Course,
    path: Path,
    effort: int,
) -> int:
    """Go on until the end, or until the path has cost `effort`. Returns a `Status`."""
    state, clock, tally, values = path
    times, work = course.times, np.zeros((10, len(state), state.shape[1]))
    while tally[0] < len(times):
        if tally[1] >= effort:
            return _RUNNING
        goal = times[tally[0]]
        fastest = linearise(lines, draw, clock[0], state)
        stiff = fastest * (goal - times[tally[0] - 1]) > _STIFF_BEYOND
        stiff = stiff and fastest * clock[1] > _STABLE_BELOW
        longest = clock[1] if stiff else min(clock[1], _STABLE_BELOW / fastest)
        parts = np.ceil((goal - clock[0]) / longest * (1 - 1e-9))
        step = (goal - clock[0]) / parts
        excess = _attempt(implicit if stiff else explicit, lines, draw, course, path, step, work)
        tally[1] += _IMPLICIT_EFFORT if stiff else 1
        proposed = step * (min(max(0.9 * excess**-0.25, 0.2), 5.0) if excess < np.inf else 0.2)
        clock[1] = max(proposed, clock[1]) if proposed > step else proposed
        if excess <= 1:
            _combine(state, work[0], 1.0, clock[:0], work[:0])
            clock[0] = goal if parts == 1 else clock[0] + step
            if _has_run_away(state, values[0], lines.scale):
                return _DIVERGED
            if parts == 1:
                _combine(values[tally[0]], state, 1.0, clock[:0], work[:0])
                tally[0] += 1
        elif not clock[1] > _SHORTEST_STEP * times[-1]:
            return _DIVERGED
    return _SOLVED


forget_if_stale(
    advance,
    *("fields/solver/rates.py", "simulate/lanes.py", "simulate/methods.py", "library/machine.py"),
)

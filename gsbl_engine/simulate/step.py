"""One attempted step of every lane. The innermost loops run over lanes, so they vectorise."""

from __future__ import annotations

import numpy as np
from numba import njit

from gsbl_engine.core.value import Array
from gsbl_engine.library.machine import execute
from gsbl_engine.simulate.lanes import Code, Course, Lanes, Linear, Trial
from gsbl_engine.simulate.methods import Method

# Nothing here allocates. Counting references to the many arrays of each call, and passing them,
# would take much of the time. numba has no public switch for the first.
OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}, "forceinline": True, "_nrt": False}
compiled = njit(cache=True, **OPTIONS)
_NUDGE = 1e-6  # of a step, for the derivative of the rates by time


@compiled
def combine(weights: Array, used: int, increments: Array, base: Array, total: Array) -> None:
    """Set the first rows of `total` to ``base + weights[:used] @ increments[:used]``.

    Memory traffic sets the speed, so all terms are summed in one pass. Spare terms repeat the first
    increment with a weight of zero, since the later ones may hold NaN from a failed step.
    """
    a, b, c, d = weights[0], weights[1], weights[2], weights[3]
    e, f, g = weights[4], weights[5], weights[6]
    for j in range(increments.shape[1]):
        k0, k1, k2 = increments[0, j], increments[1 * (used > 1), j], increments[2 * (used > 2), j]
        k3, k4 = increments[3 * (used > 3), j], increments[4 * (used > 4), j]
        k5, k6 = increments[5 * (used > 5), j], increments[6 * (used > 6), j]
        start, out = base[j], total[j]
        if used == 0:
            for n in range(len(out)):
                out[n] = start[n]
        elif used <= 3:
            for n in range(len(out)):
                out[n] = start[n] + a * k0[n] + b * k1[n] + c * k2[n]
        else:
            for n in range(len(out)):
                early = a * k0[n] + b * k1[n] + c * k2[n] + d * k3[n]
                out[n] = start[n] + (early + (e * k4[n] + f * k5[n] + g * k6[n]))


@compiled
def weigh(weights: Array, trial: Trial, total: Array) -> None:
    combine(weights, len(trial.increments), trial.increments, trial.zeros, total)


@compiled
def set_time(course: Course, lanes: Lanes, trial: Trial, node: float, registers: Array) -> None:
    """Load the time and the inputs at the fraction `node` of each step."""
    time, end, size = lanes.time, trial.end, trial.size
    breaks, pieces = course.breaks, course.pieces
    (phase, count), inputs = lanes.state.shape, pieces.shape[1]
    for lane in range(count):
        registers[phase + inputs, lane] = min(time[lane] + node * size[lane], end[lane])
    piece = 0
    for lane in range(count if inputs else 0):
        now = registers[phase + inputs, lane]
        if not breaks[piece] < now < breaks[piece + 1]:
            piece, beyond = 0, len(pieces)
            while beyond - piece > 1:
                middle = (piece + beyond) // 2
                # A step that ends on a jump still sees the value before it.
                if breaks[middle] <= now and breaks[middle] < end[lane]:
                    piece = middle
                else:
                    beyond = middle
        for j in range(inputs):
            value = 0.0
            for power in range(3, -1, -1):
                value = value * (now - breaks[piece]) + pieces[piece, j, power]
            registers[phase + j, lane] = value


@compiled
def collect(code: Code, trial: Trial, stage: int) -> None:
    """Store the step size times the rates as a stage's increment, and note changes of sign."""
    registers, increments, size = trial.registers, trial.increments, trial.size
    signs, crossed, poles = trial.signs, trial.crossed, len(code.denominators)
    for j in range(increments.shape[1]):
        rate, increment = registers[code.outputs[j]], increments[stage, j]
        for lane in range(len(size)):
            increment[lane] = size[lane] * rate[lane]
    for k in range(len(signs)):
        kind = 0 if k < poles else 1
        watched = code.switches[k - poles] if kind else code.denominators[k]
        for lane in range(len(size)):
            if stage == 0:
                signs[k, lane], crossed[kind, lane] = np.sign(registers[watched, lane]), 0
            elif signs[k, lane] != np.sign(registers[watched, lane]):
                crossed[kind, lane] = 1


@compiled
def linearise(gamma: float, linear: Linear, course: Course, lanes: Lanes, trial: Trial) -> None:
    """Fill `linear` for the start of each lane's step."""
    jacobian, registers, inverses, drift = linear
    (phase, count), outputs = lanes.state.shape, jacobian.outputs
    drift.fill(0.0)
    for j in range(phase):
        for lane in range(count):
            registers[j, lane] = lanes.state[j, lane]
    for node in (_NUDGE, 0.0):
        set_time(course, lanes, trial, node, registers)
        execute(jacobian.instructions, jacobian.numbers, registers, count)
        for j in range(phase):
            for lane in range(count):
                drift[j, lane] = registers[outputs[j], lane] - drift[j, lane]
    for lane in range(count):
        size, time = trial.size[lane], lanes.time[lane]
        nudge = (time + _NUDGE * size) - time
        for j in range(phase):
            drift[j, lane] *= -size * size / nudge if nudge else 0.0
            for k in range(phase):
                slope = registers[outputs[phase * (j + 1) + k], lane]
                inverses[lane, j, k] = (j == k) / gamma - (
                    size * slope if abs(slope) < np.inf else 0
                )
                inverses[lane, j, phase + k] = j == k
        _eliminate(inverses[lane])


@compiled
def _eliminate(matrix: Array) -> None:
    """Gauss-Jordan elimination with pivoting: turn [A, 1] into [1, inverse of A]."""
    rows, columns = matrix.shape
    for j in range(rows):
        pivot = j
        for i in range(j + 1, rows):
            if abs(matrix[i, j]) > abs(matrix[pivot, j]):
                pivot = i
        scale = 1 / matrix[pivot, j]
        for k in range(columns):
            matrix[pivot, k], matrix[j, k] = matrix[j, k], matrix[pivot, k] * scale
        for i in range(rows):
            factor = matrix[i, j] if i != j else 0.0
            for k in range(columns):
                matrix[i, k] -= factor * matrix[j, k]


@compiled
def solve_stage(method: Method, stage: int, linear: Linear, trial: Trial) -> None:
    """Turn a stage's explicit increment into that of a Rosenbrock method."""
    increments, right = trial.increments, trial.change
    inverses, drift = linear.inverses, linear.drift
    phase, count = right.shape
    for j in range(phase):
        for lane in range(count):
            right[j, lane] = increments[stage, j, lane] + method.drift[stage] * drift[j, lane]
    combine(method.coupling[stage], stage, increments, right, right)
    for lane in range(count):
        for j in range(phase):
            total = 0.0
            for k in range(phase):
                total += inverses[lane, j, phase + k] * right[k, lane]
            increments[stage, j, lane] = total

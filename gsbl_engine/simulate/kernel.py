"""The compiled adaptive solver: it tries steps, judges them, and records the accepted ones."""

from __future__ import annotations

import numpy as np

from gsbl_engine.compiling import forget_if_stale
from gsbl_engine.core.value import Array
from gsbl_engine.simulate.control import judge, keep_together, watch_stiffness
from gsbl_engine.simulate.lanes import Code, Course, Lanes, Linear, Status, Trial
from gsbl_engine.simulate.methods import Method
from gsbl_engine.simulate.step import (
    collect,
    combine,
    compiled,
    execute,
    linearise,
    set_time,
    solve_stage,
    weigh,
)

_SOLVED, _DIVERGED, _STEP_LIMIT, _RUNNING, *_ = map(int, Status)
_STIFFNESS_INTERVAL = 19  # steps between tests


@compiled
def advance(
    method: Method,
    code: Code,
    linear: Linear | None,
    course: Course,
    lanes: Lanes,
    trial: Trial,
    budget: int,
) -> None:
    """Try up to `budget` steps in each running lane. A Rosenbrock method needs `linear`.

    numba compiles the case of None apart, so the stiff half costs nothing until it is needed.
    """
    registers = trial.registers
    carried = False  # whether the registers hold the rates at the start of the step
    for attempt in range(budget):
        together = keep_together(lanes)
        if not _plan(course, lanes, trial, method.interpolates):
            return
        if linear is not None:
            linearise(method.gamma, linear, course, lanes, trial)
        for stage in range(len(method.nodes)):
            if stage or not carried:
                if code.is_forced:
                    set_time(course, lanes, trial, method.nodes[stage], registers)
                combine(method.weights[stage], stage, trial.increments, lanes.state, registers)
                execute(code.instructions, code.numbers, registers, len(trial.size))
            collect(code, trial, stage)
            if linear is not None:
                solve_stage(method, stage, linear, trial)
        if linear is None and (attempt + 1) % _STIFFNESS_INTERVAL == 0:
            watch_stiffness(method.weights, course, lanes, trial)
        judge(method, course, lanes, trial)
        if together and not _all_accepted(trial.size):
            trial.size.fill(0.0)
        passed_on = together and trial.size[0] > 0 and trial.end[0] < course.stops[lanes.stop[0]]
        carried = passed_on and linear is None
        _record(method, course, lanes, trial, together)
        _move(course, lanes, trial)


forget_if_stale(
    advance,
    *("simulate/control.py", "simulate/lanes.py", "simulate/methods.py", "simulate/step.py"),
    "library/machine.py",
)


@compiled
def _all_accepted(size: Array) -> bool:
    rejected = 0
    for lane in range(len(size)):
        rejected += size[lane] == 0
    return not rejected


@compiled
def _plan(course: Course, lanes: Lanes, trial: Trial, interpolates: bool) -> int:
    """Choose where each step ends, and count the running lanes. The others take no step."""
    time, step, status, stop, stops = lanes.time, lanes.step, lanes.status, lanes.stop, course.stops
    end, size, running = trial.end, trial.size, 0
    for lane in range(len(time)):
        end[lane] = time[lane]
        if status[lane] == _RUNNING:
            end[lane] = min(time[lane] + step[lane], stops[stop[lane]])
            if not interpolates:
                end[lane] = min(end[lane], course.times[lanes.output[lane]])
            running += 1
        size[lane] = end[lane] - time[lane]
    return running


@compiled
def _record(method: Method, course: Course, lanes: Lanes, trial: Trial, together: bool) -> None:
    """Write the solution at the times that the accepted steps have passed."""
    times, paths, (phase, count) = course.times, course.paths, lanes.state.shape
    time, state, output, draw = lanes.time, lanes.state, lanes.output, lanes.draw
    size, end, first_slope, bends = trial.size, trial.end, trial.increments[0], trial.bends
    if together and end[0] < times[output[0]]:
        return
    for row in range(len(bends)):
        weigh(method.curve[row], trial, bends[row])
    width = count if together else 1
    for lane in range(0, count, width):
        # Unsigned, so that indexing needs no test of the sign.
        k, first, place = np.uint64(output[lane]), np.uint64(lane), np.uint64(draw[lane])
        while size[lane] and k < len(times) and times[k] <= end[lane]:
            s = (times[k] - time[lane]) / size[lane]
            for j in range(phase):
                for offset in range(np.uint64(width)):
                    n = first + offset
                    bend = bends[0, j, n] + s * (bends[1, j, n] + s * bends[2, j, n])
                    paths[k, j, place + offset] = state[j, n] + s * (first_slope[j, n] + s * bend)
            k += np.uint64(1)
        for member in range(lane, lane + width):
            output[member] = k


@compiled
def _move(course: Course, lanes: Lanes, trial: Trial) -> None:
    """Take the accepted steps and any kicks at their ends, and retire the lanes that are done."""
    time, state, peak, status, stop = lanes.time, lanes.state, lanes.peak, lanes.status, lanes.stop
    size, end, change, steps, step = trial.size, trial.end, trial.change, lanes.steps, lanes.step
    (phase, count), stops, kicks = state.shape, course.stops, course.kicks
    for j in range(phase):
        for lane in range(count):
            state[j, lane] += change[j, lane] if size[lane] else 0.0
            peak[j, lane] = max(peak[j, lane], abs(state[j, lane]))
    for lane in range(count):
        time[lane] = end[lane] if size[lane] else time[lane]
        if size[lane] and time[lane] == stops[stop[lane]]:
            kick = course.kick_at[stop[lane]]
            for j in range(phase if kick >= 0 else 0):
                pushed = state[j, lane] + kicks[lanes.draw[lane], kick, j]
                bounces = course.one_sided[j] and pushed * state[j, lane] < 0
                state[j, lane] = -pushed if bounces else pushed
            stop[lane] += 1
            status[lane] = _SOLVED if stop[lane] == len(stops) else status[lane]
        if status[lane] == _RUNNING:
            steps[lane] += 1
            if not step[lane] >= course.shortest_step:
                status[lane] = _DIVERGED
            elif steps[lane] >= course.step_limit:
                status[lane] = _STEP_LIMIT

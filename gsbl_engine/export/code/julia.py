"""A result as a Julia script that needs no package."""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np

from gsbl_engine.core.expression import SPACE
from gsbl_engine.core.result import Result
from gsbl_engine.core.value import Array
from gsbl_engine.export.code.dialect import Dialect, numbers, one_line
from gsbl_engine.export.code.system import Experiment, System, experiments

_KEYWORDS = (
    "abstract baremodule begin break catch ccall const continue do else elseif end export false "
    "finally for function global if import in isa let local macro module mutable outer primitive "
    "public quote return struct true try type using where while"
)
JULIA = Dialect(
    _KEYWORDS.split(), {"atan2": "atan({})", "sign": "tanh(({})/sign_width)"}, {"pow": "^"}
)
_OPENING = """\
# Equations found by GSBL Workbench, with each dataset's constants.
{usage}

# The entries of the state, of the inputs and of the constants, in order.
const VARIABLES = {variables}
const INPUTS = {inputs}
const CONSTANTS = {constants}
const MEANINGS = {meanings}
const DATASETS = {datasets}

{rates}
# One entry for each dataset.
const VALUES = {values}
const STANDARD_ERRORS = {errors}
"""
_SERIES_USAGE = """\
#
# Run this file to solve every run, or include it and call `simulate(RUNS[1], times)`.
# `slope(state, run, t)` has the form that an ODEProblem takes, with a run as its parameters."""
_FIELD_USAGE = """\
#
# `rates` is the right-hand side at one place x, for a method of lines."""
_SOLVER = """
const RUNS = [
{runs}]

"The recorded inputs: a cubic in time between each pair of breaks."
function inputs_at(run, t)
    isempty(INPUTS) && return Float64[]
    k = clamp(searchsortedlast(run.breaks, t), 1, length(run.breaks) - 1)
    return reshape(run.cubics[k], :, 4) * (t - run.breaks[k]) .^ (0:3)
end

slope(state, run, t) = rates(t, state, VALUES[run.dataset], inputs_at(run, t), run.sign_width)

"One Rosenbrock step, which also suits stiff equations, and its error as a share of the tolerance."
function stepped(run, t, state, finish)
    h, unit = finish - t, one(zeros(length(state), length(state)))
    early, damping = slope(state, run, t), h / (2 + sqrt(2))
    nudges = 1e-9 .* max.(abs.(state), 1e-3 .* run.scale)
    columns = [(slope(state + d * unit[:, j], run, t) - early) / d for (j, d) in enumerate(nudges)]
    inverse = inv(unit - damping * reduce(hcat, columns))
    drift = damping * (slope(state, run, t + h / 100) - early) / (h / 100)
    k1 = inverse * (early + drift)
    middle = slope(state + h / 2 * k1, run, t + h / 2)
    k2 = inverse * (middle - k1) + k1
    late = slope(state + h * k2, run, prevfloat(finish))
    k3 = inverse * (late - (6 + sqrt(2)) * (k2 - middle) - 2 * (k1 - early) + drift)
    tolerance = 1e-12 .* run.scale .+ 1e-11 .* abs.(state)
    return state + h * k2, maximum(abs.(h / 6 * (k1 - 2 * k2 + k3)) ./ tolerance)
end

"Solve one of RUNS. There is a row for each of the times, with NaN where it is unsolved."
function simulate(run, times)
    t, state, h = run.start_time, run.start, 1e-4 * run.max_step
    path = fill(NaN, length(times), length(state))
    for stop in sort(unique([times; run.jumps]))
        t <= stop <= maximum(times) || continue
        while t < stop
            finish = min(t + min(h, run.max_step), stop)
            finish > t || return path
            next, miss = try
                stepped(run, t, state, finish)
            catch problem
                problem isa Union{{DomainError,ArgumentError}} || rethrow()
                state, Inf
            end
            if miss <= 1
                h = max(h, (finish - t) * min(0.8 / cbrt(miss), 4))
                t, state = finish, next
            else
                h = min(h, finish - t) / 2
            end
        end
        path[times .== stop, :] .= state'
    end
    return path
end

if abspath(PROGRAM_FILE) == @__FILE__
    for run in RUNS
        times = range(run.start_time, run.end_time, length = 11)
        println("dataset ", repr(DATASETS[run.dataset]), ", columns ", ["t"; VARIABLES])
        display([times simulate(run, times)])
    end
end
"""


def as_julia(result: Result) -> str:
    system = System.of(result.model)
    opening = _OPENING.format(
        usage=_FIELD_USAGE if system.is_field else _SERIES_USAGE,
        variables=_strings(system.variables.phase),
        inputs=_strings(system.variables.inputs),
        constants=_strings(system.symbols),
        meanings=_strings(system.meanings),
        datasets=_strings(system.datasets),
        rates=_rates(system),
        values=_array(system.values),
        errors=_array(system.errors),
    )
    if system.is_field:
        return f"{opening}const GRADIENTS = {_strings(system.variables.gradients)}\n"
    return opening + _SOLVER.format(runs="".join(map(_run, experiments(result))))


def _rates(system: System) -> str:
    names, place = JULIA.names(system), f"{SPACE}, gradients, " * system.is_field
    lines = ['"The time derivative of the state. Any sign() is rounded off over sign_width."']
    lines.append(f"function rates(t, state, {place}constants, inputs = (), sign_width = 1e-7)")
    lines += [
        f"    {', '.join(names[one] for one in symbols)}{',' * (len(symbols) == 1)} = {vector}"
        for vector, symbols in system.vectors.items()
    ]
    rates = [f"        {JULIA.code(rate, names)}," for rate in system.rates]
    return "\n".join([*lines, "    return [", *rates, "    ]", "end\n"])


def _run(experiment: Experiment) -> str:
    fields = {"dataset": str(experiment.dataset + 1)}
    fields |= {name: _array(np.asarray(value), 8) for name, value in experiment.fields().items()}
    return (
        "    (\n"
        + "".join(f"        {key} = {code},\n" for key, code in fields.items())
        + "    ),\n"
    )


def _array(array: Array, indent: int = 0) -> str:
    """A matrix becomes a list of its rows."""
    if array.ndim < 2:
        text = numbers(array.ravel(), indent + 4)
        return f"Float64[{text}]" if array.ndim else text
    rows = "".join(f"{' ' * (indent + 4)}{_array(row, indent + 4)},\n" for row in array)
    return f"[\n{rows}{' ' * indent}]"


def _strings(texts: Iterable[str]) -> str:
    escaped = (re.sub(r'(["$\\])', r"\\\1", one_line(text)) for text in texts)
    return "String[" + ", ".join(f'"{text}"' for text in escaped) + "]"

"""A result as one function file for MATLAB and Octave."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from gsbl_engine.core.expression import SPACE
from gsbl_engine.core.result import Result
from gsbl_engine.core.value import Array
from gsbl_engine.export.code.dialect import Dialect, identifiers, numbers, one_line
from gsbl_engine.export.code.system import Experiment, System, experiments

_KEYWORDS = (
    "break case catch classdef continue do else elseif end end_try_catch end_unwind_protect "
    "endarguments endclassdef endenumeration endevents endfor endfunction endif endmethods "
    "endparfor endproperties endspmd endswitch endwhile for function global if otherwise parfor "
    "persistent return spmd switch try until unwind_protect unwind_protect_cleanup while "
    "arguments nargin nargout varargin varargout zeros size simulate inputs_at"
)
MATLAB = Dialect(
    _KEYWORDS.split(),
    {"sign": "tanh(({})/sign_width)"},
    {"mul": ".*", "div": "./", "pow": ".^"},
)
_OPENING = """\
function model = {name}()
% Equations found by GSBL Workbench, with each dataset's constants.
%
%     model = {name}();
{usage}

model.variables = {variables};
model.inputs = {inputs};
model.constants = {constants};
model.meanings = {meanings};
model.datasets = {datasets};
model.rates = @rates;

% A row for each dataset, and a column for each constant.
model.values = {values};
model.standard_errors = {errors};
{runs}end

{rates}"""
_SERIES_USAGE = """\
%     run = model.runs(1);
%     times = linspace(run.start_time, run.end_time, 200);
%     plot(times, model.simulate(run, times))
%
% For stiff equations, name a solver: model.simulate(run, times, @ode15s)."""
_FIELD_USAGE = """\
%     change = model.rates(t, state, x, gradients, model.values(1, :), inputs, 1e-7);
%
% This is the right-hand side for a method of lines. Each array has a column for each place x.
% The rows of gradients are named in model.gradients."""
_SOLVER = """
function inputs = inputs_at(run, t)
% The recorded inputs: a cubic in time between each pair of breaks.
inputs = [];
if ~isempty(run.breaks)
    k = min(max(sum(run.breaks <= t), 1), numel(run.breaks) - 1);
    inputs = reshape(run.cubics(k, :), [], 4) * (t - run.breaks(k)).^(0:3)';
end
end

function path = simulate(run, times, solver)
% Solve one of model.runs. There is a row for each of the times, with NaN where it is unsolved.
if nargin < 3
    solver = @{solver};
end
times = times(:);
begin = run.start_time;
state = run.start(:);
path = nan(numel(times), numel(state));
path(times == begin, :) = repmat(state', sum(times == begin), 1);
% The solver starts afresh wherever an input jumps.
stops = unique([run.jumps(:); max(times)]);
for stop = reshape(stops(stops > begin & stops <= max(times)), 1, [])
    latest = stop - eps(stop);
    slope = @(t, x) rates(t, x, run.constants, inputs_at(run, min(t, latest)), run.sign_width);
    inside = times > begin & times <= stop;
    % Given only two times, the solvers would return their own steps.
    wanted = unique([begin; (begin + stop)/2; times(inside); stop]);
    options = odeset('RelTol', 1e-9, 'AbsTol', 1e-11*run.scale(:), 'MaxStep', run.max_step, ...
        'InitialSlope', slope(begin, state));
    [reached, states] = solver(slope, wanted, state, options);
    [solved, rows] = ismember(times, reached);
    path(solved & inside, :) = states(rows(solved & inside), :);
    if reached(end) < stop
        break
    end
    begin = stop;
    state = states(end, :)';
end
end
"""


def as_matlab(result: Result, stem: str) -> str:
    """The function is named for its file, whose name without the suffix is `stem`."""
    system = System.of(result.model)
    name = identifiers([stem], {*MATLAB.reserved, "rates"})[stem]
    runs = f"model.gradients = {_cells(system.variables.gradients)};\n"
    if not system.is_field:
        each = (_run(one, k) for k, one in enumerate(experiments(result), 1))
        runs = "\nmodel.simulate = @simulate;\n" + "".join(each)
    opening = _OPENING.format(
        name=name,
        usage=_FIELD_USAGE if system.is_field else _SERIES_USAGE,
        variables=_cells(system.variables.phase),
        inputs=_cells(system.variables.inputs),
        constants=_cells(system.symbols),
        meanings=_cells(system.meanings),
        datasets=_cells(system.datasets),
        values=_matrix(system.values),
        errors=_matrix(system.errors),
        runs=runs,
        rates=_rates(system),
    )
    solver = "ode15s" if system.uses("sign") else "ode45"  # rounded friction is stiff
    return opening + ("" if system.is_field else _SOLVER.format(solver=solver))


def _rates(system: System) -> str:
    names, place = MATLAB.names(system), f"{SPACE}, gradients, " * system.is_field
    lines = [f"function change = rates(t, state, {place}constants, inputs, sign_width)"]
    lines.append("% The time derivative of the state. Any sign() is rounded off over sign_width.")
    across = ", :" * system.is_field
    for vector, symbols in system.vectors.items():
        rest = "" if vector == "constants" else across
        lines += [f"{names[one]} = {vector}({j}{rest});" for j, one in enumerate(symbols, 1)]
    lines.append("change = zeros(size(state));")
    lines += [
        f"change({j}{across}) = {MATLAB.code(rate, names)};"
        for j, rate in enumerate(system.rates, 1)
    ]
    return "\n".join([*lines, "end\n"])


def _run(experiment: Experiment, number: int) -> str:
    row = experiment.dataset + 1
    fields = {"dataset": str(row), "constants": f"model.values({row}, :)"}
    fields |= {name: _matrix(np.asarray(value)) for name, value in experiment.fields().items()}
    return "\n" + "".join(f"model.runs({number}).{key} = {code};\n" for key, code in fields.items())


def _matrix(array: Array) -> str:
    if not array.ndim:
        return numbers([float(array)], 0)
    if not array.size:
        return f"zeros({len(array)}, 0)"
    if array.ndim == 1:
        return f"[{numbers(array, 4, ' ...' + chr(10))}]"
    return "[\n" + "".join(f"    {_matrix(row)[1:-1]}\n" for row in array) + "]"


def _cells(texts: Iterable[str]) -> str:
    return "{" + ", ".join("'" + one_line(text).replace("'", "''") + "'" for text in texts) + "}"

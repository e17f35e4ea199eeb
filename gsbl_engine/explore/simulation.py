"""Solving a found model from other starts, with other inputs or other coefficients."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gsbl_engine.core.bench import Bench, find_run
from gsbl_engine.core.model import Model
from gsbl_engine.core.notices import Notice
from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.result import Prediction, Result
from gsbl_engine.core.scenario import BAND_DRAWS, Scenario
from gsbl_engine.core.settings import Settings
from gsbl_engine.core.simulation import Simulation
from gsbl_engine.core.study import Forcing, Run, Study
from gsbl_engine.core.value import Array
from gsbl_engine.core.wording import abridged
from gsbl_engine.explore.changes import changed, time_span
from gsbl_engine.explore.drive import driven
from gsbl_engine.explore.forecast import forecast
from gsbl_engine.explore.portrait import beyond, portrait, used_symbols
from gsbl_engine.parallel import one_thread
from gsbl_engine.simulate.solve import solve
from gsbl_engine.uncertainty.propagate import propagate

_FEWEST_TIMES, _MOST_TIMES = 400, 2000


def simulate_scenario(
    result: Result, scenario: Scenario | None = None, reporter: Reporter | None = None
) -> Simulation:
    """The model shown, solved under `scenario`, with its band and its phase portrait."""
    scenario = scenario or Scenario()
    bench = Bench.of(result, find_run(result, scenario.dataset, scenario.recording))
    return simulate_on(bench, scenario, result.settings.draws or BAND_DRAWS, reporter)


def simulate_on(
    bench: Bench, scenario: Scenario, draws: int = BAND_DRAWS, reporter: Reporter | None = None
) -> Simulation:
    """As `simulate_scenario`, for a run that is already picked out."""
    span = time_span(bench, scenario)
    model, cautions = forecast(bench, scenario.at)
    model = changed(model, scenario, span[0])
    forcing, notices = driven(bench, scenario.drive, span)
    time, settings = output_grid(bench, span), replace(bench.settings, draws=draws)
    with one_thread():
        path, band, failures = path_and_band(model, time, forcing, settings, reporter or Reporter())
        time = band.time
        inputs = forcing.at(time) if forcing else np.empty((len(time), 0))
        picture = portrait(bench, model, scenario.plane, path, np.r_[inputs[0], time[0]])
    variables = model.variables
    matters = np.isin(variables.arguments, [*variables.phase, *used_symbols(model)])
    outside = beyond(bench, np.column_stack([path, inputs, time])) & matters
    outside[:, : path.shape[1]] |= np.isnan(path)
    notices = (*cautions, *_warnings(model, time, path, outside), *notices, *failures)
    recorded = replace(bench, forcing=None)  # which may be millions of numbers
    return Simulation(scenario, model, recorded, path, inputs, band, outside, picture, notices)


def output_grid(bench: Bench, span: tuple[float, float]) -> Array:
    """Even times, about as close as the recording's."""
    wanted = max(len(bench.time), _FEWEST_TIMES) * (span[1] - span[0]) / np.ptp(bench.span)
    return np.linspace(*span, int(np.clip(wanted, _FEWEST_TIMES, _MOST_TIMES)) + 1)


def path_and_band(
    model: Model, time: Array, forcing: Forcing | None, settings: Settings, reporter: Reporter
) -> tuple[Array, Prediction, tuple[Notice, ...]]:
    """A one-run model's solution with its best coefficients, and the band of its posterior."""
    (start,) = model.starts
    (path,), _ = solve(model, model.mean, start.mean[None], start.time, time, forcing)
    states = path[:, : len(model.variables.states)]
    inputs = np.empty((len(time), len(model.variables.inputs)))
    run = Run(0, time, states, inputs, np.full_like(states, np.nan), forcing)
    study = Study(model.variables, model.datasets, (run,))
    (band,), notices = propagate(model, study, replace(settings, until=None), reporter)
    return path[np.searchsorted(time, band.time)], band, notices  # many states get fewer times


def _warnings(model: Model, time: Array, path: Array, outside: Array) -> Iterator[Notice]:
    if (lost := np.isnan(path).any(axis=1)).any():
        yield Notice(
            "diverges",
            f"The solution blows up or cannot be followed after t = {time[~lost][-1]:.4g}.",
        )
    if outside.any():
        first = outside.any(axis=1).argmax()
        names = abridged(np.compress(outside[first], model.variables.arguments).tolist())
        yield Notice(
            "outside-the-data",
            f"The simulation leaves the range of the data at t = {time[first]:.4g}, in {names}. "
            "The equations are untested there, and the band does not allow for that.",
        )

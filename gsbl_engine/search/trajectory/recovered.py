"""A fitted trajectory, carried from the grid's nodes back to the samples."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gsbl_engine.core.signals import Signals
from gsbl_engine.core.study import Study
from gsbl_engine.core.value import Array
from gsbl_engine.likelihood.noise import DRIFT
from gsbl_engine.search.trajectory.fitter import PathFitter
from gsbl_engine.search.trajectory.path import Path


@dataclass(frozen=True)
class Recovered:
    """Arrays of (samples, states). `uncertainty` adds one step's model error to the `noise`."""

    smooth: Array
    slope: Array
    curvature: Array
    noise: Array
    uncertainty: Array


def recover(fitter: PathFitter, model: Path) -> Recovered:
    grid = fitter.grid
    linear = fitter.linearise(model, model.support)
    node, count = grid.sample_node, grid.spreads.shape[1]
    offset = (grid.sample_time - grid.time[node])[:, None]
    rate, bend = linear.rates[node], linear.bends[node]
    smooth = model.states[node, :count] + offset * (rate + offset * bend / 2)
    variances = model.noise.at_nodes(grid)
    noise = variances[:, ::2].sum(axis=1)
    step = np.maximum(grid.step, np.roll(grid.step, -1))[:, None]
    wander = variances[:, DRIFT] * step ** (2 * fitter.library.variables.order - 1)
    return Recovered(
        smooth, rate + offset * bend, bend, np.sqrt(noise)[node], np.sqrt(noise + wander)[node]
    )


def recovered_signals(fitter: PathFitter, model: Path, study: Study) -> tuple[Signals, ...]:
    found, glitches = recover(fitter, model), model.noise.samples.glitches
    tables = (
        found.smooth,
        found.slope,
        found.curvature,
        found.noise,
        glitches,
    )
    cuts = np.cumsum([len(run.time) for run in study.runs])[:-1]
    parts = [np.split(table, cuts) for table in tables]
    return tuple(Signals(*fields) for fields in zip(study.runs, *parts, strict=True))

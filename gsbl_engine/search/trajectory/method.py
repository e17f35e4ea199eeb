"""The default method, from recovered signals to a judged result."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from gsbl_engine.core.notices import InputError, Notice
from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.result import NoiseModel, Result
from gsbl_engine.core.settings import Settings
from gsbl_engine.core.signals import Denoised
from gsbl_engine.core.value import Array
from gsbl_engine.library.build import chooses_families
from gsbl_engine.library.candidates import Library
from gsbl_engine.library.hidden import vague_notices
from gsbl_engine.likelihood.grid import Grid, build_grid
from gsbl_engine.likelihood.noise import COLOURED, SYSTEMATIC_ERROR, WHITE
from gsbl_engine.search.conclusion import Findings, conclude
from gsbl_engine.search.trajectory.beginning import begin
from gsbl_engine.search.trajectory.growth import Growth
from gsbl_engine.search.trajectory.offsets import offset_notices
from gsbl_engine.search.trajectory.path import Path
from gsbl_engine.search.trajectory.recovered import recovered_signals
from gsbl_engine.search.trajectory.redundancy import Redundancy, find_redundancy
from gsbl_engine.search.trajectory.rounds import Outcome, run_rounds
from gsbl_engine.search.trajectory.screening import screened

MAX_TABLE = 100_000_000  # nodes times phase variables times candidates


@np.errstate(all="ignore")  # wild candidates overflow, and are then dropped
def search_trajectories(
    denoised: Denoised, library: Library, settings: Settings, reporter: Reporter
) -> Result:
    study = denoised.study
    redundancy = find_redundancy(denoised, settings)
    grid = build_grid(replace(denoised, study=redundancy.without_repeats(study)))
    library, screening = screened(library, grid, reporter)
    _refuse_if_too_large(grid, library)
    beginning = begin(denoised, grid, _without_redundant(library, redundancy), reporter)
    fitter, grid = beginning.fitter, beginning.fitter.grid
    grows = chooses_families(study.variables, settings) and not fitter.library.required.all()
    growth = Growth(fitter.library, settings, _unused(library, redundancy)) if grows else None
    outcome = run_rounds(fitter, beginning.seeds, settings, growth)
    fitter = outcome.beam.fitter

    signals, noise = recovered_signals(fitter, outcome.closest, study), outcome.closest.noise
    glitches = int(noise.samples.glitches.sum())
    findings = Findings(
        fitter.library,
        beginning.sides.merged(outcome.beam.scored()),
        signals,
        NoiseModel(noise.shape is not None, noise.correlation_time, glitches),
        grid.by_dataset(outcome.beam.best.states),
        _unexplained(denoised, grid, outcome),
        (*redundancy.notices, *beginning.notices, *_systematic_notices(fitter.library, outcome)),
        stopped_early=outcome.beam.is_stuck,
    )
    result = conclude(study, settings, findings)
    best = result.ranking[0].model
    notices = (*screening, *offset_notices(best), *_growth_notices(growth), *vague_notices(best))
    return replace(result, notices=result.notices + notices)


def _growth_notices(growth: Growth | None) -> tuple[Notice, ...]:
    if growth is None or not growth.skipped:
        return ()
    text = (
        f"With this much data or this many variables, only the simpler {', '.join(growth.skipped)} "
        "terms were tried. Type any others that you expect."
    )
    return (Notice("families-cut-short", text),)


def _refuse_if_too_large(grid: Grid, library: Library) -> None:
    if grid.guess.size * len(library) > MAX_TABLE:
        raise InputError(
            f"These recordings need {len(grid.time):,} time steps, which is too many for "
            f"{len(library):,} candidates. Crop the recordings, or use a smaller library."
        )


def _unused(library: Library, redundancy: Redundancy) -> set[str]:
    variables = library.variables
    count = len(variables.states)
    unused = {*redundancy.constant, *redundancy.twins}
    return unused | {
        symbol for k, symbol in enumerate(variables.phase) if variables.states[k % count] in unused
    }


def _without_redundant(library: Library, redundancy: Redundancy) -> Library:
    variables, unused = library.variables, _unused(library, redundancy)
    return library.narrowed(
        one.required
        or not (one.term.symbols & unused or variables.states[one.equation] in redundancy.constant)
        for one in library.candidates
    )


def _unexplained(denoised: Denoised, grid: Grid, outcome: Outcome) -> Array:
    """For each state, the share of its spread that is neither the model's nor noise."""
    best, closest = outcome.beam.best, outcome.closest
    order = denoised.study.variables.order
    wander = best.model_error / grid.pace[:, None] ** (2 * order - 1)
    # A wrong model can also pass the signal off as noise, which the smoother does not.
    noise = _noise_power(closest, grid, WHITE)
    seen = np.zeros_like(noise)
    for one in denoised.signals:
        seen[one.run.dataset] = one.noise[0] ** 2
    excess = np.maximum(noise - 4 * seen - (0.25 * grid.spreads) ** 2, 0)
    if outcome.inexact or not len(best.support):
        count = grid.spreads.shape[1]
        excess += wander + _dataset_means(grid, (best.states - closest.states)[:, :count] ** 2)
        excess += _noise_power(closest, grid, COLOURED)
    excess[:, np.isnan(grid.sample_values).all(axis=0)] = 0  # a hidden state cannot be missed
    return np.sqrt(np.mean(excess / grid.spreads**2, axis=0))


def _noise_power(model: Path, grid: Grid, source: int) -> Array:
    return _dataset_means(grid, model.noise.at_nodes(grid)[:, source : source + 1].sum(axis=1))


def _dataset_means(grid: Grid, table: Array) -> Array:
    return np.add.reduceat(table, grid.bounds[:-1]) / np.diff(grid.bounds)[:, None]


def _systematic_notices(library: Library, outcome: Outcome) -> tuple[Notice, ...]:
    best, closest = outcome.beam.best, outcome.closest
    if best is closest:
        return ()
    text = (
        "No model follows these data exactly, so the choice of terms and the error bars allow for "
        f"a systematic error of {SYSTEMATIC_ERROR:.1%} of each state's spread."
    )
    if finer := [library.labels[k] for k in sorted(closest.key - best.key)]:
        text += f" Trusting the sensors fully would bring in {'; '.join(finer)}."
    return (Notice("systematic-error", text),)

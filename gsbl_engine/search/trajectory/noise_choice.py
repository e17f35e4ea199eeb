"""Choosing the kind of noise by evidence, under the best model so far."""

from __future__ import annotations

from dataclasses import replace
from itertools import repeat

import numpy as np

from gsbl_engine.core.settings import Settings
from gsbl_engine.core.value import Array
from gsbl_engine.denoise.glitches import glitch_weights
from gsbl_engine.kalman.tuning import group_corrections
from gsbl_engine.likelihood.noise import DRIFT, FREEDOM_OF_REAL_DRIFT, Noise
from gsbl_engine.search.trajectory.fitter import PathFitter
from gsbl_engine.search.trajectory.path import Path
from gsbl_engine.search.trajectory.recovered import recover

_SWITCH_COST = 3.0  # the evidence that proportional or correlated noise must earn
_NOTABLE_CORRECTION = 0.2  # in log variance
# In shorter runs, correlated noise cannot be told from model error.
_SAMPLES_TO_SHOW_CORRELATION = 40
_FREEDOM_BEYOND_DOUBT, _SHARE_BEYOND_DOUBT = 50.0, 0.4
_EVIDENCE_OF_INEXACTNESS = 5.0
_GLITCH_ROUNDS = 3
_FIRST_MEMORY = 2  # steps
_HINT_OF_CORRELATION = 1.5  # standard errors; a source of noise needs 2 to pay for itself
_TIME_RATIO = 2.5
_MOST_TIME_STEPS = 5


def choose_noise(fitter: PathFitter, model: Path, settings: Settings) -> Path:
    """The model refitted under the best kind of noise; the same object if nothing changes."""
    if settings.model_error == "none":
        # The residual then holds the equations' faults too, and says little about the sensors.
        shape = "constant" if settings.noise == "auto" else settings.noise
        return _choose_shape(fitter, _solved_exactly(fitter, model), shape)
    model = _level_datasets(fitter, model)
    if not settings.keep_glitches:
        model = _mark_glitches(fitter, model)
    model = _choose_shape(fitter, model, settings.noise)
    return _drop_weak_drift(fitter, _choose_correlation(fitter, model, settings.correlation))


def _solved_exactly(fitter: PathFitter, model: Path) -> Path:
    """With the model error taken away in steps, so that each fit starts near its end."""
    held = np.zeros(model.noise.variances.shape[1:], dtype=bool)
    held[DRIFT] = True
    for factor in (0.1, 0.1, 0.01, 0.01, 0) * bool(model.noise.variances[:, DRIFT].any()):
        noise = model.noise.scaled(np.where(held, factor, 1))
        model = fitter.refit(model.under(noise), held=held) or model
    return model


def _refit(fitter: PathFitter, model: Path, noise: Noise, bar: float = -np.inf) -> Path:
    return fitter.refit(model.under(noise), bar) or model


def _level_datasets(fitter: PathFitter, model: Path) -> Path:
    datasets = len(model.fitted)
    factors = group_corrections(*(t.reshape(datasets, -1) for t in (model.fitted, model.freedom)))
    noise = model.noise.scaled(factors)
    if np.nanmax(np.abs(np.log(noise.variances / model.noise.variances))) < _NOTABLE_CORRECTION:
        return model
    return _refit(fitter, model, noise)


def _drop_weak_drift(fitter: PathFitter, model: Path) -> Path:
    """Model error that came down from a large size can rest at a lesser peak short of zero."""
    is_real, is_plain = _drift_by_state(model)
    for state in np.flatnonzero(is_real & ~is_plain):
        other = _without_drift(fitter, model, np.arange(len(is_real)) == state)
        model = other if other and other.score > model.score + 0.1 else model
    return model


def is_inexact(fitter: PathFitter, model: Path) -> bool:
    """Whether the model's error is beyond chance: the system is not quite in the library."""
    is_real, is_plain = _drift_by_state(model)
    if is_plain.any() or not is_real.any():
        return bool(is_plain.any())
    exact = _without_drift(fitter, model, is_real)
    return exact is None or exact.score < model.score - _EVIDENCE_OF_INEXACTNESS


def _drift_by_state(model: Path) -> tuple[Array, Array]:
    """Where there is model error, and where it takes so much freedom that no test is needed."""
    freedom = model.freedom.sum(axis=0)
    plain = np.maximum(_FREEDOM_BEYOND_DOUBT, _SHARE_BEYOND_DOUBT * freedom.sum(axis=0))
    return freedom[DRIFT] > FREEDOM_OF_REAL_DRIFT, freedom[DRIFT] > plain


def _without_drift(fitter: PathFitter, model: Path, states: Array) -> Path | None:
    factors = np.ones(model.noise.variances.shape[1:])
    factors[DRIFT, states] = 1e-12
    return fitter.refit(model.under(model.noise.scaled(factors)), held=factors < 1)


def _mark_glitches(fitter: PathFitter, model: Path) -> Path:
    run = np.searchsorted(fitter.grid.run_bounds, fitter.grid.sample_node, side="right")
    for _ in range(_GLITCH_ROUNDS):
        recovered, known = recover(fitter, model), model.noise.samples.glitches
        residuals = (fitter.grid.sample_values - recovered.smooth) / recovered.uncertainty
        weights = np.column_stack(list(map(glitch_weights, residuals.T, known.T, repeat(run))))
        if np.array_equal(known, weights < 1):
            break
        model = _refit(fitter, model, replace(model.noise, samples=fitter.grid.samples(weights)))
    return model


def _choose_shape(fitter: PathFitter, model: Path, wanted: str) -> Path:
    is_proportional = model.noise.shape is not None
    if wanted == ("proportional" if is_proportional else "constant"):
        return model
    if wanted == "auto" and not is_proportional and model.noise.at_floor.all():
        return model  # without noise, a shape would only slip under the floor
    values = None if is_proportional else model.states[:, : fitter.grid.spreads.shape[1]]
    bar = model.score + (-_SWITCH_COST if is_proportional else _SWITCH_COST)
    bar = bar if wanted == "auto" else -np.inf
    other = _refit(fitter, model, model.noise.proportional_to(values), bar)
    return _level_datasets(fitter, other) if other.score > bar else model


def _looks_independent(fitter: PathFitter, model: Path) -> bool:
    """A score test on the residuals, which spares most data the trial of correlated noise."""
    if not model.is_nearly_exact:
        return False
    scores = fitter.correlations(model)
    memory = np.exp(-np.arange(scores.shape[1]) / _FIRST_MEMORY)
    return bool((scores @ memory).max() < _HINT_OF_CORRELATION * np.linalg.norm(memory))


def _choose_correlation(fitter: PathFitter, model: Path, wanted: str) -> Path:
    grid, before = fitter.grid, model.noise.correlation_time
    observed = np.count_nonzero(model.noise.samples.weight.any(axis=1)) / len(grid.run_bounds[1:])
    if wanted == "independent" or (wanted == "auto" and observed < _SAMPLES_TO_SHOW_CORRELATION):
        return model
    if wanted == "auto" and not before and _looks_independent(fitter, model):
        return model
    step = float(np.median(np.diff(grid.time[model.noise.samples.weight.any(axis=1)]).clip(0)))
    step = step or float(np.median(grid.step[grid.step > 0]))
    plain = _refit(fitter, model, model.noise.correlated_over(0)) if before else model
    bar = plain.score + _SWITCH_COST if wanted == "auto" else -np.inf
    best = model
    if not before:
        first = model.noise.correlated_over(_FIRST_MEMORY * step, fitter.library.variables.order)
        best = _refit(fitter, model, first, bar - _SWITCH_COST)
    if best.noise.correlation_time and best.score > bar - _SWITCH_COST:
        best = _best_memory(fitter, best, step)
    return _level_datasets(fitter, best) if best.score > bar else plain


def _best_memory(fitter: PathFitter, start: Path, step: float) -> Path:
    # Noise that remembers for longer than the dynamics take could pass for any dynamics at all.
    longest = max(_FIRST_MEMORY * step, 1 / float(np.median(fitter.grid.pace)))
    best = start
    for ratio in (_TIME_RATIO, 1 / _TIME_RATIO):
        for _ in range(_MOST_TIME_STEPS):
            time = min(best.noise.correlation_time * ratio, longest)
            if time < step / 2 or time == best.noise.correlation_time:
                break
            other = _refit(fitter, best, best.noise.correlated_over(time), best.score)
            if other.score < best.score + 1:
                break
            best = other
        if best is not start:
            break
    return best

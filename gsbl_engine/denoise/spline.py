"""A smoothing spline for each state, with its strength chosen by marginal likelihood.

The spline is a chain whose third derivative is white noise, so gaps, uneven times and replicates
need no special care. Datasets with few samples borrow their strength from the others.
"""

from __future__ import annotations

import numpy as np

from gsbl_engine.core.notices import Notice
from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.settings import Settings
from gsbl_engine.core.signals import Denoised, Signals
from gsbl_engine.core.study import Study
from gsbl_engine.core.value import Array
from gsbl_engine.denoise.glitches import glitch_weights
from gsbl_engine.denoise.spline_sweeps import TABLE_WIDTH, filter_spline, smooth_spline
from gsbl_engine.kalman.chain import Smoothed
from gsbl_engine.kalman.tuning import Tuner, group_corrections

_MOST_PASSES = 25
_SETTLED = 0.25  # a change in log variance; the width goes with its sixth root
_FIRST_WIDTH = 2.5  # in samples
_NOISE_FLOOR = 1e-6  # in units of the signal's spread
_LARGE_RESIDUAL, _MISSED_SIGNAL, _FEWEST_TO_PREDICT = 0.3, 0.45, 16
_STRUCTURED_RESIDUAL = 0.3


def smooth(study: Study, settings: Settings, reporter: Reporter) -> Denoised:
    series = _Series(study)
    states = study.variables.states
    columns = []
    for state in range(len(states)):
        reporter.update(state, len(states), states[state])
        columns.append(series.smooth(state, settings, reporter))
    parts = [
        np.split(np.column_stack(part), series.starts[1:]) for part in zip(*columns, strict=True)
    ]
    signals = tuple(Signals(*fields) for fields in zip(study.runs, *parts, strict=True))
    return Denoised(study, signals, structure_notices(signals, states))


class _Series:
    """All runs end to end, in units of each dataset's typical step."""

    def __init__(self, study: Study) -> None:
        lengths = [len(run.time) for run in study.runs]
        self.starts = np.cumsum([0, *lengths[:-1]])
        self.run = np.repeat(np.arange(len(lengths)), lengths)
        self.values = np.concatenate([run.values for run in study.runs])
        self.spread = study.spread
        self.dataset = np.repeat([run.dataset for run in study.runs], lengths)
        self.bounds = np.searchsorted(self.dataset, np.arange(len(study.datasets) + 1))
        step = np.concatenate([np.diff(run.time, prepend=run.time[0]) for run in study.runs])
        self.unit = step.sum() / np.count_nonzero(step)
        self.step = step / self.unit
        self.is_start = np.diff(self.run, prepend=-1) > 0
        # One for all passes: on long recordings, fresh memory costs more than the arithmetic.
        self._table = np.empty((len(step), TABLE_WIDTH))

    def smooth(self, state: int, settings: Settings, reporter: Reporter) -> list[Array]:
        """One state's smooth values, slope, curvature, noise, glitches and left-out residuals."""
        if np.isnan(self.values[:, state]).all():  # a hidden state: only equations can recover it
            flat = np.zeros(len(self.values))
            return [flat, flat, flat, flat + 1, flat > 0, flat + np.nan]
        centre = np.nanmean(self.values[:, state])
        values = (self.values[:, state] - centre) / self.spread[state]
        noise = max(_noise_from_differences(values), _NOISE_FLOOR) ** 2
        variances = np.tile([noise, noise / _FIRST_WIDTH**6], (len(self.bounds) - 1, 1))
        weights, tuner = np.ones(len(values)), Tuner()
        for _ in range(_MOST_PASSES):
            reporter.check()
            fit = self._pass(values, variances, weights)
            glitches = weights < 1
            if not settings.keep_glitches:
                weights = self._glitch_weights(fit, variances[:, 0].take(self.dataset), weights)
            before = variances
            variances = variances * tuner.factors(fit.fitted.sum(axis=0), fit.freedom.sum(axis=0))
            variances *= group_corrections(fit.fitted, fit.freedom)
            variances[:, 0] = np.maximum(variances[:, 0], _NOISE_FLOOR**2)
            settled = np.abs(np.log(variances / before)).max() < _SETTLED
            if settled and np.array_equal(glitches, weights < 1):
                break
        if (share := _unpredictable_share(values - fit.states[:, 0], weights)) < _MISSED_SIGNAL:
            # With few samples to a cycle, a spline finds it cheapest to call the signal noise.
            variances = variances[:, :1] * [share / 3, 1]
            fit = self._pass(values, variances, weights)
        if settings.smoothing != 1:
            fit = self._pass(values, variances / [1, settings.smoothing**6], weights)
        curve = fit.states * self.spread[state] / self.unit ** np.arange(3)
        noise_size = np.sqrt(variances[self.dataset, 0]) * self.spread[state]
        with np.errstate(all="ignore"):
            left_out = fit.score[:, 0] / fit.information[:, 0] * self.spread[state]
        return [curve[:, 0] + centre, curve[:, 1], curve[:, 2], noise_size, weights < 1, left_out]

    def _pass(self, values: Array, variances: Array, weights: Array) -> Smoothed:
        chain = (self.step, self.is_start, self.bounds, values, weights, variances, self._table)
        filter_spline(*chain)
        return Smoothed(*smooth_spline(*chain))

    def _glitch_weights(self, fit: Smoothed, noise: Array, weights: Array) -> Array:
        with np.errstate(all="ignore"):
            variance = 1 / fit.information[:, 0]
            # As it would be with the sample at full weight.
            spread = np.sqrt(np.maximum(variance - noise / weights, 0) + noise)
            residuals = fit.score[:, 0] * variance / spread
        # A fast first transient looks just like a glitch, until a model says otherwise.
        residuals[self.starts] = np.nan
        return glitch_weights(residuals, weights < 1, self.run)


def _noise_from_differences(values: Array) -> float:
    third = np.abs(np.diff(values[np.isfinite(values)], 3))
    if not third.size:
        return 0.1
    # Mostly equal readings have a median of zero.
    return float(max(np.median(third) / 0.6745, third.mean() / 10) / np.sqrt(20))


def _unpredictable_share(residual: Array, weights: Array) -> float:
    """The share of the residual's variance that its two predecessors do not foretell."""
    series = residual[np.isfinite(residual) & (weights == 1)]
    if len(series) < _FEWEST_TO_PREDICT or series.var() < _LARGE_RESIDUAL**2:
        return 1.0
    earlier = np.column_stack([series[:-2], series[1:-1]])
    missed = series[2:] - earlier @ np.linalg.lstsq(earlier, series[2:])[0]
    return float(max(missed.var() / series.var(), _NOISE_FLOOR))


def structure_notices(signals: tuple[Signals, ...], states: tuple[str, ...]) -> tuple[Notice, ...]:
    residual = np.concatenate(
        [np.where(one.glitches, 0, one.residual / one.noise) for one in signals]
    )
    residual = np.nan_to_num(residual)
    power = np.maximum((residual**2).sum(axis=0), 1e-300)
    correlation = (residual[1:] * residual[:-1]).sum(axis=0) / power
    threshold = max(_STRUCTURED_RESIDUAL, 3 / np.sqrt(len(residual)))
    return tuple(
        Notice(
            "structured-residual",
            f"The residual of {state} still has structure (neighbours correlate at {own:.2f}): "
            "the smoothing is too wide, or the noise is correlated.",
        )
        for state, own in zip(states, correlation, strict=True)
        if own > threshold
    )

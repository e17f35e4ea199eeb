"""The published method on time series: the derivatives, the regression, and the result."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from gsbl_engine.core.notices import InputError
from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.result import NoiseModel, Result, Rival
from gsbl_engine.core.settings import Settings
from gsbl_engine.core.signals import Denoised, Signals
from gsbl_engine.core.study import Run, Study
from gsbl_engine.core.value import Array
from gsbl_engine.denoise.differences import finite_differences
from gsbl_engine.denoise.spline import smooth
from gsbl_engine.library.candidates import Library
from gsbl_engine.library.likelihoods import has_measured_rates, uses_measured_rates
from gsbl_engine.search.measured_rates import every_column, smoothed_start, with_smoothed_inputs
from gsbl_engine.search.published.regress import fit_points

# Regression averages a smoother's scatter away but keeps its bias, which false terms then follow.
# So the spline that is best for the signal is too wide for it.
_NARROWER = 0.5


def search_published(
    denoised: Denoised, library: Library, settings: Settings, reporter: Reporter
) -> Result:
    study, order = denoised.study, denoised.study.variables.order
    is_measured = has_measured_rates(study) and uses_measured_rates(study, settings)
    if is_measured:
        study, rows = _measured(denoised, settings, reporter)
    elif settings.derivatives == "measured":
        columns = ", ".join(study.variables.rates)
        raise InputError(f"Measured derivatives need first order and the columns {columns}.")
    elif settings.derivatives == "differences":
        rows = [
            _rows(run, [run.values, *finite_differences(run.time, run.values)][: order + 1])
            for run in study.runs
        ]
    else:
        signals = _for_regression(denoised, settings, reporter)
        rows = [
            _rows(one.run, [_recovered(one), one.slope, one.curvature][: order + 1])
            for one in signals
        ]
    points = [np.concatenate(own) for own in study.by_dataset(rows)]
    for name, own in zip(study.datasets, points, strict=True):
        if not np.isfinite(own).all(axis=1).any():
            raise InputError(
                f"The published method needs every state at the same times, and {name} has no such "
                "time. Leave that dataset out, or use the default method."
            )
    found = fit_points(library, study.datasets, points, settings, reporter)
    return Result(
        settings,
        study,
        denoised.signals,
        NoiseModel(glitches=sum(int(one.glitches.sum()) for one in denoised.signals)),
        tuple(_with_starts(rival, denoised) for rival in found.ranking),
        found.inclusion,
        found.verdict,
        found.summary,
        (*study.notices, *denoised.notices, *found.notices),
        thresholds=found.thresholds,
    )


def _for_regression(
    denoised: Denoised, settings: Settings, reporter: Reporter
) -> tuple[Signals, ...]:
    if settings.denoise != "spline":
        return denoised.signals
    width = max(_NARROWER * settings.smoothing, Settings.declared()["smoothing"].low)
    return smooth(denoised.study, replace(settings, smoothing=width), reporter).signals


def _rows(run: Run, derivatives: list[Array]) -> Array:
    """Over `Variables.symbols`, from the states and each of their derivatives up to the order."""
    inputs = run.inputs if run.forcing is None else run.forcing.at(run.time)
    return np.column_stack([*derivatives[:-1], inputs, run.time, derivatives[-1]])


def _recovered(signals: Signals) -> Array:
    """The denoised signal, with NaN before a column's first sample and after its last."""
    known = np.isfinite(signals.run.values)
    inside = np.logical_or.accumulate(known) & np.logical_or.accumulate(known[::-1])[::-1]
    return np.where(inside, signals.smooth, np.nan)


def _measured(
    denoised: Denoised, settings: Settings, reporter: Reporter
) -> tuple[Study, list[Array]]:
    """Inputs and measured derivatives are denoised too, since regression takes terms as exact."""
    columns = smooth(every_column(denoised.study), settings, reporter).signals
    study = with_smoothed_inputs(denoised.study, columns)
    count = len(study.variables.states)
    rows = [
        _rows(run, [_recovered(states), _recovered(every)[:, -count:]])
        for run, states, every in zip(study.runs, denoised.signals, columns, strict=True)
    ]
    return study, rows


def _with_starts(rival: Rival, denoised: Denoised) -> Rival:
    model = rival.model
    starts = tuple(smoothed_start(one, 0, model.variables, model.size) for one in denoised.signals)
    return replace(rival, model=replace(model, starts=starts))

"""Predicting the samples that were held out of the search."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gsbl_engine.core.model import Model, Start
from gsbl_engine.core.notices import InputError, Notice
from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.result import HeldOut, Prediction, Result
from gsbl_engine.core.study import Run, Study
from gsbl_engine.denoise.spline import smooth
from gsbl_engine.library.candidates import Library
from gsbl_engine.library.knowledge import frozen_library, library_of
from gsbl_engine.parallel import all_outcomes
from gsbl_engine.search.measured_rates import smoothed_start
from gsbl_engine.search.methods import search_series
from gsbl_engine.simulate.solve import solve


@dataclass(frozen=True)
class Case:
    """A study of one held-out run, the model of one dataset that predicts it, and how."""

    model: Model
    study: Study
    method: str


def held_out_cases(result: Result, withheld: Study, reporter: Reporter) -> list[Case]:
    studies = [
        Study(withheld.variables, (name,), tuple(replace(run, dataset=0) for run in runs))
        for name, runs in zip(withheld.datasets, withheld.by_dataset(withheld.runs), strict=True)
    ]
    outcomes = all_outcomes(partial(_cases, result), studies, withheld.datasets, reporter)
    return [case for own in outcomes for case in own]


def _cases(result: Result, study: Study, reporter: Reporter) -> list[Case]:
    cases = _known_dataset if study.datasets[0] in result.study.datasets else _new_dataset
    found: list[Case] = []
    with suppress(InputError):  # the model cannot follow these samples, which `missed` says
        found += cases(result, study, reporter.silenced())
    return found


def missed(withheld: Study, held_out: Sequence[HeldOut]) -> tuple[Notice, ...]:
    predicted = {one.dataset for one in held_out}
    names = ", ".join(name for name in withheld.datasets if name not in predicted)
    text = f"The model cannot follow the held-out data of {names} at all, so it predicts nothing."
    return (Notice("held-out-missed", text),) * bool(names)


def scored(case: Case, band: Prediction | None) -> HeldOut:
    model, (start,), (run,) = case.model, case.model.starts, case.study.runs
    paths, _ = solve(model, model.mean, start.mean[None], start.time, run.time, run.forcing)
    predicted = paths[0, :, : run.values.shape[1]]
    seen = np.isfinite(run.values)
    count, values = seen.sum(axis=0), np.where(seen, run.values, 0)
    with np.errstate(all="ignore"):
        error = (np.where(seen, predicted - values, 0) ** 2).sum(axis=0)
        varied = (np.where(seen, values - values.sum(axis=0) / count, 0) ** 2).sum(axis=0)
        rmse, r_squared = np.sqrt(error / count), 1 - error / varied
    return HeldOut(case.study.datasets[0], case.method, run, predicted, rmse, r_squared, band)


def _new_dataset(result: Result, study: Study, quiet: Reporter) -> Iterator[Case]:
    """Its coefficients are unknown, so it tests the typical coefficients and the form apart."""
    model, refitted = result.model, _refit(result, study, library_of(result.model), quiet)
    scatter = np.atleast_2d(np.cov(model.mean.T)) if len(model.mean) > 1 else 0
    typical = replace(
        model,
        mean=model.mean.mean(axis=0)[None],
        covariance=(model.covariance.mean(axis=0) + scatter)[None],
        model_error=model.model_error.mean(axis=0)[None],
    )
    for run, start in zip(study.runs, refitted.starts, strict=True):
        alone = start.detached(refitted.covariance[0], model.size)
        if model.variables.hidden:
            alone = _hidden_start(result, typical, replace(study, runs=(run,)), quiet)
        yield _case(typical, study, run, alone, "with the other datasets' mean coefficients")
        yield _case(refitted, study, run, start, "with its own coefficients refitted")


def _known_dataset(result: Result, study: Study, quiet: Reporter) -> Iterator[Case]:
    model, dataset = result.model, result.study.datasets.index(study.datasets[0])
    own = replace(
        model,
        mean=model.mean[[dataset]],
        covariance=model.covariance[[dataset]],
        model_error=model.model_error[[dataset]],
    )
    for run in study.runs:
        before = [
            one
            for one in result.signals
            if (one.run.dataset, one.run.number) == (dataset, run.number)
            and one.run.time[-1] < run.time[0]
        ]
        if model.variables.hidden and not before:
            start = _hidden_start(result, own, replace(study, runs=(run,)), quiet)
            yield _case(own, study, run, start, "from its own fitted start")
        elif before:
            start = replace(smoothed_start(before[0], -1, study.variables, model.size), dataset=0)
            yield _case(own, study, run, start, "forecast from the last fitted time")
        else:
            refitted = _refit(result, replace(study, runs=(run,)), library_of(model), quiet)
            start = refitted.starts[0].detached(refitted.covariance[0], model.size)
            yield _case(own, study, run, start, "from its own fitted start")


def _hidden_start(result: Result, model: Model, study: Study, quiet: Reporter) -> Start:
    """A hidden state has its scale only under the coefficients that are to predict with it."""
    start = _refit(result, study, frozen_library(model), quiet).starts[0]
    return replace(start, gain=np.zeros((len(start.mean), model.size)))


def _refit(result: Result, study: Study, library: Library, quiet: Reporter) -> Model:
    settings = replace(result.settings, rival=0)
    denoised = smooth(study, settings, quiet)
    return search_series(denoised, library, settings, quiet).model


def _case(model: Model, study: Study, run: Run, start: Start, method: str) -> Case:
    single = replace(model, datasets=study.datasets, starts=(start,), population=None)
    return Case(single, replace(study, runs=(run,)), method)

"""The order of the stages. The window, the command line and the API all end here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from gsbl_engine.compiling import compiling_reported
from gsbl_engine.core.dataset import Dataset
from gsbl_engine.core.notices import InputError
from gsbl_engine.core.origin import Origin
from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.result import Result
from gsbl_engine.core.settings import Settings
from gsbl_engine.core.signals import Denoised
from gsbl_engine.core.study import Study
from gsbl_engine.denoise.spline import smooth
from gsbl_engine.explore.conditions import checked_conditions
from gsbl_engine.explore.designs import limits
from gsbl_engine.explore.laws import with_laws
from gsbl_engine.explore.next_experiment import with_suggestion
from gsbl_engine.library.knowledge import build_library
from gsbl_engine.library.roles import assign_roles
from gsbl_engine.library.study import prepare
from gsbl_engine.library.truth import parse_truth
from gsbl_engine.parallel import one_thread
from gsbl_engine.search.methods import search_series
from gsbl_engine.search.order_advice import with_order_advice
from gsbl_engine.search.validation import held_out_cases, missed, scored
from gsbl_engine.uncertainty.laws import sampler
from gsbl_engine.uncertainty.propagate import propagate


def denoise_signals(
    datasets: Sequence[Dataset], settings: Settings | None = None, reporter: Reporter | None = None
) -> Denoised:
    """Recover each state and its derivatives without any equations."""
    settings, reporter = settings or Settings(), reporter or Reporter()
    if any(dataset.space is not None for dataset in datasets):
        from gsbl_engine.fields.discovery import denoise_fields

        return denoise_fields(datasets, settings, reporter)
    return _denoise(prepare(datasets, settings)[0], settings, reporter)


def discover(
    datasets: Sequence[Dataset], settings: Settings | None = None, reporter: Reporter | None = None
) -> Result:
    """Find the equations that the datasets share."""
    settings, reporter = settings or Settings(), reporter or Reporter()
    _refuse_unused(settings)
    if settings.truth:
        parse_truth(settings.truth, assign_roles(datasets, settings))  # refuses a slip early
    if settings.suggest_within:
        limits(settings.suggest_within, assign_roles(datasets, settings))  # likewise
    conditions = checked_conditions(datasets, settings)
    with compiling_reported(reporter):
        result = replace(_search(datasets, settings, reporter), conditions=conditions)
    if settings.ensemble or settings.ensemble_table:
        from gsbl_engine.ensembles.build import with_ensemble

        reporter.publish(result.choose(0))
        with reporter.stage("ensemble"):
            result = with_ensemble(result, partial(_search, datasets), reporter)
    truths = {one.name: settings.truth or one.truth for one in datasets}
    result = replace(
        result.choose(settings.rival),
        truths=truths,
        timings=dict(reporter.timings),
        origins=tuple(map(Origin.of, datasets)),
    )
    reporter.publish(result)
    return predict(result, reporter)


def predict(result: Result, reporter: Reporter | None = None) -> Result:
    """Add the bands, held-out errors and sensitivities of the model shown, as ``result.settings``
    asks."""
    reporter, settings = reporter or Reporter(), result.settings
    result = replace(result, prediction_notices=())
    result = with_laws(result, reporter)
    if result.withheld is not None:
        with reporter.stage("validate"), one_thread():
            result = _validate(result, result.withheld, reporter)
    if settings.draws:
        with reporter.stage("propagate"):
            result = _propagate(result, reporter)
    result = with_suggestion(result, reporter)
    if settings.sobol or settings.dependence:
        from gsbl_engine.sensitivity.analysis import with_sensitivity

        reporter.publish(result)
        with reporter.stage("sensitivity"):
            result = with_sensitivity(result, reporter)
    return replace(result, timings=result.timings | reporter.timings)


def warm_up(reporter: Reporter | None = None) -> None:
    """Compile the kernels, or load them from the disk cache, by solving a tiny problem."""
    time = np.linspace(0, 3, 12)
    decay = Dataset.from_arrays("decay", time, {"x": np.exp(-time)})
    discover([decay], Settings(draws=8, effort="quick"), reporter)


def _denoise(study: Study, settings: Settings, reporter: Reporter) -> Denoised:
    with reporter.stage("denoise"):
        denoised = smooth(study, settings, reporter)
        if settings.denoise == "network":
            from gsbl_engine.denoise.network import denoise_with_network

            denoised = denoise_with_network(denoised, settings, reporter)
    return denoised


def _refuse_unused(settings: Settings) -> None:
    """A setting that would silently do nothing is more likely a slip than a wish."""
    plain, declared = Settings(), Settings.declared()
    for name in settings.published_only:
        if settings.method != "published" and getattr(settings, name) != getattr(plain, name):
            raise InputError(
                f"{declared[name].label} '{getattr(settings, name)}' belongs to the published "
                "method. Choose that method, or leave this setting at its default."
            )


def _search(datasets: Sequence[Dataset], settings: Settings, reporter: Reporter) -> Result:
    if any(dataset.space is not None for dataset in datasets):
        from gsbl_engine.fields.discovery import discover_fields

        with one_thread():
            return discover_fields(datasets, settings, reporter)
    if settings.space_order is not None:
        raise InputError("Space derivatives need fields u(t, x), and these data are time series.")
    study, withheld = prepare(datasets, settings)
    library = build_library(study.variables, settings)
    denoised = _denoise(study, settings, reporter)
    reporter.publish(denoised)
    with reporter.stage("select"), one_thread():
        result = search_series(denoised, library, settings, reporter)
        if settings.method == "default":
            result = with_order_advice(result, denoised, reporter)
    return replace(result, withheld=withheld)


def _validate(result: Result, withheld: Study, reporter: Reporter) -> Result:
    held_out = []
    for case in held_out_cases(result, withheld, reporter):
        bands, _ = propagate(case.model, case.study, result.settings, reporter.silenced())
        held_out.append(scored(case, next(iter(bands), None)))
    return replace(result, held_out=tuple(held_out), prediction_notices=missed(withheld, held_out))


def _propagate(result: Result, reporter: Reporter) -> Result:
    if result.fields is not None:
        from gsbl_engine.fields.prediction import with_field_predictions

        return with_field_predictions(result, reporter)
    settings = result.settings
    laws = [sampler(result, settings.law, k) for k in range(len(result.model.datasets))]
    predictions, notices = propagate(result.model, result.study, settings, reporter, laws)
    return replace(
        result, predictions=predictions, prediction_notices=result.prediction_notices + notices
    )

"""From fields to the equations that they share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gsbl_engine.core.dataset import Dataset
from gsbl_engine.core.field import Field, Fields
from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.result import Result, Verdict
from gsbl_engine.core.settings import Settings
from gsbl_engine.core.signals import Denoised
from gsbl_engine.core.study import Study
from gsbl_engine.fields.advice import held_out_notice, second_order_notices
from gsbl_engine.fields.correlation import correlation_notice, correlation_time, looks_correlated
from gsbl_engine.fields.methods import search_pointwise, search_weak
from gsbl_engine.fields.study import recover_field, refuse_unsuitable
from gsbl_engine.library.knowledge import build_library
from gsbl_engine.library.study import outline_study
from gsbl_engine.parallel import all_outcomes


def denoise_fields(datasets: Sequence[Dataset], settings: Settings, reporter: Reporter) -> Denoised:
    refuse_unsuitable(datasets, settings)
    study = outline_study(datasets, settings)
    named = dict(zip(study.datasets, datasets, strict=True))
    with reporter.stage("denoise"):
        return Denoised(study, (), fields=_recovered(study, named, settings, reporter)[0])


def discover_fields(datasets: Sequence[Dataset], settings: Settings, reporter: Reporter) -> Result:
    refuse_unsuitable(datasets, settings)
    study = outline_study(datasets, settings)
    library = build_library(study.variables, settings)
    named = dict(zip(study.datasets, datasets, strict=True))
    searched = {name: one for name, one in named.items() if name not in settings.hold_out}
    study = replace(study, datasets=(*searched,))
    with reporter.stage("denoise"):
        fields, glitches, is_correlated = _recovered(study, searched, settings, reporter)
    own = replace(settings, correlation="correlated" if is_correlated else "independent")
    with reporter.stage("select"), np.errstate(all="ignore"):
        if settings.method == "published":
            result = search_pointwise(study, fields, library, own, reporter)
            missed = float(result.verdict == Verdict.POOR_FIT)
        else:
            result, missed = search_weak(study, fields, library, own, reporter)
        result = replace(result, fields=Fields(fields))
        noise, notices = replace(result.noise, glitches=glitches), [*result.notices]
        if is_correlated:
            noise = replace(noise, correlation_time=correlation_time(fields))
            notices.append(correlation_notice(fields))
        notices += second_order_notices(result, missed, reporter)
        for name in dict.fromkeys(settings.hold_out):
            field, _ = recover_field(named[name], study.variables, own, reporter)
            notices.append(held_out_notice(name, field, result, reporter))
    return replace(result, settings=settings, noise=noise, notices=tuple(notices))


def _recovered(
    study: Study, datasets: dict[str, Dataset], settings: Settings, reporter: Reporter
) -> tuple[tuple[Field, ...], int, bool]:
    """The fields, the number of glitches in them, and whether their noise is correlated."""

    def under(correlation: str) -> tuple[tuple[Field, ...], int]:
        own = replace(settings, correlation=correlation)

        def recover(dataset: Dataset, reporter: Reporter) -> tuple[Field, int]:
            return recover_field(dataset, study.variables, own, reporter)

        outcomes = all_outcomes(recover, [*datasets.values()], datasets, reporter)
        return tuple(field for field, _ in outcomes), sum(count for _, count in outcomes)

    if settings.correlation != "independent":
        fields, glitches = under("correlated")
        if settings.correlation == "correlated" or looks_correlated(fields):
            return fields, glitches, True
    return *under("independent"), False

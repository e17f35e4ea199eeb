"""From a result of the direct search to one that has an ensemble and shows its consensus."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from gsbl_engine.core.ensemble import Ensemble
from gsbl_engine.core.notices import InputError, Notice
from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.result import Result, Verdict
from gsbl_engine.core.settings import Settings
from gsbl_engine.core.study import Variables
from gsbl_engine.ensembles.bootstrap import bootstrap
from gsbl_engine.ensembles.cleaning import cleaned
from gsbl_engine.ensembles.consensus import with_consensus
from gsbl_engine.ensembles.evolution import evolution
from gsbl_engine.ensembles.field_windows import FieldWindows
from gsbl_engine.ensembles.importing import read_ensemble
from gsbl_engine.ensembles.pool import with_pool
from gsbl_engine.ensembles.rational import linearised
from gsbl_engine.ensembles.regressions import Integrate, build_regressions
from gsbl_engine.ensembles.windows import Windows
from gsbl_engine.library.build import chooses_families
from gsbl_engine.library.candidates import Library
from gsbl_engine.library.knowledge import build_library
from gsbl_engine.parallel import all_outcomes
from gsbl_engine.uncertainty.network import learn_network

Search = Callable[[Settings, Reporter], Result]

_PILOT_RUNS = 10
# The derivative of a true equation is true too, so second order must fit far better to be chosen,
# unless the direct search finds that no first-order equation fits.
_SECOND_ORDER_ERROR = 0.3
_FAILED = (Verdict.POOR_FIT, Verdict.NO_DYNAMICS)


def with_ensemble(result: Result, search: Search, reporter: Reporter) -> Result:
    """`search` is the direct search of the same data, which fits the consensus if need be."""
    settings, quiet = result.settings, reporter.silenced()
    notices: list[Notice] = []
    if settings.ensemble_table:
        if settings.ensemble:
            raise InputError("Either build an ensemble or take one from a file, but not both.")
        ensemble = read_ensemble(Path(settings.ensemble_table), result.ranking[0].model, reporter)
    else:
        integrate = _integrator(result, quiet)
        if _needs_second_order(result, integrate, quiet):
            result = search(replace(settings, order=2, rival=0), quiet)
            notices.append(_SECOND_ORDER)
        library = _library(result.settings, result.study.variables, result)
        notices += _limit_notices(library, result)
        ensemble = build_ensemble(library, integrate, result.settings, reporter)
    result = replace(
        result, ensemble=with_networks(ensemble, reporter), notices=(*result.notices, *notices)
    )
    return replace(with_consensus(result, lambda own: search(own, quiet)), settings=settings)


def build_ensemble(
    library: Library, integrate: Integrate, settings: Settings, reporter: Reporter
) -> Ensemble:
    regressions = [cleaned(one) for one in build_regressions(library, integrate)]
    build = evolution if settings.ensemble == "evolution" else bootstrap
    return build(regressions, settings, reporter)


def with_networks(ensemble: Ensemble, reporter: Reporter) -> Ensemble:
    tables = list(ensemble.coefficients)
    messages = ["learning the Bayesian network"] * len(tables)
    networks = all_outcomes(lambda table, _: learn_network(table), tables, messages, reporter)
    return replace(ensemble, networks=tuple(networks))


def _integrator(result: Result, reporter: Reporter) -> Integrate:
    """Working from the data alone: signals recovered under a model would vote for that model."""
    if result.fields is not None:
        return FieldWindows(result.fields.data, result.settings, reporter).tabulate
    windows = Windows(result.study, result.settings, reporter)
    return partial(linearised, windows, result) if result.settings.implicit else windows.tabulate


def _library(settings: Settings, variables: Variables, direct: Result) -> Library:
    if settings.ensemble == "evolution":
        settings = with_pool(variables, settings)
    library = build_library(variables, settings)
    if not settings.implicit:
        return library
    # The regression is linearised about the direct model's denominator, so that is not chosen.
    equations = direct.ranking[0].model.equations
    held = [
        f"{rate}: {term}"
        for rate, equation in zip(variables.rates, equations, strict=True)
        for term in equation.terms
        if rate in term.symbols
    ]
    library = build_library(variables, replace(settings, require=(*settings.require, *held)))
    library = library.narrowed(library.required | ~library.holds_rate)
    return library.solved_for([equation.lhs for equation in equations])


def _needs_second_order(result: Result, integrate: Integrate, reporter: Reporter) -> bool:
    settings = result.settings
    highest = settings.time_order or (2 if result.fields else settings.order)
    if settings.ensemble != "evolution" or highest == settings.order or settings.implicit:
        return False
    if highest < settings.order:
        raise InputError("The highest time derivative is 1, but the equations' order is set to 2.")

    def error(order: int) -> float:
        pilot = replace(settings, order=order, members=_PILOT_RUNS)
        library = _library(pilot, replace(result.study.variables, order=order), result)
        fronts = build_ensemble(library, integrate, pilot, reporter).fronts
        return float(np.mean([front.points[front.chosen].error for front in fronts]))

    first = error(1)
    with suppress(InputError):  # what the user knows may name first-order equations
        return error(2) < first * (1 if result.verdict in _FAILED else _SECOND_ORDER_ERROR)
    return False


def _limit_notices(library: Library, direct: Result) -> Iterator[Notice]:
    alone = replace(direct.settings, ensemble=None)
    if direct.verdict != Verdict.DETERMINED and chooses_families(library.variables, alone):
        yield Notice(
            "ensemble-families",
            "With an ensemble, only monomials are tried unless you name other terms. Run without "
            "one to let the program choose families of terms, and then type those that it finds.",
        )
    if library.holds_rate.any():
        yield Notice(
            "ensemble-denominators",
            "Every member of the ensemble has the terms that hold a derivative in the direct "
            "search's model. The members choose the other terms and fit all coefficients.",
        )
    tied = [one for one in library.candidates if one.ties_equations]
    if tied:
        yield Notice(
            "ensemble-ties",
            "The members of the ensemble fit each equation on its own, so they do not keep "
            f"{', '.join(str(one.parameter) for one in tied)} equal across equations.",
        )


_SECOND_ORDER = Notice(
    "evolved-order",
    "Evolution found that the second time derivative fits better than the first, so all models "
    "are of second order. Set the highest time derivative to 1 to prevent this.",
)

"""The method of Sun et al. on rows of values and derivatives, from time series or from fields."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import block_diag

from gsbl_engine.core.model import Model
from gsbl_engine.core.notices import InputError, Notice
from gsbl_engine.core.problem import Fit, Prior
from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.result import Rival, Verdict
from gsbl_engine.core.settings import Settings
from gsbl_engine.core.terms import Term, complexity
from gsbl_engine.core.thresholds import ThresholdPath
from gsbl_engine.core.value import Array
from gsbl_engine.library.candidates import Library
from gsbl_engine.parallel import all_outcomes
from gsbl_engine.search.collinearity import collinearity_notices, look_alikes
from gsbl_engine.search.models import to_model
from gsbl_engine.search.published.caution import UNCALIBRATED, judge_published
from gsbl_engine.search.published.sweep import Option, Sweep, sweep
from gsbl_engine.search.ranking import Scored, distinct, inclusion, rivals

MAX_TABLE = 100_000_000  # rows times the candidates of one equation
_WIDE = 1e6  # a prior variance this many times a coefficient's square says nothing


@dataclass(frozen=True)
class Regressed:
    """The parts of a `Result` that the regression decides. The models have no starts."""

    ranking: tuple[Rival, ...]
    inclusion: dict[str, float]
    thresholds: ThresholdPath | None
    verdict: Verdict
    summary: str
    notices: tuple[Notice, ...]


def fit_points(
    library: Library,
    datasets: tuple[str, ...],
    points: list[Array],
    settings: Settings,
    reporter: Reporter,
) -> Regressed:
    """`points` holds each dataset's rows over `Variables.symbols`, with neighbours in time next to
    each other. Rows that hold a NaN are left out."""
    points = [own[np.isfinite(own).all(axis=1)] for own in points]
    _refuse_what_cannot_be_done(library, sum(map(len, points)), settings)
    library, undefined = library.defined_at(np.concatenate(points))
    sweeps = _sweeps(library, dict(zip(datasets, points, strict=True)), settings, reporter)
    # Of an implicit equation's left-hand sides, the one that predicts the derivative best.
    best = [max(own, key=lambda one: one.chosen.score) for own in sweeps]
    chosen = [one.chosen for one in best]
    first = _scored(library, datasets, chosen)
    others = distinct(_scored(library, datasets, one) for one in _variations(chosen, sweeps))
    scored = [first, *(one for one in others if one.relations != first.relations)]

    library = library.solved_for([one.lhs for one in chosen])
    shown = {(k, term) for k, one in enumerate(chosen) for term in one.terms}
    is_shown = [float((one.equation, one.term) in shown) for one in library.candidates]
    pairs = look_alikes(library, dict(zip(library.labels, is_shown, strict=True)), points)
    curves = tuple(one.curve for one in best if one.curve is not None)
    path = ThresholdPath(curves, settings.threshold is None, not settings.unscaled)
    return Regressed(
        rivals(scored),
        inclusion(scored, library.labels),
        path if curves else None,
        *judge_published(best, pairs, min(map(len, points))),
        (UNCALIBRATED, *undefined, *collinearity_notices(pairs)),
    )


def _refuse_what_cannot_be_done(library: Library, rows: int, settings: Settings) -> None:
    is_tied = any(one.ties_equations for one in library.candidates)
    for is_asked, what in (
        (library.signs.any(), "hold a coefficient to a sign"),
        (library.shared.any(), "share a coefficient between datasets"),
        (is_tied, "fit one parameter in two equations"),
    ):
        if is_asked:
            raise InputError(
                f"The published method cannot {what}. Remove that, or use the default method."
            )
    if settings.variant == "non-parsimonious" and settings.threshold is not None:
        raise InputError("The non-parsimonious variant prunes nothing, so it takes no threshold.")
    if not rows:
        raise InputError(
            "There is no sample at which every state and derivative is known. Take the derivatives "
            "from the denoised signal, or use the default method."
        )
    if rows * len(library) > MAX_TABLE * len(library.sides):
        raise InputError(
            f"There are {rows:,} samples, which is too many for {len(library):,} candidates. Crop "
            "the recordings, or use a smaller library."
        )


def _sweeps(
    library: Library, points: dict[str, Array], settings: Settings, reporter: Reporter
) -> list[list[Sweep]]:
    """For each equation, a sweep under each of its left-hand sides."""
    tasks = []
    for index, sides in enumerate(library.side_options):
        own = library.narrowed(one.equation == index for one in library.candidates)
        before, after = library.sides[:index], library.sides[index + 1 :]
        for side in sides:
            whole = own.solved_for((*before, side, *after))
            is_nested = whole.holds_rate.any() and settings.variant != "non-parsimonious"
            tasks += [(index, one) for one in (_nested(whole, index) if is_nested else [whole])]
    messages = (f"Left-hand side {own.sides[index]}" for index, own in tasks)
    outcomes = all_outcomes(partial(sweep, points, settings), tasks, messages, reporter)
    sweeps: list[list[Sweep]] = [[] for _ in library.sides]
    for (index, _), one in zip(tasks, outcomes, strict=True):
        sweeps[index].append(one)
    return sweeps


def _nested(library: Library, index: int) -> Iterator[Library]:
    """The library up to each degree. An implicit equation times any polynomial still holds, and
    no threshold removes that factor, but a smaller library has no room for it."""
    rate = library.variables.rates[index]

    def degree(term: Term) -> float:
        return complexity(term) - term.power_of(rate)

    degrees = np.array([degree(one.term) for one in library.candidates])
    least = max(degree(library.sides[index]), 1)
    for most in np.unique(np.maximum(degrees, least)):
        yield library.narrowed((degrees <= most) | library.required)


def _variations(chosen: list[Option], sweeps: list[list[Sweep]]) -> Iterator[list[Option]]:
    """The chosen equations with one of them at another threshold, or under another side."""
    for index, own in enumerate(sweeps):
        for one in own:
            for option in one.options if one.chosen is chosen[index] else [one.chosen]:
                yield [*chosen[:index], option, *chosen[index + 1 :]]


def _scored(library: Library, datasets: tuple[str, ...], options: Sequence[Option]) -> Scored:
    kept = [one.candidates[k] for one in options for k in one.support]
    own = Library(library.variables, kept, library.fixed, tuple((one.lhs,) for one in options))
    return Scored(
        sum(one.score for one in options),
        sum(one.cost for one in options),
        own.form(range(len(own))).equations,
        partial(_model, own, datasets, options),
    )


def _model(library: Library, datasets: tuple[str, ...], options: Sequence[Option]) -> Model:
    """Datasets and equations are fitted apart, which is a fit under a prior that pools nothing."""
    size, count = len(library), len(datasets)
    mean, covariance = np.zeros((count, size)), np.zeros((count, size, size))
    for g in range(count):
        parts = [(one.pruned.fits[g], one.support) for one in options]
        mean[g] = np.concatenate([fit.mean[own] for fit, own in parts])
        covariance[g] = block_diag(*(fit.covariance[np.ix_(own, own)] for fit, own in parts))
    wide = _WIDE * (mean**2 + np.einsum("gii->gi", covariance)).max(axis=0)
    none, unlinked = np.zeros(size), np.zeros_like(covariance)
    prior = Prior(np.arange(size), none, wide)
    fit = Fit(prior, mean, covariance, none, unlinked[0], covariance, unlinked, 0.0)
    return to_model(library, datasets, fit, (), np.zeros((count, len(options))))

"""Telling a sensor's constant offset from the small terms that would stand in for it.

Under an offset b, a term x**3 reads as x**3 - 3*b*x**2 + ..., and those lower terms are shadows.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gsbl_engine.core.model import Model
from gsbl_engine.core.notices import Notice
from gsbl_engine.core.terms import Term, complexity
from gsbl_engine.core.value import Array
from gsbl_engine.library.candidates import Candidate, Library
from gsbl_engine.library.inner import Inner
from gsbl_engine.library.offsets import with_offsets
from gsbl_engine.search.trajectory.fitter import PathFitter
from gsbl_engine.search.trajectory.noise_choice import is_inexact
from gsbl_engine.search.trajectory.path import Path

_USUAL_OFFSET = 0.1  # of a state's spread
_LARGEST_OFFSET = 0.3
_FAINT = 0.3  # a shadow's effect, as a share of that of the term which casts it
_SIGNIFICANT = 3.0  # standard errors
_OFFSET_COST = 2.0


def sized_offsets(library: Library, spreads: Array) -> Library:
    """With the prior of each declared offset; `spreads` is (datasets, states)."""
    variables = library.variables
    sizes = {
        name: _USUAL_OFFSET * float(spreads[:, variables.states.index(state)].mean())
        for state, name in variables.offsets.items()
    }
    return library.with_candidates(
        replace(one, inner=Inner(one.inner.name, 0.0, size=sizes[one.inner.name]))
        if one.inner and one.inner.name in sizes
        else one
        for one in library.candidates
    )


def try_offsets(fitter: PathFitter, best: Path) -> tuple[PathFitter, Path] | None:
    """An exact model with offsets in place of the shadows in `best`, if that is more probable."""
    variables, shadows = fitter.library.variables, dict(_shadows(fitter, best))
    if len(shadows) < 2 or variables.offsets or variables.hidden:
        return None
    states = [state for state in variables.states if state in set().union(*shadows.values())]
    while states:
        trial = _with_offsets(fitter, states)
        added = np.arange(len(fitter.library), len(trial.library))
        start = trial.restarted(best, np.r_[np.setdiff1d(best.support, list(shadows)), added], {})
        if not (found := start and trial.refit(start)):
            return None
        mean = found.fit.mean[:, -len(added) :]
        variance = np.einsum("gii->gi", found.fit.covariance)[:, -len(added) :]
        is_real = (mean**2 / variance).sum(axis=0) - len(mean) > _SIGNIFICANT**2
        if is_real.all():
            spread = fitter.grid.spreads[:, list(map(variables.states.index, states))]
            is_small = (np.abs(mean) < _LARGEST_OFFSET * spread).all()
            is_better = found.score - _OFFSET_COST * len(states) > best.score
            is_short = len(found.support) <= len(best.support)
            is_kept = is_small and is_better and is_short and not is_inexact(trial, found)
            return (trial, found) if is_kept else None
        states = [state for state, own in zip(states, is_real, strict=True) if own]
    return None


def offset_notices(model: Model) -> Iterator[Notice]:
    for state, name in model.variables.offsets.items():
        offsets = model.mean[:, model.inner[name]]
        yield Notice(
            "sensor-offset",
            f"The sensor of {state} reads {offsets.mean():.2g} too high"
            f"{' on average' * (len(offsets) > 1)}. The equations hold for {state} - {name}, and "
            "predictions are of the readings.",
        )


def _with_offsets(fitter: PathFitter, states: list[str]) -> PathFitter:
    library = fitter.library
    variables = with_offsets(library.variables, states)
    offsets = [Candidate.inside(Inner(name), True) for name in variables.offsets.values()]
    wider = Library(variables, [*library.candidates, *offsets], library.fixed, library.side_options)
    return fitter.over(sized_offsets(wider, fitter.grid.spreads))


def _shadows(fitter: PathFitter, best: Path) -> Iterator[tuple[int, frozenset[str]]]:
    """Each faint term that divides a strong one of its equation, and the states between them."""
    library = fitter.library
    effects = np.sqrt(np.mean(best.fit.mean**2, axis=0)) / fitter.scale[best.support]
    terms = [
        (k, library.candidates[k], effect) for k, effect in zip(best.support, effects, strict=True)
    ]
    for column, faint, effect in terms:
        ratios = [
            strong.term * faint.term**-1
            for _, strong, size in terms
            if strong.equation == faint.equation and effect < _FAINT * size and not strong.inner
        ]
        states = [ratio.symbols for ratio in ratios if _is_small_monomial(ratio, library)]
        if states and not faint.required and not faint.inner:
            yield int(column), frozenset().union(*states)


def _is_small_monomial(term: Term, library: Library) -> bool:
    powers = [term.power_of(state) for state in library.variables.states]
    return min(powers) >= 0 and 0 < sum(powers) == complexity(term)

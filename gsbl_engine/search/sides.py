"""Choosing the left-hand side of each implicit equation.

An implicit equation holds at any scale, so one term that has the derivative gets the coefficient
1. A term that is not in the true equation cannot take that place, so each candidate is tried in a
short search. The full search then goes on from the best models, solved for their largest such
term: dividing by a small, vague coefficient would leave the others far from normal.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter
from typing import Generic

import numpy as np

from gsbl_engine.core.model import Model
from gsbl_engine.core.notices import InputError
from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.terms import Term
from gsbl_engine.core.value import Array
from gsbl_engine.library.candidates import Library
from gsbl_engine.library.rules import Place
from gsbl_engine.parallel import all_outcomes
from gsbl_engine.search.beam import Beam
from gsbl_engine.search.fitter import E, Fitter
from gsbl_engine.search.ranking import Scored, distinct

_KEPT_FROM_EACH = 3
_CLEAR_OF_ZERO = 0.02  # the least ratio of a side's factor's smallest to its largest value


@dataclass(frozen=True)
class Sides(Generic[E]):
    """`library` has the chosen sides, and `found` the short searches' models, best first."""

    library: Library
    found: tuple[tuple[Scored, E], ...] = ()

    def seeds(self, fitter: Fitter[E]) -> Iterator[E]:
        """The models found so far that can be solved for the chosen sides, or else new seeds."""
        if not self.found:
            yield from fitter.seeds()
        for scored, estimate in self.found:
            if all(map(frozenset.__contains__, _terms(scored), self.library.sides)):
                yield fitter.adopted(estimate, _solved_for(scored.model(), self.library.sides))

    def merged(self, final: list[Scored]) -> list[Scored]:
        """The full search's models, with those that only other sides allow as further rivals."""
        if not self.found:
            return distinct(final)
        leader, known = self.found[0][0], {one.relations: one for one in reversed(final)}
        shift = known.get(leader.relations, final[0]).score - leader.score
        others = [one for one, _ in self.found if one.relations not in known]
        return distinct([*final, *(replace(one, score=one.score + shift) for one in others)])


def choose_sides(
    library: Library,
    points: Array,
    make_fitter: Callable[[Library, Reporter], Fitter[E]],
    reporter: Reporter,
) -> Sides[E]:
    """Try the candidate sides in parallel, one equation at a time."""
    if all(len(options) == 1 for options in library.side_options) and not library.holds_rate.any():
        return Sides(library.solved_for(library.sides))
    choices = [_searchable(library, index, points) for index in range(len(library.sides))]
    sides = tuple(options[0] for options in choices)
    outcomes: dict[tuple[Term, ...], list[tuple[Scored, E]]] = {}
    for index, options in enumerate(choices):
        trials = [(*sides[:index], side, *sides[index + 1 :]) for side in options]
        new = [trial for trial in trials if trial not in outcomes]
        tasks = [library.solved_for(trial) for trial in new]
        messages = (f"Left-hand side {trial[index]}" for trial in new)
        searches = all_outcomes(partial(_search, make_fitter), tasks, messages, reporter)
        outcomes.update(zip(new, searches, strict=True))
        fitted = [trial for trial in trials if outcomes[trial]]
        sides = max(fitted, key=lambda trial: outcomes[trial][0][0].score, default=sides)
    ranked = sorted(
        (one for own in outcomes.values() for one in own), key=lambda one: -one[0].score
    )
    if ranked:
        sides = _largest_sides(ranked[0][0].model(), library, points)
    return Sides(library.solved_for(sides), tuple(ranked))


def _searchable(library: Library, index: int, points: Array) -> list[Term]:
    """A search begins with the side's factor as the whole denominator, so it must avoid zero.

    Where it does not, the true denominator has another term, and is found under that.
    """
    options, rate = library.side_options[index], Term.variable(library.variables.rates[index])
    factors = np.abs(library.evaluated([side * rate**-1 for side in options], points))
    is_clear = factors.min(axis=0) > _CLEAR_OF_ZERO * factors.max(axis=0)
    clear = [side for side, own in zip(options, is_clear, strict=True) if own]
    is_pinned = library.signs.any() or library.fixed
    is_offered = any(one.term == rate for one in library.candidates)
    return clear or [rate if is_offered and not is_pinned else options[0]]


@np.errstate(all="ignore")
def _search(
    make_fitter: Callable[[Library, Reporter], Fitter[E]], library: Library, reporter: Reporter
) -> list[tuple[Scored, E]]:
    fitter = make_fitter(library, reporter)
    try:
        beam = Beam(fitter, "quick", fitter.seeds())
    except InputError:  # no model at all can be solved for this side
        return []
    beam.explore()
    # Built here, so that the fitter need not travel back from a worker.
    best = [
        replace(one, model=partial(itemgetter(0), [one.model()]))
        for one in beam.scored()[:_KEPT_FROM_EACH]
    ]
    return list(zip(best, beam.ranking, strict=False))


def _largest_sides(model: Model, library: Library, points: Array) -> tuple[Term, ...]:
    weights, sides = _weights(model), []
    for index, options in enumerate(library.side_options):
        present = [side for side in options if (index, side) in weights]
        sizes = np.sqrt(np.mean(library.evaluated(present, points) ** 2, axis=0))
        effects = sizes * [np.median(np.abs(weights[index, side])) for side in present]
        sides.append(present[np.argmax(effects)] if present else model.equations[index].lhs)
    return tuple(sides)


def _terms(scored: Scored) -> list[frozenset[Term]]:
    return [frozenset((one.lhs, *one.terms)) for one in scored.equations]


def _weights(model: Model) -> dict[Place, Array]:
    """Every term's coefficients, (datasets,), with all of them moved to the right-hand side."""
    weights: dict[Place, Array] = {}
    for index, equation in enumerate(model.equations):
        weights[index, equation.lhs] = -np.ones(len(model.mean))
        for term, k in zip(equation.terms, model.span(index), strict=True):
            weights[index, term] = model.mean[:, k]
    return weights


def _solved_for(model: Model, sides: tuple[Term, ...]) -> dict[Place, Array]:
    weights = _weights(model)
    return {
        (index, term): weight / -weights[index, sides[index]]
        for (index, term), weight in weights.items()
        if term != sides[index]
    } | {(0, Term.variable(name)): model.mean[:, k] for name, k in model.inner.items()}

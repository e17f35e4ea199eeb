"""The prior over sets of terms, as a cost in log probability."""

from __future__ import annotations

import numpy as np

from gsbl_engine.core.study import Variables
from gsbl_engine.core.terms import Term, complexity
from gsbl_engine.core.value import Array
from gsbl_engine.library.candidates import Candidate, Library

_BASE_COST = 2.5
_COST_OF_A_DEGREE = 1.25
_COST_OF_OWN_STATE = 2.0
# A term whose curvature is below this share of its size is charged for being nearly a line.
_USUAL_CURVATURE = 0.1
_MOST_FLATNESS_COST = 6.0


class TermPrior:
    """`cost` has an entry for each candidate; `values` is (points, candidates).

    A term pays for its degree and for the number of candidates that are no more complex. One
    that is nearly linear over the range of the data pays more, since T**2 fits as well as T on a
    narrow range of temperatures and claims more. A term that stands in several equations pays in
    full only once, and a product of two variables pays least in their own equations, as in a
    reaction or a predation. Cheapest of all is a state, or its velocity, in its own equation: most
    things grow, decay or relax.
    """

    def __init__(self, library: Library, values: Array, datasets: int = 1) -> None:
        terms = [candidate.term for candidate in library.candidates]
        numbers = {term: number for number, term in enumerate(terms)}
        self._term = np.array([numbers[term] for term in terms], dtype=int)
        degrees = [complexity(term.given(library.centres)) for term in terms]
        self.degree = degree = np.maximum(degrees, 1)
        given = np.array([one.cost or 0.0 for one in library.candidates])
        peers = np.searchsorted(
            np.sort(degree[library.is_optional & (given == 0)]), degree, side="right"
        )
        cost = np.where(given > 0, given, term_cost(degree, np.maximum(peers, 1)))
        self.lines = values[:, (degree == 1) & ~library.is_inner & (given == 0)]
        flatness = flatness_cost(values, self.lines)
        self.cost = np.where(library.is_optional, cost + flatness * ((degree > 1) | (given > 0)), 0)
        variables, states = library.variables, library.variables.states
        is_own = np.array([_is_own(one, variables) for one in library.candidates], dtype=bool)
        is_exchange = [
            len(one.term.factors) == 2 == complexity(one.term)
            and one.term.power_of(states[one.equation]) == 1
            for one in library.candidates
        ]
        repeat = np.where(is_exchange, _BASE_COST, cost[~library.is_inner].min(initial=np.inf))
        # With several datasets, chance has two ways in: one coefficient for all, or one for each.
        own_cost = _COST_OF_OWN_STATE + np.log(min(datasets, 2))
        self.cost = np.where(is_own, np.minimum(self.cost, own_cost), self.cost)
        self._repeat = np.minimum(self.cost, repeat)
        self._term[is_own] = len(terms) + np.flatnonzero(is_own)  # no precedent for other equations

    def total(self, support: Array) -> float:
        costs = (table[support].tolist() for table in (self.cost, self._repeat, self._term))
        total, seen = 0.0, set()
        for cost, repeat, term in sorted(zip(*costs, strict=True), key=lambda one: one[0]):
            total += repeat if term in seen else cost
            seen.add(term)
        return total

    def extra(self, support: Array) -> Array:
        """What adding each candidate to `support` would cost."""
        is_repeat = (self._term[:, None] == self._term[support]).any(axis=1)
        return np.where(is_repeat, self._repeat, self.cost)


def _is_own(candidate: Candidate, variables: Variables) -> bool:
    own = variables.phase[candidate.equation :: len(variables.states)]
    return variables.space_order is None and candidate.term in map(Term.variable, own)


def term_cost(degree: Array | float, peers: Array | float) -> Array:
    return _BASE_COST + np.log(peers) + _COST_OF_A_DEGREE * (degree - 1)


def flatness_cost(values: Array, lines: Array) -> Array:
    """For each column of `values`, by how nearly it is a sum of the columns of `lines`."""
    unit, lines = (one / np.maximum(np.linalg.norm(one, axis=0), 1e-300) for one in (values, lines))
    curvature = np.linalg.norm(unit - lines @ np.linalg.lstsq(lines, unit)[0], axis=0)
    cost = np.log(_USUAL_CURVATURE / np.maximum(curvature, 1e-300))
    return np.clip(cost, 0, _MOST_FLATNESS_COST)

"""Looking through a whole family of terms for better equations, on one linearisation.

A term with parameters is seen at each of its first values, together with its change for a nudge of
each parameter, so that the values in between are covered too.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from gsbl_engine.core.expression import Call
from gsbl_engine.core.problem import Prior, Problem
from gsbl_engine.core.terms import Term
from gsbl_engine.core.value import Array
from gsbl_engine.library.candidates import Candidate
from gsbl_engine.library.families import Guess
from gsbl_engine.likelihood.trajectory import Trajectory
from gsbl_engine.regression.pooling import DATASETS_APART, merged
from gsbl_engine.regression.posterior import posterior
from gsbl_engine.regression.subsets import best_subsets
from gsbl_engine.search.term_prior import flatness_cost
from gsbl_engine.search.trajectory.fitter import PathFitter
from gsbl_engine.search.trajectory.path import Path

_NUDGE = 0.01
_FARTHEST = 0.6  # of a parameter's first value: how far the nudge is trusted
_PRIOR_WIDTH = 3.0  # in units of the size at which a term alone would account for the derivative
_MOST_TERMS = (7, 10)  # of an equation; the second for one that is already long
_EXAMINED, _PROPOSALS = 10, 3


@dataclass(frozen=True)
class Offer:
    """A term that an equation might have, with first values for its parameters. `is_new` says that
    the library lacks it, and `is_sought` that it belongs to the family being scouted."""

    term: Term
    cost: float
    guess: Guess
    is_new: bool = True
    is_sought: bool = True

    def columns(self) -> Iterator[Term]:
        plain = self.term.given(self.guess)
        yield plain
        for name, value in self.guess.items():
            nudged = self.term.given(self.guess | {name: value * (1 + _NUDGE)})
            yield Term(((Call("sub", (nudged.expression, plain.expression)), 1),))


@dataclass(frozen=True)
class Proposal:
    """Terms in place of the optional ones of `equation`, and the score that they would have if
    the linearisation and the noise held."""

    predicted: float
    equation: int
    offers: tuple[Offer, ...]


def scout(fitter: PathFitter, path: Path, equation: int, offers: Sequence[Offer]) -> list[Proposal]:
    """The most promising few that have a sought term."""
    library = fitter.library
    columns = [list(offer.columns()) for offer in offers]
    terms = [term for own in columns for term in own]
    bounds = np.cumsum([0, *map(len, columns)])
    values = np.nan_to_num(library.evaluated(terms, fitter.grid.points), False, 0, 0, 0)
    size, problem = len(path.support), _problem_with(fitter, path, equation, terms)
    if not problem.is_finite:
        return []

    main = values[:, bounds[:-1]]
    scale = _PRIOR_WIDTH * fitter.sides[equation] / np.sqrt(np.mean(main**2, axis=0)).clip(1e-300)
    std = np.repeat(scale, np.diff(bounds)) * _FARTHEST / _NUDGE
    std[bounds[:-1]] = scale
    std = np.r_[np.sqrt(fitter.sizes(path.prior)[path.support]), std]
    flatness = flatness_cost(main, fitter.terms.lines)
    cost = np.array([one.cost for one in offers]) + flatness * [one.is_new for one in offers]

    is_own = ((library.equations == equation) & library.is_optional)[path.support]
    kept = library.completed(path.support[~is_own])
    rest = np.searchsorted(path.support, kept)
    before = _evidence(problem, np.arange(size), std) - fitter.terms.total(path.support)
    fit = posterior(problem, _prior(rest, std))
    offset = path.score - before - fitter.terms.total(kept)

    groups = [size + np.arange(a, b) for a, b in pairwise(bounds)]
    kin = {offer.term: k for k, offer in enumerate(offers)}
    most = int(np.clip(is_own.sum(), *_MOST_TERMS))
    subsets = best_subsets(
        problem, fit, groups, std, cost, np.array([kin[one.term] for one in offers]), most
    )

    def proposal(members: list[int]) -> Proposal:
        """The search gave every term a wide prior, which a fit would narrow to its size."""
        sizes = [len(groups[k]) for k in members]
        support = np.concatenate([rest, *(groups[k] for k in members)])
        wide = posterior(problem, _prior(support, std))
        square = np.mean(wide.mean**2 + np.einsum("gii->gi", wide.covariance), axis=0)
        firsts = len(rest) + np.cumsum([0, *sizes[:-1]])
        narrow = std.copy()
        narrow[support[len(rest) :]] *= np.repeat(np.sqrt(square[firsts]) / scale[members], sizes)
        parts = np.split(wide.mean, firsts, axis=1)[1:]
        return Proposal(
            offset + _evidence(problem, support, narrow) - cost[members].sum(),
            equation,
            tuple(map(_adjusted, (offers[k] for k in members), parts)),
        )

    sought = [members for _, members in subsets if any(offers[k].is_sought for k in members)]
    return sorted(map(proposal, sought[:_EXAMINED]), key=lambda one: -one.predicted)[:_PROPOSALS]


def _problem_with(fitter: PathFitter, path: Path, equation: int, terms: list[Term]) -> Problem:
    """Over the model's own columns, and then these terms in `equation`."""
    library = fitter.library
    added = [Candidate((((equation, term), 1.0),)) for term in terms]
    wide = library.with_candidates([*library.candidates, *added])
    seen = np.r_[path.support, len(library) + np.arange(len(terms))]
    likelihood = Trajectory(fitter.grid, wide, path.support, seen)
    problem = likelihood.linearise(path.states, path.coefficients, path.noise).problem
    return merged(problem) if len(problem.gram) > DATASETS_APART else problem


def _prior(support: Array, std: Array) -> Prior:
    return Prior(support, np.zeros(len(support)), std[support] ** 2)


def _evidence(problem: Problem, support: Array, std: Array) -> float:
    return posterior(problem, _prior(support, std)).log_evidence


def _adjusted(offer: Offer, weights: Array) -> Offer:
    """With the parameters moved as far as the weights of their nudges say."""
    shares = weights[:, 0] @ weights[:, 1:] / max(weights[:, 0] @ weights[:, 0], 1e-300)
    factors = 1 + np.clip(shares * _NUDGE, -_FARTHEST, 2 * _FARTHEST)
    guess = dict(zip(offer.guess, (factors * list(offer.guess.values())).tolist(), strict=True))
    return replace(offer, guess=guess)

"""A model's neighbours, ranked on its Gram matrix before any of them is refitted."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Generic

import numpy as np

from gsbl_engine.core.problem import Fit, Prior, Problem
from gsbl_engine.core.value import Array
from gsbl_engine.regression.pooling import addition_gains
from gsbl_engine.regression.subsets import best_subsets
from gsbl_engine.search.fitter import E, Fitter

_ADDITIONS, _SWAPS = 4, 3
_PAIRS, _MOST_TO_PAIR = 3, 120
_REBUILDING_STEPS = 5
_LEAST_GAIN = 0.5  # a term that adds less evidence is no rival, just the same model with a zero


@dataclass(frozen=True)
class Move(Generic[E]):
    """`predicted` is the score under the parent's linearisation and noise."""

    predicted: float
    prior: Prior
    parent: E
    problem: Problem

    @cached_property
    def key(self) -> frozenset[int]:
        return frozenset(self.prior.support.tolist())

    @property
    def promise(self) -> float:
        """The score to expect: a refit wins back much of a large loss, by raising model error."""
        loss = self.parent.score - self.predicted
        return self.predicted if loss < 0 else self.parent.score - 10 * float(np.log1p(loss / 10))

    def start(self, fitter: Fitter[E]) -> E:
        return fitter.moved(self.problem, self.parent, self.prior)


def neighbours(fitter: Fitter[E], parent: E) -> list[Move[E]]:
    """Deletions, additions and swaps; what the solver builds once a term is banned; and the best
    pairs of terms to replace a whole equation."""
    problem = fitter.problem(parent)
    if not problem.is_finite:
        return []
    around, moves = _Surroundings(fitter, parent, problem), []
    for column in around.optional:
        smaller = around.without(column[None])
        moves += [around.to(smaller), *around.additions(smaller, _SWAPS), around.rebuilt(column)]
    moves += [*around.additions(around.own, _ADDITIONS), around.rebuilt(None)]
    return moves + [move for k in range(len(fitter.library.sides)) for move in around.pairs(k)]


def deletions(fitter: Fitter[E], parent: E) -> list[Move[E]]:
    problem = fitter.own_problem(parent)
    if not problem.is_finite:
        return []
    around = _Surroundings(fitter, parent, problem)
    return [around.to(around.without(column[None])) for column in around.optional]


class _Surroundings(Generic[E]):
    """`own` is the parent's fit under `problem`, and `optional` its terms that may go."""

    def __init__(self, fitter: Fitter[E], parent: E, problem: Problem) -> None:
        self._fitter, self._parent, self._problem = fitter, parent, problem
        self.optional = parent.support[fitter.library.is_optional[parent.support]]
        self.own = fitter.posterior(problem, parent.prior, 0)
        self._offset = parent.score - fitter.worth(self.own)

    def to(self, fit: Fit) -> Move[E]:
        return self._move(self._fitter.worth(fit), fit.prior)

    def without(self, columns: Array) -> Fit:
        prior = self._fitter.completed(_without(self._parent.prior, columns))
        return self._fitter.posterior(self._problem, prior, 0)

    def additions(self, fit: Fit, count: int) -> Iterator[Move[E]]:
        fitter, before = self._fitter, self._fitter.worth(fit)
        gains, size = addition_gains(self._problem, fit, fitter.library.shared)
        gains[self._parent.support] = gains[fitter.library.is_inner] = 0
        net = np.where(gains > _LEAST_GAIN, gains - fitter.terms.extra(fit.prior.support), -np.inf)
        for column in np.argsort(-net)[:count]:
            if net[column] > -np.inf:
                added = fitter.prior_over(column[None], size)
                yield self._move(before + net[column], _joined(fit.prior, added))

    def rebuilt(self, banned: int | None) -> Move[E]:
        fitter, steps = self._fitter, None if banned is None else _REBUILDING_STEPS
        prior = fitter.select(self._problem, fitter.sizes(self._parent.prior), banned, steps)
        return self.to(fitter.posterior(self._problem, prior, 2))

    def pairs(self, equation: int) -> Iterator[Move[E]]:
        """Two terms that nearly cancel, such as births and deaths, can each be worthless alone."""
        fitter, problem = self._fitter, self._problem
        columns = np.flatnonzero(
            (fitter.library.equations == equation) & fitter.library.is_optional
        )
        if not 1 < len(columns) <= _MOST_TO_PAIR:
            return
        rest = self.without(columns)
        cost = fitter.terms.extra(rest.prior.support)[columns]
        sets = best_subsets(problem, rest, list(columns[:, None]), fitter.scale, cost, columns, 2)
        for pair in [sorted(members) for _, members in sets if len(members) == 2][:_PAIRS]:
            added = fitter.prior_over(columns[pair], fitter.scale**2)
            yield self.to(fitter.posterior(problem, _joined(rest.prior, added), 2))

    def _move(self, worth: float, prior: Prior) -> Move[E]:
        prior = self._fitter.completed(prior)
        return Move(self._offset + worth, prior, self._parent, self._problem)


def _without(prior: Prior, columns: Array) -> Prior:
    kept = (prior.support[:, None] != columns).all(axis=1)
    return Prior(prior.support[kept], prior.common[kept], prior.own[kept])


def _joined(prior: Prior, added: Prior) -> Prior:
    support = np.concatenate([prior.support, added.support])
    order = support.argsort()
    return Prior(
        support[order],
        np.concatenate([prior.common, added.common])[order],
        np.concatenate([prior.own, added.own])[order],
    )

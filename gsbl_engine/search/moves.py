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


def neighbours(fitter: Fitter[E], parent: E, only_smaller: bool = False) -> list[Move[E]]:
    """Deletions, additions and swaps; what the solver builds once a term is banned; and the best
    pairs of terms to replace a whole equation."""
    problem = fitter.own_problem(parent) if only_smaller else fitter.problem(parent)
    library = fitter.library
    if not problem.is_finite:
        return []
    is_optional = ~library.required & ~library.is_inner

    def without(columns: Array) -> Fit:
        return fitter.posterior(problem, fitter.completed(_without(parent.prior, columns)), 0)

    def value(fit: Fit) -> float:
        return fit.log_evidence - fitter.terms.total(fit.prior.support)

    def additions(fit: Fit, count: int) -> Iterator[tuple[float, Prior]]:
        gains, size = addition_gains(problem, fit, library.shared)
        gains[parent.support] = gains[library.is_inner] = 0
        net = np.where(gains > _LEAST_GAIN, gains - fitter.terms.extra(fit.prior.support), -np.inf)
        before = value(fit)
        for column in np.argsort(-net)[:count]:
            if net[column] > -np.inf:
                added = fitter.prior_over(np.array([column]), size)
                yield before + net[column], _joined(fit.prior, added)

    def rebuilt(banned: int | None) -> tuple[float, Prior]:
        steps = None if banned is None else _REBUILDING_STEPS
        prior = fitter.select(problem, fitter.sizes(parent.prior), banned, steps)
        fit = fitter.posterior(problem, prior, 2)
        return value(fit), fit.prior

    def pairs(equation: int) -> Iterator[tuple[float, Prior]]:
        columns = np.flatnonzero((library.equations == equation) & is_optional)
        if not 1 < len(columns) <= _MOST_TO_PAIR:
            return
        rest = without(columns)
        cost = fitter.terms.extra(rest.prior.support)[columns]
        sets = best_subsets(problem, rest, list(columns[:, None]), fitter.scale, cost, columns, 2)
        for pair in [sorted(members) for _, members in sets if len(members) == 2][:_PAIRS]:
            added = fitter.prior_over(columns[pair], fitter.scale**2)
            fit = fitter.posterior(problem, _joined(rest.prior, added), 2)
            yield value(fit), fit.prior

    base = fitter.posterior(problem, parent.prior, 0)
    found: list[tuple[float, Prior]] = []
    for column in parent.support[is_optional[parent.support]]:
        smaller = without(column[None])
        found.append((value(smaller), smaller.prior))
        if not only_smaller:
            found += [*additions(smaller, _SWAPS), rebuilt(column)]
    if not only_smaller:
        found += [*additions(base, _ADDITIONS), rebuilt(None)]
        found += [move for equation in range(len(library.sides)) for move in pairs(equation)]
    offset = parent.score - value(base)
    return [
        Move(offset + predicted, fitter.completed(prior), parent, problem)
        for predicted, prior in found
    ]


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

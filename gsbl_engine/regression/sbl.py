"""Group sparse Bayesian learning: Tipping and Faul's (2003) fast marginal likelihood.

A column has one prior variance for all datasets, so its part of the log evidence is a sum over
them, of (q² v / (1 + s v) - log(1 + s v)) / 2, with their sparsity and quality factors s and q.
"""

from __future__ import annotations

import numpy as np

from gsbl_engine.compiling import forget_if_stale
from gsbl_engine.core.problem import Fit, Prior, Problem
from gsbl_engine.core.value import Array
from gsbl_engine.regression.kernels import add_product, compiled, infer, project, tables
from gsbl_engine.regression.posterior import posterior

_STEPS_FOR_EACH_COLUMN = 6
_VARIANCE_ITERATIONS = 4
_COLLINEAR = 1e-12


def solve(
    problem: Problem,
    cost: Array | None = None,
    start: Array | None = None,
    tolerance: float = 1e-6,
    most_steps: int | None = None,
) -> Fit:
    """Add, re-estimate or delete one column at a time, whichever gains the most evidence.

    A kept column pays its `cost` in log evidence: infinity bans it, and minus infinity keeps it.
    `start` gives each column's first prior variance, 0 for one that is out.
    """
    cost = np.zeros(problem.columns) if cost is None else cost
    variance = np.zeros(problem.columns) if start is None else np.where(cost < np.inf, start, 0)
    variance = np.array(variance, float)
    # Bounded, since a singular Gram matrix can make the search cycle.
    steps = int(most_steps or _STEPS_FOR_EACH_COLUMN * problem.columns)
    _climb(*tables(problem), np.array(cost, float), variance, float(tolerance), steps)
    support = np.flatnonzero(variance)
    return posterior(problem, Prior(support, np.zeros(len(support)), variance[support]))


@compiled
def _climb(
    gram: Array, origin: Array, cost: Array, variance: Array, tolerance: float, steps: int
) -> None:
    for _ in range(steps):
        support, own, count = np.zeros(len(cost), np.int64), np.zeros(len(cost)), 0
        for c in range(len(cost)):
            support[count], own[count] = c, variance[c]
            count += variance[c] != 0
        support, own = support[:count], own[:count]
        mean, _, centre, _, conditional, _, _ = infer(gram, origin, support, np.zeros(count), own)
        sparsity, quality = _factors(gram, origin, support, own, mean, centre, conditional)
        proposed = best_variance(sparsity, quality)
        for c in range(len(cost)):
            if cost[c] == -np.inf:
                proposed[c] = max(proposed[c], variance[c])
        worth, now = gain(sparsity, quality, proposed), gain(sparsity, quality, variance)
        best, most = -1, tolerance
        for c in range(len(cost)):
            price = 0.0 if cost[c] == -np.inf else cost[c]
            if worth[c] <= price and cost[c] != -np.inf:
                proposed[c] = 0.0
            change = worth[c] - price if proposed[c] > 0 else 0.0
            change -= now[c] - price if variance[c] > 0 else 0.0
            if change > most:
                best, most = c, change
        if best < 0:
            return
        variance[best] = proposed[best]


forget_if_stale(_climb, "regression/kernels.py")


def factors(problem: Problem, fit: Fit) -> tuple[Array, Array]:
    """s and q, (datasets, columns): each column's size, and its inner product with the target,
    once the other kept columns are accounted for. Any shared part is taken as known."""
    parts = (fit.prior.own, fit.mean, fit.centre, fit.conditional)
    copies = (np.array(part, float, order="C") for part in parts)
    return _factors(*tables(problem), np.array(fit.prior.support, np.int64), *copies)


@compiled
def _factors(
    gram: Array,
    origin: Array,
    support: Array,
    own: Array,
    mean: Array,
    centre: Array,
    conditional: Array,
) -> tuple[Array, Array]:
    (groups, columns), count = origin.shape, len(support)
    sparsity, quality = np.zeros((groups, columns)), np.zeros((groups, columns))
    cross, solved = np.zeros((count, columns)), np.zeros((count, columns))
    projection, pull = project(gram, origin, support, mean)[1], np.zeros(columns)
    for g in range(groups):
        for i in range(count):
            for c in range(columns):
                cross[i, c], solved[i, c] = gram[g, support[i], c], 0.0
        add_product(conditional[g], cross, solved)
        # b'A⁻¹b as x'(2b - Ax), in which the rounding of x = A⁻¹b cancels to first order.
        for i in range(count):
            penalty = 1 / own[i] if own[i] else 0.0
            for c in range(columns):
                pull[c] = 2 * cross[i, c] - penalty * solved[i, c]
            for j in range(count):
                factor = gram[g, support[i], support[j]]
                for c in range(columns):
                    pull[c] -= factor * solved[j, c]
            for c in range(columns):
                sparsity[g, c] += pull[c] * solved[i, c]
        for c in range(columns):
            left = gram[g, c, c] - sparsity[g, c]
            is_lost = left <= _COLLINEAR * gram[g, c, c]
            sparsity[g, c], quality[g, c] = (0.0, 0.0) if is_lost else (left, projection[g, c])
        # For kept columns these forms avoid a difference of nearly equal numbers.
        for i in range(count):
            precision = 1 / max(conditional[g, i, i], 1e-300)
            sparsity[g, support[i]] = max(precision - 1 / max(own[i], 1e-300), 0.0)
            quality[g, support[i]] = precision * (mean[g, i] - centre[i])
    return sparsity, quality


@compiled
def best_variance(sparsity: Array, quality: Array) -> Array:
    """For each column, the prior variance of greatest evidence; 0 where pruning is best."""
    groups, columns = sparsity.shape
    variance, alone, weight = np.zeros(columns), np.zeros(groups), np.zeros(groups)
    for c in range(columns):
        for g in range(groups):
            inverse = 1 / sparsity[g, c] if sparsity[g, c] > 0 else 0.0
            alone[g] = (quality[g, c] ** 2 * inverse - 1) * inverse  # this dataset's own optimum
            variance[c] += max(alone[g], 0.0) / groups
        for _ in range(_VARIANCE_ITERATIONS if groups > 1 and variance[c] > 0 else 0):
            largest, above, below = 1e-300, 0.0, 0.0
            for g in range(groups):
                weight[g] = sparsity[g, c] / (1 + sparsity[g, c] * variance[c])
                largest = max(largest, weight[g])
            for g in range(groups):
                share = (weight[g] / largest) ** 2
                above, below = above + share * alone[g], below + share
            variance[c] = max(above, 0.0) / max(below, 1.0)
    return variance


@compiled
def gain(sparsity: Array, quality: Array, variance: Array) -> Array:
    """The log evidence that each column adds at this prior variance."""
    total = np.zeros(len(variance))
    for c in range(len(variance)):
        for g in range(len(sparsity) if variance[c] != 0 else 0):
            product = sparsity[g, c] * variance[c]
            total[c] += (quality[g, c] ** 2 * variance[c] / (1 + product) - np.log1p(product)) / 2
    return total

"""The best small sets of columns, by a forward search that keeps several sets at each size.

Adding one column at a time fails among near twins, and where two terms nearly cancel.
"""

from __future__ import annotations

import numpy as np
from numba import njit

from gsbl_engine.core.problem import Fit, Problem
from gsbl_engine.core.value import Array
from gsbl_engine.regression.posterior import residual_projection

_WIDTH = 40
_JITTER = 1e-12


def best_subsets(
    problem: Problem, fit: Fit, groups: list[Array], std: Array, cost: Array, kin: Array, most: int
) -> list[tuple[float, list[int]]]:
    """Sets of up to `most` groups of columns to add to `fit`, best first, with the log evidence
    that each gains less its `cost`. `std` is every column's prior standard deviation, and no set
    has two groups of one `kin`."""
    columns = np.concatenate(groups)
    cross = problem.gram[:, fit.prior.support][:, :, columns]
    overlap = problem.gram[:, columns][:, :, columns] - cross.mT @ fit.conditional @ cross
    overlap *= np.outer(std[columns], std[columns])
    diagonal = np.einsum("gii->gi", overlap)
    diagonal[:] = 1 + np.abs(diagonal) * (1 + _JITTER)
    quality = residual_projection(problem, fit.prior.support, fit.mean)[1][:, columns]
    bounds = np.cumsum([0, *map(len, groups)])
    gains, members = _search(
        np.ascontiguousarray(overlap),
        np.ascontiguousarray(quality * std[columns]),
        bounds,
        np.array(cost, dtype=float),
        np.array(kin, dtype=np.int64),
        most,
    )
    order = np.argsort(-gains)[: np.count_nonzero(gains > -np.inf)]
    rows = zip(gains[order].tolist(), members[order].tolist(), strict=True)
    return [(gain, [group for group in row if group >= 0]) for gain, row in rows]


@njit(cache=True, error_model="numpy")
def _search(
    gram: Array, quality: Array, bounds: Array, cost: Array, kin: Array, most: int
) -> tuple[Array, Array]:
    count = len(cost)
    gains, members = np.full(most * _WIDTH, -np.inf), np.full((most * _WIDTH, most), -1)
    level, kept, worth = np.full((1, most), -1), 1, np.zeros(1)
    for size in range(most):
        offers = np.full((kept, count), -np.inf)
        for state in range(kept):
            chosen = level[state, :size]
            offers[state] = worth[state] - cost + _gains(gram, quality, bounds, chosen)
            for group in range(count):
                for own in chosen:
                    if kin[own] == kin[group] or np.isnan(offers[state, group]):
                        offers[state, group] = -np.inf
        first, kept = size * _WIDTH, 0
        seen = np.zeros(_WIDTH, np.int64)
        for offer in np.argsort(-offers.ravel()):
            state, group = divmod(offer, count)
            if kept == _WIDTH or not offers[state, group] > -np.inf:
                break
            mark = (kin[group] + 17) ** 5
            for own in level[state, :size]:
                mark += (kin[own] + 17) ** 5
            is_new = True
            for other in range(kept):
                is_new &= seen[other] != mark
            if is_new:
                seen[kept], gains[first + kept] = mark, offers[state, group]
                for place in range(size):
                    members[first + kept, place] = level[state, place]
                members[first + kept, size] = group
                kept += 1
        level, worth = members[first : first + kept].copy(), gains[first : first + kept].copy()
    return gains, members


@njit(cache=True, error_model="numpy")
def _gains(gram: Array, quality: Array, bounds: Array, chosen: Array) -> Array:
    """The log evidence that each group adds once the `chosen` ones are in, by partial Cholesky."""
    gains, columns = np.zeros(len(bounds) - 1), gram.shape[1]
    depth = widest = 0
    for group in range(len(gains)):
        widest = max(widest, bounds[group + 1] - bounds[group])
    rows, left = np.empty(((len(chosen) + 1) * widest, columns)), np.empty(columns)
    for g in range(len(gram)):
        depth = 0
        for column in range(columns):
            left[column] = quality[g, column]
        for group in chosen:
            for pivot in range(bounds[group], bounds[group + 1]):
                _eliminate(gram[g], rows, left, depth, pivot, 0, columns)
                depth += 1
        for group in range(len(gains)):
            first, last = bounds[group], bounds[group + 1]
            for pivot in range(first, last):
                gains[group] += _eliminate(
                    gram[g], rows, left, depth + pivot - first, pivot, pivot, last
                )
    return gains


@njit(cache=True, error_model="numpy")
def _eliminate(
    gram: Array, rows: Array, left: Array, depth: int, pivot: int, first: int, last: int
) -> float:
    """Write row `depth` of the factor, from `first` to `last`, and give the pivot's gain."""
    row = rows[depth]
    for column in range(first, last):
        row[column] = gram[pivot, column]
    for earlier in range(depth):
        share = rows[earlier, pivot]
        for column in range(first, last):
            row[column] -= share * rows[earlier, column]
    root = np.sqrt(max(row[pivot], 1 + _JITTER * gram[pivot, pivot]))
    explained = left[pivot] / root
    for column in range(first, last):
        row[column] /= root
        left[column] -= explained * row[column]
    return explained**2 / 2 - np.log(root)

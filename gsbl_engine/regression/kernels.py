"""The compiled posterior. A search asks for thousands of them, each over a few columns."""

from __future__ import annotations

import numpy as np
from numba import njit

from gsbl_engine.core.problem import Problem
from gsbl_engine.core.value import Array

compiled = njit(cache=True, error_model="numpy", fastmath={"contract", "reassoc"})

# Rounding can leave a Gram matrix slightly indefinite where columns are collinear.
_JITTER = 1e-13
_NO_DEVIATION = 1e-30


def frozen(table: Array) -> Array:
    """Contiguous and read-only, since numba compiles anew for each other kind of array."""
    view = np.ascontiguousarray(table, float).view()
    view.setflags(write=False)
    return view


def tables(problem: Problem) -> tuple[Array, Array]:
    return frozen(problem.gram), frozen(problem.origin)


@compiled
def add_product(left: Array, right: Array, total: Array) -> None:
    for i in range(left.shape[0]):
        for m in range(left.shape[1]):
            factor = left[i, m]
            for j in range(right.shape[1]):
                total[i, j] += factor * right[m, j]


@compiled
def _invert(matrix: Array, std: Array, inverse: Array, size: Array) -> float:
    """Put the inverse of I + S matrix S, with S = diag(std), into `inverse`, and return its log
    determinant. It is scaled to a unit diagonal, and factored as L D L'. `matrix` is used up."""
    count, log_determinant = len(std), 0.0
    for i in range(count):
        size[i] = 1 / np.sqrt(1 + abs(std[i] * matrix[i, i] * std[i]))
    for i in range(count):
        for j in range(count):
            matrix[i, j] *= (std[i] * size[i]) * (std[j] * size[j])
            inverse[i, j] = 0.0
        matrix[i, i] = 1 + _JITTER
    for p in range(count):
        pivot = matrix[p, p] if matrix[p, p] != 0 else _JITTER
        log_determinant += np.log(abs(pivot) / size[p] ** 2)
        matrix[p, p] = 1.0  # the row up to here is now that of L's inverse
        for i in range(p + 1, count):
            factor, matrix[i, p] = matrix[i, p] / pivot, 0.0
            for j in range(count):
                matrix[i, j] -= factor * matrix[p, j]
        for i in range(p + 1):
            factor = matrix[p, i] / pivot
            for j in range(p + 1):
                inverse[i, j] += factor * matrix[p, j]
    for i in range(count):
        for j in range(i + 1):
            inverse[i, j] = inverse[j, i] = inverse[i, j] * size[i] * size[j]
    return log_determinant


@compiled
def project(gram: Array, origin: Array, support: Array, mean: Array) -> tuple[Array, Array]:
    groups, columns = origin.shape
    weights, projection = np.ones((groups, columns + 1)), np.zeros((groups, columns + 1))
    for g in range(groups):
        for c in range(columns):
            weights[g, c] = origin[g, c]
        for i in range(len(support)):
            weights[g, support[i]] -= mean[g, i]
        for c in range(columns + 1):
            weight = weights[g, c]
            if weight != 0:
                for j in range(columns + 1):
                    projection[g, j] += weight * gram[g, c, j]
    return weights, projection


@compiled
def _gather(gram: Array, g: int, support: Array, block: Array) -> None:
    for i in range(len(support)):
        for j in range(len(support)):
            block[i, j] = gram[g, support[i], support[j]]


@compiled
def _solved(block: Array, std: Array, inverse: Array, target: Array) -> Array:
    """x in (block + 1/std²) x = target, with one step of refinement. A thousand cycles fix a period
    so sharply that the rounding of `inverse` alone would miss it by many standard errors."""
    x, left = np.zeros(len(std)), np.zeros(len(std))
    for _ in range(2):
        for i in range(len(std)):
            left[i] = target[i] - x[i] / std[i] / std[i]
            for j in range(len(std)):
                left[i] -= block[i, j] * x[j]
        for i in range(len(std)):
            for j in range(len(std)):
                x[i] += inverse[i, j] * left[j]
    return x


@compiled
def infer(
    gram: Array, origin: Array, support: Array, common: Array, own: Array
) -> tuple[Array, Array, Array, Array, Array, Array, float]:
    """The fields of a `Fit` after its prior. The evidence lacks the noise's determinant."""
    (groups, columns), count = origin.shape, len(support)
    conditional, follows = np.zeros((groups, count, count)), np.zeros((groups, count, count))
    mean, target = np.zeros((groups, count)), np.zeros((groups, count))
    block, inverse = np.zeros((count, count)), np.zeros((count, count))
    pooled, spread = np.zeros((count, count)), np.zeros((count, count))
    std, wide, size = np.zeros(count), np.zeros(count), np.zeros(count)
    centre, pull, is_pooled, deviance = np.zeros(count), np.zeros(count), False, 0.0
    for i in range(count):
        std[i], wide[i] = np.sqrt(max(own[i], _NO_DEVIATION * common[i])), np.sqrt(common[i])
        is_pooled |= common[i] != 0
    for g in range(groups):
        _gather(gram, g, support, block)
        deviance += _invert(block, std, inverse, size)
        for i in range(count):
            total = gram[g, support[i], columns]
            for c in range(columns):
                total += gram[g, support[i], c] * origin[g, c]
            target[g, i] = total
            for j in range(count):
                conditional[g, i, j] = inverse[i, j] * (std[i] * std[j])
                follows[g, i, j] = inverse[i, j] * (std[i] / std[j])
                pull[j] += total * follows[g, i, j]
        if is_pooled:
            _gather(gram, g, support, block)
            add_product(block, follows[g], pooled)
    covariance = conditional.copy()
    if is_pooled:
        for i in range(count):
            for j in range(count):
                block[i, j] = (pooled[i, j] + pooled[j, i]) / 2
        deviance += _invert(block, wide, inverse, size)
        for i in range(count):
            total = 0.0
            for j in range(count):
                total += inverse[i, j] * (wide[j] * pull[j])
                spread[i, j] = inverse[i, j] * (wide[i] * wide[j])
            centre[i] = wide[i] * total
            deviance += total**2
        for g in range(groups):
            for i in range(count):
                for j in range(count):
                    block[i, j], inverse[i, j] = 0.0, follows[g, j, i]
                    target[g, i] -= gram[g, support[i], support[j]] * centre[j]
            add_product(spread, inverse, block)
            add_product(follows[g], block, covariance[g])
    for g in range(groups):
        _gather(gram, g, support, block)
        deviation = _solved(block, std, conditional[g], target[g])
        for i in range(count):
            mean[g, i] = centre[i] + deviation[i]
            deviance += (deviation[i] / std[i]) ** 2
    weights, projection = project(gram, origin, support, mean)
    misfit = 0.0
    for g in range(groups):
        for c in range(columns + 1):
            misfit += weights[g, c] * projection[g, c]
    deviance += 0.0 if misfit < 0 else misfit
    return mean, covariance, centre, spread, conditional, follows, -deviance / 2

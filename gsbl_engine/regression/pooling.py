"""Learning how alike the datasets' coefficients are, so that short series help each other."""

from __future__ import annotations

import numpy as np

from gsbl_engine.core.problem import Fit, Prior, Problem
from gsbl_engine.core.value import Array
from gsbl_engine.regression.kernels import compiled, frozen
from gsbl_engine.regression.sbl import best_variance, factors, gain

# The spread is learned with one imagined dataset that is this far, relatively, from the rest.
# Without it a few similar datasets would give a spread of zero, and error bars too narrow.
_USUAL_SPREAD = 0.3
DATASETS_APART = 12  # in a search through hundreds of terms, more than these vote as one


def split_prior(support: Array, size: Array, shared: Array, datasets: int) -> Prior:
    """A first prior for coefficients whose mean square is `size`."""
    if datasets == 1:
        return Prior(support, np.zeros(len(support)), size)
    return Prior(support, size, np.where(shared, 0, _USUAL_SPREAD**2 * size))


def relearn(fit: Fit, shared: Array, least: Array) -> Prior:
    """One step of the prior towards the greatest evidence.

    Over the support: `shared` marks coefficients that are equal in all datasets, and no
    coefficient's prior variance falls below `least`.
    """
    parts = (fit.mean, fit.covariance, fit.centre, fit.centre_covariance, fit.conditional)
    common, own = _learned(*map(frozen, (*parts, fit.follows, fit.prior.own, least)))
    if len(fit.mean) == 1:
        return Prior(fit.prior.support, fit.prior.common, own)
    return Prior(fit.prior.support, common, np.where(shared, 0, own))


@compiled
def _learned(
    mean: Array,
    covariance: Array,
    centre: Array,
    centre_covariance: Array,
    conditional: Array,
    follows: Array,
    before: Array,
    least: Array,
) -> tuple[Array, Array]:
    """The next `common` and `own`, where `before` is the last `own`."""
    groups, count = mean.shape
    common, own, stays = np.zeros(count), np.zeros(count), np.zeros(count)
    for i in range(count):
        size = freedom = scatter = 0.0
        for g in range(groups):
            size += (mean[g, i] ** 2 + covariance[g, i, i]) / groups
            uncertainty = conditional[g, i, i]
            for j in range(count):
                stays[j] = (i == j) - follows[g, i, j]
            for j in range(count if groups > 1 else 0):
                for m in range(count):
                    uncertainty += stays[j] * centre_covariance[j, m] * stays[m]
            freedom += max(1 - uncertainty / max(before[i], 1e-300), 0.0)
            scatter += (mean[g, i] - centre[i]) ** 2
        size = max(size, least[i])
        own[i] = (scatter + _USUAL_SPREAD**2 * size) / (freedom + 1) if groups > 1 else size
        common[i] = max(centre[i] ** 2 + centre_covariance[i, i], least[i])
    return common, own


def addition_gains(problem: Problem, fit: Fit, shared: Array) -> tuple[Array, Array]:
    """For each pruned column, about the log evidence that it would add, and its coefficients'
    mean square: the better of a coefficient for each dataset and one for all."""
    sparsity, quality = factors(problem, fit)
    apart = np.where(shared, 0, best_variance(sparsity, quality))
    linked = (fit.follows.mT @ problem.gram[:, fit.prior.support, :-1]).sum(axis=0)
    joint = sparsity.sum(axis=0) - np.einsum("ij,ij->j", linked, fit.centre_covariance @ linked)
    joint = np.maximum(joint, 1e-9 * sparsity.sum(axis=0))[None]
    joint_quality = quality.sum(axis=0)[None]
    together = best_variance(joint, joint_quality)
    gains = np.array([gain(sparsity, quality, apart), gain(joint, joint_quality, together)])
    gains[:, fit.prior.support] = 0
    return gains.max(axis=0), np.where(gains[0] > gains[1], apart, together)


def merged(problem: Problem) -> Problem:
    """The problem with one set of coefficients for all datasets."""
    origin = problem.origin.mean(axis=0)
    shift = np.tile(np.eye(problem.columns + 1), (len(problem.gram), 1, 1))
    shift[:, :-1, -1] = problem.origin - origin
    gram = (shift.mT @ problem.gram @ shift).sum(axis=0)
    return Problem(gram[None], origin[None], problem.log_determinant)

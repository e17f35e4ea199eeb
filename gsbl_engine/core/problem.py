"""What every likelihood hands to the one solver, and what comes back."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from gsbl_engine.core.value import Array, Value


@dataclass(frozen=True, eq=False)
class Problem(Value):
    """For each dataset, whitened residual = whitened columns @ (w - origin) + unit noise.

    `gram` is (datasets, columns + 1, columns + 1): the Gram matrix of the columns and then the
    residual. `origin` is (datasets, columns). Working about an origin near the answer keeps the
    misfit accurate on nearly clean data. `log_determinant` is that of the noise that was whitened.
    """

    gram: Array
    origin: Array
    log_determinant: float = 0.0

    @property
    def columns(self) -> int:
        return self.origin.shape[1]

    @property
    def is_finite(self) -> bool:
        return math.isfinite(self.gram.sum() + self.log_determinant)

    def among(self, places: Array, count: int) -> Problem:
        """With its columns at these `places` among `count`, of which the others have no effect."""
        datasets, rows = len(self.gram), np.r_[places, count]
        gram, origin = np.zeros((datasets, count + 1, count + 1)), np.zeros((datasets, count))
        gram[:, rows[:, None], rows], origin[:, places] = self.gram, self.origin
        return Problem(gram, origin, self.log_determinant)


@dataclass(frozen=True, eq=False)
class Prior(Value):
    """Dataset g's coefficient of column ``support[i]`` is m + d[g], where m has the variance
    ``common[i]`` and each d[g] has the variance ``own[i]``. Other columns are pruned."""

    support: Array
    common: Array
    own: Array


@dataclass(frozen=True, eq=False)
class Fit(Value):
    """The posterior over the prior's support: `mean` is (datasets, support) and `covariance` is
    (datasets, support, support). `centre` and `centre_covariance` describe the shared part m.

    Given m, a dataset's covariance is `conditional`, and its mean moves by ``follows @ dm``.
    """

    prior: Prior
    mean: Array
    covariance: Array
    centre: Array
    centre_covariance: Array
    conditional: Array
    follows: Array
    log_evidence: float

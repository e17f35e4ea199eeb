"""A model with its trajectory and noise, as the search carries it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from gsbl_engine.core.problem import Problem
from gsbl_engine.core.value import Array
from gsbl_engine.kalman.tuning import Tuner
from gsbl_engine.likelihood.noise import DRIFT, FREEDOM_OF_REAL_DRIFT, WHITE, Noise
from gsbl_engine.search.fitter import Estimate

SETTLED = 0.1  # in log evidence
# Model error and coloured noise must each earn this much evidence, or they shrink to nothing.
# Otherwise chance would often give them a small size, and cost precision.
_SOURCE_COST = 2.0
_FREEDOM_OF_SLIGHT_DRIFT, _SHARE_OF_SLIGHT_DRIFT = 5.0, 0.005


@dataclass(frozen=True, kw_only=True, eq=False)
class Path(Estimate):
    """An estimate with its trajectory and noise. `fitted` and `freedom` are shaped like the
    noise's variances; `Smoothed` explains them. `problem` is where its last step came from."""

    states: Array  # (nodes, phase)
    noise: Noise
    fitted: Array
    freedom: Array
    problem: Problem | None = None

    @property
    def model_error(self) -> Array:
        """The variance for each unit of time, (datasets, states); 0 where the data show none."""
        is_real = self.freedom[:, DRIFT].sum(axis=0) > FREEDOM_OF_REAL_DRIFT
        return self.noise.variances[:, DRIFT] * is_real

    @property
    def is_nearly_exact(self) -> bool:
        """Whether any model error is too slight to have taken up a term or correlated noise."""
        freedom = self.freedom.sum(axis=0)
        slight = np.maximum(_FREEDOM_OF_SLIGHT_DRIFT, _SHARE_OF_SLIGHT_DRIFT * freedom[WHITE])
        return bool((freedom[DRIFT] < slight).all())

    def balance(self) -> tuple[Array, Array]:
        """Twice the score's gradient in each log variance is the first less the second."""
        fitted, freedom = self.fitted.sum(axis=0), self.freedom.sum(axis=0)
        charged = 2 * _SOURCE_COST * freedom / (1 + freedom) ** 2
        charged[WHITE] = 0
        return fitted, freedom + charged

    def unclaimed(self) -> float:
        """About how much the score can still gain from the sizes of the noise."""
        fitted, freedom = self.balance()
        gains = (fitted - freedom) ** 2 / np.maximum(fitted + freedom, 1e-300)
        gains[WHITE][self.noise.at_floor & (fitted < freedom)[WHITE]] = 0
        return float(np.maximum(gains - SETTLED / 2, 0).sum())

    def retuned(self, tuner: Tuner) -> Path:
        return self.under(self.noise.scaled(tuner.factors(*self.balance())))

    def under(self, noise: Noise) -> Path:
        """With other noise, and so to be fitted anew."""
        return replace(self, noise=noise, score=-np.inf)


def source_cost(freedom: Array) -> float:
    """What the sources of noise other than WHITE pay for the `freedom` that they take."""
    used = freedom[:, WHITE + 1 :].sum(axis=0)
    return _SOURCE_COST * float(np.sum(used / (1 + used)))

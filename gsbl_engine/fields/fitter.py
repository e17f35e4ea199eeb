"""Scoring a field's equations about one leading model.

All models are scored on the same whitened residuals. Whitened each by its own noise, a
model could gain by chance alone, or by amplifying the noise until its misfit drowns.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from gsbl_engine.core.model import Model, Start
from gsbl_engine.core.problem import Problem
from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.value import Array
from gsbl_engine.fields.likelihood import Linearised, WeakLikelihood
from gsbl_engine.fields.weak import jets_of
from gsbl_engine.library.candidates import Library
from gsbl_engine.regression.posterior import residual_projection
from gsbl_engine.search.fitter import Estimate, Fitter

NOTABLE_MISFIT = 0.01  # of a left-hand side
_SETTLED = 1.0  # the square of a step of the coefficients, in standard errors
_COST_OF_AN_ORDER = 0.5
_PILOT_ERROR = 0.03  # of the left-hand side
_ALIKE = 0.97  # a cosine, on the smooth field
_USUAL_MISFIT = 1.15  # the size of the noise is an estimate itself
# Misfit beyond the noise is systematic, and so worth only this many independent samples.
_SYSTEMATIC_SAMPLES = 60
# Shares of the left-hand side. No grid is exact, so error bars stop at the first, and a term's
# effect must be about four times the second. Where no model fits, the third takes its place.
_PRECISION, _RESOLUTION, _DISTORTION = 1e-5, 2e-4, 4e-3


class FieldFitter(Fitter[Estimate]):
    def __init__(
        self,
        likelihoods: Sequence[WeakLikelihood],
        library: Library,
        datasets: tuple[str, ...],
        points: Array,
        trusting: bool,
        reporter: Reporter,
    ) -> None:
        sides = np.sqrt(np.mean(library.evaluated(list(library.sides), points) ** 2, axis=0))
        super().__init__(library, datasets, points, np.where(sides > 0, sides, 1), reporter)
        jets = jets_of(library.variables)
        orders = [
            sum(jets[name].across for name in one.term.symbols & {*jets})
            for one in library.candidates
        ]
        self.terms.cost += _COST_OF_AN_ORDER * np.array(orders) * ~library.required
        self.likelihoods, self._trusting = likelihoods, trusting
        self._values = np.nan_to_num(library.values(points), posinf=0, neginf=0)
        fit = self.bare_fit()
        self._bare = Estimate(fit=fit, coefficients=fit.mean)
        self.centre_on(self._bare, is_bold=True)

    def centre_on(self, leader: Estimate, is_bold: bool = False) -> None:
        """Linearise about `leader`. A bold round takes all misfit for noise: the leader is still
        too far off to say what its noise is."""
        self.leader, origin = leader, self._spread(leader)
        self.parts: list[Linearised] = []
        for likelihood, own in zip(self.likelihoods, origin, strict=True):
            self.reporter.check()
            self.parts.append(likelihood.linearise(own, leader.support))
        gram = np.array([part.gram for part in self.parts])
        variances = np.array([_variances(part, is_bold, self._trusting) for part in self.parts])
        self._precise, self._cautious = (
            Problem(gram / own[:, None, None], origin) for own in variances.T
        )
        own_gram = np.array([part.own_gram for part in self.parts]) / variances[:, :1, None]
        self._own = Problem(own_gram, leader.coefficients)
        self._noise = np.array([part.noise for part in self.parts]) / variances[:, 1:, None]
        self.is_exact = bool((variances[:, 1] > 2 * variances[:, 0]).all())

    @property
    def unexplained(self) -> Array:
        """The leader's misfit beyond the noise, as a share of each left-hand side; (datasets,
        equations)."""
        shares = [
            _excess(part.misfit, part.rows / len(part.misfit)) / np.maximum(part.signal, 1)
            for part in self.parts
        ]
        return np.sqrt(np.minimum(shares, 1))

    @property
    def chi_squared(self) -> float:
        return float(sum(part.rows * part.misfit.mean() for part in self.parts))

    @property
    def rows(self) -> int:
        return sum(part.rows for part in self.parts)

    def problem(self, estimate: Estimate) -> Problem:
        return self._cautious

    def refit(self, estimate: Estimate, bar: float = -np.inf) -> Estimate:
        fit = self.posterior(self._cautious, estimate.prior, 2)
        estimate = Estimate(fit=fit, coefficients=fit.mean)
        # A model far from the leader has more noise in its residual, which is no fault of its own.
        louder = self.loudness(estimate)
        excused = np.maximum(self.losses(estimate), 0) @ (louder / (1 + louder))
        return replace(estimate, score=self.worth(fit) + excused)

    def loudness(self, estimate: Estimate) -> Array:
        """For each dataset, the noise that the step to `estimate` adds, over the leader's."""
        step = self._spread(estimate) - self._cautious.origin
        return np.vecdot(step, np.matvec(self._noise, step))

    def look_alike(self, column: int) -> Estimate | None:
        """The leader with the candidate most like `column` in its place, if any is much like it."""
        norms = np.maximum(np.linalg.norm(self._values, axis=0), 1e-300)
        likeness = self._values[:, column] @ self._values / (norms * norms[column])
        equations = self.library.equations
        is_open = (equations == equations[column]) & ~np.isin(self.everything, self.leader.support)
        other = int(np.argmax(is_open * (np.abs(likeness) > _ALIKE) / self.terms.cost.clip(1)))
        if not is_open[other] or abs(likeness[other]) <= _ALIKE:
            return None
        coefficients = self._spread(self.leader)
        coefficients[:, other] = (
            coefficients[:, column] * norms[column] / norms[other] / likeness[other]
        )
        support = np.sort(np.where(self.leader.support == column, other, self.leader.support))
        prior = self.prior_over(support, np.mean(coefficients**2, axis=0))
        return Estimate(fit=self.unfitted(prior), coefficients=coefficients[:, support])

    def losses(self, estimate: Estimate) -> Array:
        """Each dataset's log likelihood of the leader, less that of `estimate`."""
        gram = self._cautious.gram
        weights, projection = residual_projection(
            self._cautious, estimate.support, estimate.coefficients
        )
        return (np.vecdot(weights, projection) - gram[:, -1, -1]) / 2

    def substitutes(self) -> Iterator[Estimate]:
        """For each of the leader's terms, the best model that does without it."""
        support, sizes = self.leader.support, self.sizes(self.leader.prior)
        for column in support[~self.library.required[support]]:
            prior = self.select(self._cautious, sizes, column)
            yield self.moved(self._cautious, self.leader, prior)

    def seeds(self) -> Iterator[Estimate]:
        yield self.leader
        yield self._bare
        whole = self.prior_over(self.everything, self.scale**2)
        yield from self.selections(self._cautious, self.moved(self._cautious, self._bare, whole))

    def starts(self, estimate: Estimate) -> tuple[tuple[Start, ...], Array]:
        return (), np.zeros((len(self.datasets), len(self.library.sides)))

    def sharpened(self, estimate: Estimate) -> Estimate:
        """Caution is for choosing terms. Their coefficients get the data's full weight."""
        problem = self._own if estimate.key == self.leader.key else self._precise
        return self.moved(problem, estimate, estimate.prior)

    def pilot(self, error: float = _PILOT_ERROR, banned: int | None = None) -> Estimate:
        """A rough model from the smooth fields. Their terms are biased, but have little noise."""
        gram = np.array([one.smooth_gram() for one in self.likelihoods]) / error**2
        problem = Problem(gram, np.zeros_like(self._cautious.origin))
        return self.moved(problem, self._bare, self.select(problem, self.scale**2, banned))

    def model(self, estimate: Estimate) -> Model:
        return super().model(self.sharpened(estimate))

    def is_centred_on(self, estimate: Estimate) -> bool:
        step = self._spread(estimate) - self._cautious.origin
        moved = np.vecdot(step, np.matvec(self._cautious.gram[:, :-1, :-1], step))
        return estimate.key == self.leader.key and moved.max() < _SETTLED

    def _spread(self, estimate: Estimate) -> Array:
        coefficients = np.zeros((len(self.datasets), len(self.library)))
        coefficients[:, estimate.support] = estimate.coefficients
        return coefficients


def _excess(misfit: Array | float, rows: float) -> Array:
    """What noise cannot account for, of the mean square of so many whitened residuals."""
    return np.maximum(misfit - _USUAL_MISFIT - 3 * np.sqrt(2 / rows), 0)


def _variances(part: Linearised, is_bold: bool, trusting: bool) -> tuple[float, float]:
    """In units of the noise's variance: that for error bars, and that for choosing terms."""
    signal = part.rows * float(part.signal.mean())
    missed = 0 if is_bold else part.rows * float(_excess(part.leftover, part.rows))
    precise = max(part.leftover, 1, missed / _SYSTEMATIC_SAMPLES, _PRECISION**2 * signal)
    distorted = 0 if trusting else min(2 * missed, _DISTORTION**2 * signal)
    return precise, max(precise, _RESOLUTION**2 * signal, distorted)

"""What the search needs from a likelihood, and the regression steps that all of them share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from gsbl_engine.core.model import Model, Start
from gsbl_engine.core.problem import Fit, Prior, Problem
from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.result import SearchState
from gsbl_engine.core.value import Array
from gsbl_engine.library.candidates import Library
from gsbl_engine.library.rules import Place
from gsbl_engine.regression.pooling import merged, relearn, split_prior
from gsbl_engine.regression.posterior import posterior
from gsbl_engine.regression.sbl import solve
from gsbl_engine.regression.signs import with_signs
from gsbl_engine.search.inner_steps import InnerSteps
from gsbl_engine.search.models import to_model
from gsbl_engine.search.term_prior import TermPrior

# The least prior size of a coefficient, as a share of the size at which its term alone would
# account for the left-hand side. A required term's prior is wide, so that it is not shrunk.
_LEAST_EFFECT = 1e-3
_REQUIRED_EFFECT = 3.0
_TOLERANCE = 0.3  # in log evidence


@dataclass(frozen=True, kw_only=True, eq=False)
class Estimate:
    """A model on its way to being fitted. A likelihood adds whatever else it solves for.

    `coefficients` is (datasets, support): where the likelihood is linearised next. `score` is the
    log evidence less the prior's costs, once it is known.
    """

    fit: Fit
    coefficients: Array
    score: float = -np.inf

    @property
    def prior(self) -> Prior:
        return self.fit.prior

    @property
    def support(self) -> Array:
        return self.fit.prior.support

    @property
    def key(self) -> frozenset[int]:
        return frozenset(self.support.tolist())


E = TypeVar("E", bound=Estimate)


class Fitter(ABC, Generic[E]):
    """Fits models from one library to one set of data.

    `points` samples the arguments of the terms over the data, and `sides` is the typical size of
    each equation's left-hand side.
    """

    def __init__(
        self,
        library: Library,
        datasets: tuple[str, ...],
        points: Array,
        sides: Array,
        reporter: Reporter,
    ) -> None:
        self.library, self.datasets, self.reporter = library, datasets, reporter
        self.sides = sides
        self.everything = np.arange(len(library))
        values = np.nan_to_num(library.values(points), posinf=0, neginf=0)
        self.terms = TermPrior(library, values, len(datasets))
        multipliers = [abs(one.places[0][1]) for one in library.candidates]
        sizes = multipliers * np.sqrt(np.mean(values**2, axis=0))
        self.scale = sides[library.equations] / np.where(sizes, sizes, 1)
        self.least = (self.scale * np.where(library.required, _REQUIRED_EFFECT, _LEAST_EFFECT)) ** 2
        self.steps = InnerSteps(library, points, len(datasets))
        self.scale[library.is_inner] = self.steps.size[library.is_inner]
        self.least[library.is_inner] = self.scale[library.is_inner] ** 2

    @abstractmethod
    def problem(self, estimate: E) -> Problem:
        """The likelihood of every candidate, linearised at `estimate`."""

    def own_problem(self, estimate: E) -> Problem:
        """`problem`, for a caller that will use no column outside the estimate's support."""
        return self.problem(estimate)

    @abstractmethod
    def refit(self, estimate: E, bar: float = -np.inf) -> E | None:
        """Iterate to convergence, or until the score clearly will not reach `bar`. None means that
        the model cannot be fitted to the data at all."""

    @abstractmethod
    def seeds(self) -> Iterator[E]:
        """First models for the beam."""

    @abstractmethod
    def starts(self, estimate: E) -> tuple[tuple[Start, ...], Array]:
        """Each run's start, with its gain over the support; and the model error."""

    def model(self, estimate: E) -> Model:
        return to_model(self.library, self.datasets, estimate.fit, *self.starts(estimate))

    def state(self, current: E, best: E | None) -> SearchState:
        strength = np.zeros((len(self.library), len(self.datasets)))
        effect = np.abs(current.fit.mean / self.scale[current.support]).T
        effect[self.library.is_inner[current.support]] = 1
        strength[current.support] = np.sqrt(np.minimum(effect, 1))
        return SearchState(
            self.library.labels, self.datasets, strength, self.model(best) if best else None
        )

    def posterior(self, problem: Problem, prior: Prior, learning: int = 1) -> Fit:
        """After some steps of learning the prior. `problem` has every column, or the support's."""
        support = prior.support
        fit = posterior(problem, replace(prior, support=self.columns(problem, support)))
        for _ in range(learning if len(support) else 0):
            fit = posterior(
                problem, relearn(fit, self.library.shared[support], self.least[support])
            )
        fit = replace(fit, prior=replace(fit.prior, support=support))
        return with_signs(fit, self.library.signs[support])

    def worth(self, fit: Fit) -> float:
        """The log evidence, less the cost of the terms."""
        return fit.log_evidence - self.terms.total(fit.prior.support)

    def columns(self, problem: Problem, support: Array) -> Array:
        """Where the support's columns are in `problem`."""
        return support if problem.columns == len(self.library) else np.arange(len(support))

    def bare_fit(self) -> Fit:
        """The required terms alone, before any data."""
        return self.unfitted(self.prior_over(np.flatnonzero(self.library.required), self.least))

    def unfitted(self, prior: Prior) -> Fit:
        shape = (len(self.datasets), len(prior.support))
        nothing = Problem(np.zeros((shape[0], shape[1] + 1, shape[1] + 1)), np.zeros(shape))
        fit = posterior(nothing, replace(prior, support=np.arange(shape[1])))
        return replace(fit, prior=prior)

    def select(
        self,
        problem: Problem,
        start: Array,
        banned: Array | int | None = None,
        steps: int | None = None,
    ) -> Prior:
        """The terms that sparse Bayesian learning keeps, from the prior variances `start`."""
        cost = np.where(self.library.required, -np.inf, self.terms.cost)
        if banned is not None:
            cost[banned] = np.inf
        found = solve(problem, cost, start, _TOLERANCE, steps).prior
        return self.prior_over(self.library.completed(found.support), self.sizes(found))

    def selections(self, problem: Problem, estimate: E) -> Iterator[E]:
        """Seeds from one linearisation: pruned from `estimate`, and grown from nothing."""
        bare = self.least * self.library.required
        # Short series decide little one by one, so they also vote as a single dataset.
        for view in [problem, merged(problem)][: len(self.datasets)]:
            for variances in (self.sizes(estimate.prior), bare):
                yield self.moved(problem, estimate, self.select(view, variances))
        # The best of each smaller library, which is often the law that the user expects.
        for degree in np.unique(self.terms.degree)[:-1][:2]:
            banned = (self.terms.degree > degree) & ~self.library.required
            yield self.moved(problem, estimate, self.select(problem, bare, banned))

    def prior_over(self, support: Array, variances: Array) -> Prior:
        """A first prior for `support`; `variances` has an entry for every candidate."""
        size = np.maximum(variances, self.least)[support]
        return split_prior(support, size, self.library.shared[support], len(self.datasets))

    def completed(self, prior: Prior) -> Prior:
        """`prior` with the inner parameters of its terms, and no others."""
        support = self.library.completed(prior.support)
        if len(support) == len(prior.support) and (support == prior.support).all():
            return prior
        whole = self.prior_over(support, self.least)
        is_old, is_kept = np.isin(support, prior.support), np.isin(prior.support, support)
        common, own = whole.common.copy(), whole.own.copy()
        common[is_old], own[is_old] = prior.common[is_kept], prior.own[is_kept]
        return Prior(support, common, own)

    def sizes(self, prior: Prior) -> Array:
        """The prior mean square of every candidate's coefficient; 0 for those that are out."""
        variances = np.zeros(len(self.library))
        variances[prior.support] = prior.common + prior.own
        return variances

    def adopted(self, estimate: E, weights: dict[Place, Array]) -> E:
        """`estimate`, from another library, with these terms and their coefficients. An inner
        parameter's place is its name in equation 0."""
        places = [one.places[0] for one in self.library.candidates]
        support = np.flatnonzero([place in weights for place, _ in places])
        coefficients = np.zeros((len(self.datasets), len(self.library)))
        for k in support:
            coefficients[:, k] = weights[places[k][0]] / places[k][1] - self.steps.centre[k]
        prior = self.prior_over(support, np.mean(coefficients**2, axis=0))
        fit = self.unfitted(prior)
        return replace(estimate, fit=fit, coefficients=coefficients[:, support], score=-np.inf)

    def moved(self, problem: Problem, estimate: E, prior: Prior) -> E:
        """`estimate` with another prior, and the coefficients that `problem` gives under it."""
        fit = self.posterior(problem, prior)
        mean, _ = self.steps.limited(estimate.support, estimate.coefficients, fit)
        return replace(estimate, fit=fit, coefficients=mean, score=-np.inf)

"""Where the fits of a trajectory begin: descents from no model, and new starts from an old one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from gsbl_engine.core.problem import Prior, Problem
from gsbl_engine.core.value import Array
from gsbl_engine.kalman.tuning import Tuner
from gsbl_engine.library.candidates import Library
from gsbl_engine.likelihood.noise import DRIFT, WHITE
from gsbl_engine.search.trajectory.path import Path
from gsbl_engine.search.trajectory.refit import Refitter

_DESCENT_STEPS = 8
_DESCENT_FALL = float(np.log(10))
_STEADY_STEPS = 3  # of a descent, with the same terms
_LARGEST_WHOLE_LIBRARY = 150
_LOUDER_NOISE = 0.2  # than the smoother's, in log variance
_PLAIN_CORRELATION = 4.0  # standard errors
_HOPELESS = 50.0  # a loss of log probability, beside a model that needs no model error


class PathFitter(Refitter):
    def over(self, library: Library) -> PathFitter:
        return PathFitter(self.grid, self.noise, self.datasets, library, self.reporter)

    def restarted(self, path: Path, support: Array, inner: Mapping[str, float]) -> Path | None:
        """Other terms along the same trajectory, with these first values for inner parameters."""
        library, both = self.library, np.union1d(path.support, support)
        coefficients = self.steps.first.copy()
        coefficients[:, path.support] = path.coefficients
        # The old terms go on describing the trajectory, so their parameters keep their values.
        is_free = library.is_inner & ~np.isin(self.everything, path.support)
        for k in np.flatnonzero(is_free):
            if library.labels[k] in inner:
                coefficients[:, k] = inner[library.labels[k]] - self.steps.centre[k]
        sizes = np.where(self.sizes(path.prior) > 0, self.sizes(path.prior), self.scale**2)
        at = replace(
            path,
            fit=self.unfitted(self.prior_over(both, sizes)),
            coefficients=coefficients[:, both],
        )
        problem = self.linearise(at, both).problem
        if not problem.is_finite:
            return None
        return self.moved(problem.among(both, len(library)), at, self.prior_over(support, sizes))

    def seeds(self) -> Iterator[Path]:
        """From descents that lower the model error in steps. The first selects terms at every step.
        Unless it finds an exact model, and so the true trajectory, a second carries the whole
        library down. Each alone gets stuck on some systems."""
        bare = path = self._bare(self.grid.guess)
        is_open, steady = not self.library.required.all(), 0
        # On coarse samples the smoother takes signal for noise, and so vouches for nothing.
        may_be_exact = is_open and self.grid.is_well_sampled and not self.library.holds_rate.any()
        for step in self._descent(bare, self._selected):
            steady, path = steady * (step.key == path.key) + 1, step
            if steady == _STEADY_STEPS and may_be_exact and (exact := self._exact(path)):
                yield from self._around(exact)
                yield bare
                return
        yield path
        if not is_open:
            return
        # A whole implicit library is no model: its two sides can share any factor.
        explicit = np.flatnonzero(~self.library.holds_rate | self.library.required)
        if len(explicit) <= _LARGEST_WHOLE_LIBRARY:
            whole = self.prior_over(explicit, self.scale**2)
            *_, path = bare, *self._descent(bare, lambda _, at: whole if at is bare else at.prior)
        if (problem := self.problem(path)).is_finite:
            yield from self.selections(problem, path)
        yield bare

    def descended(self, states: Array) -> Path:
        """From these states and a large model error, selecting terms at every step down."""
        bare = self._bare(states)
        return [bare, *self._descent(bare, self._selected)][-1]

    def other_blame(self, path: Path) -> Iterator[Path]:
        """The path with its misfit put down to model error in one state at a time. With few
        samples the evidence has a peak for each such choice."""
        first = self.noise.variances[:, DRIFT]
        for state in np.flatnonzero(~np.any(path.model_error, axis=0)):
            variances = path.noise.variances.copy()
            variances[:, DRIFT] = first * np.where(np.arange(first.shape[1]) == state, 1, 1e-4)
            variances[:, WHITE, state] /= 10
            yield path.under(
                replace(path.noise, variances=variances).scaled(np.ones_like(variances))
            )

    def _descent(self, path: Path, choose: Callable[[Problem, Path], Prior]) -> Iterator[Path]:
        tuner, last = Tuner(longest_fall=_DESCENT_FALL), -np.inf
        for _ in range(_DESCENT_STEPS):
            linear = self.linearise(path, self.everything)
            if not linear.problem.is_finite:
                return
            fit = self.posterior(linear.problem, choose(linear.problem, path))
            estimate, _ = self._advance(path, linear, fit)
            if not np.isfinite(estimate.score + estimate.states.sum()):
                return
            self.reporter.update(
                0, 0, "Lowering the model error", partial(self.state, estimate, None)
            )
            if abs(estimate.score - last) < 1:
                yield estimate.under(estimate.noise)
                return
            path, last = estimate.retuned(tuner), estimate.score
            yield path

    def _selected(self, problem: Problem, path: Path) -> Prior:
        return self.select(problem, self.sizes(path.prior))

    def _exact(self, path: Path) -> Path | None:
        """Refitted, if it then leaves nothing but white noise of the size that the smoother saw."""
        if not (found := self.refit(path)) or not found.is_nearly_exact:
            return None
        louder = np.log(found.noise.variances[:, WHITE] / self.noise.variances[:, WHITE])
        is_exact = (
            louder.mean(axis=0).max() < _LOUDER_NOISE
            and np.abs(self.correlations(found)).max() < _PLAIN_CORRELATION
            and self.problem(found).is_finite
        )
        return found if is_exact else None

    def _around(self, exact: Path) -> Iterator[Path]:
        yield exact
        for seed in self.selections(self.problem(exact), exact):
            if self.worth(seed.fit) > exact.score - _HOPELESS:
                yield seed

    def _bare(self, states: Array) -> Path:
        fit, unknown = self.bare_fit(), np.zeros_like(self.noise.variances)
        return Path(
            fit=fit,
            coefficients=self.steps.first[:, fit.prior.support],
            states=states,
            noise=self.noise,
            fitted=unknown,
            freedom=unknown,
        )

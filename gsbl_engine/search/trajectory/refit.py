"""Fitting one model: its states, coefficients, prior and noise, all to their greatest evidence."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from weakref import WeakKeyDictionary

import numpy as np

from gsbl_engine.core.model import Start
from gsbl_engine.core.problem import Fit, Prior, Problem
from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.value import Array
from gsbl_engine.kalman.tuning import Tuner
from gsbl_engine.library.candidates import Library
from gsbl_engine.likelihood.grid import Grid
from gsbl_engine.likelihood.noise import DRIFT, WHITE, Noise
from gsbl_engine.likelihood.trajectory import Linearised, Trajectory
from gsbl_engine.search.fitter import Fitter
from gsbl_engine.search.trajectory.path import SETTLED, Path, source_cost

_MOST_ITERATIONS = 25
_LONGEST_MOVE = 1.0  # of a state in one iteration, in units of its typical variation
_DESCENT_STEPS = 8
_DESCENT_FALL = float(np.log(10))
_LAGS = 4
_STEADY_STEPS = 3  # of a descent, with the same terms
_LARGEST_WHOLE_LIBRARY = 150
_LOUDER_NOISE = 0.2  # than the smoother's, in log variance
_PLAIN_CORRELATION = 4.0  # standard errors
_HOPELESS = 50.0  # a loss of log probability, beside a model that needs no model error


class PathFitter(Fitter[Path]):
    """`noise` is where every search starts, with a model error so large that any model fits."""

    def __init__(
        self, grid: Grid, noise: Noise, names: tuple[str, ...], library: Library, reporter: Reporter
    ) -> None:
        count = len(library.variables.states)
        rates = np.mean(grid.size[:, -count:] * grid.pace[:, None], axis=0)
        sides = rates * library.side_factors(grid.points)
        super().__init__(library, names, grid.points, sides, reporter)
        self.grid, self.noise = grid, noise
        self._whole: WeakKeyDictionary[Path, Problem] = WeakKeyDictionary()
        self._trajectory = cache(
            lambda *parts: Trajectory(grid, library, *(np.array(part, int) for part in parts))
        )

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
        return self.moved(_among(problem, both, len(library)), at, self.prior_over(support, sizes))

    def linearise(self, path: Path, columns: Array) -> Linearised:
        trajectory = self._trajectory(tuple(path.support), tuple(columns))
        return trajectory.linearise(path.states, path.coefficients, path.noise)

    def problem(self, estimate: Path) -> Problem:
        if estimate not in self._whole:
            self._whole[estimate] = self.linearise(estimate, self.everything).problem
        return self._whole[estimate]

    def own_problem(self, estimate: Path) -> Problem:
        problem = estimate.problem or self.linearise(estimate, estimate.support).problem
        return _among(problem, estimate.support, len(self.library))

    def refit(self, estimate: Path, bar: float = -np.inf, held: Array | None = None) -> Path | None:
        """The variances marked in `held`, (sources, states), keep their values."""
        if estimate.score > -np.inf:
            return estimate
        tuner, path, last = Tuner(held), estimate, -np.inf
        for iteration in range(_MOST_ITERATIONS):
            self.reporter.check()
            linear = self.linearise(path, path.support)
            if not linear.problem.is_finite:
                return None
            estimate, is_whole = self._advance(
                path, linear, self.posterior(linear.problem, path.prior)
            )
            if not np.isfinite(estimate.score + estimate.states.sum()):
                return None
            change, last = abs(estimate.score - last), estimate.score
            unsettled = change + estimate.unclaimed()
            if (is_whole and unsettled < SETTLED) or (iteration > 1 and last + 4 * unsettled < bar):
                return estimate
            path = estimate.retuned(tuner)
        # The score of a linearisation that has not settled may be too good to be true.
        return replace(estimate, score=last - 2 * change) if is_whole else None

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
            if seed.fit.log_evidence - self.terms.total(seed.support) > exact.score - _HOPELESS:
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

    def correlations(self, path: Path) -> Array:
        """Of the residuals at neighbouring nodes, in standard errors; (states, lags from 1)."""
        chain = self.linearise(path, path.support).filtered.chain
        freedom = path.freedom[:, WHITE].sum(axis=0) - path.noise.samples.repeats.sum(axis=0)
        scores = []
        for residual, variance, left in zip(chain.target.T, chain.noise.T, freedom, strict=True):
            own = (residual / np.sqrt(variance))[variance < np.inf]
            sums = np.array([own[lag:] @ own[:-lag] for lag in range(1, _LAGS + 1)])
            # Each fitted unknown takes about 1 from every sum.
            scores.append((sums + len(own) - left) / np.sqrt(max(len(own), 1)))
        return np.array(scores)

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

    def starts(self, estimate: Path) -> tuple[tuple[Start, ...], Array]:
        grid, phase = self.grid, estimate.states.shape[1]
        nodes = grid.run_bounds[:-1]
        gains, spreads = self.linearise(estimate, estimate.support).filtered.given_coefficients(
            nodes
        )
        starts = tuple(
            Start(int(grid.dataset[k]), float(grid.time[k]), estimate.states[k], gain, covariance)
            for k, gain, covariance in zip(
                nodes, gains[:, :phase], spreads[:, :phase, :phase], strict=True
            )
        )
        return starts, estimate.model_error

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

    def _advance(self, path: Path, linear: Linearised, fit: Fit) -> tuple[Path, bool]:
        """One Gauss-Newton step, and whether all of it was safe to take."""
        grid, support = self.grid, fit.prior.support
        own = self.columns(linear.problem, support)
        change = -linear.problem.origin
        mean, is_cut = self.steps.limited(path.support, path.coefficients, fit)
        change[:, own] += mean
        root = np.zeros((*change.shape, len(support)))
        root[:, own] = _square_root(fit.covariance)
        smoothed = linear.filtered.smooth(change, root)

        move = smoothed.states[:, : grid.size.shape[1]]
        longest = np.maximum.reduceat(np.abs(move), grid.bounds[:-1])
        reach = _LONGEST_MOVE / np.maximum((longest / grid.size).max(axis=1), _LONGEST_MOVE)
        noise, shape = path.noise, path.noise.variances.shape
        fitted, freedom = (
            smoothed.fitted.reshape(shape),
            np.maximum(smoothed.freedom, 0).reshape(shape),
        )
        if noise.samples.repeats.any():
            fitted[:, WHITE] += np.add.reduceat(noise.scatter(grid), grid.bounds[:-1])
            freedom[:, WHITE] += np.add.reduceat(noise.samples.repeats, grid.bounds[:-1])
        moved = Path(
            fit=fit,
            coefficients=mean - (1 - reach[:, None]) * change[:, own],
            score=fit.log_evidence - self.terms.total(support) - source_cost(freedom),
            states=path.states + reach[grid.dataset, None] * move,
            noise=noise,
            fitted=fitted,
            freedom=freedom,
            problem=linear.problem,
        )
        return moved, bool(reach.min() == 1 and not linear.met_pole and not is_cut)


def _among(problem: Problem, columns: Array, count: int) -> Problem:
    """The problem over `count` columns, of which the others have no effect."""
    gram, origin = np.zeros((len(problem.gram), count + 1, count + 1)), problem.origin
    places = np.r_[columns, count]
    gram[:, places[:, None], places] = problem.gram
    wide = np.zeros((len(origin), count))
    wide[:, columns] = origin
    return Problem(gram, wide, problem.log_determinant)


def _square_root(covariance: Array) -> Array:
    std = np.sqrt(np.maximum(np.einsum("gii->gi", covariance), 1e-300))
    correlation = covariance / std[:, :, None] / std[:, None, :]
    with suppress(np.linalg.LinAlgError):
        return std[:, :, None] * np.linalg.cholesky(correlation)
    values, vectors = np.linalg.eigh(np.nan_to_num(correlation))
    return std[:, :, None] * vectors * np.sqrt(np.maximum(values, 0))[:, None, :]

"""Fitting one model: its states, coefficients, prior and noise, all to their greatest evidence."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import cache
from weakref import WeakKeyDictionary

import numpy as np

from gsbl_engine.core.model import Start
from gsbl_engine.core.problem import Fit, Problem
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
_LAGS = 4
_CROWDED = 10  # terms that the search chose, for each equation
_LARGE_DRIFT = 0.1  # of a state's degrees of freedom
_COSTLY = 3e7  # nodes times phase variables times the square of the terms


class Refitter(Fitter[Path]):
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

    def linearise(self, path: Path, columns: Array) -> Linearised:
        trajectory = self._trajectory(tuple(path.support), tuple(columns))
        return trajectory.linearise(path.states, path.coefficients, path.noise)

    def problem(self, estimate: Path) -> Problem:
        if estimate not in self._whole:
            self._whole[estimate] = self.linearise(estimate, self.everything).problem
        return self._whole[estimate]

    def own_problem(self, estimate: Path) -> Problem:
        assert estimate.problem is not None  # it has been fitted
        return estimate.problem.among(estimate.support, len(self.library))

    def refit(self, estimate: Path, bar: float = -np.inf, held: Array | None = None) -> Path | None:
        """The variances marked in `held`, (sources, states), keep their values."""
        if estimate.score > -np.inf:  # already fitted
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
            if iteration > 2 and self.is_unwieldy(estimate):
                return replace(estimate, score=last - 2 * change)
            path = estimate.retuned(tuner)
        # The score of a linearisation that has not settled may be too good to be true.
        return replace(estimate, score=last - 2 * change) if is_whole else None

    def is_unwieldy(self, path: Path) -> bool:
        """Whether it misses the data despite very many terms, and is slow to fit. Among such
        models a search could go on for hours, and none of them is a law."""
        chosen = np.count_nonzero(~self.library.required[path.support])
        if chosen <= _CROWDED * len(self.library.sides) or path.states.size * chosen**2 <= _COSTLY:
            return False
        freedom = path.freedom.sum(axis=0)
        is_distrusted = (path.noise.floor > self.noise.floor).any()
        return bool(is_distrusted or (freedom[DRIFT] > _LARGE_DRIFT * freedom.sum(axis=0)).any())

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
        if noise.samples.has_replicates:
            fitted[:, WHITE] += np.add.reduceat(noise.scatter(grid), grid.bounds[:-1])
            freedom[:, WHITE] += np.add.reduceat(noise.samples.repeats, grid.bounds[:-1])
        moved = Path(
            fit=fit,
            coefficients=mean - (1 - reach[:, None]) * change[:, own],
            score=self.worth(fit) - source_cost(freedom),
            states=path.states + reach[grid.dataset, None] * move,
            noise=noise,
            fitted=fitted,
            freedom=freedom,
            problem=linear.problem,
        )
        return moved, bool(reach.min() == 1 and not linear.met_pole and not is_cut)


def _square_root(covariance: Array) -> Array:
    std = np.sqrt(np.maximum(np.einsum("gii->gi", covariance), 1e-300))
    correlation = covariance / std[:, :, None] / std[:, None, :]
    with suppress(np.linalg.LinAlgError):
        return std[:, :, None] * np.linalg.cholesky(correlation)
    values, vectors = np.linalg.eigh(np.nan_to_num(correlation))
    return std[:, :, None] * vectors * np.sqrt(np.maximum(values, 0))[:, None, :]

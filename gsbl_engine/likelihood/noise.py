"""How samples and equations may each be wrong."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from gsbl_engine.core.signals import Denoised
from gsbl_engine.core.value import Array
from gsbl_engine.likelihood.grid import NOISE_FLOOR, Grid, Samples

WHITE, DRIFT, COLOURED = range(3)
FREEDOM_OF_REAL_DRIFT = 0.5  # model error that takes fewer degrees of freedom counts as none
SYSTEMATIC_ERROR = 0.004
_LARGEST_SYSTEMATIC_NOISE = 0.15  # of the spread, at a node; long recordings must still be read
_FIRST_DRIFT = 0.03  # the share of a state's variance that model error adds in one radian
_PROPORTIONAL_FLOOR = 0.03  # of a state's size, so that samples near zero keep some noise


@dataclass(frozen=True)
class Noise:
    """`variances` is (datasets, sources, states). The sources are WHITE, the independent noise of
    one sample; DRIFT, the model error for each unit of time; and, where `correlation_time` is not
    zero, COLOURED, noise that forgets its past over that time.

    `shape` is None for noise of constant size, or else scales the variances, (nodes, states).
    """

    samples: Samples
    variances: Array
    floor: Array  # (datasets, states): the least WHITE variance
    shape: Array | None = None
    correlation_time: float = 0.0

    def scaled(self, factors: Array) -> Noise:
        """With the variances times `factors`, which list the states of each source in turn."""
        variances = self.variances * factors.reshape(-1, *self.variances.shape[1:])
        variances[:, WHITE] = np.maximum(variances[:, WHITE], self.floor)
        return replace(self, variances=variances)

    @property
    def at_floor(self) -> Array:
        return np.any(self.variances[:, WHITE] <= self.floor, axis=0)

    def proportional_to(self, values: Array | None) -> Noise:
        """With a size that follows `values`, (nodes, states); or a constant one for None."""
        if values is None:
            return replace(self, shape=None)
        power = np.maximum(np.mean(values**2, axis=0), 1e-300)
        shape = values**2 / power + _PROPORTIONAL_FLOOR**2
        return replace(self, shape=shape / np.exp(np.log(shape).mean(axis=0)))

    def correlated_over(self, time: float, order: int = 1) -> Noise:
        """With coloured noise of this correlation time, or with none for 0.

        Model error will have stood in for coloured noise, so a new source takes over from it.
        """
        if not time or self.correlation_time:
            variances = self.variances[:, : 3 if time else 2]
        else:
            white, drift = self.variances[:, WHITE], self.variances[:, DRIFT]
            variances = np.stack([white, drift / 100, white + drift * time ** (2 * order - 1)], 1)
        return replace(self, variances=variances, correlation_time=time)

    def scatter(self, grid: Grid) -> Array:
        """The replicates' sums of squares in units of the white variance, (nodes, states)."""
        return self.samples.scatter / self.at_nodes(grid)[:, WHITE]

    def with_systematic_error(self, grid: Grid) -> Noise:
        """With a floor under the noise, so that no number of samples resolves a detail finer than
        `SYSTEMATIC_ERROR` of a state's spread."""
        weight = self.samples.weight
        samples, nodes = (
            np.add.reduceat(part, grid.bounds[:-1]) for part in (weight, 1.0 * (weight > 0))
        )
        most = _LARGEST_SYSTEMATIC_NOISE**2 * samples / np.maximum(nodes, 1)
        floor = np.minimum(SYSTEMATIC_ERROR**2 * samples, most) * grid.spreads**2
        raised = replace(self, floor=np.maximum(self.floor, floor))
        return raised.scaled(np.ones_like(raised.variances))

    def at_nodes(self, grid: Grid) -> Array:
        """The variances, (nodes, sources, states)."""
        variances = self.variances.take(grid.dataset, axis=0)
        if self.shape is not None:
            variances *= self.shape[:, None]
        return variances


def first_noise(denoised: Denoised, grid: Grid) -> Noise:
    """The smoother's noise and glitches, with a model error so large that any model fits."""
    glitches = np.concatenate([one.glitches for one in denoised.signals])
    noise = np.concatenate([one.noise for one in denoised.signals])
    residual = np.concatenate([one.residual for one in denoised.signals])
    weights = np.where(glitches, noise**2 / (noise**2 + residual**2), 1)
    white = noise[grid.first_samples] ** 2
    hidden = len(denoised.study.variables.measured)
    white[:, hidden:] = grid.spreads[:, hidden:] ** 2  # it sets only how freely their starts move
    floor = (NOISE_FLOOR * grid.spreads) ** 2
    order = denoised.study.variables.order
    drift = _FIRST_DRIFT * grid.spreads**2 * grid.pace[:, None] ** (2 * order - 1)
    # With a model error of its own, a hidden state could take any course and explain anything.
    drift[:, hidden:] = 0
    variances = np.stack([np.maximum(white, floor), drift], axis=1)
    return Noise(grid.samples(weights), variances, floor)

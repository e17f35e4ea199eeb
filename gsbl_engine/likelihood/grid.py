"""The times at which the unknown trajectory is represented.

Nodes are spaced by how fast the signals change. Coarse sampling gets unobserved nodes between its
samples, and oversampled data are averaged in bins, so the cost follows the dynamics and not the
number of rows.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gsbl_engine.core.signals import Denoised, Signals
from gsbl_engine.core.study import Forcing
from gsbl_engine.core.value import Array

NOISE_FLOOR = 1e-4  # of a state's spread; below it, the grid's own error would pass for dynamics
_STEP_ANGLES = (0.06, 0.4)  # radians of the fastest motion that one step may span
_FEWEST_BINS = 150  # for each dataset
_FEWEST_BINS_OF_A_RUN = 30
_MOST_SUBSTEPS = 16
_FINE_SAMPLING = 0.4  # radians from one sample to the next
_GAP_ANGLE, _GAP_STEPS = 3.0, 10


@dataclass(frozen=True)
class Samples:
    """The samples of each node, (nodes, states): their total `weight` and their weighted means of
    the value, of the time from the node, and of half its square. `weights` are those of the
    single samples, (samples, states). A node of replicates, all at one time, has `repeats` more
    than one, and `scatter` is their weighted sum of squares about their mean."""

    weights: Array
    weight: Array
    value: Array
    offset: Array
    half_square: Array
    repeats: Array
    scatter: Array

    @property
    def glitches(self) -> Array:
        return (self.weights > 0) & (self.weights < 1)

    @cached_property
    def has_replicates(self) -> bool:
        return bool(self.repeats.any())


@dataclass(frozen=True)
class Grid:
    """All runs end to end. `step` is the time since the last node, and 0 where a stretch begins:
    at a run's start, or after a gap too long to bridge."""

    time: Array  # (nodes,)
    step: Array
    dataset: Array
    run_bounds: Array  # (runs + 1,)
    forcing: Array  # (3, nodes, inputs + 1): inputs and time where a step begins, halfway, ends
    guess: Array  # (nodes, phase)
    rates: Array  # (nodes, states): a guess of what each equation defines
    sample_node: Array  # (samples,)
    sample_time: Array
    sample_values: Array  # (samples, states)
    spreads: Array  # (datasets, states): standard deviations
    pace: Array  # (datasets,): a typical angular frequency

    @cached_property
    def bounds(self) -> Array:
        """The first node of each dataset, and then the number of nodes."""
        return np.searchsorted(self.dataset, np.arange(self.dataset[-1] + 2))

    @cached_property
    def first_samples(self) -> Array:
        """The first sample of each dataset."""
        return np.searchsorted(self.sample_node, self.bounds[:-1])

    @cached_property
    def openings(self) -> Array:
        """The first node of each stretch."""
        return np.flatnonzero(self.step == 0)

    @cached_property
    def has_jumps(self) -> bool:
        return bool((self.forcing[0, 1:] != self.forcing[2, :-1])[self.step[1:] > 0].any())

    @cached_property
    def is_well_sampled(self) -> bool:
        """Whether every dataset has some 15 samples of each state to a cycle, or more."""
        angles = np.add.reduceat(self.step, self.bounds[:-1]) * self.pace
        is_seen = np.isfinite(self.sample_values)
        counts = np.add.reduceat(is_seen, self.first_samples, dtype=int).min(axis=1)
        return bool((angles < _FINE_SAMPLING * counts).all())

    @cached_property
    def size(self) -> Array:
        """The typical variation of each phase variable, (datasets, phase)."""
        order = self.guess.shape[1] // self.spreads.shape[1]
        return np.hstack([self.spreads, self.spreads * self.pace[:, None]][:order])

    @cached_property
    def start_range(self) -> tuple[Array, Array]:
        """The centre and standard deviation of the prior on each phase variable's start."""
        low, high = self.guess.min(axis=0), self.guess.max(axis=0)
        return (low + high) / 2, np.maximum(high - low, 4 * self.size.max(axis=0))

    @cached_property
    def points(self) -> Array:
        """The arguments of the terms along the first guess, at a few thousand nodes at most."""
        return self.thinned(self.guess)

    def thinned(self, states: Array) -> Array:
        return self.arguments(states)[:: 1 + len(self.time) // 4000]

    def arguments(self, states: Array) -> Array:
        """`Variables.symbols` at each node; the derivatives are the smoother's."""
        return np.hstack([states, self.forcing[2], self.rates])

    def by_dataset(self, states: Array) -> list[Array]:
        return np.split(self.arguments(states), self.bounds[1:-1])

    def samples(self, weights: Array) -> Samples:
        """Average the samples of each node; `weights` is (samples, states)."""
        weights = np.where(np.isnan(self.sample_values), 0, weights)
        offset = (self.sample_time - self.time[self.sample_node])[:, None]

        def total(table: Array) -> Array:
            sums = [np.bincount(self.sample_node, column, len(self.time)) for column in table.T]
            return np.column_stack(sums)

        weight = total(weights)
        values = np.nan_to_num(self.sample_values)
        mean, lag, half_square = (
            total(weights * moment) / np.maximum(weight, 1e-300)
            for moment in (values, offset, offset**2 / 2)
        )
        together = total(np.abs(offset)) == 0
        repeats = together * np.maximum(total(weights > 0) - 1, 0)
        scatter = together * total(weights * (values - mean[self.sample_node]) ** 2)
        return Samples(weights, weight, mean, lag, half_square, repeats, scatter)


def build_grid(denoised: Denoised) -> Grid:
    study, signals = denoised.study, denoised.signals
    spread = study.spread
    owners = np.array([run.dataset for run in study.runs])
    groups = [[signals[k] for k in np.flatnonzero(owners == g)] for g in range(len(study.datasets))]
    spreads, paces, parts = [], [], []
    for group in groups:
        own_spread, pace, angle = _resolution(group, spread)
        spreads.append(own_spread)
        paces.append(pace)
        duration = sum(np.ptp(one.run.time) for one in group)
        parts += [_nodes(one, own_spread, pace, angle, duration) for one in group]

    times, steps, sample_nodes = zip(*parts, strict=True)
    run_bounds = np.cumsum([0, *map(len, times)])
    order = study.variables.order
    values = np.concatenate([run.values for run in study.runs])
    limits = np.nan_to_num(np.fmin.reduce(values)), np.nan_to_num(np.fmax.reduce(values))
    guess = np.concatenate(
        [_guess(one, at, order, limits) for one, at in zip(signals, times, strict=True)]
    )
    return Grid(
        np.concatenate(times),
        np.concatenate(steps),
        np.repeat(owners, np.diff(run_bounds)),
        run_bounds,
        np.concatenate(list(map(_forcing, signals, times, steps)), axis=1),
        guess[:, : -len(spread)],
        guess[:, -len(spread) :],
        np.concatenate([own + first for own, first in zip(sample_nodes, run_bounds, strict=False)]),
        np.concatenate([run.time for run in study.runs]),
        values,
        np.array(spreads),
        np.array(paces),
    )


def _resolution(group: list[Signals], overall: Array) -> tuple[Array, float, float]:
    """One dataset's spread of each state, its pace, and the angle that a step may span."""
    smooth, slope, curvature, noise = (
        np.concatenate([getattr(one, name) for one in group])
        for name in ("smooth", "slope", "curvature", "noise")
    )
    spread = np.maximum(np.hypot(smooth.std(axis=0), noise.mean(axis=0)), NOISE_FLOOR * overall)
    is_seen = np.any([np.isfinite(one.run.values).any(axis=0) for one in group], axis=0)
    spread = np.where(is_seen, spread, overall)  # or the equations could never move it
    speed, bend = (np.mean((part / spread) ** 2, axis=0).max() for part in (slope, curvature))
    longest = max(np.ptp(one.run.time) for one in group)
    pace = max(np.sqrt(speed), np.sqrt(bend / max(speed, longest**-2)), 1 / longest)
    # The rule's error, angle⁴ / 720, must stay well below what all the samples can resolve.
    resolvable = max((noise.mean(axis=0) / spread).min(), NOISE_FLOOR) / np.sqrt(len(smooth))
    return spread, float(pace), float(np.clip((20 * resolvable) ** 0.25, *_STEP_ANGLES))


def _nodes(
    signals: Signals, spread: Array, pace: float, angle: float, duration: float
) -> tuple[Array, Array, Array]:
    """One run's node times, their steps, and the node of each sample."""
    run = signals.run
    interval = np.diff(run.time)
    local = np.maximum(np.abs(signals.slope / spread), np.sqrt(np.abs(signals.curvature / spread)))
    rate = np.maximum(local.max(axis=1), pace)
    turned = interval * np.maximum(rate[1:], rate[:-1])
    jumps = np.empty(0)
    if run.forcing is not None:
        jumps = run.forcing.jumps
        jumps = jumps[(jumps > run.time[0]) & (jumps < run.time[-1])]
        turned = np.maximum(turned, np.diff(_input_travel(run.forcing, run.time)))
    progress = np.r_[0, np.cumsum(turned / angle)]

    density = max(_FEWEST_BINS / duration, _FEWEST_BINS_OF_A_RUN / np.ptp(run.time))
    fine = np.r_[0, np.cumsum(np.maximum(turned / angle, interval * density))]
    stretch = _stretches(signals, progress * angle)
    opens = np.r_[True, np.diff(stretch) > 0]
    # The first time of a stretch has a node of its own, so that the start lies exactly there.
    later = run.time > run.time[opens][stretch]
    keys = [np.floor(fine + 1e-6), np.searchsorted(jumps, run.time, side="right"), stretch, later]
    bins = np.r_[0, np.cumsum(np.diff(keys).any(axis=0))]
    first = run.time[np.r_[True, np.diff(bins) > 0]]
    centres = first + np.bincount(bins, run.time - first[bins]) / np.bincount(bins)

    coarse = np.union1d(centres, jumps)
    begins = np.isin(coarse, run.time[opens])
    needed = np.ceil(np.diff(np.interp(coarse, run.time, progress)) / 1.5 - 1e-6)
    substeps = np.where(begins[1:], 1, np.clip(needed, 1, _MOST_SUBSTEPS)).astype(int)
    place = np.r_[0, np.cumsum(substeps)]
    time = np.interp(np.arange(place[-1] + 1), place, coarse)
    step = np.diff(time, prepend=time[0])
    step[place[begins]] = 0
    return time, step, place[np.searchsorted(coarse, centres)][bins]


def _input_travel(forcing: Forcing, time: Array) -> Array:
    """How far the smooth inputs have moved by each time, in units of their spread."""
    inputs = forcing.at(forcing.breaks)
    moved = np.abs(forcing.at(forcing.breaks[1:], before=True) - inputs[:-1])
    spread = np.maximum(inputs.std(axis=0), 1e-9 * np.abs(inputs).max(axis=0) + 1e-300)
    return np.interp(time, forcing.breaks, np.r_[0, np.cumsum((moved / spread).max(axis=1))])


def _stretches(signals: Signals, turned: Array) -> Array:
    """Number the stretches of a run, starting a new one after each long gap."""
    time = signals.run.time
    gaps = np.diff(time)
    long = (gaps > _GAP_STEPS * np.median(gaps[gaps > 0])) & (np.diff(turned) > _GAP_ANGLE)
    return np.r_[0, np.cumsum(long)]


def _forcing(signals: Signals, time: Array, step: Array) -> Array:
    begin = np.where(step > 0, np.roll(time, 1), time)
    points = [(begin, False), ((begin + time) / 2, False), (time, True)]
    forcing = signals.run.forcing
    return np.array(
        [
            np.column_stack([forcing.at(at, before), at]) if forcing else at[:, None]
            for at, before in points
        ]
    )


def _guess(signals: Signals, time: Array, order: int, limits: tuple[Array, Array]) -> Array:
    # Beyond a state's first and last sample the smoother is a guess, and may be a wild one.
    smooth = np.clip(signals.smooth, *limits)
    known = np.hstack([smooth, signals.slope, signals.curvature][: order + 1])
    return np.column_stack([np.interp(time, signals.run.time, column) for column in known.T])

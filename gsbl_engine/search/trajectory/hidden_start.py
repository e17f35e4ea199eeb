"""First courses for hidden states, from the states that they act on.

A hidden state may lead the measured one, as a heater leads its sensor, or drain away, as a dose
does from the gut. Each such course is tried, and the fits seed the search.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from gsbl_engine.core.value import Array
from gsbl_engine.library.hidden import Link
from gsbl_engine.likelihood.grid import Grid
from gsbl_engine.likelihood.noise import DRIFT, WHITE
from gsbl_engine.search.trajectory.fitter import PathFitter
from gsbl_engine.search.trajectory.path import Path

_COURSES = 6
_MOST_RESCALINGS = 3
_SAME_SCALE = 2.5
_TRUST_IN_A_GUESS = 0.2  # of its spread


def hidden_seeds(
    grid: Grid,
    states: tuple[str, ...],
    links: Sequence[Link],
    make_fitter: Callable[[Grid], PathFitter],
) -> tuple[PathFitter, list[Path]]:
    """A fitter whose grid knows the scale of each hidden state, and its first models."""
    columns = [states.index(link.state) for link in links]
    guesses = [_guess(grid, links, columns, course) for course in range(_COURSES)]
    # One prior for all the courses, or their scores could not be compared.
    grid = _rescaled(grid, guesses[0], columns)
    for _ in range(_MOST_RESCALINGS):
        fitter = make_fitter(grid)
        found = [path for guess in guesses if (path := _fitted(fitter, guess, columns))]
        found.sort(key=lambda path: -path.score)
        if not found:
            break
        before, grid = grid, _rescaled(grid, found[0].states, columns)
        change = grid.spreads.mean(axis=0) / before.spreads.mean(axis=0)
        if np.abs(np.log(change)).max() < np.log(_SAME_SCALE):
            break
        guesses = [path.states for path in found[:2]]
    return fitter, found


def _fitted(fitter: PathFitter, guess: Array, columns: list[int]) -> Path | None:
    """First with the guess for samples of the hidden states, and then without."""
    grid, noise = fitter.grid, fitter.noise
    values, weights = grid.sample_values.copy(), noise.samples.weights.copy()
    values[:, columns], weights[:, columns] = guess[grid.sample_node][:, columns], 1
    pinned = replace(grid, sample_values=values)
    variances = noise.variances.copy()
    variances[:, WHITE, columns] = (_TRUST_IN_A_GUESS * guess[:, columns].std(axis=0)) ** 2
    variances[:, DRIFT, columns] = variances[:, WHITE, columns] * grid.pace[:, None]
    trusting = replace(noise, samples=pinned.samples(weights), variances=variances)
    first = PathFitter(pinned, trusting, fitter.datasets, fitter.library, fitter.reporter)
    return fitter.refit(first.descended(guess).under(noise))


def _guess(grid: Grid, links: Sequence[Link], columns: list[int], course: int) -> Array:
    guess, count = grid.guess.copy(), grid.spreads.shape[1]
    pace = grid.pace[grid.dataset]
    for link, column in zip(links, columns, strict=True):
        equation, term = link.place
        seen = guess[:, equation]
        values = list(_courses(grid, seen, _slope(grid, seen) / pace))[course]
        if link.weight and (power := term.power_of(link.state)) and len(term.factors) == 1:
            needed = np.mean(pace) ** (guess.shape[1] // count) / abs(link.weight)
            values = values * needed if power == 1 else values
        guess[:, column] = values
        guess[:, column + count :: count] = _slope(grid, values)[:, None]
    return guess


def _courses(grid: Grid, seen: Array, lead: Array) -> Iterator[Array]:
    first = np.repeat(grid.run_bounds[:-1], np.diff(grid.run_bounds))
    elapsed = (grid.time - grid.time[first]) * grid.pace[grid.dataset]
    floor = 0.05 * seen.mean() if seen.min() >= 0 else -np.inf
    yield np.maximum(seen + lead, floor)
    yield lead
    yield np.maximum(seen + lead / 5, floor)
    for speed in (0.2, 1.0):
        yield np.abs(seen).max() * np.exp(-speed * elapsed)
    yield -lead


def _slope(grid: Grid, values: Array) -> Array:
    rise = np.divide(
        np.diff(values, prepend=0), grid.step, np.zeros(len(values)), where=grid.step > 0
    )
    return np.where(grid.step > 0, rise, np.roll(rise, -1))


def _rescaled(grid: Grid, states: Array, columns: list[int]) -> Grid:
    guess, spreads, rates = grid.guess.copy(), grid.spreads.copy(), grid.rates.copy()
    count = spreads.shape[1]
    for column in columns:
        guess[:, column::count] = states[:, column::count]
        rates[:, column] = _slope(grid, guess[:, column::count][:, -1])
        spreads[:, column] = states[:, column].std() or 1.0
    return replace(grid, guess=guess, spreads=spreads, rates=rates)

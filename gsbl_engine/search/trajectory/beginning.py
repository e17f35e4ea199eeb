"""What a trajectory search begins with: a fitter whose library is ready, and its first models."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from gsbl_engine.core.notices import InputError, Notice
from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.signals import Denoised
from gsbl_engine.library.candidates import Library
from gsbl_engine.library.hidden import anchored
from gsbl_engine.likelihood.grid import Grid
from gsbl_engine.likelihood.noise import first_noise
from gsbl_engine.search.beam import Beam
from gsbl_engine.search.inner_guess import guessed_libraries
from gsbl_engine.search.sides import Sides, choose_sides
from gsbl_engine.search.trajectory.fitter import PathFitter
from gsbl_engine.search.trajectory.hidden_start import hidden_seeds
from gsbl_engine.search.trajectory.offsets import sized_offsets
from gsbl_engine.search.trajectory.path import Path


@dataclass(frozen=True)
class Beginning:
    fitter: PathFitter
    seeds: Iterable[Path]
    sides: Sides[Path]
    notices: tuple[Notice, ...]


def begin(denoised: Denoised, grid: Grid, library: Library, reporter: Reporter) -> Beginning:
    names = denoised.study.datasets
    library, links, notices = anchored(library)

    def fitter_of(grid: Grid, own: Library) -> PathFitter:
        usable = own.defined_at(grid.points)[0].solved_for(own.sides)
        return PathFitter(grid, first_noise(denoised, grid), names, usable, reporter)

    def guesses(grid: Grid) -> list[Library]:
        sized = sized_offsets(library, grid.spreads)
        return list(guessed_libraries(sized, grid.by_dataset(grid.guess)))

    if links:
        fitter, seeds = hidden_seeds(
            grid, library.variables.states, links, lambda at: fitter_of(at, guesses(at)[0])
        )
        return Beginning(fitter, seeds, Sides(fitter.library), notices)
    first, *others = guesses(grid)
    if others:
        first = max(first, *others, key=lambda own: _brief_score(fitter_of(grid, own)))
    ready, undefined = first.defined_at(grid.points)
    make_fitter = partial(PathFitter, grid, first_noise(denoised, grid), names)
    sides = choose_sides(ready, grid.points, make_fitter, reporter)
    fitter = make_fitter(sides.library, reporter)
    return Beginning(fitter, sides.seeds(fitter), sides, undefined)


def _brief_score(fitter: PathFitter) -> float:
    try:
        beam = Beam(fitter, "quick", fitter.seeds())
    except InputError:
        return -np.inf
    beam.explore()
    return beam.best.score

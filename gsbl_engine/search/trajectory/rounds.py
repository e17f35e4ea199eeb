"""The rounds of the search: offsets, growth, and how far the sensors are trusted."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from gsbl_engine.core.settings import Settings
from gsbl_engine.library.likelihoods import fits_trajectories
from gsbl_engine.likelihood.noise import WHITE
from gsbl_engine.search.trajectory.beam import PathBeam
from gsbl_engine.search.trajectory.fitter import PathFitter
from gsbl_engine.search.trajectory.growth import Growth
from gsbl_engine.search.trajectory.noise_choice import choose_noise, is_inexact
from gsbl_engine.search.trajectory.offsets import try_offsets
from gsbl_engine.search.trajectory.path import Path

_FEW_SAMPLES = 60
_CLEAN = 2e-3  # noise, as a share of the spread, that a smoother may see in data that have none
_AS_GOOD = 1.0  # in log probability


@dataclass(frozen=True)
class Outcome:
    """`closest` is the model that follows the data most closely, which differs from the beam's
    best where systematic error was allowed for. `inexact` says that even its model error is
    beyond chance."""

    beam: PathBeam
    closest: Path
    inexact: bool


def run_rounds(
    fitter: PathFitter, seeds: Iterable[Path], settings: Settings, growth: Growth | None = None
) -> Outcome:
    beam = PathBeam(fitter, settings, seeds)
    beam.settle()
    may_offset = fits_trajectories(fitter.library.variables, settings) and not beam.is_stuck
    if may_offset and (with_offsets := try_offsets(fitter, beam.best)):
        beam = PathBeam(with_offsets[0], settings, [with_offsets[1]])
        beam.settle()
    if len(fitter.grid.sample_time) < _FEW_SAMPLES and settings.model_error == "auto":
        beam.retry(beam.fitter.other_blame)
        beam.explore()

    closest = beam.best
    if growth is None or _grow_exactly(beam, growth):
        closest = beam.best
        inexact = is_inexact(beam.fitter, closest)
        is_floored = inexact and beam.distrust(closest)
    else:
        closest, inexact, is_floored = _grow_roughly(beam, growth, closest)
    if not beam.is_stuck:
        beam.finish()
    return Outcome(beam, closest if is_floored else beam.best, inexact)


def _grow_exactly(beam: PathBeam, growth: Growth) -> bool:
    """Grow with the sensors trusted, where that is safe, and say whether that settled it.

    Given enough terms, any real recording can be followed in all its faults. So the sensors are
    trusted only if polynomials already follow them, or if nothing at all is left over.
    """
    is_safe = beam.settings.trust_sensors or _is_plain(beam.fitter, beam.best)
    first, spreads = beam.fitter.noise.variances[:, WHITE], beam.fitter.grid.spreads
    if not is_safe and (first > (_CLEAN * spreads) ** 2).all():
        return False
    growth.grow(beam, renews_noise=True)
    return is_safe or bool(beam.best.noise.at_floor.all() and _is_plain(beam.fitter, beam.best))


def _grow_roughly(beam: PathBeam, growth: Growth, closest: Path) -> tuple[Path, bool, bool]:
    """Grow under a systematic error, and drop that again if the law found proves exact. Gives the
    closest model, whether it is inexact, and whether the error stays."""
    is_floored = beam.distrust(closest)
    growth.grow(beam, renews_noise=False)
    fitter = beam.fitter
    if not beam.is_stuck and (lifted := fitter.refit(beam.best.under(closest.noise))):
        lifted = choose_noise(fitter, lifted, beam.settings)
        # Correlated noise is believed only if it was there all along, and hid no misfit.
        is_exact = _is_plain(fitter, lifted) or not any(
            is_inexact(fitter, model) for model in (closest, lifted)
        )
        if is_exact and lifted.score > closest.score - _AS_GOOD:
            beam.follow(lifted)
            beam.explore()
            return beam.best, False, False
        closest = max(closest, lifted, key=lambda model: model.score)
    return closest, is_inexact(fitter, closest), is_floored


def _is_plain(fitter: PathFitter, model: Path) -> bool:
    return not model.noise.correlation_time and not is_inexact(fitter, model)

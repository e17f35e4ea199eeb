"""The beam over trajectories, whose models must all be scored under one kind of noise."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from gsbl_engine.core.settings import Settings
from gsbl_engine.search.beam import Beam
from gsbl_engine.search.trajectory.fitter import PathFitter
from gsbl_engine.search.trajectory.noise_choice import choose_noise
from gsbl_engine.search.trajectory.path import Path

_NOISE_ROUNDS = 3
_UNWIELDY_REFITS = 2


class PathBeam(Beam[Path]):
    fitter: PathFitter

    def __init__(self, fitter: PathFitter, settings: Settings, seeds: Iterable[Path]) -> None:
        super().__init__(fitter, settings.effort, seeds)
        self.settings = settings

    @property
    def is_stuck(self) -> bool:
        """Whether the leader is so unwieldy that only a few moves are worth their time."""
        return self.fitter.is_unwieldy(self.best)

    def explore(self, most: float = np.inf) -> None:
        if self.is_stuck:
            super().explore(_UNWIELDY_REFITS)
        if not self.is_stuck:
            super().explore(most)

    def settle(self) -> None:
        """Choose the noise and search, in turn, until the best model stays."""
        if self.is_stuck:
            return
        for _ in range(_NOISE_ROUNDS):
            judged = self.best.key
            self.renew_noise()
            self.explore()
            if self.best.key == judged:
                return

    def renew_noise(self) -> None:
        if (chosen := choose_noise(self.fitter, best := self.best, self.settings)) is not best:
            self.follow(chosen)

    def follow(self, best: Path) -> None:
        """Begin again from `best`, with the former leaders refitted under its noise."""
        self.restart(best, lambda model: model.under(best.noise))

    def distrust(self, model: Path) -> bool:
        """Go on from `model` with a systematic error, under which ever finer terms no longer each
        look real. Says whether that was done."""
        noise = model.noise.with_systematic_error(self.fitter.grid)
        if self.settings.trust_sensors or not (floored := self.fitter.refit(model.under(noise))):
            return False
        self.follow(floored)
        self.explore()
        return True

"""The search over models: refit the most promising neighbours of the best ones found so far."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Generic

import numpy as np

from gsbl_engine.core.notices import InputError
from gsbl_engine.search.fitter import E, Fitter
from gsbl_engine.search.moves import Move, deletions, neighbours
from gsbl_engine.search.ranking import Scored

_SURPRISE = 2.0
_MOST_SHRINKS = 3
_RETRIED = 5


@dataclass(frozen=True)
class Effort:
    """At most `refits` models are fitted in a round, and the best `width` have their neighbours
    ranked. Models more than `window` below the best in log probability are passed over."""

    refits: int
    width: int
    window: float


EFFORTS = {
    "quick": Effort(25, 1, 6.0),
    "standard": Effort(80, 3, 9.0),
    "thorough": Effort(400, 10, 15.0),
}


class Beam(Generic[E]):
    """Every model fitted so far, by its support, beginning with the `seeds`.

    The budget counts refits, never seconds, so the same input always gives the same result.
    """

    def __init__(self, fitter: Fitter[E], effort: str, seeds: Iterable[E]) -> None:
        self.fitter, self._effort = fitter, EFFORTS[effort]
        self._models: dict[frozenset[int], E] = {}
        self._attempts: Counter[frozenset[int]] = Counter()
        self._moves: dict[frozenset[int], list[Move[E]]] = {}
        self._refits = 0
        for seed in seeds:
            self._consider(seed)
        if not self._models:
            raise InputError("These equations cannot follow the data at all. Check what is fixed.")

    @property
    def ranking(self) -> list[E]:
        return sorted(self._models.values(), key=lambda model: -model.score)

    @property
    def best(self) -> E:
        return max(self._models.values(), key=lambda model: model.score)

    def scored(self) -> list[Scored]:
        fitter = self.fitter
        return [
            Scored(
                one.score,
                fitter.terms.total(one.support),
                fitter.library.form(one.support).equations,
                partial(fitter.model, one),
                tuple(fitter.library.labels[k] for k in one.support if k in fitter.library.inner),
            )
            for one in self.ranking
        ]

    def explore(self, most: float = np.inf) -> None:
        effort = self._effort
        for _ in range(int(min(effort.refits, most))):
            bar = self.best.score - effort.window
            leaders = [model for model in self.ranking[: effort.width] if model.score > bar]
            moves = [move for model in leaders for move in self._neighbours(model)]
            move = max(moves, key=lambda move: move.promise, default=None)
            if move is None or move.promise < bar:
                return
            # From the same parent, a second attempt would end just as the first.
            others = self._moves[move.parent.key]
            others[:] = [one for one in others if one.key != move.key]
            self._consider(move.start(self.fitter), again=True)

    def finish(self) -> None:
        """Fit a good model of each smaller size, and search on if one of them takes the lead."""
        for _ in range(_MOST_SHRINKS):
            best = self.best
            self._shrink(best)
            if self.best is best:
                return
            self.explore()

    def widen(self, fitter: Fitter[E]) -> None:
        """Go on under a library that has further candidates at its end."""
        self.fitter, self._moves = fitter, {}

    def offer(self, start: E | None) -> None:
        if start is not None:
            self._consider(start, again=True)

    def retry(self, variants: Callable[[E], Iterable[E]]) -> None:
        """Refit the leaders from other starting points, and keep whichever does better."""
        bar = self.best.score - self._effort.window
        for model in [one for one in self.ranking[:_RETRIED] if one.score > bar]:
            for start in variants(model):
                self._consider(start, again=True)

    def restart(self, best: E, renewed: Callable[[E], E]) -> None:
        """Begin again from `best`, whose score is on a new footing, and refit the former leaders
        as `renewed` changes them."""
        leaders = self.ranking[: 2 * self._effort.width]
        self._models, self._attempts, self._moves = {best.key: best}, Counter([best.key]), {}
        for model in leaders:
            self._consider(renewed(model))

    def _consider(self, start: E, again: bool = False) -> None:
        key, fitter = start.key, self.fitter
        if self._attempts[key] and not again:
            return
        self._attempts[key] += 1
        if fitter.library.is_algebraic(start.support):
            return
        self._refits += 1
        top = self.best.score if self._models else -np.inf
        estimate = fitter.refit(start, top - self._effort.window)
        if estimate and estimate.score > self._score(key):
            self._models[key] = estimate
            self._moves.pop(key, None)
            preview = partial(fitter.state, estimate, self.best)
            fitter.reporter.update(self._refits, 0, f"{self._refits} models fitted", preview)

    def _shrink(self, model: E | None) -> None:
        while model and (moves := deletions(self.fitter, model)):
            move = max(moves, key=lambda move: move.promise)
            self._consider(move.start(self.fitter))
            size = len(move.key)
            model = next((one for one in self.ranking if len(one.support) == size), None)

    def _neighbours(self, model: E) -> list[Move[E]]:
        if model.key not in self._moves:
            self._moves[model.key] = neighbours(self.fitter, model)
        return [move for move in self._moves[model.key] if self._is_open(move)]

    def _is_open(self, move: Move[E]) -> bool:
        """Untried, or tried once from a start that left it far below what it now promises."""
        attempts = self._attempts[move.key]
        if attempts != 1 or move.key == move.parent.key:
            return not attempts
        return move.predicted > self._score(move.key) + _SURPRISE

    def _score(self, key: frozenset[int]) -> float:
        return self._models[key].score if key in self._models else -np.inf

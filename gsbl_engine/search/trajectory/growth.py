"""Growing the library when the user names no terms.

Each family is scouted from the best model so far. Only the terms of a promising proposal join the
library, at its end, so every model that was fitted keeps its columns and its score.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import compress

import numpy as np

from gsbl_engine.core.settings import Settings
from gsbl_engine.core.terms import complexity
from gsbl_engine.library.build import base_symbols
from gsbl_engine.library.candidates import Candidate, Library
from gsbl_engine.library.families import Families, Shape
from gsbl_engine.library.inner import Inner
from gsbl_engine.library.rules import Place, parse_places
from gsbl_engine.search.term_prior import term_cost
from gsbl_engine.search.trajectory.beam import PathBeam
from gsbl_engine.search.trajectory.fitter import PathFitter
from gsbl_engine.search.trajectory.path import Path
from gsbl_engine.search.trajectory.scouting import Offer, Proposal, scout

_FAMILY_COST = 1.0  # of leaving the polynomials
_PASSES = {"quick": 1, "standard": 4, "thorough": 8}
_REFITS_IN_A_PASS = 12
_WINDOW = 7.0  # proposals further below the best score are not fitted
_REAL_GAIN = 1.0
_MOST_TABLE, _MOST_GRAM = 20_000_000, 15_000_000  # numbers held for one scouting
_MOST_COLUMNS = 400
_FEWEST_CYCLES = 1.5


class Growth:
    """`skipped` names the families that were cut short."""

    def __init__(self, library: Library, settings: Settings, barred: Collection[str]) -> None:
        """No new term has one of the `barred` symbols."""
        self._passes, variables = _PASSES[settings.effort], library.variables
        self.skipped: dict[str, None] = {}
        self._bases = [one for one in base_symbols(variables, settings) if one not in barred]
        self._closed = {*parse_places(settings.exclude, variables), *library.fixed}
        optional = list(compress(library.candidates, library.is_optional))
        self._equations = sorted({one.equation for one in optional})
        self._degrees = np.sort([max(complexity(one.term), 1) for one in optional])
        self._tried: set[frozenset[Place]] = set()

    def grow(self, beam: PathBeam, renews_noise: bool) -> None:
        if not beam.is_stuck:
            self._scout(beam, renews_noise)
        beam.explore()

    def _scout(self, beam: PathBeam, renews_noise: bool) -> None:
        """Every family, and again for as long as the lead changes."""
        points = beam.fitter.grid.thinned(beam.best.states)
        families = Families(beam.fitter.library.variables, self._bases, points)
        stages = families.stages(_frequencies(beam.fitter, beam.best))
        self._tried.clear()
        for _ in range(self._passes):
            began = beam.best
            for equation in self._equations:
                self._improve(beam, stages, equation)
            beam.explore(_REFITS_IN_A_PASS)
            if beam.best.key == began.key or beam.best.score < began.score + _REAL_GAIN:
                break
            if renews_noise:
                beam.renew_noise()

    def _improve(self, beam: PathBeam, stages: dict[str, list[Shape]], equation: int) -> None:
        """Every family starts from the same model, or the first to be tried would pile up terms."""
        parent, rest = beam.best, _others(beam.fitter.library, beam.best, equation)
        proposals = []
        for family, shapes in stages.items():
            beam.fitter.reporter.update(0, 0, f"Trying {family} terms")
            offers = list(self._offers(beam.fitter, parent, family, shapes, equation))
            if any(offer.is_sought for offer in offers):
                proposals += scout(beam.fitter, parent, equation, offers)
        proposals.sort(key=lambda one: -one.predicted)
        for proposal in proposals[:_REFITS_IN_A_PASS]:
            key = frozenset(rest + [(equation, offer.term) for offer in proposal.offers])
            # Noise that was fitted to a wrong model can hide even the right one.
            is_promising = proposal is proposals[0] or proposal.predicted > parent.score - _WINDOW
            if is_promising and key not in self._tried:
                self._tried.add(key)
                self._admit(beam, proposal)
                beam.offer(_start(beam.fitter, parent, proposal))

    def _offers(
        self, fitter: PathFitter, parent: Path, family: str, shapes: list[Shape], equation: int
    ) -> Iterator[Offer]:
        """The library's own terms, and then as many of the family as there is room for."""
        library = fitter.library
        now = dict(
            zip(parent.support.tolist(), np.median(parent.coefficients, axis=0), strict=True)
        )
        values = {one.name: one.centre + now.get(k, 0) for k, one in library.inner.items()}
        present = {one.term for one in library.candidates if one.equation == equation}
        sought = {shape.term for shape in shapes}
        for k, one in enumerate(library.candidates):
            if one.equation == equation and library.is_optional[k]:
                guess = {name: values[name] for name in sorted(one.term.symbols & values.keys())}
                yield Offer(one.term, fitter.terms.cost[k], guess, False, one.term in sought)
        grid = fitter.grid
        room = min(
            _MOST_TABLE / grid.guess.size, np.sqrt(_MOST_GRAM / len(grid.spreads)), _MOST_COLUMNS
        )
        degrees = [shape.degree for shape in shapes]
        for shape in shapes:
            is_known = shape.term in present and shape.guesses == ({},)
            if is_known or (equation, shape.term) in self._closed:
                continue
            peers = np.searchsorted(self._degrees, shape.degree, side="right")
            peers += np.searchsorted(degrees, shape.degree, side="right") * len(self._equations)
            cost = float(term_cost(shape.degree, int(peers))) + _FAMILY_COST * (
                family != "polynomial"
            )
            room -= sum(1 + len(guess) for guess in shape.guesses)
            if room < 0:
                self.skipped[family] = None
                return
            yield from (Offer(shape.term, cost, guess) for guess in shape.guesses)

    def _admit(self, beam: PathBeam, proposal: Proposal) -> None:
        """A new term is offered to every equation, as one law often stands in several."""
        library = beam.fitter.library
        known = {one.places[0][0] for one in library.candidates} | self._closed
        added, names = [], set(library.centres)
        for offer in proposal.offers:
            added += [
                Candidate(((place, 1.0),), cost=offer.cost)
                for equation in self._equations
                if offer.is_new and (place := (equation, offer.term)) not in known
            ]
            for name in sorted(offer.guess.keys() - names):
                added.append(Candidate.inside(Inner(name, offer.guess[name])))
                names.add(name)
        if added:
            beam.widen(beam.fitter.over(library.with_candidates([*library.candidates, *added])))


def _others(library: Library, parent: Path, equation: int) -> list[Place]:
    """The places that a proposal for this equation leaves as they are."""
    chosen = [library.candidates[k] for k in parent.support]
    return [
        one.places[0][0]
        for one in chosen
        if not one.inner and (one.required or one.equation != equation)
    ]


def _start(fitter: PathFitter, parent: Path, proposal: Proposal) -> Path | None:
    library = fitter.library
    wanted = {*_others(library, parent, proposal.equation)}
    wanted |= {(proposal.equation, offer.term) for offer in proposal.offers}
    support = [k for k, one in enumerate(library.candidates) if one.places[0][0] in wanted]
    guesses = {name: value for one in proposal.offers for name, value in one.guess.items()}
    return fitter.restarted(parent, library.completed(np.array(support, int)), guesses)


def _frequencies(fitter: PathFitter, best: Path) -> list[float]:
    """The strongest lines in what the model misses of the derivatives, and in those."""
    grid = fitter.grid
    nodes = np.arange(*grid.run_bounds[:2])
    nodes = nodes[:: 1 + len(nodes) // 600]
    time = grid.time[nodes] - grid.time[0]
    turns = np.arange(_FEWEST_CYCLES, len(nodes) / 6, 0.125) * 2 * np.pi / time[-1]
    if not len(turns):
        return []
    rates = grid.rates[nodes]
    lines = fitter.library.evaluated(
        [one.term for one in fitter.library.candidates if complexity(one.term) <= 1],
        grid.arguments(best.states)[nodes],
    )
    from scipy.signal import lombscargle  # slow to import

    missed = rates - lines @ np.linalg.lstsq(lines, rates)[0]
    found = [turns[np.argmax(lombscargle(time, column, turns))] for column in (*missed.T, *rates.T)]
    return sorted(set(map(float, found)))[:4]

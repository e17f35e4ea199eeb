"""The columns that the search chooses among."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from gsbl_engine.core.model import Equation, inner_names, label
from gsbl_engine.core.notices import InputError, Notice
from gsbl_engine.core.study import Variables
from gsbl_engine.core.terms import Term, complexity
from gsbl_engine.core.value import Array
from gsbl_engine.library.evaluate import evaluate
from gsbl_engine.library.inner import Inner
from gsbl_engine.library.rules import Place

_UNDEFINED_SHARE = 0.05  # noise may carry this many samples outside a term's domain


@dataclass(frozen=True)
class Candidate:
    """One free coefficient. It multiplies the term at each place by that place's multiplier; only
    a typed `parameter` has more than one place. `sign` is +1, -1, or 0 where either will do.

    An `inner` parameter is a candidate too, whose one place holds its name. It is in a model
    exactly when one of its terms is. `cost` is set for a term that the program itself added.
    """

    places: tuple[tuple[Place, float], ...]
    required: bool = False
    sign: int = 0
    shared: bool = False
    parameter: Term | None = None
    inner: Inner | None = None
    cost: float | None = None

    @classmethod
    def inside(cls, inner: Inner, required: bool = False, shared: bool = False) -> Candidate:
        return cls((((0, Term.variable(inner.name)), 1.0),), required, shared=shared, inner=inner)

    @property
    def equation(self) -> int:
        return self.places[0][0][0]

    @property
    def ties_equations(self) -> bool:
        return len({equation for (equation, _), _ in self.places}) > 1

    @property
    def term(self) -> Term:
        return self.places[0][0][1]


@dataclass(frozen=True)
class Form:
    """The equations of one support, whose coefficients are ``fixed + w @ spread``."""

    equations: tuple[Equation, ...]
    fixed: Array
    spread: Array


class Library:
    """The candidates, with one array entry for each, and the terms whose coefficient is fixed.

    `side_options` lists each equation's possible left-hand sides; `sides` takes the first of each.
    """

    def __init__(
        self,
        variables: Variables,
        candidates: Iterable[Candidate],
        fixed: dict[Place, float],
        side_options: tuple[tuple[Term, ...], ...],
    ) -> None:
        self.variables, self.candidates, self.fixed = variables, tuple(candidates), fixed
        self.side_options, self.sides = side_options, tuple(own[0] for own in side_options)
        self.equations = np.array([one.equation for one in self.candidates], dtype=int)
        self.required = np.array([one.required for one in self.candidates], dtype=bool)
        self.shared = np.array([one.shared for one in self.candidates], dtype=bool)
        self.signs = np.array([one.sign for one in self.candidates], dtype=int)
        rates = set(variables.rates)
        self.holds_rate = np.array(
            [bool(one.term.symbols & rates) for one in self.candidates], bool
        )
        self.labels = tuple(
            one.inner.name if one.inner else label(self.sides[one.equation], one.term)
            for one in self.candidates
        )
        self.is_inner = np.array([one.inner is not None for one in self.candidates], dtype=bool)
        self.is_optional = ~self.required & ~self.is_inner
        self.inner = {k: one.inner for k, one in enumerate(self.candidates) if one.inner}
        self.centres = {one.name: one.centre for one in self.inner.values()}

    def __len__(self) -> int:
        return len(self.candidates)

    def values(self, points: Array) -> Array:
        """Each candidate's term at `points`, whose columns are `Variables.symbols`."""
        return self.evaluated([one.term for one in self.candidates], points)

    def side_factors(self, points: Array) -> Array:
        """The typical size of what multiplies the derivative in each left-hand side."""
        pairs = zip(self.sides, self.variables.rates, strict=True)
        factors = [side * Term.variable(rate) ** -side.power_of(rate) for side, rate in pairs]
        return np.sqrt(np.nanmean(self.evaluated(factors, points) ** 2, axis=0))

    def narrowed(self, kept: Iterable[bool]) -> Library:
        pairs = zip(self.candidates, kept, strict=True)
        return self.with_candidates(one for one, is_kept in pairs if is_kept or one.inner)

    def with_candidates(self, candidates: Iterable[Candidate]) -> Library:
        return Library(self.variables, candidates, self.fixed, self.side_options)

    def terms_with(self, name: str) -> list[Term]:
        places = [place for one in self.candidates if not one.inner for place, _ in one.places]
        return list(dict.fromkeys(t for _, t in (*places, *self.fixed) if name in t.symbols))

    def completed(self, support: Array) -> Array:
        """`support` with the inner parameters of its terms, and no others."""
        if not self.inner:
            return support
        terms = support[~self.is_inner[support]]
        places = [place for k in terms for place, _ in self.candidates[k].places]
        names = inner_names(self.variables, (term for _, term in (*places, *self.fixed)))
        needed = [k for k, one in self.inner.items() if one.name in names]
        return np.union1d(terms, np.array(needed, dtype=int))

    def solved_for(self, sides: Sequence[Term]) -> Library:
        """With these left-hand sides, which are then no candidates for the right."""
        others = [one for one in self.candidates if one.term != sides[one.equation]]
        return Library(self.variables, others, self.fixed, tuple((side,) for side in sides))

    def is_algebraic(self, support: Array) -> bool:
        """Whether every term of some equation holds the derivative, which then cancels."""
        terms = support[~self.is_inner[support]]
        if not (holds_rate := self.holds_rate[terms]).any():
            return False
        equations = self.equations[terms]
        driven = {*equations[~holds_rate], *(equation for equation, _ in self.fixed)}
        return not driven.issuperset(equations[holds_rate])

    def evaluated(
        self, terms: list[Term], points: Array, inner: Mapping[str, float] | None = None
    ) -> Array:
        """The terms at `points`, with inner parameters at their centres unless given."""
        values = [*self.centres.items(), *(inner or {}).items()]
        named = dict(zip(self.variables.symbols, points.T, strict=True))
        named |= {name: np.full(len(points), value) for name, value in values}
        columns = {term: evaluate(term.expression, named) for term in set(terms)}
        return np.reshape([columns[term] for term in terms], (-1, len(points))).T

    def defined_at(self, points: Array) -> tuple[Library, tuple[Notice, ...]]:
        """Without the terms that have no value on the data, such as log(x) where x is negative."""
        undefined = (~np.isfinite(self.values(points))).mean(axis=0) > _UNDEFINED_SHARE
        if (undefined & self.required).any():
            needed = self.labels[int(np.argmax(undefined & self.required))]
            raise InputError(f"The required term '{needed}' is undefined on these data.")
        terms = dict.fromkeys(str(one.term) for one in compress(self.candidates, undefined))
        text = f"These terms are undefined on the data, and are left out: {', '.join(terms)}."
        return self.narrowed(~undefined), (Notice("undefined-terms", text),) * bool(terms)

    def form(self, support: Sequence[int] | Array) -> Form:
        chosen = [self.candidates[k] for k in support]
        places = {place: None for one in chosen if not one.inner for place, _ in one.places}
        ordered = sorted(places | self.fixed, key=lambda place: (place[0], complexity(place[1])))
        names = sorted(one.inner.name for one in chosen if one.inner)
        index = {place: k for k, place in enumerate([*ordered, *names])}
        spread = np.zeros((len(chosen), len(index)))
        for row, one in enumerate(chosen):
            for place, multiplier in one.places:
                spread[row, index[one.inner.name if one.inner else place]] = multiplier
        equations = tuple(
            Equation(side, tuple(term for own, term in ordered if own == k))
            for k, side in enumerate(self.sides)
        )
        fixed = [self.fixed.get(place, 0.0) for place in ordered]
        return Form(equations, np.array(fixed + [self.centres[name] for name in names]), spread)

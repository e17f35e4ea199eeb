"""Libraries of candidates, from the settings and what the user knows, or from a model."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from gsbl_engine.core.expression import Number, substituted
from gsbl_engine.core.model import Model, inner_names, label
from gsbl_engine.core.notices import InputError
from gsbl_engine.core.settings import Settings
from gsbl_engine.core.solving import split_term
from gsbl_engine.core.study import Variables
from gsbl_engine.core.terms import Term
from gsbl_engine.library.build import belongs, build_terms, side_options
from gsbl_engine.library.candidates import Candidate, Library
from gsbl_engine.library.inner import MAX_INNER, Inner
from gsbl_engine.library.likelihoods import fits_trajectories
from gsbl_engine.library.rules import Place, parse_fixed, parse_places
from gsbl_engine.library.typed_model import parse_model


class _Rules:
    """What the settings say about single terms, once it is known not to contradict itself."""

    def __init__(self, variables: Variables, settings: Settings) -> None:
        self.fixed = parse_fixed(settings.fix, variables)
        self.shared_names = [
            name
            for name in settings.shared
            if name.isidentifier() and name not in variables.symbols
        ]
        self._shared = parse_places(
            tuple(one for one in settings.shared if one not in self.shared_names), variables
        )
        self.required, self.excluded, self.positive, self.negative = (
            dict.fromkeys(parse_places(rules, variables))
            for rules in (settings.require, settings.exclude, settings.positive, settings.negative)
        )
        wanted = self.required | self.fixed
        _refuse_both(wanted, self.excluded, "excluded and also required or fixed", variables)
        for _, term in () if settings.implicit else wanted:
            if term.symbols & set(variables.rates):
                raise InputError(
                    f"The term {term} holds a derivative, so it needs implicit equations."
                )
        _refuse_both(self.positive, self.negative, "both positive and negative", variables)

    def candidate(self, places: dict[Place, float], parameter: Term | None = None) -> Candidate:
        signs = [
            math.copysign(1, multiplier) * ((place in self.positive) - (place in self.negative))
            for place, multiplier in places.items()
        ]
        is_shared = any(place in self._shared for place in places)
        return Candidate(
            tuple(places.items()),
            required=parameter is not None or any(place in self.required for place in places),
            sign=int(np.sign(sum(signs))),
            shared=is_shared or str(parameter) in self.shared_names,
            parameter=parameter,
        )


def build_library(variables: Variables, settings: Settings) -> Library:
    typed, products = parse_model(settings.model, variables)
    rules = _Rules(variables, settings)
    searched = [k for k in range(len(variables.states)) if k not in typed]
    terms = build_terms(variables, settings) if searched else ()
    offered = dict.fromkeys(
        (k, term) for k in searched for term in terms if belongs(term, k, variables)
    )
    offered |= rules.required
    for equation, term in offered | rules.fixed:
        split_term(variables, equation, term)  # refuses a term that could not be solved
    in_typed = {place: None for places in products.values() for place in places}
    _refuse_both(rules.fixed, in_typed, "both fixed and in a typed equation", variables)
    fixed = rules.fixed | products.pop(Term(), {})
    candidates = [rules.candidate(places, parameter) for parameter, places in products.items()]
    candidates += [
        rules.candidate({place: 1.0})
        for place in offered
        if place[0] not in typed and place not in rules.excluded and place not in fixed
    ]
    inner = _inner_candidates(variables, candidates, fixed, rules.shared_names)
    if inner and not fits_trajectories(variables, settings):
        raise InputError(
            f"{inner[0].term} stands inside a term. Only the default method fits such parameters, "
            "on time series and without an ensemble; write a number in its place."
        )
    # A fixed value or a sign has its meaning only under one left-hand side.
    pinned = typed | {equation for equation, _ in (*fixed, *rules.positive, *rules.negative)}
    options = side_options(variables, settings, [one.places[0][0] for one in candidates])
    options = tuple(
        (Term.variable(variables.rates[k]),) if k in typed else own[:1] if k in pinned else own
        for k, own in enumerate(options)
    )
    return Library(variables, candidates + inner, fixed, options)


def _inner_candidates(
    variables: Variables,
    candidates: Sequence[Candidate],
    fixed: Iterable[Place],
    shared: Collection[str],
) -> list[Candidate]:
    def names(chosen: Iterable[Candidate]) -> tuple[str, ...]:
        places = [*(place for one in chosen for place, _ in one.places), *fixed]
        return inner_names(variables, (term for _, term in places))

    every, needed = names(candidates), names(one for one in candidates if one.required)
    if len(every) > MAX_INNER:
        raise InputError(f"{len(every)} parameters stand inside terms; the limit is {MAX_INNER}.")
    typed = {str(one.parameter) for one in candidates if one.parameter}
    if unknown := sorted(set(shared) - {*every, *typed}):
        raise InputError(f"'{unknown[0]}' cannot be shared: it is no term and no typed parameter.")
    return [Candidate.inside(Inner(name), name in needed, name in shared) for name in every]


def library_of(model: Model) -> Library:
    """The library in which `model`'s terms are required, and its fixed coefficients stay fixed."""
    places = [(k, term) for k, equation in enumerate(model.equations) for term in equation.terms]
    is_free = model.std.max(axis=0)[: len(places)] > 0
    candidates = [
        Candidate(((place, 1.0),), required=True, sign=int(sign))
        for place, sign in compress(zip(places, model.signs, strict=False), is_free)
    ]
    for name, k in model.inner.items():
        centre = float(np.median(model.mean[:, k]))
        candidates.append(Candidate.inside(Inner(name, centre, (centre,)), required=True))
    fixed = dict(compress(zip(places, model.mean[0].tolist(), strict=False), ~is_free))
    return Library(model.variables, candidates, fixed, tuple((one.lhs,) for one in model.equations))


def frozen_library(model: Model) -> Library:
    """The library that holds the first dataset's equations as they are, with nothing to fit."""
    values = {name: model.mean[0, k] for name, k in model.inner.items()}
    numbers = {name: Number(float(value)) for name, value in values.items()}
    formulas = tuple((one, substituted(text, numbers)) for one, text in model.variables.formulas)
    fixed = {
        (index, term.given(values)): float(model.mean[0, k])
        for index, equation in enumerate(model.equations)
        for term, k in zip(equation.terms, model.span(index), strict=True)
    }
    sides = tuple((one.lhs,) for one in model.equations)
    return Library(replace(model.variables, formulas=formulas), (), fixed, sides)


def _refuse_both(
    first: Iterable[Place], second: Iterable[Place], state: str, variables: Variables
) -> None:
    others = set(second)
    for equation, term in first:
        if (equation, term) in others:
            raise InputError(f"The term '{label(variables.rates[equation], term)}' is {state}.")

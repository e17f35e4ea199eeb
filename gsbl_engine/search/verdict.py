"""How far to trust the best model, in one plain sentence."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, auto

import numpy as np

from gsbl_engine.core.result import Rival, Verdict
from gsbl_engine.core.study import Study
from gsbl_engine.core.value import Array
from gsbl_engine.search.collinearity import LookAlike

# Shares of a state's spread that the equations leave unexplained, beyond the noise.
_APPROXIMATE, _POOR_FIT = 0.02, 0.06
_DECISIVE_WEIGHT = 0.85
_WHAT_NEXT = "record from other starts, or require or exclude terms that you know"
_FEWEST_SAMPLES = 10  # of each state
_SAMPLES_FOR_EACH_COEFFICIENT = 4


class Scope(Enum):
    """Where the best model's terms came from."""

    TYPED = auto()  # the user left none to the search
    NAMED = auto()  # a library that the user named
    AUTOMATIC = auto()  # the monomials, though every family was tried
    PICKED = auto()  # some were picked from among the families' very many


_WIDER = {
    Scope.TYPED: "add terms to the equations",
    Scope.NAMED: "widen the library with a higher degree or functions",
} | dict.fromkeys((Scope.AUTOMATIC, Scope.PICKED), "type other terms that you expect")


def judge(
    study: Study,
    ranking: Sequence[Rival],
    unexplained: Array,
    pairs: Sequence[LookAlike] = (),
    scope: Scope = Scope.NAMED,
    stopped_early: bool = False,
) -> tuple[Verdict, str]:
    """`unexplained` has an entry for each state. `pairs` are the collinear terms."""
    if stopped_early:
        return Verdict.POOR_FIT, (
            "No short model follows these data, so the search stopped early; mark any column that "
            "is an input, leave out any that is derived from others, or type the terms that you "
            "expect."
        )
    best, variables = ranking[0], study.variables
    state = variables.states[int(np.argmax(unexplained))]
    samples = np.sum([np.isfinite(run.values).sum(axis=0) for run in study.runs], axis=0)
    needed = _SAMPLES_FOR_EACH_COEFFICIENT * best.model.size
    if study.runs and (samples.max() < _FEWEST_SAMPLES or samples.sum() < needed):
        return Verdict.AMBIGUOUS, (
            "There are too few samples to settle a model; record more, or type the equations that "
            "you expect."
        )
    if unexplained.max() > _POOR_FIT:
        order = ", try second order" * (variables.order == 1)
        return Verdict.POOR_FIT, (
            f"No model in this library follows {state} to within its noise; {_WIDER[scope]}"
            f"{order}, or look for a missing input or state."
        )
    if not any(one.terms for one in best.model.equations) and best.weight > 0.5:
        return Verdict.NO_DYNAMICS, (
            "These data show no dynamics above their noise; record for longer, or start further "
            "from rest."
        )
    if collinear := [str(pair) for pair in pairs if pair.inseparable]:
        return Verdict.AMBIGUOUS, (
            f"These data cannot separate the collinear terms {'; '.join(collinear)}; record under "
            "conditions in which they differ, or exclude one."
        )
    if best.weight < _DECISIVE_WEIGHT:
        return Verdict.AMBIGUOUS, (
            f"These data do not determine a model: the best has {best.weight:.0%} of the weight, "
            f"and the next {_difference(best, ranking[1])}; {_WHAT_NEXT}."
        )
    if challenger := _challenger(ranking, 0.2 if scope == Scope.PICKED else 0.5):
        return Verdict.AMBIGUOUS, (
            "These data do not determine a model: the best leads only by being simpler than one "
            f"that {_difference(best, challenger)}; {_WHAT_NEXT}."
        )
    if unexplained.max() > _APPROXIMATE:
        return Verdict.AMBIGUOUS, (
            f"The best model only approximates {state}, missing {unexplained.max():.0%} of its "
            "spread beyond the noise, so the true law may have other terms; try other functions, "
            "or type the equations that you expect."
        )
    if variables.hidden and scope != Scope.TYPED:
        return Verdict.AMBIGUOUS, (
            "These equations follow the data, but a hidden state can always be defined in other "
            "ways; type the equations that you expect."
        )
    if len(ranking) == 1:
        return Verdict.DETERMINED, "The equations follow the data to within their noise."
    return Verdict.DETERMINED, (
        f"These data determine the model among the candidates, with {min(best.weight, 0.99):.0%} "
        f"of the weight{' or more' * (best.weight > 0.99)}; to test it further, hold out a dataset"
        f"{' or a time range' * (best.model.variables.space_order is None)}."
    )


def _challenger(ranking: Sequence[Rival], strictness: float) -> Rival | None:
    """A model that contradicts the best, and that a less strict prior would take seriously."""
    best = ranking[0]
    odds = {
        k: rival.score + (rival.prior_cost - best.prior_cost) * (1 - strictness)
        for k, rival in enumerate(ranking)
        if not set(best.model.labels) <= set(rival.model.labels)
    }
    k = max(odds, key=odds.__getitem__, default=0)
    return ranking[k] if k and odds[k] > np.log(1 / _DECISIVE_WEIGHT - 1) else None


def _difference(best: Rival, other: Rival) -> str:
    def only_in(first: Rival, second: Rival) -> str:
        pairs = list(zip(first.model.equations, second.model.equations, strict=True))
        return ", ".join(
            " and ".join(map(str, own)) + f" in {equation.lhs}" * (len(pairs) > 1)
            for equation, twin in pairs
            if (own := [term for term in equation.terms if term not in twin.terms])
        )

    added, dropped = only_in(other, best), only_in(best, other)
    if added and dropped:
        return f"has {added} in place of {dropped}"
    return f"adds {added}" if added else f"drops {dropped}" if dropped else "has other sides"

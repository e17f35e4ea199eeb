"""From a finished search to the result, whichever likelihood was used."""

from __future__ import annotations

from dataclasses import dataclass

from gsbl_engine.core.model import Model
from gsbl_engine.core.notices import Notice
from gsbl_engine.core.result import NoiseModel, Result
from gsbl_engine.core.settings import Settings
from gsbl_engine.core.signals import Signals
from gsbl_engine.core.study import Study
from gsbl_engine.core.value import Array
from gsbl_engine.library.build import chooses_families
from gsbl_engine.library.candidates import Library
from gsbl_engine.search.collinearity import collinearity_notices, look_alikes
from gsbl_engine.search.ranking import Scored, inclusion, rivals
from gsbl_engine.search.verdict import Scope, judge


@dataclass(frozen=True)
class Findings:
    """`scored` is best first. `points` holds each dataset's arguments of the terms under the best
    model, and `unexplained` the share of each state's spread that is neither model nor noise."""

    library: Library
    scored: list[Scored]
    signals: tuple[Signals, ...]
    noise: NoiseModel
    points: list[Array]
    unexplained: Array
    notices: tuple[Notice, ...] = ()
    stopped_early: bool = False


def conclude(study: Study, settings: Settings, findings: Findings) -> Result:
    ranking, library = rivals(findings.scored), findings.library
    probability = inclusion(findings.scored, library.labels)
    pairs = look_alikes(library, probability, findings.points)
    scope = _scope(library, settings, ranking[0].model)
    return Result(
        settings,
        study,
        findings.signals,
        findings.noise,
        ranking,
        probability,
        *judge(study, ranking, findings.unexplained, pairs, scope, findings.stopped_early),
        (*study.notices, *findings.notices, *collinearity_notices(pairs)),
    )


def _scope(library: Library, settings: Settings, best: Model) -> Scope:
    added = {one.term for one in library.candidates if one.cost}
    if any(term in added for equation in best.equations for term in equation.terms):
        return Scope.PICKED
    if library.required.all():
        return Scope.TYPED
    return Scope.AUTOMATIC if chooses_families(library.variables, settings) else Scope.NAMED

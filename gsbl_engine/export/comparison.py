"""Results side by side: their settings, terms, coefficients and metrics."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gsbl_engine.core.model import Equation, Model, label
from gsbl_engine.core.notices import InputError
from gsbl_engine.core.result import Result
from gsbl_engine.core.settings import Settings
from gsbl_engine.core.terms import Term
from gsbl_engine.core.value import Array
from gsbl_engine.export.metrics import (
    Coefficient,
    Metrics,
    metrics,
    overall,
    solved_for,
    true_equations,
)
from gsbl_engine.export.numbers import with_uncertainty
from gsbl_engine.export.summary import summarise
from gsbl_engine.library.truth import TrueEquation

TRUTH = "True"


@dataclass(frozen=True)
class Row:
    """One term in one dataset. `values` has the runs that keep it, and `TRUTH` if it is true."""

    dataset: str
    lhs: Term
    term: Term
    values: dict[str, Coefficient]

    @property
    def label(self) -> str:
        return label(self.lhs, self.term)

    def text(self, name: str) -> str:
        if name not in self.values:
            return "-"
        mean, std = self.values[name]
        return with_uncertainty(mean, std) if std else f"{mean:.6g}"


@dataclass(frozen=True)
class Comparison:
    """`runs` holds results by name. Datasets are matched by their names, and implicit equations
    are all solved for one term: the true left-hand side, or else that of the first run."""

    runs: Mapping[str, Result]

    def __post_init__(self) -> None:
        if not self.runs or TRUTH in self.runs:
            raise InputError(f"A comparison needs at least one result, and none named '{TRUTH}'.")

    @cached_property
    def datasets(self) -> list[str]:
        return list(
            dict.fromkeys(name for one in self.runs.values() for name in one.model.datasets)
        )

    @cached_property
    def columns(self) -> list[str]:
        """The runs' names, and `TRUTH` if any dataset's is known."""
        return [*self.runs, *[TRUTH] * any(self._truths.values())]

    @cached_property
    def settings(self) -> dict[str, dict[str, str]]:
        """For each setting that differs, by its name, its value in each run."""
        values = {
            field: {
                name: option.text(getattr(one.settings, field)) or "unset"
                for name, one in self.runs.items()
            }
            for field, option in Settings.declared().items()
        }
        return {field: own for field, own in values.items() if len(set(own.values())) > 1}

    @cached_property
    def rows(self) -> list[Row]:
        return [row for dataset in self.datasets for row in self._rows(dataset)]

    @cached_property
    def terms(self) -> dict[str, list[str]]:
        """For each term that is not in all of `columns`, by its label, those that have it."""
        holders: dict[str, set[str]] = {}
        for row in self.rows:
            holders.setdefault(row.label, set()).update(row.values)
        return {
            term: [name for name in self.columns if name in own]
            for term, own in holders.items()
            if len(own) < len(self.columns)
        }

    @cached_property
    def metrics(self) -> dict[str, list[Metrics]]:
        """For each run with a known truth: over all its datasets if they are several, then each."""
        found = {name: metrics(one) for name, one in self.runs.items()}
        return {
            name: [*[overall(own)] * (len(own) > 1), *own] for name, own in found.items() if own
        }

    def true_model(self, dataset: str) -> Model | None:
        """The known equations of one dataset, rounded, to be shown like a fitted model."""
        if not (truth := list(self._truths[dataset].values())):
            return None
        mean = np.array([[float(f"{w:.6g}") for one in truth for w in one.weights.values()]])
        equations = tuple(Equation(one.lhs, tuple(one.weights)) for one in truth)
        variables, size = next(iter(self.runs.values())).model.variables, mean.size
        exact, no_error = np.zeros((1, size, size)), np.zeros((1, len(truth)))
        return Model(variables, (dataset,), equations, mean, exact, np.zeros(size), (), no_error)

    def summary(self) -> dict[str, Any]:
        """What is saved as JSON."""
        coefficients = [
            {"dataset": row.dataset, "lhs": str(row.lhs), "term": str(row.term)}
            | {"values": {name: value._asdict() for name, value in row.values.items()}}
            for row in self.rows
        ]
        runs = {name: summarise(one) for name, one in self.runs.items()}
        differences = {"settings": self.settings, "terms": self.terms}
        return {"runs": runs, **differences, "coefficients": coefficients}

    @cached_property
    def _truths(self) -> dict[str, dict[str, TrueEquation]]:
        """By dataset, and by the derivative that an equation defines."""
        truths: dict[str, dict[str, TrueEquation]] = {dataset: {} for dataset in self.datasets}
        # An implicit run's form of a rational law prevails, since it can be solved for any term.
        for one in sorted(self.runs.values(), key=lambda one: one.settings.implicit):
            for dataset in one.model.datasets:
                known = true_equations(one, dataset).items()
                truths[dataset] |= {one.model.variables.rates[k]: true for k, true in known}
        return truths

    def _rows(self, dataset: str) -> list[Row]:
        truth = self._truths[dataset]
        sides = {rate: true.lhs for rate, true in truth.items()}
        table = {
            rate: {term: {TRUTH: Coefficient(weight)} for term, weight in true.weights.items()}
            for rate, true in truth.items()
        }
        for name, result in self.runs.items():
            model = result.model
            for index, rate in enumerate(model.variables.rates * (dataset in model.datasets)):
                side = sides.setdefault(rate, model.equations[index].lhs)
                own = solved_for(model, model.datasets.index(dataset), index, side)
                for term, value in own.items():
                    table.setdefault(rate, {}).setdefault(term, {})[name] = value
        return [
            Row(dataset, sides[rate], term, values)
            for rate, terms in table.items()
            for term, values in terms.items()
        ]


def bands_of(result: Result, dataset: str, state: str) -> list[tuple[Array, Array, Array, Array]]:
    """The time, mean, lower and upper edge of each prediction of a state, if the result has it."""
    study, states = result.study, result.study.variables.states
    return [
        (one.time, one.mean[:, j], one.lower[:, j], one.upper[:, j])
        for one in result.predictions
        for j in range(len(states))
        if (study.datasets[one.dataset], states[j]) == (dataset, state)
    ]

"""A result as strict JSON."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson

from gsbl_engine.core.field import FieldPrediction
from gsbl_engine.core.model import Model
from gsbl_engine.core.result import HeldOut, Prediction, Result, Rival
from gsbl_engine.core.value import Array
from gsbl_engine.export.curves import BAND_CURVES
from gsbl_engine.export.ensemble import ensemble_summary
from gsbl_engine.export.laws import laws_summary
from gsbl_engine.export.metrics import metrics
from gsbl_engine.export.sensitivity import sensitivity_summary
from gsbl_engine.export.solved import solved_text
from gsbl_engine.export.suggestion import suggestion_summary

_BEYOND_ASCII = re.compile(r"[^\0-\x7f]")


def as_json(content: Mapping[str, Any]) -> str:
    """Strict JSON: arrays become lists, and whatever is not a finite number becomes null."""
    layout = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS
    text = orjson.dumps(content, lambda array: array.tolist(), layout).decode()
    # Escaped, so that a reader which assumes Windows' own encoding gets the same text.
    return _BEYOND_ASCII.sub(lambda found: json.dumps(found[0])[1:-1], text)


def result_json(result: Result) -> str:
    return as_json(summarise(result))


def summarise(result: Result) -> dict[str, Any]:
    """Everything in `result` but the data. docs/reference.md describes the fields."""
    model, noise = result.model, result.noise
    states, shown = model.variables.states, result.settings.rival
    ranking = list(map(_rival, result.ranking))
    summary = {
        "datasets": model.datasets,
        **ranking[shown],
        "verdict": result.verdict.value,
        "summary": result.summary,
        "rivals": ranking[:shown] + ranking[shown + 1 :],
        "best_of_each_size": [
            {"size": size, "rank": rank, **ranking[rank]}
            for size, rank in result.best_of_each_size.items()
        ],
        "inclusion": result.inclusion,
        "noise": {"description": str(noise), **vars(noise)},
        "units": {symbol: unit for symbol, unit in model.variables.units if unit},
        "held_out": [_held_out(one, states) for one in result.held_out],
        "notices": [notice.text for notice in (*result.notices, *result.prediction_notices)],
        "settings": result.settings.values(),
        "timings": result.timings,
    }
    if scores := metrics(result):
        summary["metrics"] = [vars(one) for one in scores]
    if result.suggestion:
        summary["next_experiment"] = suggestion_summary(result.suggestion, states)
    if result.laws:
        summary["laws"] = laws_summary(result.laws)
    if result.thresholds:
        summary["thresholds"] = [
            {
                "lhs": str(c.lhs),
                "used": c.threshold,
                "tried": c.thresholds,
                "terms_kept": c.counts,
                "misfit": c.misfit,
            }
            for c in result.thresholds.curves
        ]
    if result.ensemble:
        summary["ensemble"] = ensemble_summary(result.ensemble)
    if predictions := _predictions(result):
        summary["prediction"] = predictions
    return summary | sensitivity_summary(result)


def _rival(rival: Rival) -> dict[str, Any]:
    return {
        "weight": rival.weight,
        "score": rival.score,
        "equations": _equations(rival.model),
        "solved": solved_text(rival.model, None),
        "parameters": _parameters(rival.model),
    }


def _parameters(model: Model) -> list[dict[str, Any]]:
    return [vars(one) for one in model.parameters] + [
        {"name": name, "mean": model.mean[:, k], "std": model.std[:, k]}
        for name, k in model.inner.items()
    ]


def _equations(model: Model) -> list[dict[str, Any]]:
    std, population = model.std, model.population
    inner = {name: model.mean[:, k].mean() for name, k in model.inner.items()}

    def coefficient(k: int) -> dict[str, Any]:
        fields: dict[str, Any] = {"mean": model.mean[:, k], "std": std[:, k]}
        if population is not None:
            fields["population"] = {name: values[k] for name, values in vars(population).items()}
        return fields

    return [
        {
            "lhs": str(equation.lhs),
            "terms": [
                {"term": str(term.given(inner)), "form": str(term), **coefficient(k)}
                for k, term in zip(model.span(index), equation.terms, strict=True)
            ],
        }
        for index, equation in enumerate(model.equations)
    ]


def _predictions(result: Result) -> list[dict[str, Any]]:
    """One for each dataset, if the bands are drawn."""
    states = result.model.variables.states
    if result.fields:
        return [
            _prediction(one, states) | {"x": one.space, "periodic": one.periodic}
            for one in result.fields.predictions
        ]
    runs: dict[int, list[dict[str, Any]]] = {}
    for prediction in result.predictions:
        runs.setdefault(prediction.dataset, []).append(_prediction(prediction, states))
    return [first | {"further_runs": rest} for first, *rest in runs.values()]


def _prediction(
    prediction: Prediction | FieldPrediction, states: tuple[str, ...]
) -> dict[str, Any]:
    return {
        "t": prediction.time,
        **{name: _by_state(getattr(prediction, name), states) for name in BAND_CURVES},
        "level": prediction.level,
        "law": prediction.law,
        "draws": prediction.draws,
        "diverged": prediction.diverged,
    }


def _held_out(held_out: HeldOut, states: tuple[str, ...]) -> dict[str, Any]:
    return {
        "dataset": held_out.dataset,
        "method": held_out.method,
        "rmse": _by_state(held_out.rmse, states),
        "r_squared": _by_state(held_out.r_squared, states),
    }


def _by_state(values: Array, states: tuple[str, ...]) -> dict[str, Array]:
    return dict(zip(states, np.moveaxis(values, -1, 0), strict=True))

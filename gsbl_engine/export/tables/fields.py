"""Tables of fields: a row for each dataset, time and place."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from gsbl_engine.core.expression import SPACE, TIME
from gsbl_engine.core.result import Result
from gsbl_engine.core.value import Array
from gsbl_engine.export.field_maps import measured_at
from gsbl_engine.export.sheets import Row


def field_rows(result: Result) -> Iterator[Row]:
    """The numbers of all four maps, and the band."""
    assert result.fields is not None
    yield [*_header(result, ("data", "mean", "error", "std", "lower", "upper")), "level"]
    for one in result.fields.predictions:
        data, name = measured_at(result, one), result.model.datasets[one.dataset]
        curves = [data, one.mean, data - one.mean, one.std, one.lower, one.upper]
        yield from ([*line, one.level] for line in _lines(name, one.time, one.space, curves))


def sample_rows(result: Result) -> Iterator[Row]:
    assert result.fields is not None
    yield _header(result, ("measured", "recovered", "derivative"))
    for name, one in zip(result.model.datasets, result.fields.data, strict=True):
        yield from _lines(name, one.time, one.space, [one.values, one.smooth, one.slope])


def _header(result: Result, curves: Sequence[str]) -> list[str]:
    states = result.model.variables.states
    return ["dataset", TIME, SPACE, *(f"{state}_{curve}" for state in states for curve in curves)]


def _lines(dataset: str, times: Array, places: Array, curves: Sequence[Array]) -> Iterator[Row]:
    for time, profile in zip(times.tolist(), np.stack(curves, axis=-1), strict=True):
        cells = np.column_stack([places, profile.reshape(len(profile), -1)])
        yield from ([dataset, time, *numbers] for numbers in cells.tolist())

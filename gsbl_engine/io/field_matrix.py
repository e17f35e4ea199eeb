"""A table whose cells are one field u(t, x), with its axes along the edges or not at all."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from gsbl_engine.core.dataset import Dataset
from gsbl_engine.core.value import Array
from gsbl_engine.io import cells, names
from gsbl_engine.io.calendar import in_seconds
from gsbl_engine.io.field_axes import FEWEST_PLACES, complete_axes, field_dataset, time_is_first
from gsbl_engine.io.reading import Reading
from gsbl_engine.io.table import Field, Table, is_monotone

_MOST_VARIABLES = 30
_MOST_DOSES = 15
_DAMAGED_SHARE = 0.1
_LEAP = 3  # from an axis to the first values, against the step to the next ones
_PREFIX = re.compile(r"([^\W\d_]+) ?= ?")


def matrix_field(table: Table, reading: Reading) -> Dataset | None:
    """The field, or None if the table is something else."""
    options = reading.options
    table = _with_numbers_as_headers(table, reading)
    edge = _edge(table, reading)
    body = [field for field in table.numeric if field is not edge]
    heads = _top(body, edge, reading)
    top = heads if is_monotone(heads.values) else None
    if top is None:
        _refuse_damaged_axis(table, body, edge, heads, reading)
    if not body or not _is_matrix(table, edge, top, reading):
        return None
    left = _left(edge, table, reading)
    is_first = time_is_first(reading, _first_is_time(edge, top, reading), "the matrix")
    values = _values(body, spaced=top is None)
    if left is None:
        _note_extent(table, values, reading)
    time, space, values = (left, top, values) if is_first else (top, left, values.T)
    is_timed = time is not None and (time.time_rank or options.time or not _counts(time.values))
    is_placed = space is not None and (bool(space.name) or not _counts(space.values))
    time, space = time if is_timed else None, space if is_placed else None
    time, space = complete_axes(time, space, values.shape, reading)
    plane = Field("u", "u", values, unit="" if top else body[0].unit)
    return field_dataset("", replace(time, header=time.name or "t"), space, [plane], reading)


def _refuse_damaged_axis(
    table: Table, body: list[Field], edge: Field | None, top: Field, reading: Reading
) -> None:
    """A slip in one header must not turn a field into time series, or hide its axis."""
    strays = _strays(top.values)
    if not len(strays) or (reading.options.x_range and not _is_inner(strays, len(body))):
        return
    places = np.arange(len(body))
    sound = np.delete(places, strays)
    mended = replace(top, values=np.interp(places, sound, top.values[sound]))
    ends = slice(sound[0], sound[-1] + 1)
    if _is_matrix(table, edge, mended.take(ends), reading):
        field = body[strays[0]]
        cell = f"the header '{field.header[:60]}'" if field.name else "an empty header"
        raise reading.refusal(
            f"{cell} breaks the row of numbers that is the axis of a field. Correct it, or set "
            "Read as to series.",
            f"column {field.column + 1}",
        )


def _is_inner(strays: Array, count: int) -> bool:
    return bool(strays[0] > 0 and strays[-1] < count - 1)


def _strays(numbers: Array) -> Array:
    """The few places without which the numbers would be an axis; none if there are no such."""
    unread = np.flatnonzero(np.isnan(numbers))
    steps = np.diff(numbers)
    back = np.flatnonzero(steps * np.sign(np.sign(steps).sum()) <= 0)[:1]
    for strays in (unread, back, back + 1) if len(numbers) > FEWEST_PLACES else ():
        is_few = 0 < len(strays) <= max(1, _DAMAGED_SHARE * len(numbers))
        if is_few and is_monotone(np.delete(numbers, strays)):
            return strays
    return unread[:0]


def _note_extent(table: Table, values: Array, reading: Reading) -> None:
    """Without axes, each row or column more or less changes the steps."""
    if (empty := np.isnan(values).all(axis=1)).any():
        reading.note(
            "empty-rows",
            f"{table.place(table.rows[empty.argmax()])} is empty, and counts as a row of the "
            "matrix without values. If it only parts the rows, delete it.",
        )
    if table.padded:
        reading.note(
            "field-extent",
            "the ranges span the {} rows and {} columns of the matrix, and nothing empty around "
            "it.".format(*values.shape),
        )


def _is_matrix(table: Table, edge: Field | None, top: Field | None, reading: Reading) -> bool:
    options = reading.options
    if top is None and (
        options.space or any(names.is_place(one.name) for one in table.numeric[1:])
    ):
        return False  # a long table
    is_unnamed = not any(field.name for field in table.fields)
    if options.x_range or options.t_range or options.rows:
        return True
    if top is None or edge is None:
        is_wide = len(table.numeric) > _MOST_VARIABLES and (is_unnamed or top is not None)
        if is_wide and is_unnamed and not (options.read_as or options.column_layout):
            reading.chose("read_as", "field")
            raise reading.refusal(
                f"{len(table.fields)} columns without names look like a field u(t, x). Set its "
                "Time range and Space range, and Rows to x if each row is one place. If the "
                "columns are wells or replicates, set Column layout."
            )
        return is_wide and options.read_as == "field"
    if options.read_as == "field":
        return True
    if len(top.values) < FEWEST_PLACES:
        return False
    if top.name or names.is_place(edge.name):
        return True
    # Under 'time', numbers may as well be doses or subjects; those are few, or count from 1.
    steps = np.diff(top.values)
    is_grid = len(top.values) > _MOST_DOSES and np.allclose(steps, steps.mean(), 0.05, 0)
    is_wide = len(top.values) > _MOST_VARIABLES
    if (is_grid and not _counts(top.values)) or (is_wide and not edge.name):
        reading.note(
            "field",
            "the numbers above the columns are taken as an axis of a field u(t, x). If not, set "
            "Read as to series.",
        )
        return True
    return False


def _counts(values: Array) -> bool:
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def _with_numbers_as_headers(table: Table, reading: Reading) -> Table:
    """A first row that holds an axis, or numbers the columns, was taken for values."""
    is_plain = all(field.kind == "number" and not field.name for field in table.fields)
    if not is_plain or min(len(table.fields), len(table.rows)) < FEWEST_PLACES:
        return table
    first, second, third = np.array([field.values[:3] for field in table.fields]).T
    leap, step = (np.nansum(np.abs(a - b)[1:]) for a, b in ((first, second), (second, third)))
    has_ranges = reading.options.t_range and reading.options.x_range
    is_apart = leap > _LEAP * step
    is_cornered = np.isnan(first[0]) and (is_apart or not has_ranges)
    is_framed = is_apart and is_monotone(table.fields[0].values[1:]) and not has_ranges
    is_numbered = is_apart and _counts(first)
    is_axis = is_monotone(first[1:]) or (is_apart and len(_strays(first[1:])) > 0)
    if not (is_axis and (is_cornered or is_framed or is_numbered)):
        return table
    texts = ["" if np.isnan(number) else f"{number:.15g}" for number in first]
    texts[0] *= is_numbered
    headed = (
        replace(one, header=text, name=text) for one, text in zip(table.fields, texts, strict=True)
    )
    return replace(table, fields=tuple(headed)).take(slice(1, None))


def _corner(edge: Field) -> list[str]:
    """'t \\ x' names the rows and then the columns."""
    parts = [part.strip() for part in re.split(r"[\\/|]", edge.header)]
    is_pair = len(parts) == 2 and all(_says_time(part) is not None for part in parts)
    return parts if is_pair else [edge.header]


def _says_time(header: str) -> bool | None:
    """True for the name of a time, False for that of a place."""
    name = names.split_unit(header)[0]
    return True if names.time_rank(name) > 1 else False if names.is_place(name) else None


def _edge(table: Table, reading: Reading) -> Field | None:
    """The column that holds an axis, if there is one."""
    if wanted := reading.options.time or reading.options.space:
        return table.find(wanted, reading)
    for field in table.fields[:2]:
        is_named = _says_time(_corner(field)[0]) is not None and not _PREFIX.match(field.header)
        if is_named or field.kind == "stamp":
            return field
    first = table.fields[0]
    unnamed = sum(not field.name for field in table.fields[1:])
    is_blank = not first.name and unnamed <= _DAMAGED_SHARE * (len(table.fields) - 1)
    return first if is_blank and first.kind == "number" else None


def _left(edge: Field | None, table: Table, reading: Reading) -> Field | None:
    if edge is None or edge.kind == "label":
        return None
    if edge.time_rank > 1 and (seconds := in_seconds(edge, table, reading)[0]) is not None:
        return Field(edge.header, edge.name, seconds, unit="s")
    return Field.named(_corner(edge)[0], edge.values, edge.unit) if edge.name else edge


def _top(body: list[Field], edge: Field | None, reading: Reading) -> Field:
    """The numbers in headers such as 0.5, x=0.5 or 0.5 cm, named only if the file says a name."""
    numbers, name, unit = [], "", ""
    for field in body:
        prefix = _PREFIX.match(field.name)
        text = field.name[prefix.end() :] if prefix else field.name
        kind, number = cells.read_cell(text, "point")
        if kind not in (cells.NUMBER, cells.QUANTITY) or reading.chosen.get("decimal") == "comma":
            number = cells.read_cell(text, "comma" if "," in text else "point")[1]
        if not np.isnan(number):
            name, unit = prefix[1] if prefix else name, cells.unit_of(text) or field.unit
        numbers.append(number)
    if edge is not None and len(corner := _corner(edge)) == 2:
        return Field.named(corner[1], np.array(numbers), unit)
    name = name if _says_time(name) is not None else "x" * names.is_length(unit)
    return Field(name, name, np.array(numbers), unit=unit)


def _first_is_time(edge: Field | None, top: Field | None, reading: Reading) -> bool | None:
    if edge is not None and (reading.options.time or edge.kind == "stamp"):
        return True
    if edge is not None and reading.options.space:
        return False
    if edge is not None and (said := _says_time(_corner(edge)[0])) is not None:
        return said
    said = _says_time(top.name) if top else None
    return None if said is None else not said


def _values(body: list[Field], spaced: bool) -> Array:
    """Without an axis above them, the columns keep their places around any that are empty."""
    at = np.array([field.column for field in body])
    if not spaced or (np.diff(at) <= 0).any():
        at = np.arange(len(body))
    values = np.full((len(body[0].values), at[-1] - at[0] + 1), np.nan)
    for column, field in zip(at - at[0], body, strict=True):
        values[:, column] = field.values
    return values

"""The fields u(t, x) among named arrays: matrices whose sides match a time and a place."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from gsbl_engine.core.value import Array
from gsbl_engine.io import limits, names
from gsbl_engine.io.containers import Leaf
from gsbl_engine.io.field_axes import FEWEST_PLACES, ONE_DIMENSION, complete_axes, time_is_first
from gsbl_engine.io.reading import Reading, listed
from gsbl_engine.io.table import Clock, Field, Table, is_monotone

BROAD = 15  # a matrix with more along each side is more likely a field than a set of variables
_FEWEST_UNNAMED_PLACES = 8
_TIME = re.compile(r"(?:t|tt|ts|time)(?: ?(?:\d+|vec|grid|mesh|star|axis|coord\w*|data|eval))?")


def field_tables(
    leaves: list[Leaf], clock: Clock | None, reading: Reading
) -> tuple[list[Table], list[Leaf]]:
    """The fields, and the arrays that are no part of one. Fields on one grid are coupled."""
    if reading.options.wants_series:
        return [], leaves
    axes = [axis for leaf in leaves if (axis := _Axis.of(leaf, reading))]
    meshes = {axis.leaf for axis in axes if axis.side is not None}
    wanted, known = reading.options.space, [axis.leaf.name for axis in axes]
    if wanted and wanted not in known:
        raise reading.refusal(f"there is no list of places '{wanted}' among {listed(known)}.")
    grids: dict[tuple[_Axis | None, _Axis | None, tuple[int, ...]], list[Leaf]] = defaultdict(list)
    used: set[Leaf] = set()
    for leaf in leaves:
        if leaf.values.ndim < 2 or leaf in meshes:
            continue
        time, space = _own_axes(leaf, axes)
        is_broad = min(leaf.values.shape[-2:]) > BROAD
        if (space and (time or (space.is_place and is_broad))) or reading.options.wants_field:
            used |= {leaf, *meshes, *([space.leaf] if space else [])}
            for plane in _planes(leaf, time, space, axes, reading):
                grids[time, space, plane.values.shape].append(plane)
    tables = [
        _table(time, space, coupled, coupled[0].clock or clock, reading)
        for (time, space, _), planes in grids.items()
        for coupled in Leaf.experiments(planes)
    ]
    return tables, [leaf for leaf in leaves if leaf not in used]


class _Axis:
    """A vector that may be the time or the place. `side` is known if it came as a mesh."""

    def __init__(self, leaf: Leaf, values: Array, side: int | None, reading: Reading) -> None:
        options, name = reading.options, leaf.name
        self.leaf, self.values, self.side = leaf, values, side
        says_time = names.time_rank(name) > 1 or bool(_TIME.fullmatch(names.words(name)))
        self.is_time = name == options.time if options.time else says_time and name != options.space
        self.is_place = name == options.space if options.space else names.is_place(name)
        is_label = names.is_group(name) or names.is_run(name) or names.is_counter(name)
        fewest = FEWEST_PLACES if self.is_place else _FEWEST_UNNAMED_PLACES
        is_ordered = is_monotone(values) or (self.is_place and len(values) > BROAD)
        is_likely = is_ordered and len(values) >= fewest and not (is_label or says_time)
        self.may_be_place = self.is_place if options.space else is_likely and not self.is_time

    @classmethod
    def of(cls, leaf: Leaf, reading: Reading) -> _Axis | None:
        values = leaf.values
        if values.ndim == 1 and values.dtype.kind == "M":
            seconds = (values - np.nanmin(values)) / np.timedelta64(1, "s")
            return cls(leaf, seconds, None, reading)
        if values.ndim == 1 and values.dtype == float and len(values) > 1:
            return cls(leaf, values, None, reading)
        for side, lines in enumerate((values.T, values) if values.ndim == 2 else ()):
            if (lines == lines[0]).all():
                axis = cls(leaf, lines[0], side, reading)
                return axis if axis.is_time or axis.is_place else None
        return None

    def field(self) -> Field:
        unit = "s" if self.leaf.values.dtype.kind == "M" else self.leaf.unit
        return Field.named(self.leaf.name, self.values, unit)


def _own_axes(leaf: Leaf, axes: Sequence[_Axis]) -> tuple[_Axis | None, _Axis | None]:
    """The nearest time and place that fit two different sides of the array."""
    sides = list(leaf.values.shape)

    def nearest(candidates: Iterator[_Axis]) -> _Axis | None:
        fitting = [one for one in candidates if len(one.values) in sides]
        return max(fitting, key=lambda one: (one.is_place, *leaf.kinship(one.leaf)), default=None)

    visible = [one for one in axes if leaf.kinship(one.leaf)[0] >= 0 or _is_shared(one, axes)]
    if time := nearest(one for one in visible if one.is_time):
        sides.remove(len(time.values))
    return time, nearest(one for one in visible if one.may_be_place)


def _is_shared(axis: _Axis, axes: Sequence[_Axis]) -> bool:
    """The file's only 'x' serves every field, also from a group of its own such as 'grid'."""
    namesakes = sum(other.leaf.name == axis.leaf.name for other in axes)
    return (axis.is_time or axis.is_place) and namesakes == 1


def _planes(
    leaf: Leaf, time: _Axis | None, space: _Axis | None, axes: Sequence[_Axis], reading: Reading
) -> Iterator[Leaf]:
    """Each matrix of the array, as (times, places). A stack holds one experiment in each."""
    stack = leaf.values[None]
    if leaf.values.ndim > 2:
        stack = np.moveaxis(leaf.values, _stacking_side(leaf, time, space, axes, reading), 0)
        reading.check_limit(len(stack), limits.MAX_DATASETS, "matrices in one array")
    fits = [
        all(not axis or len(axis.values) == n for axis, n in zip((time, space), shape, strict=True))
        for shape in (stack.shape[1:], stack.shape[:0:-1])
    ]
    shown = fits[0] if fits[0] != fits[1] else None
    if shown is None and time and time.side is not None:
        shown = time.side == 0
    is_first = time_is_first(reading, shown, f"'{leaf.name or 'the matrix'}'")
    if not fits[not is_first]:
        is_first = not is_first  # the lengths of the file's own axes leave no choice
    for number, matrix in enumerate(stack, 1):
        path = leaf.path
        if leaf.values.ndim > 2:
            is_coupled = reading.options.column_layout == "variables"
            path = (*leaf.scope, f"{leaf.name or 'u'}{number}") if is_coupled else (*path, number)
        yield replace(leaf, path=path, values=matrix if is_first else matrix.T)


def _stacking_side(
    leaf: Leaf, time: _Axis | None, space: _Axis | None, axes: Sequence[_Axis], reading: Reading
) -> int:
    shape = leaf.values.shape
    lengths = list(shape)
    for axis in filter(None, (time, space)):
        lengths.remove(len(axis.values))
    others = [one for one in axes if one.is_place and one.may_be_place and one is not space]
    other_names = {one.leaf.name for one in others if len(one.values) in lengths}
    if len(shape) > 3 or other_names - {space and space.leaf.name}:
        raise reading.refusal(f"'{leaf.name}' has more than one place axis, and {ONE_DIMENSION}.")
    if reading.options.column_layout != "variables":
        reading.note(
            "field-stack",
            f"each matrix in '{leaf.name}' is read as an experiment. If they are coupled fields, "
            "set Column layout to variables.",
        )
    return shape.index(min(lengths))


def _table(
    time: _Axis | None,
    space: _Axis | None,
    planes: list[Leaf],
    clock: Clock | None,
    reading: Reading,
) -> Table:
    shape = planes[0].values.shape
    own_time = time.field() if time else None
    if clock and not (time or reading.options.t_range or reading.options.time_step):
        reading.note("time-step", f"the times are taken from '{clock.source}'.")
        own_time = Field("t", "t", clock.start + clock.step * np.arange(shape[0]), unit=clock.unit)
    times, places = complete_axes(own_time, space.field() if space else None, shape, reading)
    reading.chose("space", places.header)
    if space and not space.is_place:
        reading.note(
            "field",
            f"'{places.header}' is taken as the place in a field u(t, x). If not, set Read as to "
            "series.",
        )
    fields = [Field.named(plane.name, plane.values, plane.unit) for plane in planes]
    name = " ".join(map(str, planes[0].scope)) or planes[0].name
    return Table(name, (times, *fields), np.arange(shape[0]) + 1, space=places)

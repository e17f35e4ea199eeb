"""Long tables: the columns that say which dataset or run each row belongs to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gsbl_engine.core.value import Array
from gsbl_engine.io import limits, names
from gsbl_engine.io.reading import Reading, listed
from gsbl_engine.io.table import Field, Table, is_whole
from gsbl_engine.io.timeline import MOSTLY, Timed

_PROBED_ROWS = 5000
_MOST_STACKED_VARIABLES = 12


@dataclass(frozen=True)
class Group:
    """The rows of one dataset, run by run. `label` is '' if the table is not split."""

    label: str
    runs: list[Array]


def find_groups(timed: Timed, reading: Reading) -> tuple[list[Group], list[Field]]:
    """The groups, and the columns that are used up in naming them."""
    table, wanted = timed.table, reading.options.split_by
    chosen = _chosen(table, reading)
    others = [field for field in table.fields if field not in chosen]
    runs = [field for field in others if names.is_run(field.name) and _can_name(field)]
    found = [field for field in others if field not in runs and _names_groups(field, timed)]
    used = chosen + runs + found
    if not used and len(table.numeric) > 1:
        found = [field for field in others if _parts_the_time(field, timed)]
        found *= len(found) < len(others)  # something must be what was measured
        used = [field for field in found if _is_numbering(field)]

    splitting = chosen if wanted else _needed(found)
    codes = _codes(splitting, len(table.rows))
    reading.check_limit(codes.max() + 1, limits.MAX_DATASETS, "datasets")
    run_codes = _codes(runs + found, len(table.rows))
    groups = [
        Group(_label(splitting, rows[0]), [rows[run] for run in _members(run_codes[rows])])
        for rows in _members(codes)
    ]
    reading.chose("split_by", splitting[0].header if splitting else "none")
    if splitting and not chosen:
        reading.note(
            "split",
            f"each value of {listed(field.header for field in splitting)} is read as a dataset of "
            "its own. To keep them together, set Split by to 'none'.",
        )
    return groups, used


def labelled_groups(table: Table, reading: Reading) -> tuple[dict[str, Array], list[Field]]:
    """The rows of each experiment or run that the table names as such, and the naming columns."""
    wanted, chosen = reading.options.split_by, _chosen(table, reading)
    used = chosen + [
        field
        for field in table.fields
        if field not in chosen
        and (names.is_group(field.name) or names.is_run(field.name) or _labels_all(field))
        and _can_name(field)
    ]
    splitting = chosen if wanted else _needed(used)
    members = _members(_codes(splitting, len(table.rows)))
    return {_label(splitting, rows[0]): rows for rows in members}, used


def _chosen(table: Table, reading: Reading) -> list[Field]:
    wanted = reading.options.split_by
    return [table.find(wanted, reading)] if wanted and wanted.casefold() != "none" else []


def _labels_all(field: Field) -> bool:
    return field.kind == "label" and bool(field.filled.all())


def _can_name(field: Field) -> bool:
    """Whether the values are words or whole numbers that recur, if only in merged cells."""
    if field.kind == "number" and not is_whole(field.values):
        return False
    return bool(field.codes.max() <= len(field.values) / 2)


def _names_groups(field: Field, timed: Timed) -> bool:
    if not (field.kind == "label" or names.is_group(field.name)) or not _can_name(field):
        return False
    if field.kind == "label":
        return names.is_group(field.name) or _parts_the_time(field, timed)
    is_switch = field.codes.max() == 1 and not _is_blocked(field) and not _recurs(timed)
    return (names.is_identifier(field.name) and not is_switch) or _parts_the_time(field, timed)


def _is_blocked(field: Field) -> bool:
    """Whether each value fills one stretch of rows."""
    return bool((np.diff(field.codes) >= 0).all())


def _recurs(timed: Timed) -> bool:
    return bool((np.diff(timed.time.values) <= 0).any())


def _parts_the_time(field: Field, timed: Timed) -> bool:
    """Whether the time starts again for each value, in blocks of rows or interleaved."""
    if timed.clock:
        return field.kind == "label" and bool(field.filled.all()) and _is_blocked(field)
    if not _recurs(timed) or len(pd.unique(field.values[:_PROBED_ROWS])) > _PROBED_ROWS / 2:
        return False
    time, codes = timed.time.values, field.codes
    changes = np.diff(codes) != 0
    if not changes.any() or codes.max() >= len(codes) / 2:
        return False
    falls = np.diff(time) < 0
    if falls[changes].mean() > MOSTLY:
        return True
    if field.kind == "number" and falls.any():
        return False
    distinct = np.unique(time)
    times = pd.Series(time).groupby(codes).nunique() / len(distinct)
    return bool(times.min() >= (0.5 if field.kind == "label" else 1) and len(distinct) > 2)


def _is_numbering(field: Field) -> bool:
    """1, 2, 3 only name the groups, but other numbers, such as doses, may serve as inputs."""
    distinct = np.unique(field.values[field.filled])
    return field.kind == "label" or (is_whole(distinct) and bool((np.diff(distinct) == 1).all()))


def _codes(fields: Sequence[Field], length: int) -> Array:
    codes = fields[0].codes if fields else np.zeros(length, int)
    for field in fields[1:]:
        codes = pd.factorize(codes * length + field.codes)[0]
    return codes


def _needed(fields: list[Field]) -> list[Field]:
    """Those columns that each divide the rows further, the finest first."""
    needed: list[Field] = []
    count = 0
    for field in sorted(fields, key=lambda one: -one.codes.max()):
        if (finer := _codes([*needed, field], len(field.values)).max()) > count:
            needed, count = [*needed, field], finer
    return needed


def _members(codes: Array) -> list[Array]:
    if codes.min() == codes.max():
        return [np.arange(len(codes))]
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def _label(fields: Sequence[Field], row: int) -> str:
    return ", ".join(
        f"{field.name or field.header} {field.values[row]:.15g}"
        if field.kind == "number"
        else field.values[row] or "(empty)"
        for field in fields
    )


def unstack(timed: Timed, reading: Reading) -> Timed:
    """Turn the columns 'variable' and 'value' into one column for each variable."""
    table, options = timed.table, reading.options
    values = [field for field in table.numeric if not names.is_run(field.name)]
    values = [field for field in values if not names.is_group(field.name)]
    keys = [one for one in table.fields if one.kind == "label" and names.is_variable(one.name)]
    if len(values) != 1 or not keys or (options.split_by or "").strip() == keys[0].header:
        return timed
    labels = [label for label in pd.unique(keys[0].values) if label]
    if not 1 < len(labels) <= _MOST_STACKED_VARIABLES:
        return timed
    reading.note(
        "unstacked",
        f"{listed(labels)} in '{keys[0].header}' are read as variables. If they are separate "
        f"experiments, set Split by to '{keys[0].header}'.",
    )
    spread = [
        Field.named(label, np.where(keys[0].values == label, values[0].values, np.nan))
        for label in labels
    ]
    rest = table.without([keys[0], values[0]])
    return replace(timed, table=replace(rest, fields=(*rest.fields, *spread)), staggered=True)

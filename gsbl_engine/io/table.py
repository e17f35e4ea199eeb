"""A table as it stands in a file, whatever the format: named columns of equal length."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal
from unicodedata import normalize

import numpy as np
import pandas as pd

from gsbl_engine.core.expression import make_symbol
from gsbl_engine.core.value import Array
from gsbl_engine.io import names
from gsbl_engine.io.reading import Reading, listed


@dataclass(frozen=True, eq=False)
class Field:
    """One column. Numbers are floats, with NaN for a gap; the other kinds are strings, with ''.

    `header` is the name as written, and `name` is that without its unit, or '' if the file gives
    none. `heading` stands above several columns. `flaw` is the row and text of the first cell
    that does not belong. `is_dataset` marks a column that holds one subject or well. `column`
    counts from the left of the sheet.
    """

    header: str
    name: str
    values: Array
    kind: Literal["number", "stamp", "label"] = "number"
    unit: str = ""
    heading: str = ""
    flaw: tuple[int, str] | None = None
    is_dataset: bool = False
    column: int = 0

    @classmethod
    def named(cls, header: str, values: Array, unit: str = "") -> Field:
        name, own_unit = names.split_unit(header)
        kind: Literal["number", "label"] = "label" if values.dtype == object else "number"
        return cls(header, name, values, kind, own_unit or unit)

    @property
    def filled(self) -> Array:
        return ~np.isnan(self.values) if self.kind == "number" else self.values != ""

    @cached_property
    def codes(self) -> Array:
        """The values numbered in order of appearance, as they would name groups.

        Labels must differ by more than case or a full stop. Where most cells are empty, as under
        merged cells, each repeats the one above it.
        """
        codes, distinct = pd.factorize(self.values)
        if self.kind != "number":
            keys = [normalize("NFKC", text).casefold().rstrip(".") or None for text in distinct]
            codes = pd.factorize(np.array(keys, object))[0][codes]
        empty = codes < 0
        if empty.mean() >= 0.5:
            codes = codes[np.maximum.accumulate(np.where(empty, 0, np.arange(len(codes))))]
        return pd.factorize(codes)[0] if empty.any() else codes

    @property
    def time_rank(self) -> int:
        if self.kind == "label":
            return 0
        return max(names.time_rank(self.name), 2 * (self.kind == "stamp"))

    def take(self, rows: Array | slice) -> Field:
        return replace(self, values=self.values[rows])


@dataclass(frozen=True)
class Clock:
    """Even sampling, as the file states it. `source` quotes the statement if it was a guess."""

    step: float
    start: float = 0.0
    unit: str = ""
    source: str = ""


@dataclass(frozen=True, eq=False)
class Table:
    """`rows` gives the number in the file, from 1, of each row (each column, if `across`).

    `lines` are the file's rows that hold the table's names and values. `remarks` are the kind and
    text of notices that are due if this table is read; `misfit` is the row and cause of an error.
    `unfilled` names the columns that have no values, which are not among the fields.
    A `padded` table does not fill its sheet. With `space`, the first column is the time and each
    other one holds (times, places).
    """

    name: str
    fields: tuple[Field, ...]
    rows: Array
    sheet: str = ""
    lines: Array | None = None
    header_row: int = 0
    across: bool = False
    clock: Clock | None = None
    remarks: tuple[tuple[str, str], ...] = ()
    misfit: tuple[int, str] | None = None
    unfilled: tuple[str, ...] = ()
    padded: bool = False
    space: Field | None = None

    def take(self, rows: Array | slice) -> Table:
        fields = tuple(field.take(rows) for field in self.fields)
        return replace(self, fields=fields, rows=self.rows[rows])

    def without(self, fields: Iterable[Field]) -> Table:
        dropped = set(fields)
        return replace(self, fields=tuple(one for one in self.fields if one not in dropped))

    @property
    def numeric(self) -> list[Field]:
        return [field for field in self.fields if field.kind == "number"]

    def place(self, row: int) -> str:
        return f"{'column' if self.across else 'row'} {row}"

    def find(self, wanted: str, reading: Reading) -> Field:
        """The column that an option names, by its header, name, symbol or number."""
        for fold in (str, str.casefold):
            for field in self.fields:
                spellings = (field.header, field.name, make_symbol(field.name))
                if fold(wanted.strip()) in map(fold, spellings):
                    return field
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.fields):
            return self.fields[int(wanted) - 1]
        known = listed((field.header for field in self.fields), 12)
        raise reading.refusal(f"there is no column '{wanted}'. The columns are {known}.")


def rising_share(values: Array) -> float:
    """The share of the steps between filled cells that go up, among those that move at all."""
    steps = np.diff(values[~np.isnan(values)])
    return int(np.count_nonzero(steps > 0)) / (int(np.count_nonzero(steps)) or 1)


def is_monotone(values: Array) -> bool:
    steps = np.diff(values)
    return len(steps) > 1 and bool((steps > 0).all() or (steps < 0).all())


def is_whole(values: Array) -> bool:
    return not (np.abs(values - np.round(values)) > 0).any()

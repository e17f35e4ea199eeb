"""The cells of a text file or a sheet, each with its kind, before any table is found in them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gsbl_engine.core.reading import ReadOptions
from gsbl_engine.core.value import Array
from gsbl_engine.io import cells
from gsbl_engine.io.cells import EMPTY, FAULT, NUMBER, STAMP

_SAMPLED_CELLS = 100
_SHARE_THAT_OVERRULES = 0.2
_ZEROED = str.maketrans("123456789", "0" * 9)


@dataclass
class Grid:
    """`kinds`, `numbers` and `texts` are (rows, columns). A plain number has no text.

    In a text, `widths` counts the cells of each row, and `spaced` says that spaces delimit them.
    """

    sheet: str
    kinds: Array
    numbers: Array
    texts: Array
    widths: Array | None = None
    spaced: bool = False

    @classmethod
    def empty(cls, sheet: str, rows: int, columns: int) -> Grid:
        shape = (columns, rows)  # transposed, so that each column is contiguous
        kinds, numbers = np.zeros(shape, np.uint8), np.full(shape, np.nan)
        return cls(sheet, kinds.T, numbers.T, np.empty(shape, object).T)

    def transposed(self, rows: slice) -> Grid:
        return Grid(self.sheet, self.kinds[rows].T, self.numbers[rows].T, self.texts[rows].T)

    def text(self, row: int, column: int) -> str:
        if self.kinds[row, column] == NUMBER:
            return f"{self.numbers[row, column]:.15g}"
        return self.texts[row, column] or ""

    def row(self, row: int) -> list[str]:
        return [self.text(row, column) for column in range(self.kinds.shape[1])]

    def put_numbers(self, rows: slice | Array, column: int, values: Array) -> None:
        self.kinds[rows, column] = ~np.isnan(values) * np.uint8(NUMBER)
        self.numbers[rows, column] = values
        if (infinite := np.isinf(values)).any():
            self.kinds[rows, column] = np.where(infinite, FAULT, self.kinds[rows, column])
            self.numbers[rows, column] = np.where(infinite, np.nan, values)
            self.texts[rows, column] = np.where(infinite, "inf", "")

    def put_texts(
        self, rows: slice | Array, column: int, texts: Array, decimal: str, options: ReadOptions
    ) -> None:
        """Parse strings, or NaN for none, into part of a column. `decimal` is the file's mark."""
        if _all_stamps(texts) and not any(map(cells.is_stamp, options.missing)):
            self.kinds[rows, column], self.texts[rows, column] = STAMP, texts
            return
        codes, distinct = pd.factorize(texts)
        tidied = [*(cells.tidy(str(text)) for text in distinct), ""]  # the code of NaN is -1
        decimal = options.decimal or _own_decimal(tidied[:-1]) or decimal
        parsed = [cells.read_cell(text, decimal, options.missing) for text in tidied]
        kinds, numbers = np.array(parsed).T
        self.kinds[rows, column] = kinds.astype(np.uint8)[codes]
        self.numbers[rows, column] = numbers[codes]
        self.texts[rows, column] = np.array(tidied, object)[codes]

    def blank(self, missing: Sequence[str]) -> None:
        """Empty the cells that hold a number which stands for no value."""
        for text in missing:
            gaps = self.numbers == cells.read_cell(text, "point")[1]
            self.kinds[gaps], self.numbers[gaps] = EMPTY, np.nan


def _all_stamps(texts: Array) -> bool:
    """A million times have only a few shapes, so those are matched instead."""
    if not len(texts) or not cells.is_stamp(str(texts[0])) or pd.isna(texts).any():
        return False
    shapes = ("\0".join(texts.tolist()) + "\0").translate(_ZEROED)
    first = shapes[: len(texts[0]) + 1]
    return shapes == first * len(texts) or all(map(cells.is_stamp, set(shapes[:-1].split("\0"))))


def _own_decimal(texts: list[str]) -> str | None:
    """Some loggers write the time with one mark and the values with the other."""
    sample = texts[:: len(texts) // _SAMPLED_CELLS + 1]
    for mark, count in cells.decimal_votes(sample).most_common(1):
        if count > _SHARE_THAT_OVERRULES * len(sample):
            return mark
    return None

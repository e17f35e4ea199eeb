"""The delimiter and the decimal mark, judged from a sample of lines."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from functools import partial

from gsbl_engine.io import cells
from gsbl_engine.io.reading import Reading

# In order of preference, where two explain the text equally well.
DELIMITERS = {"comma": ",", "tab": "\t", "semicolon": ";", "bar": "|", "space": " "}
COMMENT = re.compile(r"\s*(?:#(?![\w/]+[!?]|N/A)|%|//)+\s*")
_SAMPLED_CELLS = 60
_DIALECTS = {
    name: csv.reader([], delimiter=mark, skipinitialspace=True).dialect
    for name, mark in DELIMITERS.items()
}


def split(line: str, delimiter: str) -> list[str]:
    if delimiter == "space":
        line = " ".join(line.split())
    row = next(csv.reader([line], _DIALECTS[delimiter]), [])
    return list(map(cells.tidy, row[:_SAMPLED_CELLS]))


def find_delimiter(lines: Sequence[str]) -> str:
    """The delimiter that leaves the most characters inside numbers and times."""
    text = "".join(lines)
    rivals = [name for name, mark in DELIMITERS.items() if name == "comma" or mark in text]
    best = max(rivals, key=partial(_explained, lines)) if rivals[1:] else "comma"
    return "tab" if best == "comma" and _is_one_column(lines) else best


def _explained(lines: Sequence[str], delimiter: str) -> float:
    mark = DELIMITERS[delimiter]
    rows = [split(line, delimiter) for line in lines if mark in line and not COMMENT.match(line)]
    count = sum(len(cell) + 1 for row in rows if row[1:] for cell in row if cells.is_value(cell))
    return count / 2 if delimiter == "space" else count  # it also cuts the 1 out of 'Ball 1'


def _is_one_column(lines: Sequence[str]) -> bool:
    """Whether one name heads numbers such as 1,5, which would otherwise pass for two columns."""
    words = (line for line in lines if line.strip() and not cells.is_value(line.strip()))
    first = next(words, ",")
    return "," not in first and not any("," in line for line in words)


def find_decimal(rows: Sequence[Sequence[str]], delimiter: str | None, reading: Reading) -> str:
    """The decimal mark of most numbers in `rows`, which are tidy cells."""
    decimal = reading.options.decimal or _guess_decimal(rows, delimiter, reading)
    reading.chose("decimal", decimal)
    return decimal


def _guess_decimal(rows: Sequence[Sequence[str]], delimiter: str | None, reading: Reading) -> str:
    data = [row for row in rows if 2 * sum(map(cells.is_value, row)) > sum(map(bool, row))]
    sample = [cell for row in data or rows for cell in row]
    if votes := cells.decimal_votes(sample):
        return votes.most_common(1)[0][0]
    doubtful = next(filter(cells.is_ambiguous, sample), None)
    if doubtful is None or ("," not in doubtful and delimiter != "semicolon"):
        return "point"
    if delimiter == "comma":  # where commas part the cells, one within a number marks thousands
        value = cells.read_cell(doubtful, "point")[1]
        reading.note("decimal", f"'{doubtful}' is read as {value:g}. If not, set Decimal mark.")
        return "point"
    raise reading.refusal(
        f"the mark in '{doubtful}' may be for decimals or thousands. Set Decimal mark."
    )

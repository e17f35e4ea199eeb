"""What the text of one cell holds: a number, a clock time or date, a gap, or words."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache

# Kinds of cell. FAULT is a failed value, such as #DIV/0!. QUANTITY is a number with its unit.
EMPTY, FAULT, TEXT, NUMBER, QUANTITY, STAMP = range(6)

GAPS = ("NaN", "nan", "NAN", "NA", "N/A", "n/a", "null", "NULL", "#N/A")
_GAP = re.compile(r"(?i)|[-+]?nan|nat|n[./]?[ad]\.?|#n/?a|null|missing|[-–—.*]+|\?")
_FAULT = re.compile(
    r"(?i)[-+]?(inf(inity)?|∞)|#[\w/]+[!?]|#{3,}|\?{2,}|ovrflw|over(flow)?|err(or)?"
)

CLOCK = r"(\d+):(\d\d?(?:[.,]\d+)?)(?::(\d\d?(?:[.,]\d+)?))? ?([AaPp]\.?[Mm]\.?)?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)|\d{4}-[01]\d"
    rf"|\d\d?[- ]{_MONTH}[- ,]+(?:\d{{4}}|\d\d)|{_MONTH}[- ](?:\d\d?,? )?\d{{4}}"
)
_SPAN = r"\d+(?:\.\d+)? ?(?:d|days?|h|min|m|s)"
DURATION = rf"{_SPAN}(?: ?{_SPAN})+|\d+ ?d(?:ays?)?,? \d+:\d\d:\d\d(?:\.\d+)?"
_ZONE = r" ?(?:Z|UTC|GMT)?(?:[-+]\d\d(?::?\d\d)?)?"
is_stamp = re.compile(rf"(?:{DATE})(?:,?[T ]+{CLOCK}{_ZONE})?|{CLOCK}|{DURATION}").fullmatch

_UNIT = r"(?P<unit>(?:[^\W\d_]|[%°‰])[\w/%°^·]{0,11})"
_SIGNS = str.maketrans("−–‐", "---")
_INVISIBLE = re.compile(r"[\ufeff\u200b\x1a]|\x1b\[[\d;]*m")
_TIMES_TEN = re.compile(r" ?(?:[×·] ?10\^?|[x*] ?10\^)(?=[-+]?\d)")
_NOT_DIGITS = re.compile(r"\D")


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:(?:[{thousands} '’]\d{{3}})+|(?:,\d\d)+,\d{{3}})|\d+"
    digits = rf"(?P<whole>{whole}|(?=[{decimal}]\d))(?:[{decimal}](?P<part>\d*))?"
    return re.compile(rf"(?P<sign>[-+]?){digits}(?:[eEdD](?P<power>[-+]?\d+))?(?: ?{_UNIT})?")


_NUMBERS = {"point": _number_pattern(".", ","), "comma": _number_pattern(",", ".")}
_is_plain = {
    name: re.compile(rf"-?[0-9]{{1,30}}(?:[{mark}][0-9]+)?").fullmatch
    for name, mark in (("point", "."), ("comma", ","))
}
# A number with no mark, or a point that can only be a decimal one: most cells, so they skip the
# slow patterns.
_is_simple = re.compile(
    r"-?(?:[0-9]+(?:\.(?:[0-9]{4,}|[0-9]{1,2}))?|0\.[0-9]{3})(?:[eE][-+]?[0-9]+)?"
).fullmatch


def tidy(cell: str) -> str:
    if cell.isprintable() and " " not in cell:
        return cell
    return " ".join(_INVISIBLE.sub("", cell).split())


@lru_cache(maxsize=1 << 14)
def _match(cell: str, decimal: str) -> re.Match[str] | None:
    text = unicodedata.normalize("NFKC", cell).translate(_SIGNS).partition(" #")[0].lstrip("'")
    text = _TIMES_TEN.sub("e", text)
    if text.endswith("-") or (text.startswith("(") and text.endswith(")")):
        text = "-" + text.removesuffix("-").strip("()")  # as accountants write negatives
    return _NUMBERS[decimal].fullmatch(text)


def read_cell(cell: str, decimal: str, missing: Collection[str] = ()) -> tuple[int, float]:
    """The kind of a tidy cell, and its number (NaN if it has none)."""
    if cell in missing or _GAP.fullmatch(cell):
        return EMPTY, math.nan
    if _is_plain[decimal](cell):
        return NUMBER, float(cell.replace(",", "."))
    if is_stamp(cell):
        return STAMP, math.nan
    if found := _match(cell, decimal):
        whole = _NOT_DIGITS.sub("", found["whole"]) or "0"
        value = float(f"{found['sign']}{whole}.{found['part'] or 0}e{found['power'] or 0}")
        if not math.isfinite(value):
            return FAULT, math.nan
        return QUANTITY if found["unit"] else NUMBER, value
    return FAULT if _FAULT.fullmatch(cell) else TEXT, math.nan


def unit_of(cell: str) -> str:
    found = _match(cell, "point") or _match(cell, "comma")
    return (found and found["unit"]) or ""


def is_value(cell: str) -> bool:
    """Whether a tidy cell is a time, or a number with either decimal mark."""
    return bool(
        _is_simple(cell) or is_stamp(cell) or _match(cell, "point") or _match(cell, "comma")
    )


def decimal_votes(cells: Iterable[str]) -> Counter[str]:
    """Count the cells that are numbers with one decimal mark only: 1,5 is, but 1,500 is not."""
    return Counter(filter(None, map(_only_mark, cells)))


def _only_mark(cell: str) -> str:
    if _is_simple(cell):
        return "point" if "." in cell else ""
    marks = [mark for mark in _NUMBERS if _match(cell, mark)]
    return marks[0] if len(marks) == 1 and not is_stamp(cell) else ""


def is_ambiguous(cell: str) -> bool:
    """Whether the cell's value depends on the decimal mark, as that of 1,500 does."""
    (_, point), (_, comma) = (read_cell(cell, mark) for mark in _NUMBERS)
    return abs(point - comma) > 0

"""The sampling step, where a file states it beside its values instead of giving the times."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gsbl_engine.io.names import SECONDS
from gsbl_engine.io.table import Clock

_STEP = (
    r"(?:x ?)?increment|delta(?: ?[xt])?|dt|ts|time ?step|(?:(?:sampl\w+|log\w*|time) ?)?interval"
)
_STEP += r"|sampl\w+ ?(?:period|time)"
_RATE = r"fs|(?:sampl\w+|scan|frame|acquisition) ?(?:rate|freq\w*)|fps"
_START = r"x0|t0|start"
# Spaces also part the cells of a line, so they group digits only before a unit.
_NUMBER = r"[1-9]\d{0,2}(?:(?:,\d{3})+(?:\.\d+)?|(?: \d{3})+(?= ?(?:hz|s)))|\d+[.,]?\d*|\.\d+"
_VALUE = rf" ?(?:[(\[](\S+)[)\]])?[ :=]+([-+]?(?:{_NUMBER})(?:e[-+]?\d+)?)(?![\d:.,-]|/\d)"
_VALUE += r" ?((?:(?!per )[^\W\d]+)?(?: ?(?:/|per )[^\W\d]+)?)"
_COUNT = re.compile(r"(?i)([kmg]?)(?:hz|sa?|sps|samples?|scans?|frames?|points?|pts|readings?|1|)")
_PREFIXES = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}


class _Statement(NamedTuple):
    """'6 samples/min' has the `unit` samples, `per` min."""

    value: float
    unit: str
    per: str
    source: str

    @property
    def seconds(self) -> float | None:
        return SECONDS.get(self.unit.casefold())


def stated_clock(statements: Sequence[str], decimal: str = "point") -> Clock | None:
    """The clock given by the first of lines such as 'Sample rate: 2 kHz' or 'dt 0.01'."""
    lines = [unicodedata.normalize("NFKC", line).replace("_", " ") for line in statements]
    if step := next(_find(_STEP, lines, decimal), None):
        scale, start = step.seconds or 1.0, next(_find(_START, lines, decimal), None)
        origin = start.value * (start.seconds or scale) if start else 0.0
        clock = Clock(step.value * scale, origin, "s" if step.seconds else "", step.source)
        return clock if clock.step > 0 else None
    for rate in _find(_RATE, lines, decimal):
        if rate.value > 0 and (period := _period(rate)):
            return Clock(period, 0.0, "s", rate.source)
    return None


def _period(rate: _Statement) -> float | None:
    """In seconds; None for a rate of something else, such as a scan of 50 mV/s."""
    if rate.seconds and not rate.per and not rate.unit.endswith("S"):  # kS and MS count samples
        return rate.value * rate.seconds  # loggers call their step a rate
    count = _COUNT.fullmatch(rate.unit)
    if rate.per and not (count and rate.per in SECONDS):
        return None
    scale = 1e-3 if rate.unit == "mHz" else _PREFIXES[count[1].lower() if count else ""]
    return SECONDS.get(rate.per, 1.0) / (rate.value * scale)


def _find(key: str, lines: Sequence[str], decimal: str) -> Iterator[_Statement]:
    for line in lines:
        if found := re.search(rf"(?i)\b(?:{key}){_VALUE}", line):
            unit, _, per = (found[1] or found[3]).replace("per ", "/").partition("/")
            value = _number(found[2].replace(" ", ""), decimal)
            yield _Statement(value, unit.strip(), per.casefold(), found[0].strip())


def _number(text: str, decimal: str) -> float:
    """The file's own decimal mark settles what 1,000 means."""
    is_grouped = re.match(r"[-+]?[1-9]\d{0,2},\d{3}(?!\d)", text)
    if is_grouped and (decimal == "point" or "." in text or text.count(",") > 1):
        return float(text.replace(",", ""))
    return float(text.replace(",", "."))

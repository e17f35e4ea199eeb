"""The record of reading one file: its options, the guesses made and the notices that they earn."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from gsbl_engine.core import wording
from gsbl_engine.core.notices import InputError, Notice
from gsbl_engine.core.progress import Cancelled, Reporter
from gsbl_engine.core.reading import ReadOptions
from gsbl_engine.io import limits

SHOWN_ROWS = 1000
SHOWN_WIDTH = 400


@dataclass
class Reading:
    """`chosen` maps option names to the values in effect, whether given or guessed.

    `raw` holds the first rows of each sheet as text, so that they can be shown even if they cannot
    be parsed. `part` names the table being read, where the file has several. `unfilled` are the
    names of columns without values.
    """

    name: str
    options: ReadOptions
    reporter: Reporter
    part: str = ""
    notices: list[Notice] = field(default_factory=list)
    chosen: dict[str, Any] = field(default_factory=dict)
    raw: dict[str, list[str]] = field(default_factory=dict)
    unfilled: set[str] = field(default_factory=set)

    def note(self, kind: str, text: str) -> None:
        notice = Notice(kind, f"{self.name}: {text}")
        if notice not in self.notices:
            self.notices.append(notice)

    def chose(self, option: str, value: Any) -> None:
        self.chosen.setdefault(option, value)

    def keep_raw(self, sheet: str, lines: Iterable[str]) -> None:
        numbered = zip(range(SHOWN_ROWS), lines, strict=False)
        self.raw[sheet] = [line[:SHOWN_WIDTH] for _, line in numbered]

    def refusal(self, text: str, place: str = "") -> InputError:
        return InputError(f"{', '.join(filter(None, (self.name, self.part, place)))}: {text}")

    def check_size(self, rows: int, columns: int) -> None:
        self.check_limit(rows, limits.MAX_ROWS, "rows")
        self.check_limit(columns, limits.MAX_COLUMNS, "columns")
        self.check_limit(rows * columns, limits.MAX_CELLS, "cells")

    def check_limit(self, count: int, limit: int, what: str) -> None:
        if count > limit:
            raise self.refusal(f"it has {count:,} {what}, and the limit is {limit:,}.")

    @contextmanager
    def opening(self, kind: str) -> Iterator[None]:
        """Turn whatever a format's library raises on a damaged file into one plain message."""
        try:
            yield
        except (InputError, Cancelled):
            raise
        except Exception as error:
            cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
            raise self.refusal(f"it cannot be read as {kind} ({cause}).") from error


def listed(names: Iterable[str], most: int = 6) -> str:
    """'a', 'b' and 3 more."""
    quoted = [f"'{name[:60]}'" for name in names]
    if len(quoted) > most:
        quoted[most - 1 :] = [f"{len(quoted) - most + 1} more"]
    return wording.listed(quoted)

"""Likely terms that some other candidate could stand in for."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gsbl_engine.core.notices import Notice
from gsbl_engine.core.terms import Term
from gsbl_engine.core.value import Array
from gsbl_engine.library.candidates import Library

_COLLINEAR, _IDENTICAL = 0.999, 1 - 1e-9
_LIKELY = 0.1
_MOST_POINTS = 2000


@dataclass(frozen=True)
class LookAlike:
    """`other` is proportional to `term` in every dataset. The two are `inseparable` if they are
    identical, or are different causes: then any choice between them rests on their noise."""

    term: Term
    other: Term
    inseparable: bool

    def __str__(self) -> str:
        return f"{self.term} and {self.other}"


def look_alikes(
    library: Library, inclusion: dict[str, float], points: list[Array]
) -> list[LookAlike]:
    """`points` holds each dataset's arguments of the terms."""
    is_likely = np.array([inclusion[label] > _LIKELY for label in library.labels], dtype=bool)
    likely = np.flatnonzero(is_likely & library.is_optional)
    likeness = np.ones((len(likely), len(library)))
    for own in points:
        values = np.nan_to_num(library.values(own[:: 1 + len(own) // _MOST_POINTS]), False, 0, 0, 0)
        likeness = np.minimum(likeness, _likeness(values, likely))
        if np.count_nonzero(likeness > _COLLINEAR) <= len(likely):
            return []
    found: dict[frozenset[Term], LookAlike] = {}
    for column, row in zip(likely, likeness, strict=True):
        chosen, pairs = library.candidates[column], []
        for k in np.argsort(-row)[: np.count_nonzero(row > _COLLINEAR)]:
            other = library.candidates[k]
            if other.equation == chosen.equation and other.term != chosen.term and not other.inner:
                is_same = row[k] > _IDENTICAL or not chosen.term.symbols & other.term.symbols
                pairs.append(LookAlike(chosen.term, other.term, bool(is_same)))
        if pair := max(pairs, key=lambda one: one.inseparable, default=None):
            found.setdefault(frozenset((pair.term, pair.other)), pair)
    return list(found.values())


def _likeness(values: Array, rows: Array) -> Array:
    """The lesser of two columns' cosine and their correlation; for constants, the cosine."""
    size, centred = np.linalg.norm(values, axis=0), values - values.mean(axis=0)
    spread = np.linalg.norm(centred, axis=0)
    cosine, correlation = (
        np.abs(unit[:, rows].T @ unit)
        for unit in (values / np.maximum(size, 1e-300), centred / np.maximum(spread, 1e-300))
    )
    is_constant = spread <= 1e-9 * size
    return np.where(
        np.outer(is_constant[rows], is_constant), cosine, np.minimum(cosine, correlation)
    )


def collinearity_notices(pairs: list[LookAlike]) -> tuple[Notice, ...]:
    if not pairs:
        return ()
    text = (
        f"These terms are nearly collinear over the data: {'; '.join(map(str, pairs))}. A wider "
        "range of conditions would tell them apart."
    )
    return (Notice("collinear-terms", text),)

"""Cutting a library that is too large for the joint search down to a short list for each equation.

The smoother's derivatives are regressed on the terms, one equation at a time. Their error is not
white, so no evidence is trusted here: the assumed noise falls until the list is full.
"""

from __future__ import annotations

import numpy as np

from gsbl_engine.core.notices import Notice
from gsbl_engine.core.problem import Problem
from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.terms import Term, complexity
from gsbl_engine.core.value import Array
from gsbl_engine.library.build import MAX_COEFFICIENTS
from gsbl_engine.library.candidates import Library
from gsbl_engine.likelihood.grid import Grid
from gsbl_engine.regression.pooling import DATASETS_APART
from gsbl_engine.regression.sbl import solve
from gsbl_engine.search.term_prior import term_cost

_KEPT_IN_ALL, _KEPT_OF_AN_EQUATION = 160, (8, 30)
_NODES_AT_ONCE = 2000
_NOISE_SHARES = np.geomspace(1, 1e-8, 55)  # of the derivative's sum of squares
_TOLERANCE = 0.1  # in log evidence


def screened(
    library: Library, grid: Grid, reporter: Reporter
) -> tuple[Library, tuple[Notice, ...]]:
    """The library itself, if it is small enough. Required terms and terms with a parameter inside
    always stay."""
    if len(library) <= MAX_COEFFICIENTS:
        return library, ()
    library, notices = library.defined_at(grid.points)
    places = [place for one in library.candidates if not one.inner for place, _ in one.places]
    terms = list(dict.fromkeys(term for _, term in (*places, *library.fixed)))
    column = {term: k for k, term in enumerate(terms)}
    gram, equations = _gram(library, terms, grid, reporter), len(library.sides)
    degrees = np.array([max(complexity(term), 1) for term in terms])
    prices = term_cost(degrees, np.searchsorted(np.sort(degrees), degrees, side="right"))

    cost = np.full((equations, len(terms)), np.inf)
    for equation, term in library.fixed:
        cost[equation, column[term]] = -np.inf
    for one in library.candidates:
        for (equation, term), _ in () if one.inner else one.places:
            cost[equation, column[term]] = -np.inf if one.required else prices[column[term]]
    room, kept = int(np.clip(_KEPT_IN_ALL // equations, *_KEPT_OF_AN_EQUATION)), []
    for equation in range(equations):
        reporter.update(equation, equations, "Screening the terms")
        own = np.r_[: len(terms), len(terms) + equation]
        kept.append(_short_list(gram[:, own[:, None], own], cost[equation], room))
    shorter = library.narrowed(
        bool(one.required or one.term.symbols & library.centres.keys())
        or column[one.term] in kept[one.equation]
        for one in library.candidates
    )
    text = (
        f"The library has {len(library):,} candidates, so each equation was first screened on "
        f"smoothed derivatives, and {len(shorter):,} were compared in full. A faint term can be "
        "lost that way; require any that you expect."
    )
    return shorter, (*notices, Notice("screened-library", text))


def _gram(library: Library, terms: list[Term], grid: Grid, reporter: Reporter) -> Array:
    """Of the terms and then every equation's derivative, for each dataset or for all as one."""
    datasets, arguments = len(grid.spreads), grid.arguments(grid.guess)
    bounds = grid.bounds if datasets <= DATASETS_APART else grid.bounds[[0, -1]]
    gram = np.zeros((len(bounds) - 1, *[len(terms) + grid.rates.shape[1]] * 2))
    for total, first, last in zip(gram, bounds, bounds[1:], strict=False):
        for start in range(first, last, _NODES_AT_ONCE):
            reporter.check()
            rows = slice(start, min(start + _NODES_AT_ONCE, last))
            table = np.hstack([library.evaluated(terms, arguments[rows]), grid.rates[rows]])
            table = np.nan_to_num(table, False, 0, 0, 0)
            total += table.T @ table
    return gram


def _short_list(gram: Array, cost: Array, room: int) -> set[int]:
    """The last selection that has room, besides the terms that must stay."""
    size = np.sqrt(np.einsum("gii->i", gram)).clip(1e-150)
    unit, origin = gram / size / size[:, None], np.zeros((len(gram), len(cost)))
    is_forced = cost == -np.inf
    variance = is_forced.astype(float)
    for share in _NOISE_SHARES:
        prior = solve(Problem(unit / share, origin), cost, variance, _TOLERANCE, 4 * room).prior
        if len(prior.support) > room + is_forced.sum() and (variance > 0).sum() > is_forced.sum():
            break
        variance = np.zeros(len(cost))
        variance[prior.support] = prior.own
    return set(np.flatnonzero(variance).tolist())

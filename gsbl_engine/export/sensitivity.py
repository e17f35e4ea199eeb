"""Sensitivities in words, as printed tables and as JSON."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import indent
from typing import Any

import numpy as np

from gsbl_engine.core.result import Result
from gsbl_engine.core.sensitivity import Dependence, Indices, Sampling, Sensitivity, Shares
from gsbl_engine.export.equations import aligned

TITLES = {
    "first": "First-order",
    "total": "Total",
    "shapley": "Shapley",
    "second": "Second-order",
}
_PAIRS_PRINTED = 3
_SMALLEST_PAIR_PRINTED = 0.01


@dataclass(frozen=True)
class Measure:
    """One kind of index, with the inputs that each of its shares belongs to."""

    key: str
    shares: Shares
    sampling: Sampling
    members: tuple[tuple[str, ...], ...]

    @property
    def title(self) -> str:
        return f"{TITLES[self.key]} {'effect' if self.key == 'shapley' else 'index'}"

    @property
    def names(self) -> list[str]:
        return [" & ".join(one) for one in self.members]

    def ranked(self, state: int) -> list[int]:
        """The places of the shares, largest first."""
        return np.argsort(-self.shares.summed[state], kind="stable").tolist()

    def text(self, state: int, k: int) -> str:
        share, margin = self.shares.summed[state, k], self.shares.margin[state, k]
        if not np.isfinite(share):
            return "undefined"
        return f"{share:z.3f} ± " + (f"{margin:.3f}" if np.isfinite(margin) else "?")


def measures(indices: Indices) -> dict[str, Measure]:
    """Those of single inputs, and then that of pairs."""
    sobol, shapley, names = indices.sobol, indices.shapley, indices.inputs
    singles = tuple((name,) for name in names)
    pairs = tuple((names[i], names[k]) for i, k in indices.pairs)
    made = [
        Measure("first", sobol.first, sobol.sampling, singles),
        Measure("total", sobol.total, sobol.sampling, singles),
        shapley and Measure("shapley", shapley.effects, shapley.sampling, singles),
        Measure("second", sobol.second, sobol.sampling, pairs),
    ]
    return {one.key: one for one in made if one}


def indices_of(result: Result, dataset: int | None = None) -> list[Indices]:
    found = result.sensitivity.indices if result.sensitivity else ()
    return [one for one in found if dataset in (None, one.dataset)]


def dependence_of(result: Result, dataset: int | None = None) -> list[Dependence]:
    found = result.sensitivity.dependence if result.sensitivity else ()
    return [one for one in found if dataset in (None, one.dataset)]


def level_text(level: float) -> str:
    return f"{100 * level:g} %"


def sampling_text(made: Sampling) -> str:
    if not made.failed:
        return f"{made.samples:,} base samples, no solve failed"
    failed = f"{made.failed:,} of {made.solves:,} solves failed"
    return f"{failed}, leaving {made.kept:,} of {made.samples:,} base samples"


def draws_text(compared: Dependence) -> str:
    apart, joint = compared.independent, compared.dependent
    failed = f"{apart.failed:,} and {joint.failed:,}" if apart.failed + joint.failed else "none"
    return f"{apart.draws:,} draws under each law, {failed} failed"


def ratio_text(compared: Dependence, state: int) -> str:
    def number(value: float) -> str:
        return f"{value:,.0f}" if 100 <= value < 1e6 else f"{value:#.3g}"

    ratio, (low, high) = compared.ratio[state], compared.interval[:, state]
    if not np.isfinite(ratio):
        return "undefined"
    return number(ratio) + (f" ({number(low)} to {number(high)})" if np.isfinite(high) else "")


def sensitivity_text(result: Result) -> str:
    """What the command line prints, or "" if there is nothing."""
    if (found := result.sensitivity) is None:
        return ""
    blocks = [block for one in found.indices for block in _index_blocks(one)]
    return "\n\n".join([*blocks, *_dependence_blocks(found)])


def index_table(indices: Indices) -> list[list[str]]:
    """A header, and then each state's inputs, the weightiest first."""
    *singles, _ = measures(indices).values()
    rows = [
        [state, indices.inputs[k], *(one.text(j, k) for one in singles)]
        for j, state in enumerate(indices.states)
        for k in singles[-1].ranked(j)
    ]
    return [["state", "input", *(TITLES[one.key].lower() for one in singles)], *rows]


def _index_blocks(indices: Indices) -> Iterator[str]:
    *singles, second = measures(indices).values()
    pairs = [["state", "pair", "second-order"]]
    for j, state in enumerate(indices.states):
        floor = np.fmax(second.shares.margin[j], _SMALLEST_PAIR_PRINTED)
        clear = [k for k in second.ranked(j) if second.shares.summed[j, k] > floor[k]]
        pairs += [[state, second.names[k], second.text(j, k)] for k in clear[:_PAIRS_PRINTED]]
    lines = [
        f"{what} under the {one.sampling.law}: {sampling_text(one.sampling)}."
        for what, one in (("Sobol indices", second), ("Shapley effects", singles[-1]))
    ]
    lines.append(aligned(index_table(indices)))
    lines.append(aligned(pairs) if pairs[1:] else "No pair clearly interacts.")
    title = f"Shares of the variance in {indices.name}, with {level_text(indices.level)} intervals"
    yield f"{title}\n" + indent("\n".join(lines), "  ")


def _dependence_blocks(found: Sensitivity) -> Iterator[str]:
    if not found.dependence:
        return
    first = found.dependence[0]
    rows = [
        [one.name, state, ratio_text(one, j), draws_text(one)]
        for one in found.dependence
        for j, state in enumerate(one.states)
    ]
    table = aligned([["dataset", "state", f"ratio ({level_text(first.level)})", "draws"], *rows])
    title = f"Variance under the {first.independent.law} over that under the {first.dependent.law}"
    yield f"{title} (Eq. 7)\n" + indent(f"{table}\n{found.conclusion}", "  ")


def sensitivity_summary(result: Result) -> dict[str, Any]:
    """The fields `sensitivity` and `dependence` of the JSON, for those that were asked for."""
    found, fields = result.sensitivity, dict[str, Any]()
    if found and result.settings.sobol:
        fields["sensitivity"] = [
            _indices(one, j) for one in found.indices for j in range(len(one.states))
        ]
    if found and found.dependence:
        ratios = [_ratio(one, j) for one in found.dependence for j in range(len(one.states))]
        fields["dependence"] = {"conclusion": found.conclusion, "ratios": ratios}
    return fields


def _indices(indices: Indices, state: int) -> dict[str, Any]:
    each = measures(indices)
    return {
        "dataset": indices.dataset,
        "state": indices.states[state],
        "coefficients": indices.inputs,
        **{key: one.shares.summed[state] for key, one in each.items()},
        "pairs": indices.pairs,
        "margins": {key: one.shares.margin[state] for key, one in each.items()},
        "level": indices.level,
        "sampling": {
            name: vars(one.sampling) | {"variance": one.sampling.variance[state].mean()}
            for name, one in (("sobol", indices.sobol), ("shapley", indices.shapley))
            if one
        },
    }


def _ratio(compared: Dependence, state: int) -> dict[str, Any]:
    return {
        "dataset": compared.dataset,
        "state": compared.states[state],
        "ratio": compared.ratio[state],
        "interval": compared.interval[:, state],
        "level": compared.level,
        "largest_difference": np.abs(compared.difference[state]).max(),
        **{
            name: {
                "law": one.law,
                "draws": one.draws,
                "failed": one.failed,
                "variance": one.variance[state].mean(),
            }
            for name in ("independent", "dependent")
            for one in [getattr(compared, name)]
        },
    }

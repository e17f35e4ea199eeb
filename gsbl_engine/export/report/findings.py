"""The sections of a report that say what was found."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from gsbl_engine.core.model import Model
from gsbl_engine.core.result import Result
from gsbl_engine.export import overview
from gsbl_engine.export.catalogue import exports
from gsbl_engine.export.comparison_text import threshold_table
from gsbl_engine.export.ensemble import origin, percentage
from gsbl_engine.export.equations import equation_lines
from gsbl_engine.export.formats import ExportOptions
from gsbl_engine.export.laws import law_table
from gsbl_engine.export.metrics import metrics_table
from gsbl_engine.export.numbers import with_uncertainty
from gsbl_engine.export.plots.equations import equations
from gsbl_engine.export.report.blocks import Block, Finding, Heading, Items, Picture, Table, Text
from gsbl_engine.export.saving import maker
from gsbl_engine.export.sensitivity import dependence_of, index_table, indices_of, ratio_text
from gsbl_engine.export.symbols import chosen_or_only, coefficient_symbols

_COLUMNS = 4  # of values, in one table
_MOST_ROWS = 60  # in a table that is not of coefficients
_FIGURES = (
    *("prediction", "profiles", "residuals", "held_out", "coefficients", "scores", "thresholds"),
    *("laws", "experiment"),
    *("histograms", "network", "front", "sensitivity", "local_sensitivity", "dependence"),
)
_CROWDED = ("plot_local_sensitivity", "plot_dependence")  # a page holds only one dataset's


def result_section(result: Result) -> Iterator[Block]:
    model = result.model
    yield Finding(result.verdict, result.summary)
    if rival := result.settings.rival:
        yield Text(f"This report shows rival {rival}. The verdict is about the best model.")
    yield Heading("Equations")
    lines = equation_lines(model, chosen_or_only(model, None))
    yield Picture(partial(equations, result), "\n".join(lines), natural=True)
    yield from _coefficients(model)
    yield Table("Typed parameters, ± one standard error", overview.parameter_table(model))
    yield Table("The population of datasets like these", overview.population_table(model))
    if notices := overview.notice_texts(result):
        yield Heading("Notices")
        yield Items(notices)


def checks_section(result: Result) -> Iterator[Block]:
    tables = [
        Table(
            "The likeliest models, by their weight among those fitted", overview.rival_table(result)
        ),
        Table("Predictions of held-out data", overview.held_out_table(result)),
        Table("Against the true equations", metrics_table(result)),
        Table("Laws across experiments", law_table(result)),
        Table("Thresholds", threshold_table(result)),
        *_ensemble(result),
        *_sensitivity(result),
    ]
    if tables := [table for table in tables if len(table.rows) > 1]:
        yield Heading("Rival models and further analyses")
        yield from map(shortened, tables)
    if result.suggestion:
        yield Text(f"Next experiment. {result.suggestion.sentence}")
    if result.sensitivity and result.sensitivity.conclusion:
        yield Text(result.sensitivity.conclusion)


def figures_section(result: Result) -> Iterator[Block]:
    offered, names = exports(result), [f"plot_{name}" for name in _FIGURES]
    if "plot_prediction" not in offered:
        names.insert(0, "plot_signals")
    if not result.rivals:
        names.remove("plot_scores")
    datasets = result.model.datasets
    yield Heading("Figures")
    for number, one in enumerate((offered[name] for name in names if name in offered), 1):
        shown = datasets[0] if one.name in _CROWDED and len(datasets) > 1 else None
        caption = f"Figure {number}. {one.title}: {one.about}{f', for {shown}' * bool(shown)}."
        yield Picture(maker(result, one, ExportOptions(dataset=shown)), one.title, caption)


def _coefficients(model: Model) -> Iterator[Table]:
    """The datasets run across if they are few, and otherwise down."""
    caption = "Coefficients, ± one standard error"
    names, std = list(zip(coefficient_symbols(model), model.labels, strict=True)), model.std
    values = [list(map(with_uncertainty, model.mean[:, k], std[:, k])) for k in range(model.size)]
    if len(model.datasets) <= _COLUMNS:
        rows = [[*name, *own] for name, own in zip(names, values, strict=True)]
        yield Table(caption, [["symbol", "term", *model.datasets], *rows])
        return
    for first in range(0, model.size, _COLUMNS):
        group = slice(first, first + _COLUMNS)
        header = ["dataset", *(f"{symbol} ({label})" for symbol, label in names[group])]
        yield Table(caption, [header, *zip(model.datasets, *values[group], strict=True)])


def _ensemble(result: Result) -> Iterator[Table]:
    if ensemble := result.ensemble:
        ranked = sorted(zip(ensemble.frequency, ensemble.labels, strict=True), reverse=True)
        rows = [[label, percentage(share)] for share, label in ranked]
        yield Table(f"Inclusion among {origin(ensemble)}", [["term", "frequency"], *rows])


def _sensitivity(result: Result) -> Iterator[Table]:
    if tables := [(one.name, index_table(one)) for one in indices_of(result)]:
        header = ["dataset", *tables[0][1][0]]
        rows = [[name, *row] for name, table in tables for row in table[1:]]
        yield Table("Shares of the predictions' variance", [header, *rows])
    ratios = [
        [one.name, state, ratio_text(one, j)]
        for one in dependence_of(result)
        for j, state in enumerate(one.states)
    ]
    caption = "Variance under independent coefficients over that under dependent ones"
    yield Table(caption, [["dataset", "state", "ratio"], *ratios])


def shortened(table: Table, most: int = _MOST_ROWS) -> Table:
    if (count := len(table.rows) - 1) <= most:
        return table
    caption = f"{table.caption} (the first {most} of {count:,} rows)"
    return Table(caption, table.rows[: most + 1])

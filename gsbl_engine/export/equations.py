"""A model as plain text and as LaTeX."""

from __future__ import annotations

from collections.abc import Sequence

from gsbl_engine.core.expression import Call, Number
from gsbl_engine.core.model import Model
from gsbl_engine.core.result import Result
from gsbl_engine.core.terms import Term
from gsbl_engine.export.latex import equation_pieces, symbol_latex, text_latex, value_latex
from gsbl_engine.export.numbers import as_factor, with_uncertainty
from gsbl_engine.export.solved import solved_latex, solved_text
from gsbl_engine.export.symbols import (
    chosen_or_only,
    coefficient_symbols,
    shown_dataset,
    shown_inner,
)

IN_FULL = "At full precision:"
_TEXT_COLUMNS = 5
_LATEX_COLUMNS = 4
_LATEX_TERMS_A_LINE = 3


def as_text(model: Model, dataset: int | None = None) -> str:
    """One dataset's equations with their values; for None, symbols and a table of every dataset."""
    dataset = chosen_or_only(model, dataset)
    blocks = ["\n".join([*equation_lines(model, dataset), *solved_text(model, dataset)])]
    if dataset is None:
        symbols = coefficient_symbols(model)
        for group in _free_coefficients(model, _TEXT_COLUMNS):
            rows = [
                [name, *(with_uncertainty(mean[k], std[k]) for k in group)]
                for name, mean, std in zip(model.datasets, model.mean, model.std, strict=True)
            ]
            blocks.append(aligned([["dataset", *(symbols[k] for k in group)], *rows]))
    return "\n\n".join(blocks) + "\n"


def as_latex(model: Model, dataset: int | None = None) -> str:
    """The same as `as_text`, for a document that loads amsmath."""
    dataset = chosen_or_only(model, dataset)
    lines = []
    for index in range(len(model.equations)):
        lhs, *terms = equation_pieces(model, index, dataset)
        parts = [" ".join(part) for part in _batches(terms, _LATEX_TERMS_A_LINE)]
        lines.append(lhs.replace("=", "&=") + " " + " \\\\\n    &\\quad ".join(parts))
    lines += [f"{rate} &= {fraction}" for rate, fraction in solved_latex(model, dataset)]
    for name, mean, error in shown_inner(model, dataset):
        lines.append(f"{symbol_latex(name)} &= {value_latex(mean, error)}")
    blocks = ["\\begin{align*}\n  " + " \\\\\n  ".join(lines) + "\n\\end{align*}"]
    if dataset is None:
        blocks += [_tabular(model, group) for group in _free_coefficients(model, _LATEX_COLUMNS)]
    return "\n\n".join(blocks) + "\n"


def text_file(result: Result, dataset: int | None) -> str:
    return f"{as_text(result.model, dataset)}\n{_in_full(result.model, dataset)}\n"


def latex_file(result: Result, dataset: int | None) -> str:
    """The full values follow as comments."""
    comments = "".join(f"% {line}\n" for line in _in_full(result.model, dataset).splitlines())
    return f"{as_latex(result.model, dataset)}\n{comments}"


def _in_full(model: Model, dataset: int | None) -> str:
    symbols, mean, std = coefficient_symbols(model), model.mean.tolist(), model.std.tolist()
    rows = [
        [" ".join(name.split()), symbols[k], label, repr(mean[g][k]), repr(std[g][k])]
        for g, name in enumerate(model.datasets)
        if dataset in (None, g)
        for k, label in enumerate(model.labels)
    ]
    header = ["dataset", "symbol", "term", "value", "standard error"]
    return f"{IN_FULL}\n{aligned([header, *rows])}"


def equation_lines(model: Model, dataset: int | None) -> list[str]:
    """The equations alone, with symbols for the coefficients if `dataset` is None."""
    symbols, std, lines = coefficient_symbols(model), model.std, []
    for index, equation in enumerate(model.equations):
        right = ""
        for k, term in zip(model.span(index), equation.terms, strict=True):
            shown, negative, weight = shown_dataset(model, k, dataset), False, symbols[k]
            if shown is not None:
                negative = model.mean[shown, k] < 0
                weight = with_uncertainty(abs(model.mean[shown, k]), std[shown, k])
            signs = (" + ", " - ") if right else ("", "-")
            right += signs[int(negative)] + _weighted(weight, term)
        lines.append(f"{equation.lhs} = {right or 0}")
    for name, mean, error in shown_inner(model, dataset):
        lines.append(f"{name} = {with_uncertainty(mean, error)}")
    return lines


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Rows of cells as a plain-text table."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _weighted(weight: str, term: Term) -> str:
    weight = as_factor(weight)
    if not term.factors:
        return weight
    is_sum = Call("sub", (Number(0), term.expression)).needs_brackets(1)
    factor = f"({term})" if is_sum or str(term).startswith("-") else str(term)
    return factor if weight == "1" else f"{weight}*{factor}"


def _tabular(model: Model, group: list[int]) -> str:
    symbols = coefficient_symbols(model)
    rows = [["Dataset", *(f"${symbol_latex(symbols[k])}$" for k in group)]]
    rows += [
        [text_latex(name), *(f"${value_latex(mean[k], std[k])}$" for k in group)]
        for name, mean, std in zip(model.datasets, model.mean, model.std, strict=True)
    ]
    head, *body = (f"  {' & '.join(row)} \\\\" for row in rows)
    opening = f"\\begin{{tabular}}{{l{'r' * len(group)}}}"
    return "\n".join([opening, head + r" \hline", *body, r"\end{tabular}"])


def _free_coefficients(model: Model, group_size: int) -> list[list[int]]:
    """The coefficients that are shown as symbols, in groups narrow enough for one table."""
    free = [k for k in range(model.size) if shown_dataset(model, k, None) is None]
    return _batches(free, group_size)


def _batches(items: list, size: int) -> list[list]:
    return [items[first : first + size] for first in range(0, len(items), size)]

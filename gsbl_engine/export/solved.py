"""Implicit equations, written out solved for their derivatives."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from gsbl_engine.core.expression import Call, Expression, Symbol
from gsbl_engine.core.model import Model
from gsbl_engine.core.solving import as_fraction
from gsbl_engine.core.terms import Term
from gsbl_engine.export.latex import equation_pieces, symbol_latex, term_latex, value_latex
from gsbl_engine.export.numbers import as_factor, with_uncertainty
from gsbl_engine.export.symbols import coefficient_symbols, shown_dataset, shown_inner


def solved_text(model: Model, dataset: int | None) -> list[str]:
    """One line for each implicit equation, with symbols for coefficients if `dataset` is None."""

    def value(_: str, mean: float, std: float) -> str:
        return as_factor(with_uncertainty(mean, std))

    return [f"{rate} = {fraction}" for rate, fraction in _fractions(model, dataset, value)]


def solved_latex(model: Model, dataset: int | None) -> list[tuple[str, str]]:
    """The two sides of each implicit equation, solved."""
    values: dict[str, str] = {}

    def remember(symbol: str, mean: float, std: float) -> str:
        values[symbol_latex(symbol)] = value_latex(mean, std, bracketed=True)
        return symbol

    sides = []
    for rate, fraction in _fractions(model, dataset, remember):
        latex = term_latex(Term(((fraction, 1),)))
        for symbol, value in values.items():
            latex = latex.replace(symbol, value)
        sides.append((symbol_latex(rate), latex))
    return sides


def typeset_lines(model: Model, dataset: int | None) -> list[list[tuple[str, str]]]:
    """The pieces of each equation and solved form: LaTeX, with its coefficient's label or none."""
    lines = []
    labels = model.labels
    for k in range(len(model.equations)):
        first, *terms = equation_pieces(model, k, dataset)
        lhs, equals, zero = first.rpartition("=")
        right = list(zip(terms, (labels[j] for j in model.span(k)), strict=True))
        lines.append([(lhs + equals, ""), *(right or [(zero, "")])])
    for name, mean, error in shown_inner(model, dataset):
        lines.append([(f"{symbol_latex(name)} =", ""), (value_latex(mean, error), name)])
    solved = solved_latex(model, dataset)
    return lines + [[(f"{rate} =", ""), (fraction, "")] for rate, fraction in solved]


def _fractions(
    model: Model, dataset: int | None, name: Callable[[str, float, float], str]
) -> list[tuple[str, Expression]]:
    """`name(symbol, size, std)` gives what stands for a coefficient whose value is shown."""
    rates = model.variables.rates
    implicit = [
        (index, rate, equation)
        for index, (rate, equation) in enumerate(zip(rates, model.equations, strict=True))
        if str(equation.lhs) != rate or any(rate in term.symbols for term in equation.terms)
    ]
    if not implicit:
        return []
    symbols, std = coefficient_symbols(model), model.std

    def weight(k: int) -> Expression:
        if (shown := shown_dataset(model, k, dataset)) is None:
            return Symbol(symbols[k])
        size = Symbol(name(symbols[k], abs(model.mean[shown, k]), std[shown, k]))
        return Call("neg", (size,)) if model.mean[shown, k] < 0 else size

    solve = partial(as_fraction, replace(model.variables, formulas=()))
    return [
        (rate, solve(index, equation, list(map(weight, model.span(index)))))
        for index, rate, equation in implicit
    ]

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from matplotlib.mathtext import MathTextParser

from gsbl_engine.core.expression import FUNCTIONS, make_symbol
from gsbl_engine.core.model import Population
from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.result import Rival
from gsbl_engine.export.equations import as_latex, as_text
from gsbl_engine.export.latex import equation_pieces, symbol_latex, term_latex
from gsbl_engine.export.numbers import rounded, with_uncertainty
from gsbl_engine.export.summary import as_json, summarise
from gsbl_engine.library.parse import parse_term
from gsbl_engine.uncertainty.propagate import propagate

LOGISTIC = {"x_t": {"x": 1.00123, "x^2": -1.0021e-6}}
seeded = settings(derandomize=True, deadline=None, database=None)
sizes = st.floats(1e-30, 1e30)


def typesets(latex):
    return MathTextParser("path").parse(f"${latex}$").width >= 0


@pytest.mark.parametrize(
    ("mean", "std", "text"),
    [
        (-0.050312, 0.00123, "-0.0503 ± 0.0012"),
        (1.0021e-6, 1.3e-8, "(1.002 ± 0.013)e-06"),
        (12345.6, 234, "12350 ± 230"),
        (0.0999, 0.00996, "0.100 ± 0.010"),
        (-1e-6, 0.1, "-1e-06 ± 0.1"),
        (-9.81, 0, "-9.81"),
        (0.1 + 0.2, 0, "0.3"),
        (1.23456789e-9, 0, "1.23456789e-09"),
        (2.0, np.nan, "2 ± nan"),
    ],
)
def test_digits_follow_the_uncertainty(mean, std, text):
    assert with_uncertainty(mean, std) == text


@seeded
@given(sizes, sizes)
def test_rounding_loses_little_and_never_gives_zero(mean, std):
    value, error, exponent = rounded(mean, std)
    assert float(value) > 0 < float(error)
    assert abs(float(value) * 10.0**exponent - mean) <= 0.06 * std + 1e-11 * mean
    assert float(error) * 10.0**exponent == pytest.approx(std, rel=0.06, abs=1e-12 * mean)


def test_text_of_one_dataset(typed_model):
    assert as_text(typed_model(LOGISTIC, std=[0.002, 3e-9])) == (
        "x_t = (1.0012 ± 0.0020)*x - (1.0021 ± 0.0030)e-06*x**2\n"
    )
    fixed = typed_model({"x_t": {"y": 1, "x - y": -9.81, "1": 2}, "y_t": {}}, "xy")
    assert as_text(fixed) == "x_t = y - 9.81*(x - y) + 2\ny_t = 0\n"


def test_text_of_all_datasets_avoids_the_names_of_columns(typed_model):
    model = typed_model({"c_1_t": {"c_1": -2, "1": 3}}, ["c_1"], std=[0.1, 0], datasets="ab")
    equation, _, header, first, _ = as_text(model).splitlines()
    assert equation == "c_1_t = k_1*c_1 + 3"
    assert (header.split(), first.split()) == (["dataset", "k_1"], ["a", "-2.00", "±", "0.10"])


@pytest.mark.parametrize(
    ("term", "latex"),
    [
        ("x^2*y", r"x^{2}\,y"),
        ("x_t*abs(x_t)", r"\dot{x}\,\left|\dot{x}\right|"),
        ("theta1_tt", r"\ddot{\theta}_{1}"),
        ("T_room", r"T_{\mathrm{room}}"),
        ("Hare*Lynx", r"\mathrm{Hare} \cdot \mathrm{Lynx}"),
        ("x/(1 + y)", r"\dfrac{x}{1 + y}"),
        ("(x - (y - 1))^2", r"\left(x - \left(y - 1\right)\right)^{2}"),
        ("exp(-2*t)", r"\exp\left(-2\,t\right)"),
    ],
)
def test_terms_in_latex(term, latex):
    assert term_latex(parse_term(term, None)) == latex


@pytest.mark.parametrize(
    "term",
    [f"{name}({', '.join(['-x/2'] * count)})^2" for name, count in FUNCTIONS.items()]
    + ["x^(y/2)", "(x^0.5)^y", "1e-9^x", "Hare_t^2", "x*-y", "1", "2*3*x"],
)
def test_every_kind_of_term_typesets(term):
    assert typesets(term_latex(parse_term(term, None)))


@seeded
@given(st.text("ab_T1θΩé温$\\{}^% °=<", max_size=8), st.sampled_from(["", "_t", "_tt"]))
@example("lambda", "_t")
@example("_", "")
@example("a_b_c", "_tt")
def test_any_column_name_typesets(name, suffix):
    assert typesets(term_latex(parse_term("x^2", None)) + symbol_latex(make_symbol(name) + suffix))


def test_pieces_are_signed_and_typeset(typed_model):
    model = typed_model(LOGISTIC, std=[0.002, 3e-9])
    assert equation_pieces(model, 0, None) == [r"\dot{x} =", r"c_{1}\,x", r"+ c_{2}\,x^{2}"]
    pieces = equation_pieces(model, 0, 0)
    assert pieces[2] == r"- (1.0021 \pm 0.0030) \times 10^{-6}\,x^{2}"
    assert all(map(typesets, pieces))


def test_dataset_names_stay_text_in_latex(typed_model):
    names = (r"\input{secret}", "5% & $3_a #1^~")
    latex = as_latex(typed_model(LOGISTIC, std=0.1, datasets=names))
    assert r"\textbackslash{}input\{secret\} &" in latex
    assert r"5\% \& \$3\_a \#1\textasciicircum{}\textasciitilde{} &" in latex
    assert re.findall(r"\\begin\{(.*?)\}", latex) == ["align*", "tabular"]


def test_json_is_strict_and_groups_runs_by_dataset(typed_result):
    result = typed_result({"x_t": {"x^2": 1}}, "x", [1], [0, 2], 0.01, datasets="ab", draws=5)
    first, second = propagate(result.model, result.study, result.settings, Reporter())[0]
    pooled = replace(result.model, population=Population(*np.array([[1.0], [0.1], [0.2]])))
    result = replace(
        result,
        settings=replace(result.settings, crop="0:", rival=1),
        ranking=(*result.ranking, Rival(pooled, 0.25, -1.0)),
        predictions=(first, first, second),
    )
    summary = json.loads(as_json(summarise(result)), parse_constant=pytest.fail)
    population = {"mean": 1.0, "error": 0.1, "spread": 0.2}
    term = {"term": "x**2", "mean": [1, 1], "std": [0.01, 0.01], "population": population}
    assert summary["equations"] == [{"lhs": "x_t", "terms": [term | {"form": "x**2"}]}]
    assert (summary["weight"], [rival["weight"] for rival in summary["rivals"]]) == (0.25, [1])
    assert [len(one["further_runs"]) for one in summary["prediction"]] == [1, 0]
    assert set(summary["prediction"][0]["mean"]["x"]) == {None}
    assert summary["prediction"][0]["diverged"] == 5


def test_json_is_ascii_and_holds_any_array():
    table = np.array([[0.1, np.nan], [-np.inf, 1e-300]])
    text = as_json({"Größe 𝜃": table.T, np.str_("column"): table[:, 0], 1: np.int64(2)})
    assert text.isascii()
    assert json.loads(text, parse_constant=pytest.fail) == {
        "Größe 𝜃": [[0.1, None], [None, 1e-300]],
        "column": [0.1, None],
        "1": 2,
    }

"""Exported code is run, and its solutions are compared with the engine's."""

import runpy
import shutil
import subprocess
from dataclasses import replace

import libsbml
import numpy as np
import pytest
import roadrunner

from gsbl_engine import Dataset, Settings, discover, exports, save_export
from gsbl_engine.core.model import Equation
from gsbl_engine.export.code.python import python_snippet
from gsbl_engine.library.parse import parse_term
from gsbl_engine.simulate.solve import solve

OCTAVE = ["octave-cli", "--norc", "--no-history"]
JULIA = ["julia", "--startup-file=no", "-O0"]
TIME = np.linspace(1, 6, 26)
INPUTS = {"u": TIME // 2, "v": np.sin(TIME), "pulse": 1.0 * (np.arange(26) == 19)}
NAMES = ('it\'s "$x" \\', '"""\nraise SystemExit(1) # ]]> <b>%温度')
AWKWARD = ["E", "lambda", "Temp (°C)", "end", "np", "c", "state", "θ", "theta", "温", "time", "pi"]
SYMBOLS = ["E", "lambda_", "Temp_C", *AWKWARD[3:]]
EVERY_FUNCTION = dict.fromkeys(
    ("cot(x)^2", "atan2(x, -t)", "atan2(t - 3, x)", "atan2(-x, 3 - t)", "1/(1 + x)", "log(x)^2"),
    0.1,
) | dict.fromkeys(("sqrt(x)", "2^(-x^2)", "(x^2)^-1.5", "atan(x)*tanh(x)", "exp(-x)*cos(t)"), -0.1)
SYSTEMS = {
    "explicit": ({"x_t": {"x": 1 / 3, "x*y": -np.pi}, "y_t": {"x*y": 0.7, "y": -1}}, "xy", [2, 1]),
    "implicit": ({"x*x_t": {"x_t": -0.3, "x": -0.9, "1": 0.06}}, "x", [2]),
    "every_function": ({"x_t": EVERY_FUNCTION | {"1": 1.5, "x^3": -1}}, "x", [1]),
    "second_order": ({"x_tt": {"sin(x)": -9.81, "x_t*abs(x_t)": -0.1}}, "x", [2, 0]),
    "small_units": ({"x_t": {"x": 1, "x^2": -1e12}}, "x", [1e-14]),
    "forced": ({"x_t": {"x": -1, "u": 2, "v*x": 0.5, "pulse": 3}}, "x", [1]),
    "friction": ({"x_tt": {"x": -9, "sign(x_t)": -1.8}}, "x", [1.1, 0]),
    "no_terms": ({"x_t": {}}, "x", [1]),
    "awkward": (
        {f"{one}_t": {SYMBOLS[k - 1]: -0.1 * k} for k, one in enumerate(SYMBOLS)},
        AWKWARD,
        np.ones(len(AWKWARD)),
    ),
    "inner_parameter": ({"x_t": {"exp(-0.77*t)": 2, "x": -1}}, "x", [1]),
}


@pytest.fixture
def cases(typed_result):
    """Each system as a result of two datasets, with the engine's solution of the second."""

    def case(name):
        order = 2 if "x_tt" in SYSTEMS[name][0] else 1
        inputs = INPUTS if name == "forced" else None
        result = typed_result(*SYSTEMS[name], TIME, 0.1, inputs, NAMES, order=order)
        model = replace(result.model, mean=result.model.mean * [[1.1], [1]])
        start, forcing = model.starts[1], result.study.runs[1].forcing
        (path,), _ = solve(model, model.mean[[1]], start.mean[None], start.time, TIME, forcing)
        assert np.isfinite(path).all()
        if name == "inner_parameter":
            (old,), named = model.equations, parse_term("exp(-k*t)", None)
            equations = (Equation(old.lhs, (named, old.terms[1])),)
            mean = np.c_[model.mean, [0.5, 0.77]]
            covariance = np.pad(model.covariance, [(0, 0), (0, 1), (0, 1)])
            model = replace(model, equations=equations, mean=mean, covariance=covariance)
        return replace(result, ranking=(replace(result.ranking[0], model=model),)), path

    return case


def check(name, found, expected):
    within = 1e-3 if name == "friction" else 2e-6
    tolerance = within * np.abs(expected).max()
    np.testing.assert_allclose(
        np.reshape(found, expected.shape), expected, 0, tolerance, False, name
    )


@pytest.mark.parametrize("name", SYSTEMS)
def test_python(cases, tmp_path, name):
    result, expected = cases(name)
    save_export(result, "python", tmp_path / "model.py")
    main = "__main__" if name == "awkward" else None
    script = runpy.run_path(str(tmp_path / "model.py"), run_name=main)
    check(name, script["simulate"](script["RUNS"][1], TIME), expected)
    assert script["VALUES"][NAMES[0]] == result.model.mean[0].tolist()


def test_copied_python_gives_the_rates(cases):
    names = {}
    exec(python_snippet(cases("explicit")[0].model, 1), names)
    assert names["rates"](0, [2, 1], names["constants"]) == [2 / 3 - 2 * np.pi, 0.7 * 2 - 1]


@pytest.mark.parametrize("name", SYSTEMS)
def test_sbml_is_valid_and_solves_alike(cases, tmp_path, name):
    result, expected = cases(name)
    save_export(result, "sbml", path := tmp_path / "model.xml", dataset=NAMES[1])
    document = libsbml.readSBMLFromFile(str(path))
    # Units are labels in the data, so SBML's algebra of units is not declared.
    document.setConsistencyChecks(libsbml.LIBSBML_CAT_UNITS_CONSISTENCY, False)
    document.setConsistencyChecks(libsbml.LIBSBML_CAT_MODELING_PRACTICE, False)
    document.checkConsistency()
    assert not document.getNumErrors(), document.getErrorLog().toString()
    model = document.getModel()
    constants = [one.getValue() for one in model.getListOfParameters() if one.getConstant()]
    assert constants[: result.model.size] == result.model.mean[1].tolist()
    simulator = roadrunner.RoadRunner(str(path))
    simulator.integrator.relative_tolerance = 1e-10
    simulator.integrator.absolute_tolerance = 1e-12 * np.abs(expected[0]).max()
    states = [rule.getVariable() for rule in model.getListOfRules() if rule.isRate()]
    check(name, simulator.simulate(0, TIME[-1] - TIME[0], len(TIME), states), expected)


@pytest.fixture(scope="module")
def heat():
    time, place = np.linspace(0, 2, 30), np.linspace(0, 2 * np.pi, 48, endpoint=False)
    u = sum(np.outer(np.exp(-0.3 * k**2 * time), np.sin(k * place + k)) for k in (1, 2, 3))
    u += np.random.default_rng(0).normal(0, 0.002, u.shape)
    field = Dataset.from_arrays("heat", time, {"u": u}, space=place)
    return discover([field], Settings(model="u_t = a*u_xx", draws=4))


def test_a_field_has_exports_of_its_own(heat, tmp_path):
    assert not {"sbml", "plot_phase"} & exports(heat).keys()
    for name in ("python", "drawn", "signals", "workbook", "plot_signals"):
        save_export(heat, name, tmp_path / (name + exports(heat)[name].suffixes[0]))
    assert len((tmp_path / "signals.csv").read_text("utf-8").splitlines()) == 1 + 30 * 48
    assert "simulate" in runpy.run_path(str(tmp_path / "python.py"))
    names, count = {}, len(heat.model.variables.gradients)
    exec(python_snippet(heat.model, 0), names)
    rates = names["rates"](0, [5], 0, range(1, count + 1), names["constants"])
    assert rates == pytest.approx([2 * 0.3], rel=0.02)


@pytest.mark.parametrize(
    ("name", "program", "code"),
    [
        ("matlab", OCTAVE, "m = f(); disp(m.rates(0, [5 6], [0 1], (1:N)'*[0 1], m.values)(2))"),
        ("julia", JULIA, 'include("f.jl"); print(rates(0, [5], 0, 1:N, VALUES[1])[1])'),
    ],
)
def test_the_rates_of_a_field(heat, tmp_path, name, program, code):
    if not shutil.which(program[0]):
        pytest.skip(f"{program[0]} is not installed")
    save_export(heat, name, tmp_path / f"f{exports(heat)[name].suffixes[0]}")
    code = code.replace("N", str(len(heat.model.variables.gradients)))
    printed = subprocess.check_output([*program, "--eval", code], cwd=tmp_path)
    assert float(printed) == pytest.approx(2 * heat.model.mean.item(), rel=1e-3)


def run_all(cases, folder, export, suffix, driver, program):
    """One process solves every system, and leaves the second dataset's constants and path."""
    made = {name: cases(name) for name in SYSTEMS}
    for name, (result, _) in made.items():
        save_export(result, export, folder / f"{name}{suffix}")
    (folder / f"driver{suffix}").write_text(
        "\n".join(driver.replace("NAME", name) for name in made)
    )
    done = subprocess.run(
        [*program, f"driver{suffix}"], cwd=folder, capture_output=True, timeout=600
    )
    assert not done.returncode, done.stderr.decode()
    for name, (result, expected) in made.items():
        values, numbers = result.model.mean[1].tolist(), np.loadtxt(folder / f"{name}.out")
        assert numbers[: len(values)].tolist() == values
        check(name, numbers[len(values) :], expected)


@pytest.mark.skipif(not shutil.which("octave-cli"), reason="Octave is not installed")
def test_matlab_in_octave(cases, tmp_path):
    driver = (
        "m = NAME(); p = m.simulate(m.runs(2), linspace(1, 6, 26))'; f = fopen('NAME.out', 'w');"
        "fprintf(f, '%.17g\\n', [m.values(2, :)'; p(:)]); fclose(f);"
    )
    run_all(cases, tmp_path, "matlab", ".m", driver, OCTAVE)


@pytest.mark.skipif(not shutil.which("julia"), reason="Julia is not installed")
def test_julia(cases, tmp_path):
    driver = (
        'module M_NAME\ninclude("NAME.jl")\np = simulate(RUNS[2], range(1, 6, length = 26))\n'
        'write("NAME.out", join([VALUES[2]; vec(p\')], "\\n"))\nend'
    )
    run_all(cases, tmp_path, "julia", ".jl", driver, JULIA)

"""One dataset's model as SBML Level 3 Version 2, from the start of its first run.

States are parameters with rate rules and not species, since they need not be amounts.
"""

from __future__ import annotations

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from gsbl_engine.core.expression import TIME
from gsbl_engine.core.notices import InputError
from gsbl_engine.core.result import Result
from gsbl_engine.core.study import Forcing
from gsbl_engine.core.value import Array
from gsbl_engine.export.code import mathml
from gsbl_engine.export.code.dialect import Dialect, one_line
from gsbl_engine.export.code.mathml import apply, holding, name, number
from gsbl_engine.export.code.system import Experiment, System, experiments

_MOST_PIECES = 20_000
# Legal as identifiers, but simulators read them as their own constants.
_NAMES = Dialect(("time", "pi", "true", "false", "inf", "nan", "avogadro", "gsbl_model"), {}, {})


def as_sbml(result: Result, dataset: int | None = None) -> str:
    system = System.of(result.model)
    run = next(one for one in experiments(result) if one.dataset == (dataset or 0))
    names = _NAMES.names(system)
    model = holding(
        "model",
        _notes(system, run),
        holding("listOfParameters", *_parameters(system, run, names)),
        holding("listOfRules", *_rules(system, run, names)),
        id="gsbl_model",
        name=one_line(system.datasets[run.dataset]),
    )
    if run.forcing and len(run.forcing.jumps):
        model.append(holding("listOfEvents", *_events(run.forcing.jumps)))
    space = "http://www.sbml.org/sbml/level3/version2/core"
    document = holding("sbml", model, xmlns=space, level="3", version="2")
    indent(document, " ")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(document, "unicode")}\n'


def _notes(system: System, run: Experiment) -> Element:
    body = Element("body", xmlns="http://www.w3.org/1999/xhtml")
    SubElement(body, "p").text = (
        f"Equations found by GSBL Workbench, for {one_line(system.datasets[run.dataset])}. "
        f"The simulator's time starts at 0, where the recording's time t is {run.start_time!r}. "
        f"The recording lasts {run.end_time - run.start_time!r}."
    )
    errors = zip(system.symbols, system.errors[run.dataset].tolist(), strict=True)
    listed = ", ".join(f"{symbol}: {error!r}" for symbol, error in errors)
    SubElement(body, "p").text = f"Standard errors: {listed or 'none'}."
    return holding("notes", body)


def _parameters(system: System, run: Experiment, names: dict[str, str]) -> Iterator[Element]:
    def varying(symbol: str, **value: str) -> Element:
        unit = system.variables.unit(symbol)
        title = one_line(symbol + f" ({unit})" * bool(unit))
        return holding("parameter", id=names[symbol], name=title, **value, constant="false")

    def fixed(identifier: str, title: str, value: float) -> Element:
        return holding("parameter", id=identifier, name=title, value=repr(value), constant="true")

    for symbol, start in zip(system.variables.phase, run.start.tolist(), strict=True):
        yield varying(symbol, value=repr(start))
    yield from map(varying, (TIME, *system.variables.inputs))
    values = system.values[run.dataset].tolist()
    for symbol, meaning, value in zip(system.symbols, system.meanings, values, strict=True):
        yield fixed(names[symbol], f"{symbol} ({meaning})", value)
    if system.uses("sign"):
        yield fixed(mathml.SIGN_WIDTH, "Width over which sign is rounded off", run.sign_width)


def _rules(system: System, run: Experiment, names: dict[str, str]) -> Iterator[Element]:
    time = apply("plus", mathml.clock(), number(run.start_time))
    yield holding("assignmentRule", _math(time), variable=names[TIME])
    for j, symbol in enumerate(system.variables.inputs):
        assert run.forcing is not None
        yield holding("assignmentRule", _math(_input(run.forcing, j)), variable=names[symbol])
    for symbol, rate in zip(system.variables.phase, system.rates, strict=True):
        yield holding("rateRule", _math(mathml.mathml(rate, names)), variable=names[symbol])


def _input(forcing: Forcing, column: int) -> Element:
    """The recorded input. A level stretch is one piece."""
    cubics = forcing.pieces[:, column]
    repeats = (cubics[1:] == cubics[:-1]).all(axis=1) & ~cubics[1:, 1:].any(axis=1)
    kept = np.r_[True, ~repeats]
    if kept.sum() > _MOST_PIECES:
        raise InputError(
            f"An input changes at {kept.sum():,} times, and this export holds {_MOST_PIECES:,}. "
            "Crop the recording, or export Python, MATLAB or Julia."
        )
    return _pieces(forcing.breaks[:-1][kept], cubics[kept])


def _pieces(breaks: Array, cubics: Array) -> Element:
    """A tree of halves, in which a simulator finds the piece in few steps."""
    if half := len(breaks) // 2:
        early, late = _pieces(breaks[:half], cubics[:half]), _pieces(breaks[half:], cubics[half:])
        return mathml.either(apply("lt", name(TIME), number(breaks[half])), early, late)
    *lower, highest = np.trim_zeros(cubics[0], "b").tolist() or [0.0]
    value, since = number(highest), apply("minus", name(TIME), number(breaks[0]))
    for coefficient in reversed(lower):
        value = apply("plus", number(coefficient), apply("times", since, value))
    return value


def _events(jumps: Array) -> Iterator[Element]:
    """They change nothing, but make a simulator start afresh where an input jumps."""
    for jump in jumps.tolist():
        condition = _math(apply("geq", name(TIME), number(jump)))
        trigger = holding("trigger", condition, initialValue="true", persistent="true")
        yield holding("event", trigger, name=f"Jump at {jump:g}", useValuesFromTriggerTime="true")


def _math(content: Element) -> Element:
    return holding("math", content, xmlns="http://www.w3.org/1998/Math/MathML")

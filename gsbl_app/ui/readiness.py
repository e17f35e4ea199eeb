"""What the inputs amount to, and what stands in the way of a run."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from gsbl_engine.core.dataset import Column, Dataset
from gsbl_engine.core.notices import InputError
from gsbl_engine.core.settings import Settings
from gsbl_engine.core.study import Variables
from gsbl_engine.core.terms import Term
from gsbl_engine.export.palette import dataset_colour
from gsbl_engine.library.build import build_families
from gsbl_engine.library.candidates import Library
from gsbl_engine.library.knowledge import build_library
from gsbl_engine.library.roles import assign_roles, find_column, matching_column, named_columns
from gsbl_engine.project.contents import Inputs

LIBRARY_SECTIONS = ("library", "knowledge")


@dataclass
class Readiness:
    """`columns`, `colours` and `data_problems` are keyed by the name of a dataset that is
    switched on, and `library_problems` by a field. The empty key is for a problem of the whole."""

    variables: Variables | None = None
    families: dict[str, tuple[Term, ...]] = field(default_factory=dict)
    library: Library | None = None
    columns: dict[str, dict[str, Column]] = field(default_factory=dict)
    colours: dict[str, str] = field(default_factory=dict)
    constant_states: tuple[str, ...] = ()
    data_problems: dict[str, str] = field(default_factory=dict)
    library_problems: dict[str, str] = field(default_factory=dict)

    @property
    def blocked(self) -> bool:
        return bool(self.data_problems or self.library_problems)

    @property
    def are_fields(self) -> bool:
        return any(column.values.ndim == 2 for column in self.first_columns.values())

    @property
    def first_columns(self) -> dict[str, Column]:
        """The columns of the dataset that sets the roles."""
        return next(iter(self.columns.values()), {})

    @property
    def changing_states(self) -> tuple[str, ...]:
        states = self.variables.measured if self.variables else ()
        return tuple(symbol for symbol in states if symbol not in self.constant_states)

    @property
    def term_count(self) -> int:
        return sum(map(len, self.families.values()))

    def columns_of(self, dataset: Dataset) -> dict[str, Column]:
        """By symbol. A dataset that is switched off has only those that it was read with."""
        return self.columns.get(dataset.name) or {one.symbol: one for one in dataset.columns}


@lru_cache(maxsize=1)
def assess(inputs: Inputs) -> Readiness:
    # The engine numbers the fitted datasets first, and colours follow those numbers.
    names = [dataset.name for dataset in inputs.datasets]
    names.sort(key=lambda name: name in inputs.settings.hold_out)
    readiness = Readiness(colours={name: dataset_colour(k) for k, name in enumerate(names)})
    with _noting(readiness.data_problems, ""):
        _check_data(inputs, readiness)
    if readiness.variables:
        _check_library(inputs.settings, readiness.variables, readiness)
    return readiness


def _check_data(inputs: Inputs, readiness: Readiness) -> None:
    if inputs.entries and not inputs.datasets:
        raise InputError("Every dataset is switched off. Tick at least one.")
    for dataset in inputs.datasets:
        readiness.columns[dataset.name] = readiness.columns_of(dataset)
        with _noting(readiness.data_problems, dataset.name):
            readiness.columns[dataset.name] = named_columns(dataset, inputs.settings)
    for dataset in inputs.datasets:
        if (dataset.space is not None) != readiness.are_fields:
            own, others = (
                ("time series", "field") if dataset.space is None else ("field", "time series")
            )
            readiness.data_problems[dataset.name] = (
                f"{dataset.name} is a {own} and {inputs.datasets[0].name} a {others}, so they "
                "cannot share equations."
            )
            return
    readiness.variables = variables = assign_roles(inputs.datasets, inputs.settings)
    for dataset in inputs.datasets:
        with _noting(readiness.data_problems, dataset.name):
            for symbol in (*variables.measured, *variables.inputs):
                matching_column(readiness.columns[dataset.name], symbol, dataset)
    readiness.constant_states = tuple(
        symbol
        for symbol in variables.measured
        if all(_is_constant(find_column(own, symbol)) for own in readiness.columns.values())
    )
    if len(inputs.settings.hold_out) == len(inputs.datasets):
        raise InputError("Every dataset is held out. Keep at least one for the search.")


def _is_constant(column: Column | None) -> bool:
    if column is None:
        return False
    return not np.fmin.reduce(column.values, axis=None) < np.fmax.reduce(column.values, axis=None)


def _check_library(settings: Settings, variables: Variables, readiness: Readiness) -> None:
    """Build the library. A field at fault is noted and then left out, so the rest still shows."""
    if readiness.are_fields and settings.implicit:
        problem = "Implicit equations need time series, and these data are fields. Choose PDE."
        readiness.library_problems["implicit"] = problem
        settings = replace(settings, implicit=False, lhs=())
    if not readiness.are_fields and settings.space_order is not None:
        problem = (
            "Space derivatives need fields u(t, x), and these data are time series. Choose ODE."
        )
        readiness.library_problems["space_order"] = problem
    outcome = _built(variables, settings)
    while isinstance(outcome, str):
        message = outcome
        for name, mended in _with_one_field_reset(settings):
            if (outcome := _built(variables, mended)) != message:
                readiness.library_problems[name], settings = message, mended
                break
        else:
            readiness.library_problems[""] = message
            return
    readiness.library = outcome
    with _noting(readiness.library_problems, ""):
        readiness.families = build_families(variables, settings)


def _built(variables: Variables, settings: Settings) -> Library | str:
    try:
        return build_library(variables, settings)
    except InputError as error:
        return str(error)


def _with_one_field_reset(settings: Settings) -> Iterator[tuple[str, Settings]]:
    """Typed fields come first, as the likelier cause of a problem."""
    declared, defaults = Settings.declared(*LIBRARY_SECTIONS), Settings().values()
    for name in sorted(declared, key=lambda name: declared[name].kind != "formulas"):
        if getattr(settings, name) != defaults[name]:
            yield name, replace(settings, **{name: defaults[name]})


@contextmanager
def _noting(problems: dict[str, str], key: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        problems.setdefault(key, str(error))

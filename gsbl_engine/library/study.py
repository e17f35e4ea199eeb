"""Datasets and settings to the study that is searched, and the part that is held out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicSpline

from gsbl_engine.core.dataset import Column, Dataset
from gsbl_engine.core.expression import derivative_symbol
from gsbl_engine.core.notices import InputError, Notice
from gsbl_engine.core.settings import Settings
from gsbl_engine.core.study import Forcing, Run, Study, Variables
from gsbl_engine.core.value import Array
from gsbl_engine.library.roles import assign_roles, matching_column, named_columns

_REPEATS_OF_A_STEPWISE_INPUT = 0.4


def prepare(datasets: Sequence[Dataset], settings: Settings) -> tuple[Study, Study | None]:
    """The study to fit, and the held-out one if anything is held out.

    Held-out times cut a run in up to three, of which the middle piece is held out.
    """
    outline = outline_study(datasets, settings)
    variables, names, notices = outline.variables, outline.datasets, list(outline.notices)
    fitted: dict[str, list[Run]] = {}
    withheld: dict[str, list[Run]] = {}
    for name, dataset in zip(names, datasets, strict=True):
        runs = list(_runs(dataset, settings, variables))
        unmeasured = _unmeasured(runs, variables)
        if name in settings.hold_out:
            if unmeasured:
                raise InputError(
                    f"{name} has no values of {unmeasured}, so a prediction of it has no start. "
                    "Hold out another dataset."
                )
            withheld[name] = runs
            continue
        if lost := len(dataset.runs) - len(runs):
            text = f"{name}: {lost} run(s) with values at fewer than two times are left out."
            notices.append(Notice("short-runs", text))
        if unmeasured:
            text = (
                f"{name} has no values of {unmeasured}. Its course there rests on the equations, "
                "and its scale on the other datasets."
            )
            notices.append(Notice("unmeasured-state", text))
        whole = [run for run in runs if str(run.number + 1) in settings.hold_out_runs]
        runs = [run for run in runs if str(run.number + 1) not in settings.hold_out_runs]
        first, last = settings.hold_out_times or (np.inf, np.inf)
        withheld[name] = whole + [
            piece for run in runs for piece in _piece(run, (run.time >= first) & (run.time <= last))
        ]
        fitted[name] = [
            piece
            for run in runs
            for rows in (run.time < first, run.time > last)
            for piece in _piece(run, rows)
        ]

    study = _study(variables, fitted, notices)
    if study is None:
        raise InputError("No dataset has values at two different times. Check the crop range.")
    measured = np.any([np.isfinite(run.values).any(axis=0) for run in study.runs], axis=0)
    if not measured[: len(variables.measured)].all():
        raise InputError(f"The state '{variables.states[measured.argmin()]}' has no values.")
    numbers = {str(run.number + 1) for runs in withheld.values() for run in runs}
    if unknown := [number for number in settings.hold_out_runs if number not in numbers]:
        raise InputError(f"There is no run '{unknown[0]}' to hold out. Runs are counted from 1.")
    if settings.hold_out_times and not any(withheld.values()):
        raise InputError("The held-out times must contain samples at two times at least.")
    return study, _study(variables, withheld, [])


def outline_study(datasets: Sequence[Dataset], settings: Settings) -> Study:
    """The roles, names and notices of all datasets, held out or not, with no runs."""
    variables, names = assign_roles(datasets, settings), distinct_names(datasets)
    if unknown := [name for name in settings.hold_out if name not in names]:
        raise InputError(
            f"There is no dataset '{unknown[0]}' to hold out, only {', '.join(names)}."
        )
    if set(names) <= set(settings.hold_out):
        raise InputError("Every dataset is held out. Keep at least one for the search.")
    notices = list(_file_notices(datasets))
    notices += _differences(datasets, settings, variables)
    return Study(variables, tuple(names), (), tuple(dict.fromkeys(notices)))


def _file_notices(datasets: Sequence[Dataset]) -> Iterator[Notice]:
    """A guess that was made alike in many files is reported once."""
    files: dict[Notice, dict[str, None]] = {}
    for notice in (notice for dataset in datasets for notice in dataset.notices):
        name, colon, text = notice.text.partition(": ")
        files.setdefault(replace(notice, text=colon + text), {})[name] = None
    for guess, (first, *others) in files.items():
        more = f"{len(others)} more files" if others[1:] else "".join(others)
        yield replace(guess, text=" and ".join(filter(None, (first, more))) + guess.text)


def _study(variables: Variables, runs: dict[str, list[Run]], notices: list[Notice]) -> Study | None:
    kept = {name: own for name, own in runs.items() if own}
    numbered = [replace(run, dataset=k) for k, own in enumerate(kept.values()) for run in own]
    return (
        Study(variables, tuple(kept), tuple(numbered), tuple(dict.fromkeys(notices)))
        if kept
        else None
    )


def _unmeasured(runs: list[Run], variables: Variables) -> str:
    """The states, hidden ones aside, that have no value in any of these runs."""
    return ", ".join(
        state
        for j, state in enumerate(variables.measured)
        if runs and all(np.isnan(run.values[:, j]).all() for run in runs)
    )


def distinct_names(datasets: Sequence[Dataset]) -> list[str]:
    names: dict[str, None] = {}
    for dataset in datasets:
        name, copy = dataset.name, 1
        while name in names:
            copy += 1
            name = f"{dataset.name} ({copy})"
        names[name] = None
    return list(names)


def _differences(
    datasets: Sequence[Dataset], settings: Settings, variables: Variables
) -> Iterator[Notice]:
    """Ways in which later datasets disagree with the first, which sets the roles and units."""
    first = named_columns(datasets[0], settings)
    for dataset in datasets[1:]:
        columns = named_columns(dataset, settings)
        units = {"time": (datasets[0].time_unit, dataset.time_unit)} | {
            symbol: (first[symbol].unit, matching_column(columns, symbol, dataset).unit)
            for symbol in (*variables.measured, *variables.inputs)
        }
        for symbol, (expected, own) in units.items():
            if expected and own and expected.casefold() != own.casefold():
                yield Notice(
                    "mixed-units",
                    f"{dataset.name} gives {symbol} in {own}, but {datasets[0].name} in "
                    f"{expected}. Each dataset's coefficients are in its own units.",
                )
        known = {symbol.casefold() for symbol in first}
        extra = [symbol for symbol in columns if symbol.casefold() not in known]
        if extra and not settings.states:
            text = (
                f"{dataset.name}: {', '.join(extra)} is not in {datasets[0].name}, so is ignored."
            )
            yield Notice("extra-columns", text)


def _runs(dataset: Dataset, settings: Settings, variables: Variables) -> Iterator[Run]:
    columns = named_columns(dataset, settings)
    empty = np.full(len(dataset.time), np.nan)
    columns |= {name: Column(name, name, empty) for name in variables.hidden}

    def table(symbols: Sequence[str]) -> Array:
        picked = [matching_column(columns, symbol, dataset).values for symbol in symbols]
        stacked = np.reshape(picked, (len(symbols), len(dataset.time))).T
        return np.where(np.isfinite(stacked), stacked, np.nan)

    values, inputs = table(variables.states), table(variables.inputs)
    rates = np.full_like(values, np.nan)
    for j, state in enumerate(variables.states):
        if derivative_symbol(state) in columns:
            rates[:, j] = table([derivative_symbol(state)])[:, 0]
    stepwise = {matching_column(columns, name, dataset).symbol for name in settings.stepwise}
    first, last = settings.crop or (-np.inf, np.inf)
    for number, span in enumerate(dataset.runs):
        rows = span.start + np.flatnonzero(
            (dataset.time[span] >= first) & (dataset.time[span] <= last)
        )
        time = dataset.time[rows]
        if not len(rows) or time[0] == time[-1]:
            continue
        for symbol, column in zip(variables.inputs, inputs[rows].T, strict=True):
            if np.isnan(column).all():
                raise InputError(f"{dataset.name}: the input '{symbol}' has no values in a run.")
        held = [symbol in stepwise for symbol in variables.inputs]
        forcing = interpolate_inputs(time, inputs[rows], held) if held else None
        run = Run(0, time, values[rows], inputs[rows], rates[rows], forcing, number)
        yield from _piece(run, np.ones(len(rows), dtype=bool))


def interpolate_inputs(time: Array, inputs: Array, held: Sequence[bool]) -> Forcing:
    """Cubic splines through smooth inputs; steps for `held` ones and those that mostly repeat."""
    breaks = np.unique(time)
    pieces = np.zeros((len(breaks) - 1, len(held), 4))
    jumps = [np.empty(0)]
    for j, column in enumerate(inputs.T):
        known = np.isfinite(column)
        times, first = np.unique(time[known], return_index=True)
        values = column[known][first]
        repeats = np.diff(values) == 0
        if held[j] or len(times) < 2 or repeats.mean() >= _REPEATS_OF_A_STEPWISE_INPUT:
            latest = np.maximum(np.searchsorted(times, breaks[:-1], side="right") - 1, 0)
            pieces[:, j, 0] = values[latest]
            jumps.append(times[1:][~repeats])
            continue
        spline, at = CubicSpline(times, values), np.clip(breaks[:-1], times[0], times[-1])
        inside = (breaks[:-1] >= times[0]) & (breaks[:-1] < times[-1])
        pieces[:, j, 0] = spline(at)
        for power, factorial in ((1, 1), (2, 2), (3, 6)):
            pieces[:, j, power] = inside * spline(at, power) / factorial
    return Forcing(breaks, pieces, np.unique(np.concatenate(jumps)))


def _piece(run: Run, rows: Array) -> Iterator[Run]:
    """The run on those of `rows` that have a value, if these span some time."""
    rows = rows & np.isfinite(run.values).any(axis=1)
    time = run.time[rows]
    if len(time) and time[0] < time[-1]:
        values, inputs, rates = (table[rows] for table in (run.values, run.inputs, run.rates))
        yield replace(run, time=time, values=values, inputs=inputs, rates=rates)

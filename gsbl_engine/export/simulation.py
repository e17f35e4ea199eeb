"""A simulation in words, as tables and as JSON, and the files that it can be saved as."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gsbl_engine.core.notices import InputError
from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.simulation import FixedPoint, Simulation
from gsbl_engine.export.curves import BAND_CURVES
from gsbl_engine.export.equations import aligned, equation_lines
from gsbl_engine.export.figures import save_drawing
from gsbl_engine.export.files import write
from gsbl_engine.export.formats import IMAGES, SHEETS, ExportOptions, format_of
from gsbl_engine.export.sheets import Row, table_file
from gsbl_engine.export.summary import as_json

CONTINUUM = "The model rests anywhere on a line or surface of fixed points."
NO_FIXED_POINT = "No fixed point was found near the data."


def title(simulation: Simulation) -> str:
    at = simulation.scenario.at
    return simulation.model.datasets[0] + f" at {', '.join(at)}" * bool(at)


def place_text(simulation: Simulation, place: np.ndarray) -> str:
    pairs = zip(simulation.model.variables.phase, place, strict=True)
    return ", ".join(f"{symbol} = {value:.4g}" for symbol, value in pairs)


def eigenvalue_text(point: FixedPoint) -> str:
    return ", ".join(
        f"{real:.3g}" + f" ± {imaginary:.3g}i" * bool(imaginary)
        for real, imaginary in zip(point.real, point.imaginary, strict=True)
        if imaginary >= 0
    )


def stability_text(point: FixedPoint) -> str:
    doubt = f" in {point.certainty:.0%} of draws" * (point.certainty < 0.995)
    return point.kind.capitalize() + doubt + ", outside the data" * (not point.inside)


def portrait_remarks(simulation: Simulation) -> str:
    portrait = simulation.portrait
    rest = CONTINUUM if len(portrait.continuum) else "" if portrait.fixed_points else NO_FIXED_POINT
    return " ".join(filter(None, (rest, portrait.caption)))


def simulation_text(simulation: Simulation) -> str:
    model, band, time = simulation.model, simulation.band, simulation.time
    ends = [["", f"t = {time[0]:g}", f"t = {time[-1]:g}", f"{100 * band.level:g} % band"]]
    for j, state in enumerate(model.variables.states):
        first, last = (f"{value:.5g}" for value in simulation.path[[0, -1], j])
        ends.append([state, first, last, f"{band.lower[-1, j]:.5g} to {band.upper[-1, j]:.5g}"])
    points = [
        [place_text(simulation, one.place), stability_text(one), eigenvalue_text(one)]
        for one in simulation.portrait.fixed_points
    ]
    blocks = [
        "\n".join([f"Simulation of {title(simulation)}", *equation_lines(model, 0)]),
        aligned(ends),
        aligned([["Fixed point", "Stability", "Eigenvalues"], *points]) if points else "",
        portrait_remarks(simulation),
        "\n".join(f"Note: {notice}" for notice in simulation.notices),
    ]
    return "\n\n".join(filter(None, blocks))


def trajectory_rows(simulation: Simulation) -> list[Row]:
    variables, band = simulation.model.variables, simulation.band
    curves = [f"{state}_{curve}" for state in variables.states for curve in BAND_CURVES]
    spread = np.stack([getattr(band, curve) for curve in BAND_CURVES], axis=-1)
    table = np.column_stack(
        [simulation.time, simulation.path, simulation.inputs, spread.reshape(len(spread), -1)]
    )
    rows: list[Row] = [["t", *variables.phase, *variables.inputs, *curves, "level", "outside_data"]]
    pairs = zip(table, simulation.extrapolated, strict=True)
    return rows + [[*row, band.level, int(outside)] for row, outside in pairs]


def fixed_point_rows(simulation: Simulation) -> list[Row]:
    phase, portrait = simulation.model.variables.phase, simulation.portrait
    parts = [f"eigenvalue_{k + 1}_{part}" for k in range(len(phase)) for part in ("re", "im")]
    rows: list[Row] = [[*phase, "kind", "certainty", "inside_data", *parts]]
    for one in portrait.fixed_points:
        eigenvalues = np.column_stack([one.real, one.imaginary]).flat
        rows.append([*one.place, one.kind, one.certainty, int(one.inside), *eigenvalues])
    rows += [[*place, "on a continuum", *[""] * (2 + len(parts))] for place in portrait.continuum]
    return rows


def vector_field_rows(simulation: Simulation) -> list[Row]:
    portrait = simulation.portrait
    if len(simulation.model.variables.phase) == 1:
        return [portrait.axes, *portrait.places.tolist()]
    header = [*portrait.axes, *(f"d({axis})/dt" for axis in portrait.axes)]
    return [header, *np.hstack([portrait.places, portrait.rates]).tolist()]


def simulation_summary(simulation: Simulation) -> dict[str, Any]:
    model, band = simulation.model, simulation.band
    phase, states = model.variables.phase, model.variables.states

    def named(names: tuple[str, ...], table: np.ndarray) -> dict[str, Any]:
        return dict(zip(names, table.T, strict=True))

    return {
        "dataset": model.datasets[0],
        "scenario": simulation.scenario.values(),
        "coefficients": {
            "mean": named(model.labels, model.mean[0]),
            "std": named(model.labels, model.std[0]),
        },
        "t": simulation.time,
        "path": named(phase, simulation.path),
        "inputs": named(model.variables.inputs, simulation.inputs),
        **{curve: named(states, getattr(band, curve)) for curve in BAND_CURVES},
        **{name: getattr(band, name) for name in ("level", "draws", "diverged")},
        "outside_data": simulation.excursions,
        "fixed_points": [
            vars(one) | {"place": named(phase, one.place)}
            for one in simulation.portrait.fixed_points
        ],
        "continuum": named(phase, simulation.portrait.continuum),
        "notices": [notice.text for notice in simulation.notices],
    }


@dataclass(frozen=True)
class SimulationFile:
    title: str
    suffixes: tuple[str, ...]
    rows: Callable[[Simulation], list[Row]] | None = None


SIMULATION_FILES = {
    "plot_trajectory": SimulationFile("Plot of the trajectory", IMAGES),
    "plot_portrait": SimulationFile("Plot of the phase portrait", IMAGES),
    "trajectory": SimulationFile("Trajectory and band", SHEETS, trajectory_rows),
    "fixed_points": SimulationFile("Fixed points", SHEETS, fixed_point_rows),
    "vector_field": SimulationFile("Vector field", SHEETS, vector_field_rows),
    "json": SimulationFile("Scenario and results", (".json",)),
}


def save_simulation(
    simulation: Simulation,
    name: str,
    path: Path | str,
    options: ExportOptions | None = None,
    reporter: Reporter | None = None,
) -> None:
    """Save one of `SIMULATION_FILES`, in the format that the suffix of `path` names."""
    if name not in SIMULATION_FILES:
        raise InputError(f"A simulation has no '{name}', only {', '.join(SIMULATION_FILES)}.")
    file = SIMULATION_FILES[name]
    suffix = format_of(path, file.suffixes)
    if file.rows:
        write(path, table_file(file.title, file.rows(simulation), suffix))
    elif suffix == ".json":
        write(path, as_json(simulation_summary(simulation)))
    else:
        from gsbl_engine.export.plots import simulation as plots  # brings in matplotlib

        draw = getattr(plots, name.removeprefix("plot_"))
        save_drawing(partial(draw, simulation), path, options)

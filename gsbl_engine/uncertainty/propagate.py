"""Prediction bands: the model solved for many joint draws of its coefficients and starts."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import numpy as np

from gsbl_engine.compiling import compiling_reported
from gsbl_engine.core.arrays import even_parts, thinned
from gsbl_engine.core.model import Model, Start
from gsbl_engine.core.notices import Notice
from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.result import Prediction
from gsbl_engine.core.settings import Settings
from gsbl_engine.core.study import Forcing, Run, Study
from gsbl_engine.core.value import Array
from gsbl_engine.core.wording import abridged
from gsbl_engine.parallel import map_tasks
from gsbl_engine.simulate.lanes import Status
from gsbl_engine.simulate.solve import STEP_LIMIT, Kicks, Solver
from gsbl_engine.uncertainty.laws import BayesianNetwork, Marginals, Posterior, Sampler
from gsbl_engine.uncertainty.runaway import mark_runaways
from gsbl_engine.uncertainty.tally import Tally
from gsbl_engine.uncertainty.times import FEWEST_TIMES, horizon, output_times

_MOST_TIMES = 4000
_MOST_KICKS = 500
_CHUNK_DRAWS = 1000
_CHUNK_VALUES = 12_000_000  # draws × times × phase: about 100 MB


@dataclass(frozen=True)
class _Chunk:
    """Some of the draws of one run, with all that a worker needs to solve them."""

    solver: Solver
    sampler: Sampler
    start: Start
    times: Array
    forcing: Forcing | None
    model_error: Array
    one_sided: tuple[int, ...]
    sizes: Array  # the largest that each state was recorded at, (1, states)
    level: float
    draws: int
    seed: np.random.SeedSequence


def propagate(
    model: Model,
    study: Study,
    settings: Settings,
    reporter: Reporter,
    samplers: Sequence[Sampler] = (),
) -> tuple[tuple[Prediction, ...], tuple[Notice, ...]]:
    """One prediction for each run of `study`, or none if no draws are asked for.

    `samplers`, one for each dataset, stand in for the model's own posterior.
    """
    if not settings.draws:
        return (), ()
    samplers = samplers or [Posterior(model, dataset) for dataset in range(len(model.datasets))]
    most = _most_times(model)
    grids = [
        output_times(run, start.time, settings.until, most)
        for start, run in zip(model.starts, study.runs, strict=True)
    ]
    sizes = _chunk_sizes(model, settings.draws)
    parts = len(sizes)
    chunks = _chunks(model, samplers, study, settings, grids, sizes)

    def prediction(run: int, tally: Tally) -> Prediction:
        draws = int(tally.counts.sum())
        curves = (grids[run], tally.mean, tally.std, tally.band[0], tally.band[1])
        return Prediction(
            run,
            study.runs[run].dataset,
            *curves,
            settings.level,
            draws,
            draws - tally.solved,
            samplers[0].name,
        )

    tallies: dict[int, Tally] = {}
    done, total = 0, settings.draws * len(grids)
    outcomes = map_tasks(_tally, chunks, parts * len(grids), reporter)
    with closing(outcomes), compiling_reported(reporter):
        for index, outcome in enumerate(outcomes):
            run, part = divmod(index, parts)
            tallies[run] = tallies[run] + outcome if part else outcome
            done += sizes[part]
            so_far = partial(prediction, run, tallies[run])
            is_last = part == parts - 1
            reporter.update(done, total, preview=None if is_last else so_far)
            if is_last:
                reporter.publish(so_far())
    notices = (*_input_notices(study, settings), *_failure_notices(study, grids, tallies))
    return tuple(prediction(run, tally) for run, tally in tallies.items()), notices


def drawn(sampler: Sampler, run: int, settings: Settings) -> Iterator[tuple[Array, Array]]:
    """The very coefficients and starts from which `propagate` makes a run's band, in chunks."""
    for part, size in enumerate(_chunk_sizes(sampler.model, settings.draws)):
        rng = np.random.default_rng(_chunk_seed(settings, run, part))
        yield sampler.draw_run(sampler.model.starts[run], size, rng)


def _most_times(model: Model) -> int:
    phase = len(model.variables.phase)
    return min(_MOST_TIMES, max(_CHUNK_VALUES // (_CHUNK_DRAWS * phase), 4 * FEWEST_TIMES))


def _chunk_sizes(model: Model, draws: int) -> list[int]:
    values = _most_times(model) * len(model.variables.phase)
    parts = math.ceil(draws / min(_CHUNK_DRAWS, _CHUNK_VALUES // values))
    return even_parts(draws, parts)


def _chunk_seed(settings: Settings, run: int, part: int) -> np.random.SeedSequence:
    return np.random.SeedSequence(settings.seed, spawn_key=(run, part))


def _chunks(
    shown: Model,
    samplers: Sequence[Sampler],
    study: Study,
    settings: Settings,
    grids: Sequence[Array],
    sizes: Sequence[int],
) -> Iterator[_Chunk]:
    model = samplers[0].model
    solver = Solver.of(model.variables, model.equations)
    for k, (start, run) in enumerate(zip(model.starts, study.runs, strict=True)):
        law, error = samplers[start.dataset], model.model_error[start.dataset]
        shared = (
            solver,
            law,
            start,
            grids[k],
            run.forcing,
            error,
            _one_sided(shown, run),
            np.fmax.reduce(np.abs(run.values), keepdims=True),
            settings.level,
        )
        for part, size in enumerate(sizes):
            yield _Chunk(*shared, size, _chunk_seed(settings, k, part))


def _one_sided(model: Model, run: Run) -> tuple[int, ...]:
    """The states that neither the equations nor the data take through zero, such as populations.

    Model error must not do so either: a negative population usually blows up.
    """
    return tuple(
        j
        for j in model.multiplying
        if model.variables.states[j] in model.variables.offsets
        or not ((run.values[:, j] < 0).any() and (run.values[:, j] > 0).any())
    )


def _tally(chunk: _Chunk, reporter: Reporter) -> Tally:
    rng = np.random.default_rng(chunk.seed)
    coefficients, starts = chunk.sampler.draw_run(chunk.start, chunk.draws, rng)
    kicks = _kicks(chunk, starts.shape[1], rng) if chunk.model_error.any() else None
    # The true states are solved for, since it is their zero that a kick must not cross.
    model, states = chunk.sampler.model, len(chunk.model_error)
    zeros = model.offsets(coefficients)
    coefficients[:, [model.inner[name] for name in model.variables.offsets.values()]] = 0
    paths, status = chunk.solver.solve(
        coefficients, starts - zeros, chunk.times[0], chunk.times, chunk.forcing, kicks, reporter
    )
    paths = paths[..., :states]
    if zeros.any():
        paths += zeros[:, None, :states]
    if isinstance(chunk.sampler, Marginals | BayesianNetwork):
        mark_runaways(paths, status, chunk.sizes)
    return Tally.of(paths, status, chunk.level)


def _kicks(chunk: _Chunk, phase: int, rng: np.random.Generator) -> Kicks:
    """The model error of each interval, as one push at its middle: exact to second order."""
    edges, states = thinned(chunk.times, _MOST_KICKS + 1), len(chunk.model_error)
    spread = np.sqrt(np.outer(np.diff(edges), chunk.model_error))
    sizes = np.zeros((chunk.draws, len(spread), phase))
    sizes[..., -states:] = spread * rng.standard_normal((chunk.draws, *spread.shape))
    return Kicks((edges[:-1] + edges[1:]) / 2, sizes, chunk.one_sided)


def _input_notices(study: Study, settings: Settings) -> Iterator[Notice]:
    until = -math.inf if settings.until is None else settings.until
    if short := [run for run in study.runs if horizon(run) < until]:
        yield Notice(
            "input-ends",
            f"The prediction for {_names(study, short)} stops where the recorded inputs end, at "
            f"t = {min(map(horizon, short)):g}, and not at {until:g}. To go further, add "
            "rows that hold the future inputs and leave the states empty.",
        )


def _failure_notices(
    study: Study, grids: Sequence[Array], tallies: dict[int, Tally]
) -> Iterator[Notice]:
    total = sum(tally.counts.sum() for tally in tallies.values())
    for status, kind, fate in (
        (Status.DIVERGED, "diverged-draws", "diverged"),
        (Status.STEP_LIMIT, "step-limit", f"reached the limit of {STEP_LIMIT:,} solver steps"),
    ):
        failed = {run: tally for run, tally in tallies.items() if tally.counts[status]}
        if not failed:
            continue
        count = sum(tally.counts[status] for tally in failed.values())
        safe = min(grids[run][max(tally.first_failure - 1, 0)] for run, tally in failed.items())
        text = (
            f"{count:,} of {total:,} draws {fate}, in "
            f"{_names(study, [study.runs[run] for run in failed])}; the first did so after "
            f"t = {safe:.6g}. The bands leave these draws out, so they understate the uncertainty."
        )
        if lost := [study.runs[run] for run, tally in failed.items() if not tally.solved]:
            text += f" No draw is left for {_names(study, lost)}."
        yield Notice(kind, text)


def _names(study: Study, runs: Sequence[Run]) -> str:
    return abridged(study.datasets[run.dataset] for run in runs)

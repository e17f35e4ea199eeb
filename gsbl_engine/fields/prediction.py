"""Mean, spread and band fields: the equations solved for many draws of what is uncertain."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gsbl_engine.compiling import compiling_reported
from gsbl_engine.core.arrays import even_parts
from gsbl_engine.core.field import Field, FieldPrediction
from gsbl_engine.core.notices import Notice
from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.result import Result
from gsbl_engine.core.settings import Settings
from gsbl_engine.core.wording import abridged
from gsbl_engine.fields.solver import FieldSolver
from gsbl_engine.fields.solver.fit import Scatter, fit_conditions
from gsbl_engine.parallel import all_outcomes, map_tasks
from gsbl_engine.simulate.lanes import Status
from gsbl_engine.uncertainty.laws import Posterior, Sampler, sampler
from gsbl_engine.uncertainty.tally import Tally

# Budgets count the solver's work and not seconds, so that no result depends on the computer.
_WORK_FOR_FITS = 100_000_000
_WORK_FOR_EACH_DRAW = 120_000  # that is asked for, shared among the datasets
_DRAWS_ALWAYS_PAID_FOR = 1000
_FEWEST_DRAWS = 20
_LONGEST_DRAW = 20  # times the work of the mean
_CHUNK_DRAWS = 50
_CHUNK_VALUES = 12_000_000  # about 100 MB
_FATES = {
    Status.ILL_POSED: (
        "ill-posed-draws",
        "were refused as ill-posed: ever shorter waves would grow ever faster, as they do when "
        "diffusion runs backward or a squared wave speed is negative",
    ),
    Status.DIVERGED: ("diverged-draws", "diverged"),
    Status.STEP_LIMIT: ("step-limit", "reached the solver's limit of steps"),
}


@dataclass(frozen=True)
class Plan:
    """All that a worker needs to solve draws of one dataset, and how many there are to be."""

    solver: FieldSolver
    law: Sampler
    scatter: Scatter | None
    level: float
    draws: int

    @property
    def chunks(self) -> list[int]:
        """Their sizes: enough to reach the band's quantiles, as far as memory allows."""
        solver, wanted = self.solver, max(_CHUNK_DRAWS, 2 / (1 - self.level))
        values = len(solver.time) * len(solver.space) * len(self.law.model.equations)
        parts = max(int(self.draws // wanted), math.ceil(self.draws * values / _CHUNK_VALUES))
        return even_parts(self.draws, parts)

    def prediction(self, tally: Tally) -> FieldPrediction:
        solver, draws = self.solver, int(tally.counts.sum())
        shape = (len(solver.time), len(solver.space), -1)
        mean, std, lower, upper = (
            one.reshape(shape) for one in (tally.mean, tally.std, *tally.band)
        )
        return FieldPrediction(
            *(self.law.dataset, solver.time, solver.space, mean, std, lower, upper),
            *(self.level, draws, draws - tally.solved, solver.grid.period, self.law.name),
        )


def with_field_predictions(result: Result, reporter: Reporter) -> Result:
    """Add a prediction for each dataset, and notices of how it was made."""
    assert result.fields is not None
    settings, names = result.settings, result.model.datasets
    pairs = [(sampler(result, settings.law, k), one) for k, one in enumerate(result.fields.data)]
    messages = (f"Fitting the start of {name}" for name in names)
    with compiling_reported(reporter):
        plans = all_outcomes(partial(_planned, settings), pairs, messages, reporter)
    tasks = [
        (plan, size, np.random.SeedSequence(settings.seed, spawn_key=(k, part)))
        for k, plan in enumerate(plans)
        for part, size in enumerate(plan.chunks)
    ]
    tallies: dict[int, Tally] = {}
    done, total = 0, sum(plan.draws for plan in plans)
    with closing(map_tasks(_tally, tasks, len(tasks), reporter)) as outcomes:
        for (plan, size, _), outcome in zip(tasks, outcomes, strict=True):
            k, done = plan.law.dataset, done + size
            tallies[k] = tallies[k] + outcome if k in tallies else outcome
            reporter.update(done, total, preview=partial(plan.prediction, tallies[k]))
    predictions = tuple(plan.prediction(tallies[k]) for k, plan in enumerate(plans))
    notices = (
        *_failure_notices(dict(zip(names, tallies.values(), strict=True))),
        *_plan_notices(dict(zip(names, plans, strict=True)), settings),
    )
    fields = replace(result.fields, predictions=predictions)
    return replace(result, fields=fields, prediction_notices=notices)


def plan_of(law: Sampler, field: Field, settings: Settings, reporter: Reporter) -> Plan:
    model, scatter = law.model, None
    mean, std, datasets = model.mean[law.dataset], model.std[law.dataset], len(model.datasets)
    solver = FieldSolver.of(
        model.variables, model.equations, field, settings.boundary, settings.until
    )
    first = solver.follow(mean, reporter=reporter)
    cost = first.work + first.values.size
    if first.status == Status.SOLVED and not solver.posedness.refuses(mean[None])[0]:
        solver = replace(solver, work_limit=min(_LONGEST_DRAW * cost, solver.work_limit))
        solves = _WORK_FOR_FITS // (datasets * cost)
        solver, scatter = fit_conditions(solver, field, mean, std, solves, reporter)
    if scatter and not isinstance(law, Posterior):  # its draws lie too far apart for a linear link
        scatter = replace(scatter, gain=np.zeros_like(scatter.gain))
    budget = _WORK_FOR_EACH_DRAW * max(settings.draws, _DRAWS_ALWAYS_PAID_FOR) // datasets
    draws = min(settings.draws, max(budget // cost // 10 * 10, _FEWEST_DRAWS))
    return Plan(solver, law, scatter, settings.level, draws)


def _planned(settings: Settings, task: tuple[Sampler, Field], reporter: Reporter) -> Plan:
    return plan_of(*task, settings, reporter)


def _tally(task: tuple[Plan, int, np.random.SeedSequence], reporter: Reporter) -> Tally:
    plan, draws, seed = task
    rng = np.random.default_rng(seed)
    coefficients = plan.law.draw(draws, rng)
    conditions = (
        plan.scatter.draw(plan.solver.conditions, coefficients, rng) if plan.scatter else None
    )
    values, status = plan.solver.solve(coefficients, reporter, conditions)
    return Tally.of(values.reshape(draws, len(plan.solver.time), -1), status, plan.level)


def _failure_notices(tallies: dict[str, Tally]) -> Iterator[Notice]:
    total = sum(tally.counts.sum() for tally in tallies.values())
    for status, (kind, fate) in _FATES.items():
        if failed := {name: tally for name, tally in tallies.items() if tally.counts[status]}:
            count = sum(tally.counts[status] for tally in failed.values())
            text = f"{count:,} of {total:,} draws, in {abridged(failed)}, {fate}."
            if any(tally.solved for tally in failed.values()):
                text += " The bands leave these draws out, so they understate the uncertainty."
            if lost := [name for name, tally in failed.items() if not tally.solved]:
                text += f" No draw is left for {abridged(lost)}."
            yield Notice(kind, text)


def _plan_notices(plans: dict[str, Plan], settings: Settings) -> Iterator[Notice]:
    if capped := {name: plan.draws for name, plan in plans.items() if plan.draws < settings.draws}:
        fewest, most = min(capped.values()), max(capped.values())
        count = f"{fewest:,}" + f" to {most:,}" * (most > fewest)
        yield Notice(
            "fewer-draws",
            f"Fields are slow to solve, so {abridged(capped)} got {count} of the "
            f"{settings.draws:,} draws asked for. Asking for more than {_DRAWS_ALWAYS_PAID_FOR:,} "
            "raises the limit in proportion.",
        )
    rings = [name for name, plan in plans.items() if plan.solver.grid.periodic]
    if rings and settings.boundary == "auto":
        yield Notice(
            "periodic-ends",
            f"The ends of {abridged(rings)} join up smoothly, so they were solved as periodic.",
        )
    until = -math.inf if settings.until is None else settings.until
    if short := [name for name, plan in plans.items() if plan.solver.time[-1] < until]:
        yield Notice(
            "input-ends",
            f"The prediction for {abridged(short)} stops with the recording, and not at {until:g}. "
            "Only a field with periodic ends and no inputs can be carried further.",
        )

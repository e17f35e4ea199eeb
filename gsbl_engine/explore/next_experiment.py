"""Choosing the start and inputs of the next experiment."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from gsbl_engine.core.arrays import even_picks
from gsbl_engine.core.bench import round_within
from gsbl_engine.core.notices import Notice
from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.result import Result
from gsbl_engine.core.scenario import BAND_DRAWS, Scenario
from gsbl_engine.core.suggestion import Suggestion, contenders
from gsbl_engine.core.value import Array
from gsbl_engine.explore.changes import changed, time_span
from gsbl_engine.explore.discrimination import Contest
from gsbl_engine.explore.drive import driven
from gsbl_engine.explore.simulation import output_grid, path_and_band
from gsbl_engine.export.suggestion import sentence
from gsbl_engine.parallel import one_thread

_MOST_DATASETS, _DRIVES, _STARTS, _FEWEST_STARTS, _REFINEMENTS = 4, 16, 128, 16, 2
_WORK = 10_000_000_000  # multiplications, not seconds, so that no result depends on the computer
_KIND = "no-suggestion"


@dataclass(frozen=True)
class _Trial:
    log_doubt: float
    contest: Contest
    start: Array
    drive: tuple[str, ...]
    end: float
    worst: int


def with_suggestion(result: Result, reporter: Reporter) -> Result:
    """With the next experiment, if its settings ask for one, or a notice of why there is none."""
    notices = tuple(one for one in result.prediction_notices if one.kind != _KIND)
    result = replace(result, suggestion=None, prediction_notices=notices)
    if not (result.settings.suggest or result.settings.suggest_within):
        return result
    reason = "only starts and inputs of time series are searched" if result.fields else ""
    if not reason and contenders(result) < 2:
        reason = "no rival model remains to be told apart"
    if not reason:
        with reporter.stage("suggest"), one_thread():
            if found := suggest(result, reporter):
                return replace(result, suggestion=found)
        reason = "from every start tried, some model soon leaves the plausible range"
    notice = Notice(_KIND, f"No experiment is suggested: {reason}.")
    return replace(result, prediction_notices=(*notices, notice))


def suggest(result: Result, reporter: Reporter) -> Suggestion | None:
    rng = np.random.default_rng([result.settings.seed, 1])
    contests = [Contest(result, run) for run in _runs(result)]
    total = int(np.clip(_WORK // contests[0].work, _FEWEST_STARTS, _STARTS))
    rounds = _DRIVES if contests[0].designs.free_inputs else len(contests)
    trials = []
    for k in range(rounds):
        reporter.update(k, rounds + _REFINEMENTS)
        contest = contests[k % len(contests)]
        starts = contest.designs.starts(total // rounds, rng, edges=True)
        trials.append(_best(contest, starts, contest.designs.drive(rng, edges=True), reporter))
    best = min(trials, key=_doubt)
    for k in range(_REFINEMENTS):
        reporter.update(rounds + k, rounds + _REFINEMENTS)
        starts = best.contest.designs.starts_near(best.start, total // 4, rng)
        best = min(best, _best(best.contest, starts, best.drive, reporter), key=_doubt)
    return _described(best, reporter) if best.log_doubt < math.inf else None


def _runs(result: Result) -> list[int]:
    """The longest run of each of a few datasets, spread over the list."""
    runs, datasets = result.study.runs, even_picks(len(result.study.datasets), _MOST_DATASETS)
    return [
        max(range(len(runs)), key=lambda k: (runs[k].dataset == dataset, len(runs[k].time)))
        for dataset in datasets
    ]


def _doubt(trial: _Trial) -> float:
    return trial.log_doubt


def _best(contest: Contest, starts: Array, drive: tuple[str, ...], reporter: Reporter) -> _Trial:
    outlook = contest.judge(starts, drive, reporter)
    k = int(np.argmin(outlook.log_doubt))
    return _Trial(outlook.log_doubt[k], contest, starts[k], drive, outlook.end[k], outlook.worst[k])


def _described(trial: _Trial, reporter: Reporter) -> Suggestion:
    contest, bench = trial.contest, trial.contest.bench
    (first, last), phase = bench.span, bench.model.variables.phase
    end = last if trial.end == last else round_within(trial.end, trial.end - first)
    scenario = Scenario(
        dataset=bench.model.datasets[0],
        start=tuple(f"{name} = {x:.12g}" for name, x in zip(phase, trial.start, strict=True)),
        drive=trial.drive,
        span=(first, end),
    )
    span, settings = time_span(bench, scenario), replace(bench.settings, draws=BAND_DRAWS)
    forcing, time = driven(bench, trial.drive, span)[0], output_grid(bench, span)
    quiet = reporter.silenced()  # these bands are not the result's own, to be shown as it runs
    bands = tuple(
        path_and_band(changed(model, scenario, first), time, forcing, settings, quiet)[1]
        for model in contest.models
    )
    gaps = np.nan_to_num(np.ptp([band.mean for band in bands], axis=0) / contest.noise).max(axis=0)
    state = int(np.argmax(gaps * ~np.isnan(bench.measured[:, : len(gaps)]).all(axis=0)))
    repeated = _best(contest, bench.model.starts[0].mean[None], (), reporter)
    doubts = (math.exp(min(one.log_doubt, 0)) for one in (trial, repeated))
    time = bands[0].time
    inputs = forcing.at(time) if forcing else np.empty((len(time), 0))
    found = Suggestion(scenario, "", bands, inputs, state, contest.noise, *doubts)
    return replace(found, sentence=sentence(found, contest.models, trial.worst, gaps[state]))

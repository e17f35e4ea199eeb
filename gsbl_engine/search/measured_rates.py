"""The default method where derivatives are measured: the search under the pointwise likelihood."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gsbl_engine.core.model import Start
from gsbl_engine.core.notices import InputError
from gsbl_engine.core.problem import Problem
from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.result import NoiseModel, Result
from gsbl_engine.core.settings import Settings
from gsbl_engine.core.signals import Denoised, Signals
from gsbl_engine.core.study import Study, Variables
from gsbl_engine.core.value import Array
from gsbl_engine.denoise.spline import smooth
from gsbl_engine.library.candidates import Library
from gsbl_engine.library.likelihoods import has_measured_rates
from gsbl_engine.library.study import interpolate_inputs
from gsbl_engine.likelihood.pointwise import Pointwise, Rows, binned_rows
from gsbl_engine.search.beam import Beam
from gsbl_engine.search.conclusion import Findings, conclude
from gsbl_engine.search.fitter import Estimate, Fitter
from gsbl_engine.search.sides import choose_sides

_MOST_ITERATIONS = 20
_SETTLED = 0.1
_USUAL_MISFIT = 1.5  # the sizes of the noise are estimates themselves


@dataclass(frozen=True, kw_only=True)
class Cloud(Estimate):
    """An estimate with each equation's true points, and the mean square of its whitened residuals,
    which is near 1 for an equation that holds."""

    points: Array  # (equations, rows, symbols)
    misfit: Array  # (equations,)


class CloudFitter(Fitter[Cloud]):
    def __init__(
        self, rows: Rows, denoised: Denoised, library: Library, reporter: Reporter
    ) -> None:
        sides = np.sqrt(np.mean(library.evaluated(list(library.sides), rows.points) ** 2, axis=0))
        super().__init__(library, denoised.study.datasets, rows.points, sides, reporter)
        self._rows, self._denoised = rows, denoised

    def problem(self, estimate: Cloud) -> Problem:
        likelihood = Pointwise(self._rows, self.library, estimate.support, self.everything)
        return self._linearise(likelihood, estimate)[0]

    def refit(self, estimate: Cloud, bar: float = -np.inf) -> Cloud | None:
        likelihood = Pointwise(self._rows, self.library, estimate.support, estimate.support)
        last = -np.inf
        for iteration in range(_MOST_ITERATIONS):
            self.reporter.check()
            problem, estimate = self._linearise(likelihood, estimate)
            if not problem.is_finite:
                return None
            fit = self.posterior(problem, estimate.prior)
            score = self.worth(fit)
            estimate = replace(estimate, fit=fit, coefficients=fit.mean, score=score)
            change, last = abs(score - last), score
            if change < _SETTLED or (iteration > 1 and score + 4 * change < bar):
                return estimate
        return replace(estimate, score=last - 2 * change)

    def seeds(self) -> Iterator[Cloud]:
        fit, count = self.bare_fit(), len(self.library.sides)
        points = np.tile(self._rows.points, (count, 1, 1))
        bare = Cloud(fit=fit, coefficients=fit.mean, points=points, misfit=np.ones(count))
        yield bare
        problem = self.problem(bare)
        if not problem.is_finite:
            return
        yield from self.selections(problem, bare)
        whole = self.refit(
            self.moved(problem, bare, self.prior_over(self.everything, self.scale**2))
        )
        if whole is not None:
            yield from self.selections(self.problem(whole), whole)

    def starts(self, estimate: Cloud) -> tuple[tuple[Start, ...], Array]:
        variables, size = self.library.variables, len(estimate.support)
        starts = tuple(smoothed_start(one, 0, variables, size) for one in self._denoised.signals)
        return starts, np.zeros((len(self.datasets), len(self.library.sides)))

    def _linearise(self, likelihood: Pointwise, estimate: Cloud) -> tuple[Problem, Cloud]:
        problem, points, residuals = likelihood.linearise(estimate.points, estimate.coefficients)
        misfit = np.mean(residuals**2, axis=1)
        # What the equations miss counts as further noise, of the size with the greatest evidence.
        scale = max(float(misfit.mean()), 1.0)
        problem = Problem(problem.gram / scale, problem.origin, residuals.size * np.log(scale))
        return problem, replace(estimate, points=points, misfit=misfit)


def smoothed_start(signals: Signals, sample: int, variables: Variables, columns: int) -> Start:
    """A start from the recovered signal, as uncertain as one sample and tied to no coefficient."""
    run = signals.run
    noise, step = signals.noise[sample], np.ptp(run.time) / len(run.time)
    # A spline rounds off a fast transient at the end of a run, where the sample is then closer.
    is_missed = (np.abs(signals.residual[sample]) > 2 * noise) & ~signals.glitches[sample]
    value = np.where(is_missed, run.values[sample], signals.smooth[sample])
    mean = np.concatenate([value, signals.slope[sample]][: variables.order])
    spread = np.concatenate([noise, noise / step][: variables.order])
    gain = np.zeros((len(mean), columns))
    return Start(run.dataset, float(run.time[sample]), mean, gain, np.diag(spread**2))


def search_measured_rates(
    denoised: Denoised, library: Library, settings: Settings, reporter: Reporter
) -> Result:
    study, variables = denoised.study, denoised.study.variables
    if not has_measured_rates(study):
        raise InputError(
            f"Measured derivatives need first order and the columns {', '.join(variables.rates)}."
        )
    columns = smooth(every_column(study), settings, reporter).signals
    rows = binned_rows(columns, len(variables.arguments) - 1)
    library, undefined = library.defined_at(rows.points)
    make_fitter = partial(CloudFitter, rows, denoised)
    with np.errstate(all="ignore"):
        sides = choose_sides(library, rows.points, make_fitter, reporter)
        fitter = make_fitter(sides.library, reporter)
        beam = Beam(fitter, settings.effort, sides.seeds(fitter))
        beam.explore()
        beam.finish()

    findings = Findings(
        sides.library,
        sides.merged(beam.scored()),
        denoised.signals,
        NoiseModel(glitches=sum(int(one.glitches.sum()) for one in columns)),
        np.split(rows.points, rows.bounds[1:-1]),
        _unexplained(rows, beam.best),
        undefined,
    )
    return conclude(with_smoothed_inputs(study, columns), settings, findings)


def _unexplained(rows: Rows, best: Cloud) -> Array:
    """Each equation's misfit beyond the noise, as a share of the noisiest column's spread."""
    spread = rows.points.std(axis=0)
    varies = spread > 1e-9 * np.abs(rows.points).max(axis=0)
    noise = np.sqrt(rows.variances.mean(axis=0))[varies] / spread[varies]
    return min(noise.max(), 1) * np.sqrt(np.maximum(best.misfit - _USUAL_MISFIT, 0))


def with_smoothed_inputs(study: Study, columns: tuple[Signals, ...]) -> Study:
    """The inputs are known to be noisy, so predictions are driven by their recovered signals."""
    first, count = len(study.variables.states), len(study.variables.inputs)
    runs = []
    for run, one in zip(study.runs, columns, strict=True):
        if run.forcing and not len(run.forcing.jumps):
            inputs = one.smooth[:, first : first + count]
            run = replace(run, forcing=interpolate_inputs(run.time, inputs, [False] * count))
        runs.append(run)
    return replace(study, runs=tuple(runs))


def every_column(study: Study) -> Study:
    """States, inputs and measured derivatives, all as states to be smoothed."""
    variables = study.variables
    runs = []
    for run in study.runs:
        values = np.hstack([run.values, run.inputs, run.rates])
        runs.append(replace(run, values=values, inputs=values[:, :0], rates=values * np.nan))
    symbols = (*variables.states, *variables.inputs, *variables.rates)
    return Study(Variables(symbols), study.datasets, tuple(runs))

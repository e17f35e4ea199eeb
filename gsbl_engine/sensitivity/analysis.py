"""The sensitivity stage: which laws, responses and sample sizes each dataset gets."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from gsbl_engine.core.notices import Notice
from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.result import Result
from gsbl_engine.core.sensitivity import Dependence, Indices, Sensitivity, Sobol
from gsbl_engine.parallel import one_thread
from gsbl_engine.sensitivity import shapley, sobol
from gsbl_engine.sensitivity.batches import Effort, Watch, base_samples
from gsbl_engine.sensitivity.caveats import KIND, caveats
from gsbl_engine.sensitivity.dependence import compare_laws, conclusion
from gsbl_engine.sensitivity.inputs import Inputs
from gsbl_engine.sensitivity.responses import Response, response_of
from gsbl_engine.uncertainty.laws import Sampler, marginals_of, sampler

MOST_COEFFICIENTS = 100  # for indices, whose work grows faster than the square of this
_FEWEST_DRAWS = {"series": 4000, "field": 500}  # under each law that is compared
_ALWAYS_AFFORDED = 40
_STEPS = 100  # of progress, for each part


def with_sensitivity(result: Result, reporter: Reporter) -> Result:
    """Add the indices and the comparison of laws that ``result.settings`` asks for."""
    settings, indices, compared = result.settings, [], []
    obstacle = _obstacle(result) if settings.sobol else None
    wants_indices = bool(settings.sobol) and obstacle is None
    datasets = range(len(result.model.datasets))
    stage = _Stage(result, reporter, len(datasets) * (2 * wants_indices + settings.dependence))
    with one_thread():
        for dataset in datasets:
            if wants_indices:
                indices.append(stage.indices(dataset))
            if settings.dependence:
                compared.append(stage.dependence(dataset))
    found = Sensitivity(tuple(indices), tuple(compared), conclusion(compared) if compared else "")
    earlier = [one for one in result.prediction_notices if not one.kind.startswith(KIND)]
    notices = (*earlier, *filter(None, [obstacle]), *caveats(result, found))
    return replace(result, sensitivity=found, prediction_notices=notices)


def _obstacle(result: Result) -> Notice | None:
    count = sampler(result, result.settings.law, 0).model.size
    if not count:
        return Notice(f"{KIND}-no-inputs", "The model has no coefficients, and so no indices.")
    if count > MOST_COEFFICIENTS:
        return Notice(
            f"{KIND}-too-many-inputs",
            f"Sobol indices and Shapley effects are limited to {MOST_COEFFICIENTS} coefficients, "
            f"and this law has {count}. Use a smaller model or ensemble.",
        )
    return None


class _Stage:
    def __init__(self, result: Result, reporter: Reporter, parts: int) -> None:
        self._result, self._settings, self._reporter = result, result.settings, reporter
        self._parts, self._begun = parts, 0
        self._latest: tuple[object, Response] | None = None

    def indices(self, dataset: int) -> Indices:
        result, reporter, model = self._result, self._reporter, self._result.model
        law = sampler(result, self._settings.law, dataset)
        response = self._response(law)
        joint = Inputs.of(law, response.starts)
        apart = Inputs.of(marginals_of(result, self._settings.law, dataset), response.starts)
        count, samples = len(joint.names), base_samples(self._settings.sobol)
        cost = sobol.solves_for_each_sample(count) + shapley.solves_for_each_sample(count)
        samples = min(samples, base_samples(response.affordable(samples * cost) // cost // 2 + 1))
        effort, name = self._effort(samples, dataset, 0), model.datasets[dataset]
        labelled = partial(
            Indices, dataset, name, model.variables.states, joint.names, response.points
        )
        watch = self._watch(f"Sobol indices of {name}", partial(labelled, effort.level))
        first = sobol.sobol_indices(response, apart, effort, reporter, watch)
        brief = _without_curves(first)
        watch = self._watch(f"Shapley effects of {name}", partial(labelled, effort.level, brief))
        effort = self._effort(samples, dataset, 1)
        effects = shapley.shapley_effects(response, joint, effort, reporter, watch)
        return labelled(effort.level, first, effects)

    def dependence(self, dataset: int) -> Dependence:
        result = self._result
        apart, joint = (sampler(result, law, dataset) for law in ("marginals", "network"))
        response = self._response(joint)
        fewest = _FEWEST_DRAWS["field" if result.fields else "series"]
        wanted = max(self._settings.draws, self._settings.sobol, fewest)
        draws = max(response.affordable(2 * wanted) // 2, _ALWAYS_AFFORDED)
        laws = Inputs.of(apart, response.starts), Inputs.of(joint, response.starts)
        watch = self._watch(f"Comparing the laws for {result.model.datasets[dataset]}")
        return compare_laws(response, laws, self._effort(draws, dataset, 2), self._reporter, watch)

    def _response(self, law: Sampler) -> Response:
        """The latest one is kept, since fitting a field's start takes many solves."""
        key = law.dataset, type(law)
        if self._latest is None or self._latest[0] != key:
            self._latest = key, response_of(self._result, law, self._reporter)
        return self._latest[1]

    def _effort(self, samples: int, dataset: int, purpose: int) -> Effort:
        return Effort(samples, (self._settings.seed, dataset, purpose), self._settings.level)

    def _watch(self, message: str, shown: Callable[[Any], Indices] | None = None) -> Watch:
        """Begin the next part. `shown` turns one of its estimates into a live view's value."""
        before, self._begun = self._begun, self._begun + 1

        def watch(share: float, estimate: Callable[[], object] | None) -> None:
            preview = (lambda: shown(estimate())) if shown and estimate else None
            done = round(_STEPS * (before + share))
            self._reporter.update(done, _STEPS * self._parts, message, preview)

        return watch


def _without_curves(indices: Sobol) -> Sobol:
    """Sobol indices that are small enough to send many times a second."""
    shares = {name: getattr(indices, name) for name in ("first", "second", "total")}
    brief = {
        name: replace(one, local=one.local[..., :0], local_margin=one.local_margin[..., :0])
        for name, one in shares.items()
    }
    return replace(indices, **brief)

"""Ways in which a field leaves its equation open, however well that equation fits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from itertools import chain, product

import numpy as np
from numpy.polynomial.legendre import legvander

from gsbl_engine.core.expression import SPACE, derivative_symbol
from gsbl_engine.core.field import Field
from gsbl_engine.core.notices import InputError, Notice
from gsbl_engine.core.study import Variables
from gsbl_engine.fields.fitter import FieldFitter
from gsbl_engine.fields.search import settle
from gsbl_engine.fields.smoothing import size_of
from gsbl_engine.fields.weak import WeakForm
from gsbl_engine.library.candidates import Library
from gsbl_engine.search.fitter import Estimate

# The smoother lets about this much noise through: a sum of squares, and a mean, in its variance.
_LEAKED_NOISE, _LEAKED_SHARE = 300, 0.06
_EQUALLY_GOOD = 2.0  # in log likelihood
_MORE_TERMS = 2
_MISSED_SHARE, _UNSEEN = 0.1, 2  # of the variance; core modes for each window
_SMOOTH_ERRORS = (0.03, 0.01, 0.003)  # of the left-hand side
_LOUD, _CHANCE = 0.3, 5.0
_WHAT_NEXT = "record a field of another shape, or require or exclude terms that you know"


def vanishing_gradients(fields: Sequence[Field], variables: Variables) -> list[str]:
    """The space derivatives that are zero in every field, lowest first."""
    return [
        derivative_symbol(state, order, SPACE)
        for order in range(1, (variables.space_order or 0) + 1)
        for k, state in enumerate(variables.states)
        if all(_is_polynomial(field, k, order - 1) for field in fields)
    ]


def _is_polynomial(field: Field, state: int, degree: int) -> bool:
    place = 2 * (field.space - field.space[0]) / np.ptp(field.space) - 1
    basis, values = np.linalg.qr(legvander(place, degree))[0], field.smooth[..., state]
    left = (values - values @ basis @ basis.T) / field.noise[state]
    return bool(np.sum(left**2) < min(_LEAKED_NOISE, _LEAKED_SHARE * left.size))


def without(library: Library, vanishing: Sequence[str]) -> Library:
    """Such terms could take any coefficient, and would only fit rounding errors with it."""
    lost = np.array([bool(one.term.symbols & {*vanishing}) for one in library.candidates], bool)
    if (needed := lost & library.required).any():
        raise InputError(
            f"The required term '{library.labels[int(np.argmax(needed))]}' is zero throughout "
            "these data, so its coefficient cannot be found. Fix it, or leave it out."
        )
    return library.narrowed(~lost)


def resolution_notices(fitter: FieldFitter) -> Iterator[Notice]:
    def is_too_rich(form: WeakForm) -> bool:
        lattice, counts = form.lattice, (form.along.count, form.across.count)
        missed = np.mean(lattice.residual**2 - 2 * lattice.variance, axis=(1, 2))
        missed = np.maximum(missed, np.median(lattice.doubt, axis=(1, 2)))
        spread = np.array([size_of(own) for own in lattice.smooth])
        is_missed = (missed > _MISSED_SHARE * spread**2).any()
        return bool(is_missed or np.greater(lattice.core, _UNSEEN * np.array(counts)).any())

    pairs = zip(fitter.datasets, fitter.likelihoods, strict=True)
    if rich := [name for name, one in pairs if is_too_rich(one.form)]:
        yield Notice(
            "rich-field",
            f"Much of {', '.join(rich)} varies too quickly for its grid or for the test functions, "
            "so the search saw only its slower part. A shorter stretch or a finer grid would help.",
        )


def other_equations(fitter: FieldFitter, vanishing: Sequence[str]) -> str | None:
    """A sentence that says why the fitter's leader is not the only equation, if it is not."""
    if vanishing:
        return (
            f"This is not the only equation that fits: {vanishing[0]} is zero throughout these "
            f"data, so any term that holds it could be added; {_WHAT_NEXT}."
        )
    for other in chain(_equals(fitter), _shaping_laws(fitter)):
        terms = dict.fromkeys(str(fitter.library.candidates[k].term) for k in other.support)
        return (
            f"This is not the only equation that fits: one made of {', '.join(terms)} follows "
            f"these data just as closely; {_WHAT_NEXT}."
        )
    return None


def _equals(fitter: FieldFitter) -> Iterator[Estimate]:
    """Models that lack a term of the leader and lose to it only by their cost, or by chance."""
    if fitter.is_exact:
        for other in fitter.substitutes():
            if _is_short(fitter, other) and fitter.losses(other).sum() < _EQUALLY_GOOD:
                yield other
        return
    support = fitter.leader.support
    for column in support[~fitter.library.required[support]]:
        # Where a swap brings much noise of its own, the leader's linearisation cannot judge it.
        swap = fitter.look_alike(column)
        if swap and fitter.loudness(swap).mean() > _LOUD and _fits_too(fitter, swap):
            yield swap


def _shaping_laws(fitter: FieldFitter) -> Iterator[Estimate]:
    """A wave that merely travels also obeys the law that gave it its shape. That law's higher
    derivatives are too noisy to be found from the leader, so it is sought on the smooth field."""
    library, support = fitter.library, fitter.leader.support
    slopes = {derivative_symbol(state, 1, SPACE) for state in library.variables.states}
    if not {str(library.candidates[k].term) for k in support} <= slopes:
        return
    for column, error in product(support[~library.required[support]], _SMOOTH_ERRORS):
        other = fitter.pilot(error, column)
        if _is_short(fitter, other) and _fits_too(fitter, other):
            yield other


def _is_short(fitter: FieldFitter, other: Estimate) -> bool:
    return 0 < len(other.support) <= len(fitter.leader.support) + _MORE_TERMS


def _fits_too(fitter: FieldFitter, other: Estimate) -> bool:
    rival = copy(fitter)
    settle(rival, other)
    return bool(rival.chi_squared < fitter.chi_squared + _CHANCE * np.sqrt(fitter.rows))

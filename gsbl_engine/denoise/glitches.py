"""Telling isolated wild samples from a stretch that a curve simply fits badly."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter
from scipy.special import ndtri

from gsbl_engine.core.value import Array

_LEAST_THRESHOLD = 4.5
_FALSE_ALARMS = 0.02  # in a long series of normal residuals
_NEIGHBOURHOOD = 11
_FEWEST_SAMPLES = 15
_MEDIAN_OF_ABSOLUTE_NORMAL = 0.6745
# Quantised readings can have a median residual of zero.
_SMALLEST_SCALE = 0.5


def glitch_weights(residuals: Array, known: Array, run: Array) -> Array:
    """A weight for each of a series of standardised residuals: 1, or far less for a glitch.

    A wild sample also spoils its neighbours' residuals, so of those not `known` to be glitches
    only the largest in each place is taken; the next call finds the others. `run` numbers
    each sample's run: in a short one, a wild sample cannot be told from a wrong curve.
    """
    weights = np.ones(len(residuals))
    present = np.flatnonzero(np.isfinite(residuals))
    present = present[np.bincount(run[present])[run[present]] >= _FEWEST_SAMPLES]
    if not len(present):
        return weights
    size = np.abs(residuals[present])
    threshold = max(_LEAST_THRESHOLD, -ndtri(_FALSE_ALARMS / 2 / len(size)))
    # The usual case, told without sorting: the median is too large for even the largest to be wild.
    enough = size.max() * _MEDIAN_OF_ABSOLUTE_NORMAL / threshold
    if 2 * np.count_nonzero(size > enough) > len(size):
        return weights
    overall = max(np.median(size) / _MEDIAN_OF_ABSOLUTE_NORMAL, _SMALLEST_SCALE)
    wild = size > threshold * overall
    if wild.any():
        local = median_filter(size, _NEIGHBOURHOOD, mode="mirror") / _MEDIAN_OF_ABSOLUTE_NORMAL
        fresh = np.where(known[present], 0, size)
        wild &= (size > threshold * local) & (known[present] | (size >= maximum_filter1d(fresh, 5)))
        weights[present[wild]] = (overall / size[wild]) ** 2
    return weights

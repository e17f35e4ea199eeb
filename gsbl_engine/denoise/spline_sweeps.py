"""The filter and smoother of `kalman.chain`, written out for the spline's own three states.

This chain alone runs over every sample, and not over bins. With its matrices as plain variables it
needs no tables of transitions, and is several times faster than the general sweeps.
"""

from __future__ import annotations

import numpy as np

from gsbl_engine.core.value import Array
from gsbl_engine.kalman.kernels import compiled

TABLE_WIDTH = 10
_DIFFUSE, _WIDEST_START = 1e9, 1e4  # in units of the noise, and of the signal's variance


@compiled
def filter_spline(
    step: Array,
    is_start: Array,
    bounds: Array,
    values: Array,
    weights: Array,
    variances: Array,
    table: Array,
) -> None:
    """Fill `table` with each sample's predicted value, slope and curvature, the upper triangle of
    their covariance, and the innovation's precision. `variances` has each group's noise and
    roughness."""
    x0 = x1 = x2 = p00 = p01 = p02 = p11 = p12 = p22 = 0.0
    for g in range(len(variances)):
        noise, roughness = variances[g, 0], variances[g, 1]
        for k in range(bounds[g], bounds[g + 1]):
            h, is_seen = step[k], not np.isnan(values[k])
            if is_start[k]:
                x0, x1, x2 = values[k] if is_seen else 0.0, 0.0, 0.0
                p00 = p11 = p22 = min(_DIFFUSE * (noise + roughness), _WIDEST_START)
                p01 = p02 = p12 = 0.0
            else:
                bow, push, g0, g1 = h * h / 2, h * roughness, h * h / 6, h / 2
                x0, x1 = x0 + h * x1 + bow * x2, x1 + h * x2
                a0, a1 = p00 + h * p01 + bow * p02, p01 + h * p11 + bow * p12
                a2, b1, b2 = p02 + h * p12 + bow * p22, p11 + h * p12, p12 + h * p22
                p00, p01 = a0 + h * a1 + bow * a2 + push * g0 * g0, a1 + h * a2 + push * g0 * g1
                p02, p11 = a2 + push * g0, b1 + h * b2 + push * g1 * g1
                p12, p22 = b2 + push * g1, p22 + push
            precision = 1 / (max(p00, 0.0) + noise / weights[k]) if is_seen else 0.0
            row = (x0, x1, x2, p00, p01, p02, p11, p12, p22, precision)
            for place in range(TABLE_WIDTH):
                table[k, place] = row[place]
            if is_seen:
                k0, k1, k2, miss = p00 * precision, p01 * precision, p02 * precision, values[k] - x0
                x0, x1, x2 = x0 + k0 * miss, x1 + k1 * miss, x2 + k2 * miss
                p11, p12, p22 = p11 - k1 * p01, p12 - k1 * p02, p22 - k2 * p02
                p00, p01, p02 = p00 - k0 * p00, p01 - k0 * p01, p02 - k0 * p02


@compiled
def smooth_spline(
    step: Array,
    is_start: Array,
    bounds: Array,
    values: Array,
    weights: Array,
    variances: Array,
    table: Array,
) -> tuple[Array, Array, Array, Array, Array]:
    """The fields of `Smoothed`, from the `table` of `filter_spline`."""
    states = np.empty((len(step), 3))
    score, information = np.zeros((len(step), 1)), np.zeros((len(step), 1))
    fitted, freedom = np.zeros((len(variances), 2)), np.zeros((len(variances), 2))
    r0 = r1 = r2 = n00 = n01 = n02 = n11 = n12 = n22 = 0.0
    for g in range(len(variances)):
        for k in range(bounds[g + 1] - 1, bounds[g] - 1, -1):
            h, precision = step[k], table[k, 9]
            p00, p01, p02 = table[k, 3], table[k, 4], table[k, 5]
            if precision != 0:
                k0, k1, k2 = p00 * precision, p01 * precision, p02 * precision
                m0, m1 = n00 * k0 + n01 * k1 + n02 * k2, n01 * k0 + n11 * k1 + n12 * k2
                m2 = n02 * k0 + n12 * k1 + n22 * k2
                u = (values[k] - table[k, 0]) * precision - (k0 * r0 + k1 * r1 + k2 * r2)
                d = precision + k0 * m0 + k1 * m1 + k2 * m2
                r0, n00, n01, n02 = r0 + u, n00 + d - 2 * m0, n01 - m1, n02 - m2
                score[k, 0], information[k, 0], noise = u, d, variances[g, 0] / weights[k]
                fitted[g, 0] += noise * u * u
                freedom[g, 0] += noise * d
            states[k, 0] = table[k, 0] + p00 * r0 + p01 * r1 + p02 * r2
            states[k, 1] = table[k, 1] + p01 * r0 + table[k, 6] * r1 + table[k, 7] * r2
            states[k, 2] = table[k, 2] + p02 * r0 + table[k, 7] * r1 + table[k, 8] * r2
            if is_start[k]:
                r0 = r1 = r2 = n00 = n01 = n02 = n11 = n12 = n22 = 0.0
                continue
            bow, push, g0, g1 = h * h / 2, h * variances[g, 1], h * h / 6, h / 2
            fitted[g, 1] += push * (g0 * r0 + g1 * r1 + r2) ** 2
            mixed = g0 * g1 * n01 + g0 * n02 + g1 * n12
            freedom[g, 1] += push * (g0 * g0 * n00 + g1 * g1 * n11 + n22 + 2 * mixed)
            r1, r2 = r1 + h * r0, r2 + h * r1 + bow * r0
            a0, a1 = n02 + h * n01 + bow * n00, n12 + h * n11 + bow * n01
            a2, b0, b1 = n22 + h * n12 + bow * n02, n01 + h * n00, n11 + h * n01
            n01, n02, n11, n12, n22 = b0, a0, b1 + h * b0, a1 + h * a0, a2 + h * a1 + bow * a0
    return states, fitted, freedom, score, information

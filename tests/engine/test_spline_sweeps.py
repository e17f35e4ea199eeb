"""The spline's written-out sweeps against the general ones."""

import numpy as np
import pytest

from gsbl_engine.denoise.spline_sweeps import TABLE_WIDTH, filter_spline, smooth_spline
from gsbl_engine.kalman.chain import Chain, Filtered


def test_the_sweeps_agree_with_gaps_replicates_and_several_runs():
    rng, count, starts, bounds = np.random.default_rng(0), 60, [0, 15, 40], np.array([0, 40, 60])
    step, values = rng.uniform(0.2, 2, count), rng.standard_normal(count)
    step[[*starts, 7]], values[[3, 15, 16, 59]] = 0, np.nan
    weights, variances = rng.uniform(0.3, 1, count), np.array([[0.2, 0.05], [0.5, 0.3]])
    own = (step, np.isin(np.arange(count), starts), bounds, values, weights, variances)
    table = np.empty((count, TABLE_WIDTH))
    filter_spline(*own, table)
    found = smooth_spline(*own, table)

    noise, roughness = np.repeat(variances, np.diff(bounds), axis=0).T
    transition = np.array([[[1, h, h**2 / 2], [0, 1, h], [0, 0, 1]] for h in step])
    push = (np.sqrt(step * roughness) * [step**2 / 6, step / 2, step**0]).T[:, :, None].copy()
    diffuse, drive = np.zeros((count, 3)), np.zeros((count, 3, 1))
    transition[starts], diffuse[starts] = 0, 1e4
    drive[starts, 0, 0] = np.nan_to_num(values[starts])
    noise = np.where(np.isnan(values), np.inf, noise / weights)[:, None]
    chain = Chain(transition, push, diffuse, np.eye(1, 3), noise, values[:, None], bounds)
    expected = Filtered(chain, drive).smooth(np.zeros((2, 0)), np.zeros((2, 0, 0)))
    for ours, general in zip(found, vars(expected).values(), strict=True):
        assert ours == pytest.approx(general, rel=1e-4, abs=1e-5)

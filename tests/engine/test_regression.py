"""The solver against dense closed forms."""

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.stats import multivariate_normal, truncnorm

from gsbl_engine.core.problem import Prior, Problem
from gsbl_engine.regression.pooling import addition_gains, merged, relearn, split_prior
from gsbl_engine.regression.posterior import posterior
from gsbl_engine.regression.sbl import factors, solve
from gsbl_engine.regression.signs import with_signs

ROWS, COLUMNS = 30, 8


def regression(seed, datasets, rows=ROWS, spread=0.5):
    """Columns 1 and 4 matter; the Gram matrices are taken about a random origin."""
    rng = np.random.default_rng(seed)
    tables = rng.standard_normal((datasets, rows, COLUMNS))
    truth = np.zeros((datasets, COLUMNS))
    truth[:, [1, 4]] = [2, -3] + spread * rng.standard_normal((datasets, 2))
    targets = np.matvec(tables, truth) + rng.standard_normal((datasets, rows))
    origin = rng.standard_normal((datasets, COLUMNS))
    both = np.dstack([tables, targets - np.matvec(tables, origin)])
    return Problem(both.mT @ both, origin), tables, targets


def dense(tables, targets, prior):
    """The mean, covariance and log evidence, from the full block matrices."""
    count = len(tables)
    design = block_diag(*tables[:, :, prior.support])
    spread = np.kron(np.ones((count, count)), np.diag(prior.common))
    spread += np.kron(np.eye(count), np.diag(prior.own))
    marginal = np.eye(len(design)) + design @ spread @ design.T
    gain = spread @ design.T @ np.linalg.inv(marginal)
    evidence = multivariate_normal(cov=marginal).logpdf(targets.ravel())
    constant = len(design) / 2 * np.log(2 * np.pi)
    return gain @ targets.ravel(), spread - gain @ design @ spread, evidence + constant


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("common", "own"),
    [([0, 0, 0], [1, 4, 0.1]), ([3, 9, 1], [0.2, 0.5, 2]), ([3, 9, 1], [0, 1, 0])],
)
def test_the_posterior_is_the_dense_one(seed, common, own):
    problem, tables, targets = regression(seed, datasets=3)
    prior = Prior(np.array([1, 4, 6]), np.array(common, float), np.array(own, float))
    fit, (mean, covariance, evidence) = posterior(problem, prior), dense(tables, targets, prior)
    assert fit.mean.ravel() == pytest.approx(mean, abs=1e-9)
    assert fit.log_evidence == pytest.approx(evidence, abs=1e-7)
    for k, block in enumerate(fit.covariance):
        assert block == pytest.approx(covariance[3 * k : 3 * k + 3, 3 * k : 3 * k + 3], abs=1e-10)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("datasets", [1, 4])
def test_no_single_change_improves_the_dense_evidence(seed, datasets):
    problem, tables, targets = regression(seed, datasets)
    fit = solve(problem)
    variances = np.zeros(COLUMNS)
    variances[fit.prior.support] = fit.prior.own

    def evidence(own):
        return dense(tables, targets, Prior(np.arange(COLUMNS), 0 * own, own))[2]

    assert fit.log_evidence == pytest.approx(evidence(variances), abs=1e-7)
    for column in range(COLUMNS):
        for value in (0, 0.8 * variances[column], 1.25 * variances[column] + 1e-3, 0.05):
            changed = np.where(np.arange(COLUMNS) == column, value, variances)
            assert evidence(changed) < fit.log_evidence + 2e-3


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("start", [None, np.ones(COLUMNS)])
def test_a_cost_prunes_to_the_true_group(seed, start):
    problem, _, _ = regression(seed, datasets=5)
    assert solve(problem, np.full(COLUMNS, 5.0), start).prior.support.tolist() == [1, 4]


def test_columns_can_be_banned_and_kept():
    cost = np.full(COLUMNS, 8.0)
    cost[[0, 1]] = -np.inf, np.inf
    support = solve(regression(0, 2)[0], cost, np.ones(COLUMNS)).prior.support
    assert 0 in support
    assert 1 not in support


def test_identical_columns_do_not_make_the_search_cycle():
    table = np.random.default_rng(0).standard_normal((ROWS, 1)) * [1e6, 1e6, 1e6, 3e6]
    fit = solve(Problem((table.T @ table)[None], np.zeros((1, 3))), np.ones(3))
    assert fit.mean.tolist() == [[pytest.approx(3)]]


@pytest.mark.parametrize("spread", [0.1, 1.0])
def test_pooling_learns_the_spread_of_short_series(spread):
    problem, _, _ = regression(0, datasets=400, rows=12, spread=spread)
    support, shared = np.array([1, 4]), np.zeros(2, bool)
    fit = posterior(problem, split_prior(support, np.ones(2), shared, 400))
    for _ in range(60):
        fit = posterior(problem, relearn(fit, shared, np.zeros(2)))
    assert fit.centre == pytest.approx([2, -3], abs=0.15)
    assert np.sqrt(fit.prior.own) == pytest.approx(spread, abs=0.12)


def test_the_missing_column_promises_the_most():
    problem, _, _ = regression(0, datasets=4)
    fit = posterior(problem, Prior(np.array([1]), np.array([4.0]), np.array([0.3])))
    assert np.argmax(addition_gains(problem, fit, np.zeros(COLUMNS, bool))[0]) == 4


def test_merging_is_stacking():
    problem, tables, targets = regression(0, datasets=3)
    prior = Prior(np.arange(COLUMNS), np.zeros(COLUMNS), np.ones(COLUMNS))
    mean, _, _ = dense(tables.reshape(1, -1, COLUMNS), targets.reshape(1, -1), prior)
    assert posterior(merged(problem), prior).mean[0] == pytest.approx(mean)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_sign_gives_the_moments_of_the_truncated_normal(sign):
    fit = posterior(regression(0, 1)[0], Prior(np.array([1, 4, 6]), np.zeros(3), np.full(3, 9.0)))
    mean, std = sign * fit.mean[0, 2], np.sqrt(fit.covariance[0, 2, 2])
    expected = truncnorm(-mean / std, np.inf, mean, std)
    signed = with_signs(fit, np.array([0, 0, sign]))
    assert sign * signed.mean[0, 2] == pytest.approx(expected.mean())
    assert signed.covariance[0, 2, 2] == pytest.approx(expected.var())


@pytest.mark.parametrize("seed", range(4))
def test_a_direction_that_is_known_to_seven_digits_spoils_no_gain(seed):
    """A thousand cycles fix a period that sharply. QR, which never squares, is the reference."""
    rng = np.random.default_rng(seed)
    table = 100 * rng.standard_normal((200, COLUMNS))
    table[0] = 2e7 * rng.uniform(0.5, 2, COLUMNS)
    residual, origin = rng.standard_normal(200), np.zeros((1, COLUMNS))
    origin[0, :4] = rng.uniform(1, 3, 4)
    both = np.column_stack([table, residual])
    problem = Problem((both.T @ both)[None], origin)
    fit = posterior(problem, Prior(np.arange(4), np.zeros(4), np.full(4, 1e6)))
    sparsity, quality = (part[0, 4:] for part in factors(problem, fit))

    rest = np.linalg.qr(both, mode="r")[4:, 4:]
    own = np.sum(rest[:, :-1] ** 2, axis=0)
    assert sparsity == pytest.approx(own, rel=0.05)
    assert quality / own**0.5 == pytest.approx(rest[:, -1] @ rest[:, :-1] / own**0.5, abs=0.1)

"""Recovery and honest error bars under the flaws of real recordings."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from recordings import (
    PREDATION_TERMS,
    SPIRAL_TERMS,
    coefficients,
    dataset,
    noisy,
    notices,
    predation,
    record,
    solution,
    spiral,
)
from scipy.signal import lfilter

from gsbl_engine import InputError, Settings, discover, predict

TIME = np.linspace(0, 20, 401)
HERD = solution(predation, [10, 5], TIME)


def test_error_bars_and_bands_are_calibrated():
    time = np.linspace(0, 12, 121)
    clean, truth = solution(predation, [10, 5], time), [1, -0.1, -1.5, 0.075]
    coefficient_errors, path_errors = [], []
    for seed in range(40):
        data = dataset(time, noisy(clean, 0.1, np.random.default_rng(seed)))
        result = discover([data], Settings(degree=2, draws=300, seed=seed))
        if set(result.model.labels) == PREDATION_TERMS:
            band = result.predictions[0]
            coefficient_errors.append((result.model.mean[0] - truth) / result.model.std[0])
            path_errors.append((band.mean - solution(predation, [10, 5], band.time)) / band.std)
    assert len(coefficient_errors) >= 38
    for errors in (coefficient_errors, path_errors):
        assert np.sqrt(np.mean(np.square(errors))) == pytest.approx(1, abs=0.2)


def test_chaos_at_high_noise():
    def lorenz(_, v):
        x, y, z = v
        return [10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z]

    result = discover([record(lorenz, [1, 5, 20], np.arange(0, 12, 0.01), 0.15, names="xyz")])
    assert result.model.mean[0] == pytest.approx([-10, 10, 28, -1, -1, -8 / 3, 1], rel=0.15)


def test_plain_noise_is_called_plain():
    result = discover([dataset(TIME, noisy(HERD, 0.05, np.random.default_rng(0)))])
    assert str(result.noise) == "Constant in size, independent from sample to sample"
    assert result.signals[0].noise[0] == pytest.approx(0.05 * HERD.std(axis=0), rel=0.15)
    assert not result.model.model_error.any()


def test_proportional_noise_is_recognised():
    values = HERD * (1 + 0.05 * np.random.default_rng(0).standard_normal(HERD.shape))
    result = discover([dataset(TIME, values)])
    assert result.noise.proportional
    assert set(result.model.labels) == PREDATION_TERMS


def test_correlated_noise_is_recognised():
    noise = lfilter([0.6], [1, -0.8], np.random.default_rng(0).standard_normal(HERD.shape), axis=0)
    result = discover([dataset(TIME, HERD + 0.05 * HERD.std(axis=0) * noise)])
    assert result.noise.correlation_time == pytest.approx(-0.05 / np.log(0.8), rel=0.6)
    assert set(result.model.labels) == PREDATION_TERMS


def test_noise_may_remember_for_as_long_as_a_radian_of_the_motion():
    noise = lfilter([0.44], [1, -0.9], np.random.default_rng(1).standard_normal(HERD.shape), axis=0)
    result = discover([dataset(TIME, HERD + 0.05 * HERD.std(axis=0) * noise)], Settings(degree=2))
    assert result.noise.correlation_time == pytest.approx(-0.05 / np.log(0.9), rel=0.25)


def test_chance_makes_no_glitches_in_a_long_recording():
    result = discover([record(spiral, [2, 0], np.linspace(0, 20, 400_000))], Settings(degree=1))
    assert result.noise.glitches == 0


@pytest.mark.parametrize("seed", range(4))
def test_a_signal_that_the_smoother_takes_for_noise_is_still_followed(seed):
    time = np.arange(0, 30.5, 1.0)
    herds = [
        record(partial(predation, a=a, b=0.03, c=0.025, d=0.8), [20, 5], time, 0.05, [seed, k])
        for k, a in enumerate((0.45, 0.5, 0.55, 0.6, 0.7))
    ]
    assert set(discover(herds, Settings(degree=3)).model.labels) == PREDATION_TERMS


def test_glitches_are_marked_and_do_no_harm():
    values, wild = noisy(HERD, 0.03, np.random.default_rng(0)), [0, 57, 58, 200, 333]
    values[wild, 0] += 40
    result = discover([dataset(TIME, values)])
    assert np.flatnonzero(result.signals[0].glitches[:, 0]).tolist() == wild
    assert result.model.mean[0] == pytest.approx([1, -0.1, -1.5, 0.075], rel=0.02)


def test_coarse_uneven_samples_with_empty_cells():
    rng = np.random.default_rng(0)
    time = np.sort(np.r_[0, rng.uniform(0, 20, 70)])
    values = noisy(solution(predation, [10, 5], time), 0.03, rng)
    values[rng.random(values.shape) < 0.2] = np.nan
    assert set(discover([dataset(time, values)]).model.labels) == PREDATION_TERMS


@pytest.mark.parametrize("lost", [0, 1])
def test_a_sensor_that_failed_in_one_experiment(lost):
    rng, growth = np.random.default_rng(0), [0.8, 1.0, 1.2, 1.1]
    tables = [noisy(solution(partial(predation, a=a), [10, 5], TIME), 0.05, rng) for a in growth]
    tables[2][:, lost] = np.nan
    result = discover([dataset(TIME, table) for table in tables])
    assert set(result.model.labels) == PREDATION_TERMS
    assert (np.abs(result.model.mean[2] - [1.2, -0.1, -1.5, 0.075]) < 3 * result.model.std[2]).all()
    assert "rests on the equations" in notices(result, "unmeasured-state")


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"method": "published"}, "half has no such time"), ({"hold_out": "half"}, "has no start")],
)
def test_what_cannot_do_without_a_sensor_says_so(settings, message):
    data = [dataset(TIME, HERD), dataset(TIME, HERD * [1, np.nan], name="half")]
    with pytest.raises(InputError, match=message):
        discover(data, Settings(degree=2, **settings))


def test_a_stepwise_input():
    time, levels = np.arange(300.0), np.repeat([0, 40, 10, 80, 0, 55], 50)
    heat = [20.0]
    for power in levels[:-1]:
        rest = 20 + 0.5 * power
        heat.append(rest + (heat[-1] - rest) * np.exp(-0.1))
    data = dataset(
        time, noisy(np.array(heat)[:, None], 0.01, np.random.default_rng(0)), "T", P=levels
    )
    result = discover([data], Settings(inputs="P"))
    assert coefficients(result) == pytest.approx(
        {"T_t: 1": 2, "T_t: T": -0.1, "T_t: P": 0.05}, rel=0.02
    )


def test_explicit_time():
    data = record(lambda t, x: -0.5 * t * x, [3], np.linspace(0, 4, 100))
    result = discover([data], Settings(degree=2, explicit_time=True))
    assert coefficients(result) == pytest.approx({"x_t: t*x": -0.5}, rel=0.02)


@pytest.mark.parametrize(
    ("label", "resistance"),
    [("x_t*abs(x_t)", lambda v: v * abs(v)), ("sign(x_t)", lambda v: np.tanh(1e4 * v))],
)
def test_friction_from_positions_alone(label, resistance):
    data = record(
        lambda _, z: [z[1], -9 * z[0] - 0.2 * resistance(z[1])], [1.5, 0], TIME, names="x"
    )
    result = discover([data], Settings(order=2, friction=True))
    assert coefficients(result) == pytest.approx({"x_tt: x": -9, f"x_tt: {label}": -0.2}, rel=0.05)


def test_a_sensors_distortion_does_not_become_terms():
    time = np.linspace(0, 60, 2000)
    x = solution(lambda _, z: [z[1], -6 * z[0] - 0.03 * z[1]], [1, 0], time)[:, :1]
    seen = noisy(
        x + 0.003 * x**2 + 0.001 * np.sin(1.3 * time[:, None]), 0.0005, np.random.default_rng(0)
    )
    result = discover([dataset(time, seen)], Settings(order=2))
    assert coefficients(result) == pytest.approx({"x_tt: x": -6, "x_tt: x_t": -0.03}, rel=0.02)
    assert "systematic error" in notices(result, "systematic-error")
    assert discover([dataset(time, seen)], Settings(order=2, trust_sensors=True)).model.size > 2


def test_held_out_times_are_forecast_unseen():
    values = noisy(HERD, 0.03, np.random.default_rng(0))
    settings = Settings(hold_out_times="14:")
    result = discover([dataset(TIME, values)], settings)
    (forecast,) = result.held_out
    assert forecast.run.time[0] == 14
    assert forecast.rmse == pytest.approx(0.03 * HERD.std(axis=0), rel=0.5)
    values[TIME >= 14] *= 2
    assert discover([dataset(TIME, values)], settings).model == result.model


def test_a_held_out_dataset_tests_the_form_and_the_coefficients():
    data = [
        record(partial(spiral, turn=turn), [2, 0], TIME, 0.03, seed, name=f"turn {turn}")
        for seed, turn in enumerate((1.5, 2, 3))
    ]
    result = discover(data, Settings(hold_out=["turn 3"]))
    typical, refitted = result.held_out
    assert result.model.datasets == ("turn 1.5", "turn 2")
    assert (typical.r_squared < 0.5).all()
    assert (refitted.r_squared > 0.99).all()


def test_a_rival_can_be_shown_and_simulated():
    result = discover([record(spiral, [2, 0], TIME, 0.1)], Settings(draws=20))
    assert sum(rival.weight for rival in result.ranking) == pytest.approx(1, abs=0.01)
    assert min(result.inclusion[label] for label in SPIRAL_TERMS) > 0.9
    assert set(range(5)) <= result.best_of_each_size.keys()
    place = result.best_of_each_size[2]
    simpler = predict(result.choose(place))
    assert simpler.model.size == 2
    assert simpler.predictions[0] != result.predictions[0]
    again = discover([record(spiral, [2, 0], TIME, 0.1)], replace(result.settings, rival=place))
    assert again.predictions[0] == simpler.predictions[0]

"""Discovering partial differential equations, on fields that have closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from gsbl_engine import Dataset, InputError, Settings, discover
from gsbl_engine.core.result import Verdict
from gsbl_engine.examples import EXAMPLES
from gsbl_engine.pipeline import denoise_signals

TIME, SPACE = np.linspace(0, 3, 60), np.linspace(-4, 5, 80)
HEAT = {"u_t: u_xx": 0.3}


def spots(t, x, diffusion=0.3):
    widths = (4 * diffusion * (t + age) for age in (0.3, 0.15))
    pairs = zip(widths, (-1, 1.5), strict=True)
    return sum(np.exp(-((x - centre) ** 2) / width) / np.sqrt(width) for width, centre in pairs)


def string(t, x, mass=0.0):
    waves = zip((1.1, 1.9, 2.6, 3.7), (1, -0.7, 0.5, 0.3), strict=True)
    return sum(size * np.cos(np.sqrt(4 * k**2 + mass) * t) * np.sin(k * x + k) for k, size in waves)


def recorded(law, noise=0.05, seed=0, time=TIME, space=SPACE, spoil=None, name="field"):
    rng, clean = np.random.default_rng(seed), law(time[:, None], space)
    columns = clean if isinstance(clean, dict) else {"u": clean}
    noisy = {k: u + noise * u.std() * rng.standard_normal(u.shape) for k, u in columns.items()}
    noisy = {k: spoil(u, rng) if spoil else u for k, u in noisy.items()}
    return Dataset.from_arrays(name, time, noisy, space=space)


def found(result, dataset=0):
    return dict(zip(result.model.labels, result.model.mean[dataset], strict=True))


def kinds(result):
    return {notice.kind for notice in result.notices}


@pytest.mark.parametrize(
    ("name", "law"),
    [
        ("wave", {"u_tt: u_xx": 0.04}),
        ("inviscid-burgers", {"u_t: u*u_x": -1}),
        ("burgers", {"u_t: u*u_x": -1, "u_t: u_xx": 0.08}),
        ("kdv", {"u_t: u*u_x": -6, "u_t: u_xxx": -1}),
    ],
)
def test_examples(name, law):
    example = EXAMPLES[name]
    result = discover(example.datasets(), replace(example.settings, draws=0))
    assert found(result) == pytest.approx(law, rel=0.01)
    assert result.verdict == Verdict.DETERMINED


def test_clean_data_give_many_digits_in_any_unit():
    dataset = recorded(
        lambda t, x: 1e9 * spots(t / 1e-6, x / 1e-5), 0, 0, TIME * 1e-6, SPACE * 1e-5
    )
    assert found(discover([dataset])) == pytest.approx({"u_t: u_xx": 3e-5}, rel=1e-5)


def test_noise_brings_no_high_derivative_and_error_bars_are_honest():
    results = [discover([recorded(spots, 0.25, seed)]) for seed in range(16)]
    exact = [one.model for one in results if found(one).keys() == HEAT.keys()]
    assert len(exact) >= 15
    scores = [(model.mean[0, 0] - 0.3) / model.std[0, 0] for model in exact]
    assert 0.6 < np.sqrt(np.mean(np.square(scores))) < 1.5


def test_second_order_is_suggested_and_then_found():
    dataset = recorded(lambda t, x: string(t, x, mass=9))
    first = discover([dataset])
    assert first.verdict == Verdict.POOR_FIT
    assert "second-order" in kinds(first)
    second = discover([dataset], Settings(order=2))
    assert found(second) == pytest.approx({"u_tt: u_xx": 4, "u_tt: u": -9}, rel=0.02)


def test_coupled_fields():
    def exchange(t, x):
        return {"u": spots(t, x) * np.cos(2 * t), "v": spots(t, x) * np.sin(2 * t)}

    law = {"u_t: u_xx": 0.3, "u_t: v": -2, "v_t: v_xx": 0.3, "v_t: u": 2}
    result = discover([recorded(exchange)], Settings(degree=1))
    assert found(result) == pytest.approx(law, rel=0.03)
    driven = discover([recorded(exchange, 0.01)], Settings(degree=1, inputs="v"))
    assert found(driven) == pytest.approx({"u_t: u_xx": 0.3, "u_t: v": -2}, rel=0.03)


def test_a_term_that_is_no_derivative_of_a_flux():
    """By the Cole-Hopf transform, the logarithm of a heat field obeys a nonlinear equation."""
    dataset = recorded(lambda t, x: np.log(0.2 + spots(t, x)))
    result = discover([dataset], Settings(degree=2, terms="u_x**2"))
    assert found(result) == pytest.approx(HEAT | {"u_t: u_x**2": 0.3}, rel=0.04)


def test_a_shock_brings_no_false_terms():
    def ramp(t, x):
        return np.where((x > -3) & (x < 3.5 * np.sqrt(t + 1) - 3), (x + 3) / (t + 1), 0)

    result = discover([recorded(ramp, 0.02, space=np.linspace(-2.5, 5, 150))])
    assert found(result) == pytest.approx({"u_t: u*u_x": -1}, rel=0.02)


def scattered(u, rng):
    return np.where(rng.random(u.shape) < 0.3, np.nan, u)


def holed(u, _):
    u[10:22, 25:40] = np.nan
    return u


def spiked(u, rng):
    return u + 2 * (rng.random(u.shape) < 0.01)


@pytest.mark.parametrize("spoil", [scattered, holed, spiked])
def test_empty_and_wild_cells(spoil):
    result = discover([recorded(spots, spoil=spoil)])
    assert found(result) == pytest.approx(HEAT, rel=0.02)
    assert np.isfinite(result.fields.data[0].smooth).all()
    assert (result.noise.glitches > 30) == (spoil is spiked)


def test_denoising_alone_recovers_the_field_and_its_noise():
    (field,) = denoise_signals([recorded(spots, 0.2)]).fields
    clean = spots(TIME[:, None], SPACE)
    assert field.noise[0] == pytest.approx(0.2 * clean.std(), rel=0.06)
    assert np.std(field.smooth[..., 0] - clean) < 0.3 * field.noise[0]


def test_uneven_grids():
    space = np.sort(np.random.default_rng(1).uniform(-4, 5, 120))
    dataset = recorded(spots, 0.02, time=np.geomspace(0.05, 3, 60), space=space)
    assert found(discover([dataset])) == pytest.approx(HEAT, rel=0.02)


def test_the_kind_of_noise_is_recognised():
    def blurred(u, rng):
        return u + 0.06 * gaussian_filter(rng.standard_normal(u.shape), 1)

    result = discover([recorded(spots, 0, spoil=blurred)])
    assert found(result) == pytest.approx(HEAT, rel=0.04)
    assert result.verdict != Verdict.POOR_FIT
    assert result.noise.correlation_time > 0
    scaled = recorded(spots, 0, spoil=lambda u, rng: u * rng.normal(1, 0.05, u.shape))
    assert discover([scaled]).noise.proportional


@pytest.fixture(scope="module")
def rods():
    return [
        recorded(lambda t, x, d=d: spots(t, x - t / 2, d), seed=k, name=f"rod {k}")
        for k, d in enumerate((0.2, 0.3, 0.5))
    ]


def test_datasets_share_a_form_and_one_can_be_held_out(rods):
    result = discover(rods, Settings(hold_out=("rod 2",), shared="u_x", crop=(0, 2.5)))
    assert result.model.datasets == ("rod 0", "rod 1")
    assert result.fields.data[0].time[-1] <= 2.5
    assert found(result, 1) == pytest.approx(HEAT | {"u_t: u_x": -0.5}, rel=0.02)
    assert found(result, 0)["u_t: u_x"] == pytest.approx(found(result, 1)["u_t: u_x"], rel=1e-9)
    (text,) = [one.text for one in result.notices if one.kind == "held-out-field"]
    assert "0.0% with its own" in text
    assert float(text.split("u_xx = ")[1].split()[0]) == pytest.approx(0.5, rel=0.02)


def test_what_the_user_knows(rods):
    known = discover(rods[1:2], Settings(fix="u_t: u_x = -0.5", require="u", exclude="u_xxx"))
    assert found(known) == pytest.approx(HEAT | {"u_t: u_x": -0.5, "u_t: u": 0}, abs=0.01)
    assert "u_t: u_xxx" not in known.inclusion
    typed = discover(rods[1:2], Settings(model="u_t = D*u_xx - c*u_x")).model.parameters
    assert {one.name: one.mean[0] for one in typed} == pytest.approx({"D": 0.3, "c": 0.5}, rel=0.02)


@pytest.mark.parametrize("derivatives", ["denoised", "differences"])
def test_the_published_method(derivatives):
    settings = Settings(method="published", derivatives=derivatives, threshold=0.02)
    assert found(discover([recorded(spots, 0)], settings)) == pytest.approx(HEAT, rel=0.02)


@pytest.mark.parametrize(
    ("law", "noise", "first"),
    [
        (lambda t, x: x / (t + 1), 0, "u_t: u*u_x"),  # any u_xx could be added
        (lambda t, x: np.cosh(x - t) ** -2, 0, "u_t: u_x"),  # or Korteweg-de Vries
        (lambda t, x: np.exp(-t) * np.sin(2 * x), 0.05, "u_t: u"),  # or heat
    ],
)
def test_a_field_that_obeys_several_equations_is_ambiguous(law, noise, first):
    result = discover([recorded(law, noise)])
    assert result.model.labels == (first,)
    assert result.verdict == Verdict.AMBIGUOUS


@pytest.mark.parametrize("noise", [0.01, 0.1])
@pytest.mark.parametrize(
    ("shape", "other"),
    [
        (lambda s: np.cosh(s) ** -2, "u*u_x, u_xxx"),
        (lambda s: 1 - np.tanh(s), "u*u_x, u_xx follows"),
        (lambda s: np.exp(-(s**2)) + 0.3 * np.sin(s), None),
    ],
)
def test_a_travelling_wave_is_ambiguous_if_some_law_gives_it_its_shape(shape, other, noise):
    time, space = np.linspace(0, 4, 81), np.linspace(-8, 14, 200)
    result = discover([recorded(lambda t, x: shape(x - 1.5 * t), noise, 0, time, space)])
    assert result.model.labels == ("u_t: u_x",)
    if other:
        assert result.verdict == Verdict.AMBIGUOUS and other in result.summary
    else:
        assert "not the only equation" not in result.summary


def test_a_long_recording_gets_more_windows_and_one_too_coarse_a_notice():
    dataset = recorded(string, time=np.linspace(0, 80, 900), space=SPACE[::2])
    result = discover([dataset], Settings(order=2, degree=1))
    assert found(result) == pytest.approx({"u_tt: u_xx": 4}, rel=0.01)
    coarse = discover([recorded(lambda t, x: string(11 * t, 7 * x), 0)], Settings(order=2))
    assert "rich-field" in kinds(coarse)
    assert coarse.verdict not in (Verdict.DETERMINED, Verdict.NO_DYNAMICS)


@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_field_at_rest_has_no_dynamics(noise):
    result = discover([recorded(lambda t, x: np.sin(x) + 0 * t, noise)])
    assert result.verdict == Verdict.NO_DYNAMICS


@pytest.mark.parametrize(
    ("changes", "settings", "message"),
    [
        ({}, {"implicit": True}, "only on time series"),
        ({}, {"hold_out_times": (1, 2)}, "only on time series"),
        ({}, {"crop": (0, 0.2)}, "4 times within the crop"),
        ({"time": np.sort(np.r_[TIME, 3])}, {}, "time 3 twice"),
        ({"spoil": lambda u, _: np.where(u > 0.9, u, np.nan)}, {}, "of its cells"),
        ({"spoil": lambda u, _: 1e200 * u}, {}, "another unit"),
        ({"spoil": lambda u, _: 1e25 * u}, {"degree": 9}, "too large to compute"),
        ({"spoil": lambda u, _: 0 * u + TIME[:, None]}, {"require": "u_x"}, "zero throughout"),
    ],
)
def test_refusals(changes, settings, message):
    with pytest.raises(InputError, match=message):
        discover([recorded(spots, **changes)], Settings(**settings))

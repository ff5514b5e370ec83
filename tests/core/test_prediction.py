"""Transformed, skewed and mixed predictions against numerical integration and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from tprd_cli.core.prediction import Component, Prediction
from tprd_cli.core.scores import crps
from tprd_cli.core.student import Student
from tprd_cli.core.transforms import Identity, Log, Logit, Ranks, SquareRoot
from tprd_cli.core.units import TargetUnits

TRANSFORMS = [
    Identity(),
    Log(0.01, 30),
    SquareRoot(0.01, 30),
    Logit(1, 99, 100),
    Ranks((0, 1, 5, 6)),
]


def component(transform, errors, location=0.3, scale=0.5):
    units = TargetUnits.of(np.array([1.5, 3, 8]), transform)
    return Component(*np.array([[location], [0.6 * scale], [0.8 * scale]]), errors, units)


MIXTURE = Prediction(
    [
        component(TRANSFORMS[0], Student(8, -0.5)),
        component(TRANSFORMS[1], Student(6, 0.4), location=-1),
        component(TRANSFORMS[3], Student()),
    ],
    (0.2, 0.5, 0.3),
)


@pytest.mark.parametrize("transform", TRANSFORMS)
@given(x=st.floats(-200, 200).filter(lambda x: abs(x - round(x)) > 0.02))
def test_a_transform_has_an_inverse_and_a_slope_everywhere(transform, x):
    values = x + np.array([-1e-6, 0, 1e-6])
    low, middle, high = images = transform.forward(values)
    np.testing.assert_allclose(transform.inverse(images), values, atol=1e-9)
    assert np.exp(transform.ln_slope(values)[1]) == pytest.approx((high - low) / 2e-6, rel=1e-4)
    assert low < middle < high


def test_a_log_gaussian_is_scipys_lognormal():
    units = TargetUnits(transform=Log(1e-9, 1e9))
    prediction = Prediction([Component(*np.array([[0.3], [0.3], [0.4]]), units=units)])
    oracle, y = stats.lognorm(0.5, scale=np.exp(0.3)), np.array([2.0])
    ours = [prediction.mean, prediction.sd, prediction.median, prediction.quantile(0.9)]
    assert np.ravel(ours) == pytest.approx([oracle.mean(), oracle.std(), *oracle.ppf([0.5, 0.9])])
    assert prediction.log_density(y) == pytest.approx(oracle.logpdf(y))


def test_a_mixtures_moments_and_cdf_are_integrals_of_its_density():
    y = np.sinh(np.linspace(-8, 8, 200_001))
    density = np.exp(MIXTURE.log_density(y))
    mean = np.trapezoid(y * density, y)
    assert np.trapezoid(density, y) == pytest.approx(1, abs=1e-4)
    assert MIXTURE.mean == pytest.approx(mean, rel=2e-3)
    assert MIXTURE.sd**2 == pytest.approx(np.trapezoid((y - mean) ** 2 * density, y), rel=0.03)
    np.testing.assert_allclose(
        MIXTURE.cdf(y), integrate.cumulative_trapezoid(density, y, initial=0), atol=1e-4
    )


@given(probability=st.floats(1e-6, 1 - 1e-6))
def test_a_mixtures_quantile_inverts_its_cdf(probability):
    assert MIXTURE.cdf(MIXTURE.quantile(probability)) == pytest.approx(probability, rel=1e-6)


def test_bounds_hold_the_probability_beyond_them():
    bounded = Prediction(MIXTURE.components, MIXTURE.weights, (2.0, 4.0))
    assert np.ravel(bounded.interval(0.99)).tolist() == [2, 4]
    assert bounded.cdf([1.9, 3, 4]) == pytest.approx([0, MIXTURE.cdf(3)[0], 1])


def test_a_missing_row_is_nan_throughout():
    rows = MIXTURE.take(np.array([0, -1]))
    for values in (
        rows.mean,
        rows.sd,
        rows.curve_sd,
        rows.median,
        rows.cdf(3),
        rows.log_density(3),
    ):
        assert np.isnan(values).tolist() == [False, True]


def test_the_crps_of_a_gaussian_has_a_closed_form():
    z = np.array([-2.0, 0.0, 0.7])
    expected = z * (2 * stats.norm.cdf(z) - 1) + 2 * stats.norm.pdf(z) - np.pi**-0.5
    assert crps(z, Prediction.gaussian(0 * z, np.ones(3))) == pytest.approx(expected, rel=0.01)

"""The parts of the automatic model's objective, each against a naive oracle."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tprd_cli.core.auto.outliers import OutlierModel
from tprd_cli.core.calibration import calibrate
from tprd_cli.core.priors import Normal, StudentPrior

OUTLIERS = OutlierModel(typical=2.0, cost=0.0)


@given(seed=st.integers(0, 1000))
def test_a_rows_log_odds_are_the_change_of_the_objective(seed):
    rng = np.random.default_rng(seed)
    errors, as_inlier, kept = rng.normal(0, 3, 9), rng.normal(size=9), rng.random(9) < 0.7

    def objective(row, is_kept):
        rows = np.where(np.arange(9) == row, is_kept, kept)
        return OUTLIERS.log_probability(errors, rows) + as_inlier[rows].sum()

    expected = [objective(row, False) - objective(row, True) for row in range(9)]
    np.testing.assert_allclose(OUTLIERS.log_odds(errors, as_inlier, kept), expected, atol=1e-9)


def test_the_next_outliers_density_holds_its_prior_probability():
    """Beside three outliers among 20 rows, the Beta(1, 50) prior gives odds of 4 to 66."""
    others, kept = np.r_[3.0, 2.5, -4.0, np.zeros(17)], np.arange(20) >= 3
    errors = np.sinh(np.linspace(-12, 12, 1001))
    odds = [
        np.exp(OUTLIERS.log_odds(np.r_[others[:-1], e], np.zeros(20), kept)[-1]) for e in errors
    ]
    assert np.trapezoid(odds, errors) == pytest.approx(4 / 66, rel=0.01)


@pytest.mark.parametrize(
    ("prior", "oracle"),
    [
        (StudentPrior(np.ones(2), np.array([0.5, 2]), 4.0), stats.t(4, 1, [0.5, 2])),
        (Normal(np.ones(2), 4.0), stats.norm(1, 0.5)),
    ],
)
def test_priors_match_scipy(prior, oracle):
    theta, steps = np.array([2.5, -1.0]), 1e-6 * np.eye(2)
    penalty = prior.penalty(theta)
    assert penalty.value == pytest.approx((oracle.logpdf([1, 1]) - oracle.logpdf(theta)).sum())
    slopes = [(oracle.logpdf(theta - e) - oracle.logpdf(theta + e)).sum() / 2e-6 for e in steps]
    assert penalty.gradient == pytest.approx(slopes)


def test_calibration_finds_tails_and_size_and_nothing_in_gaussian_errors():
    rng = np.random.default_rng(0)
    X, mean = rng.uniform(-1.7, 1.7, (3000, 2)), rng.normal(size=3000)
    plain = calibrate(rng.normal(size=3000), mean, X, 1.0, False)
    assert plain.evidence < 0 and plain.calibration.nu > 20
    assert plain.calibration.factor(mean, X) == pytest.approx(1, rel=0.08)

    size = np.exp(X[:, 1] / 2)
    found = calibrate(size * rng.standard_t(4, 3000), mean, X, 1.0, False)
    assert found.of_size > 100 and found.calibration.nu == pytest.approx(4, abs=0.5)
    assert np.std(np.log(found.calibration.factor(mean, X) / size)) < 0.1

"""What a user may expect of a fit with default settings."""

import numpy as np
import pytest
from scipy import stats
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from tprd_cli.core.fitting import fit
from tprd_cli.core.kernels import KERNELS, make_kernel
from tprd_cli.core.settings import MODELS, Settings
from tprd_cli.datasets.loading import load_arrays
from tprd_cli.errors import InputError, SettingError
from tprd_cli.evaluation.splits import Holdout
from tprd_cli.report.summary import fit_notes

TPRD = Settings("tprd")


def sample(curve, n, noise, inputs=1, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1.7, 1.7, (n, inputs))
    return X, curve(*X.T) + noise * rng.normal(size=n)


def wave(a, *others):
    return np.sin(2 * a)


def error(fitted, curve, inputs=1):
    X, truth = sample(curve, 500, 0, inputs, seed=99)
    return np.sqrt(np.mean((fitted.predict(X).mean - truth) ** 2))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("n", [80, 700])
def test_the_fit_is_scikit_learns(n):
    X, y = sample(lambda a, b: np.sin(2 * a) + b**2, n, 0.2, inputs=2)
    fitted = fit(X, y, Settings("gpr"))
    theta = fitted.leader.theta
    ell, amplitude, noise = np.exp(theta[:2]) * X.std(axis=0), *np.exp(2 * theta[2:])
    kernel = amplitude * kernels.Matern(ell, nu=2.5) + kernels.WhiteKernel(noise)
    same = GaussianProcessRegressor(kernel, normalize_y=True, optimizer=None).fit(X, y)
    mean, sd = same.predict(X[:20] + 0.1, return_std=True)
    prediction = fitted.predict(X[:20] + 0.1)
    np.testing.assert_allclose([prediction.mean, prediction.sd], [mean, sd], atol=1e-6)
    assert fitted.leader.nll == pytest.approx(-same.log_marginal_likelihood(), abs=1e-5)
    polished = GaussianProcessRegressor(kernel, normalize_y=True).fit(X, y)
    assert fitted.leader.nll < -polished.log_marginal_likelihood() + 0.05


@pytest.mark.parametrize("model", ["gpr", "tprd", "tprk"])
@pytest.mark.parametrize("kernel", ["linear", "dse", "se"])
def test_newton_and_the_papers_descent_end_at_one_optimum(model, kernel):
    split = Holdout().standard_split(*load_arrays("servo"), seed=0)
    newton, descent = (
        fit(split.X, split.y, Settings(model, 5, kernel, optimizer))
        for optimizer in ("newton", "gd")
    )
    assert newton.mixture.converged
    assert descent.mixture.converged
    np.testing.assert_allclose(newton.leader.theta, descent.leader.theta, atol=1e-4)
    assert newton.leader.nll == pytest.approx(descent.leader.nll, abs=1e-7)


def test_the_reported_likelihood_is_the_models_own():
    X, y = sample(wave, 30, 0.2)
    fitted = fit(X, y, Settings("tprk", 4, "dse"))
    K = make_kernel("dse", np.arange(1)).matrix(fitted.leader.theta[:-1], X / X.std(), X / X.std())
    sigma = K + np.exp(2 * fitted.leader.theta[-1]) * np.eye(30)
    expected = stats.multivariate_t(shape=sigma * 2 / 4, df=4).logpdf(stats.zscore(y))
    assert fitted.leader.nll == pytest.approx(-expected)


def test_nu_is_infinite_with_a_free_amplitude_and_learned_without():
    X, y = sample(lambda a: a**3, 60, 0.1)
    free = fit(X, y, Settings("tprd", nu="auto"))
    assert free.leader.errors.nu == np.inf
    assert "infinite" in next(fit_notes(free))
    learned = fit(X, y, Settings("tprd", nu="auto", kernel="se"))
    assert learned.leader.errors.nu < 100
    assert all(
        learned.leader.nll <= fit(X, y, Settings("tprd", nu=nu, kernel="se")).leader.nll
        for nu in (1, 3, 10, 1e4)
    )


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("kernel", [*KERNELS, "nn-ard+periodic-ard+linear"])
@pytest.mark.parametrize(("n", "inputs"), [(2, 1), (3, 5), (25, 2)])
def test_every_model_and_kernel_fits_any_table(model, kernel, n, inputs):
    X, y = sample(wave, n, 0.1, inputs)
    fitted = fit(X, 1e150 * y, Settings(model, kernel=kernel))
    for prediction in (fitted.predict(X + 0.1), fitted.leave_one_out):
        assert np.isfinite([prediction.mean, *prediction.interval()]).all()
        assert not np.isnan([prediction.sd, prediction.curve_sd]).any()


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("kernel", ["matern52-ard", "dse", "linear"])
def test_noise_free_data_fit_untuned(model, kernel):
    x = np.linspace(0, 10, 10)
    fitted = fit(x[:, None], 2 * x, Settings(model, kernel=kernel))
    assert fitted.predict(np.array([[5.5]])).mean == pytest.approx(11, abs=1e-2)


def test_nearly_repeated_inputs_give_no_negative_variance():
    x = np.linspace(-1.7, 1.7, 30)
    X = np.r_[x, x + 1e-9][:, None]
    fitted = fit(X, np.sin(X[:, 0]), TPRD)
    assert (fitted.predict(X).curve_sd >= 0).all()
    assert error(fitted, np.sin) < 1e-3


@pytest.mark.parametrize("model", MODELS)
def test_a_constant_target_is_predicted_with_a_note(model):
    fitted = fit(sample(wave, 20, 0)[0], np.full(20, 7.0), Settings(model))
    assert fitted.predict(np.zeros((1, 1))).interval() == pytest.approx((7, 7))
    assert "constant" in next(fit_notes(fitted))


@pytest.mark.parametrize(
    ("curve", "inputs"),
    [
        (lambda a: np.sin(40 * a), 1),
        (lambda a: 3 * a + 0.3 * np.sin(30 * a), 1),
        (lambda a, *others: np.sin(25 * a), 5),
        (lambda a, b, c: 2 * b + 0.4 * np.sin(25 * a), 3),
    ],
)
@pytest.mark.parametrize("n", [300, 900])
@pytest.mark.parametrize("model", ["tprd", "auto"])
def test_a_fast_wiggle_is_not_taken_for_noise(curve, inputs, n, model):
    fitted = fit(*sample(curve, n, 0.05, inputs), Settings(model))
    assert fitted.noise_sd == pytest.approx(0.05, rel=0.3)
    assert fitted.has_signal


@pytest.mark.parametrize("model", ["tprd", "auto"])
def test_pure_noise_is_reported_as_no_signal(model):
    fits = [fit(*sample(lambda *x: 0, 100, 1, 3, seed), Settings(model)) for seed in range(20)]
    assert sum(any("No signal" in note for note in fit_notes(fitted)) for fitted in fits) >= 18


@pytest.mark.parametrize("period", [0.07, 0.31, 1.1])
@pytest.mark.parametrize(("kernel", "slope"), [("periodic", 0), ("periodic+dse", 1)])
def test_the_period_is_found(period, kernel, slope):
    def curve(a):
        return np.exp(np.sin(2 * np.pi * a / period)) + slope * a

    fitted = fit(*sample(curve, 200, 0.1), Settings("tprd", kernel=kernel))
    assert np.exp(
        fitted.leader.process.hyperparameters["ln_period"]
    ) * fitted.X.std() == pytest.approx(period, rel=0.01)
    assert fitted.predict(np.array([[2.0]])).mean == pytest.approx(curve(2.0), abs=0.3)


@pytest.mark.parametrize("model", MODELS)
def test_intervals_cover_data_drawn_from_the_model(model):
    rng, inside = np.random.default_rng(0), []
    for _ in range(12):
        X = rng.uniform(-1.7, 1.7, (450, 2))
        sigma = kernels.Matern([0.8, 2.0], nu=2.5)(X) + 0.09 * np.eye(450)
        y = np.linalg.cholesky(sigma) @ rng.normal(size=450)
        lower, upper = fit(X[:150], y[:150], Settings(model)).predict(X[150:]).interval()
        inside.append((lower < y[150:]) & (y[150:] < upper))
    assert 0.93 <= np.mean(inside) <= 0.97


def test_copied_rows_do_not_pass_for_a_lack_of_noise():
    X, y = sample(wave, 80, 0.3)
    once, twice = fit(X, y, TPRD), fit(np.tile(X, (2, 1)), np.tile(y, 2), TPRD)
    assert twice.noise_sd == pytest.approx(once.noise_sd)
    assert twice.leave_one_out.mean == pytest.approx(np.tile(once.leave_one_out.mean, 2))
    assert "80 rows are exact copies" in next(fit_notes(twice))


def test_repeated_measurements_that_tie_by_chance_all_count():
    rng = np.random.default_rng(0)
    X = rng.integers(-2, 3, (50_000, 2)) / 1.4
    fitted = fit(X, np.round(X[:, 0] + rng.normal(size=len(X))), TPRD)
    assert list(fit_notes(fitted)) == []
    assert fitted.noise_sd == pytest.approx(np.sqrt(1 + 1 / 12), rel=0.02)


def test_relevance_names_the_input_that_matters():
    relevance = fit(*sample(wave, 120, 0.1, inputs=3), TPRD).relevance
    assert relevance[0] > 1
    assert (relevance[1:] < 0.1).all()


def test_one_row_and_too_large_an_exact_fit_are_refused():
    with pytest.raises(InputError, match="two rows"):
        fit(np.zeros((1, 1)), np.ones(1), TPRD)
    with pytest.raises(InputError, match="would need 60 GB"):
        fit(*sample(wave, 50_000, 0.1), Settings("tprd", solver="exact"))


@pytest.mark.parametrize(
    "choices",
    [
        {"nu": 0},
        {"nu": -1},
        {"nu": np.nan},
        {"nu": np.inf},
        {"nu": "ten"},
        {"model": "tprk", "nu": 2},
        {"model": "svm"},
        {"optimizer": "adam"},
        {"solver": "cg"},
        {"seed": -1},
        {"kernel": "+".join(["se"] * 7)},
        {"model": "robust", "optimizer": "gd"},
    ],
)
def test_bad_settings_are_named(choices):
    with pytest.raises(SettingError, match=list(choices)[-1]):
        Settings(**choices)


def test_few_noisy_rows_are_not_reported_free_of_noise():
    noise = [fit(*sample(lambda *x: 0, 30, 1, seed=seed), TPRD).noise_sd for seed in range(30)]
    assert min(noise) > 0.05


@pytest.mark.parametrize("kernel", ["matern12-ard", "matern52-ard"])
def test_a_wild_input_does_not_blur_the_others(kernel):
    x = np.r_[np.linspace(-2, 2, 100), 1e6]
    fitted = fit(x[:, None], np.sin(x), Settings("tprd", kernel=kernel))
    assert fitted.predict(np.array([[0.5]])).mean == pytest.approx(np.sin(0.5), abs=0.01)


def test_few_rows_of_many_inputs_keep_useful_intervals():
    """Maximum likelihood alone covers about 80% here."""
    inside = []
    for seed in range(20):
        X, y = sample(lambda a, b, *others: np.sin(a) + b, 230, 0.3, inputs=10, seed=seed)
        lower, upper = fit(X[:30], y[:30], TPRD).predict(X[30:]).interval()
        inside.append((lower < y[30:]) & (y[30:] < upper))
    assert np.mean(inside) > 0.9

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import tprd_cli
from tprd_cli.core.covariance import Covariance
from tprd_cli.core.fitting import fit
from tprd_cli.core.kernels import make_kernel
from tprd_cli.core.settings import MODELS, Settings
from tprd_cli.core.solvers.approximate import Predictor, is_spanned
from tprd_cli.core.solvers.base import Rows
from tprd_cli.core.solvers.dense import Dense, DensePosterior
from tprd_cli.core.solvers.neighbours import NEIGHBOURS, NeighbourPosterior
from tprd_cli.encoding.fit_state import fit_from_state, fit_state
from tprd_cli.evaluation.splits import Holdout
from tprd_cli.report.summary import fit_notes

PROCESS = Covariance(make_kernel("matern52-ard", np.arange(2))).at(np.log([1.0, 3.0, 1.0, 0.3]))


def surface(n, frequency=2, noise=0.3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1.7, 1.7, (n, 2))
    return X, np.sin(frequency * X[:, 0]) * np.cos(frequency * X[:, 1]) + noise * rng.normal(size=n)


def test_a_neighbour_prediction_is_the_exact_one_from_the_nearest_rows():
    rows = Rows(*surface(300), np.linspace(1, 2, 300))
    posterior, new = NeighbourPosterior(PROCESS, rows), np.array([[0.3, -0.4]])
    for x, found, skip in (
        (new, posterior.predict(new), 0),
        (rows.X[:1], posterior.leave_one_out(), 1),
    ):
        nearest = np.argsort((((rows.X - x) / [1, 3]) ** 2).sum(axis=1))[skip : skip + NEIGHBOURS]
        exact = DensePosterior(PROCESS, rows[nearest]).predict(x)
        expected = [exact.mean[0], exact.variance[0], exact.quad]
        assert [part[0] for part in found[:3]] == pytest.approx(expected)


def test_leaving_out_many_rows_from_fewer_neighbours_hardly_changes_the_error():
    rows = Rows.of(*surface(4000, frequency=1))  # as smooth as PROCESS expects
    posterior = NeighbourPosterior(PROCESS, rows)
    at_once = posterior.leave_one_out().mean
    by_halves = np.concatenate(
        [posterior.leave_one_out(h).mean for h in np.arange(4000).reshape(2, -1)]
    )
    assert np.std(at_once - rows.y) == pytest.approx(np.std(by_halves - rows.y), rel=0.02)


def test_inducing_points_are_nearly_exact_on_a_smooth_curve():
    rows, new = Rows(*surface(1500), np.ones(1500)), surface(50, seed=1)[0]
    sparse, exact = Predictor(500, False).posterior(PROCESS, rows), DensePosterior(PROCESS, rows)
    assert is_spanned(PROCESS, rows)
    for ours, theirs in [
        (sparse.predict(new), exact.predict(new)),
        (sparse.leave_one_out(), exact.leave_one_out()),
    ]:
        np.testing.assert_allclose(ours.mean, theirs.mean, atol=5e-3)
        np.testing.assert_allclose(ours.variance, theirs.variance, atol=1e-3)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("frequency", "noise"), [(2, 0.5), (12, 0.1)])
def test_a_large_table_switches_solver_and_keeps_its_intervals(model, frequency, noise):
    fitted = fit(*surface(4000, frequency, noise), Settings(model))
    assert fitted.leader.problem.solver == "approximate"
    assert "approximate" in next(fit_notes(fitted))
    X, y = surface(3000, frequency, noise, seed=1)
    prediction = fitted.predict(X)
    lower, upper = prediction.interval()
    assert 0.93 <= np.mean((lower < y) & (y < upper)) <= 0.97
    assert np.std(prediction.mean - y) < 1.25 * noise
    reloaded = fit_from_state(*fit_state(pickle.loads(pickle.dumps(fitted)))).predict(X[:5])
    np.testing.assert_allclose(
        [reloaded.mean, reloaded.sd], [prediction.mean[:5], prediction.sd[:5]]
    )


def test_neighbours_beside_inducing_points_see_a_trend_that_they_alone_cannot():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1300, 14))
    y = X[:, 1:].sum(axis=1) + np.sin(9 * X[:, 0]) + rng.normal(0, 0.1, 1300)
    kernel = make_kernel("matern52(1)+linear", np.arange(14))
    process, rows = Covariance(kernel).at(np.log([0.2, 1.0, 10.0, 0.1])), Rows.of(X[100:], y[100:])
    exact = DensePosterior(process, rows)
    for ask in (lambda p: p.predict(X[:100]), lambda p: p.leave_one_out(np.arange(100))):
        alone, both = (ask(Predictor(points).posterior(process, rows)) for points in (0, 100))
        assert np.std(both.mean - ask(exact).mean) < np.std(alone.mean - ask(exact).mean) / 4
        assert np.median(both.variance / ask(exact).variance) == pytest.approx(1, abs=0.3)


def test_a_subset_leaves_its_own_rows_out_and_predicts_the_others():
    rows = Rows(*surface(120), np.ones(120))
    posterior = Predictor(rows=80).posterior(PROCESS, rows)
    found = posterior.leave_one_out(np.arange(10))
    for row in range(10):
        others = rows[posterior.is_in & (np.arange(120) != row)]
        expected = DensePosterior(PROCESS, others).predict(rows.X[[row]])
        assert (found.mean[row], found.variance[row]) == pytest.approx(np.ravel(expected[:2]))


def smooth_inputs(rng, rows):
    X = rng.uniform(-1, 1, (rows, 20))
    return pd.DataFrame(X), 2 * np.sin(X).sum(axis=1)


def many_levels(rng, rows):
    level, x = rng.integers(200, size=rows), rng.uniform(0, 6, rows)
    return pd.DataFrame({"site": [f"s{i}" for i in level], "x": x}), np.sin(7 * level) + np.sin(x)


@pytest.mark.parametrize(("table", "model"), [(smooth_inputs, "auto"), (many_levels, "tprd")])
def test_there_is_no_cliff_past_the_exact_solver(table, model):
    rng = np.random.default_rng(0)
    X, curve = table(rng, 5000)
    y = curve + rng.normal(0, 0.3, 5000)
    exact, large = (tprd_cli.fit(X[:rows], y[:rows], model=model) for rows in (2000, 4000))
    assert (exact.solver, large.solver) == ("exact", "approximate")
    before, after = (np.std(m.predict(X[4000:]).mean - curve[4000:]) for m in (exact, large))
    assert after < before


def test_neighbours_say_that_they_have_no_joint_distribution_and_still_advise():
    X, y = surface(3500, 25, 0.05)
    model = tprd_cli.fit(X, y, kernel="matern12-ard")
    with pytest.raises(ValueError, match="no joint distribution"):
        model.sample(X[:3])
    assert model.suggest(maximize=True, count=2)["mean"].min() > 0.5


def test_single_precision_leaves_the_likelihood_and_its_slopes_as_they_are():
    rows = Rows(*surface(400), np.ones(400))
    covariance = Covariance(make_kernel("dse-ard+matern12-ard+linear", np.arange(2)))
    process = covariance.at(np.log([1, 2, 3, 0.1, 0.2, 0.2, 2, 0.3]))
    solver = Dense(rows, process.kernel.factor_count, rounding=0.02)
    single, double = solver(process), Dense(rows, process.kernel.factor_count)(process)
    assert solver.cholesky.dtype == np.float32
    assert single[:2] == pytest.approx(double[:2], abs=0.01)
    np.testing.assert_allclose(single.derivatives()[:2], double.derivatives()[:2], atol=0.05)


def test_a_linear_kernel_stays_exact_at_any_size():
    X, noise = surface(100_000, frequency=0)
    fitted = fit(X, X @ [2, -1] + noise, Settings("tprd", kernel="linear-ard"))
    assert fitted.leader.problem.solver == "exact"
    assert fitted.predict(np.eye(2)).mean == pytest.approx([2, -1], abs=0.01)


def test_many_inputs_need_no_more_than_four_square_arrays():
    X = np.random.default_rng(0).normal(size=(1500, 50))
    tracemalloc.start()
    fit(X, np.sin(X[:, 0]) + 0.3 * surface(1500)[1], Settings("tprd")).predict(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4 * 8 * 1500**2


def test_the_fine_structure_of_power_plant_is_found(extra_data):
    """A smooth optimum lies nearer to the start than the best one, whose ℓ for V is tiny."""
    table = np.loadtxt(extra_data / "bench" / "power_plant.csv", delimiter=",", skiprows=1)
    split = Holdout(subset=None, test_fraction=0.1).standard_split(
        table[:, :-1], table[:, -1], seed=0
    )
    assert fit(split.X, split.y, Settings("tprd")).leader.process.hyperparameters["ln_ell"][1] < -3

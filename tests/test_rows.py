"""Error bars, weights, groups, replicates and gaps."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

import tprd_cli
from tprd_cli.core.holding_out import held_out, labels_of
from tprd_cli.estimators import AutoRegressor, GPRegressor

GRID = np.linspace(0.2, 9.8, 200)


def rmse(a, b):
    return np.sqrt(np.mean((a - b) ** 2))


def covered(prediction, y):
    lower, upper = prediction.interval()
    return np.mean((lower <= y) & (y <= upper))


def measurements(seed, rows=150, scatter=0.0):
    rng = np.random.default_rng(seed)
    x, se = rng.uniform(0, 10, rows), rng.choice([0.05, 1.0], rows)
    return pd.DataFrame({"x": x, "se": se, "y": np.sin(x) + rng.normal(0, np.hypot(se, scatter))})


def subjects(seed, count=30, visits=6):
    rng = np.random.default_rng(seed)
    subject, dose = np.repeat(np.arange(count), visits), rng.uniform(0, 6, count * visits)
    y = np.sin(dose) + rng.normal(size=count)[subject] + rng.normal(0, 0.1, len(dose))
    return pd.DataFrame({"subject": [f"{seed}-{s}" for s in subject], "dose": dose, "y": y})


def test_error_bars_sharpen_the_curve(cases):
    table = pd.read_csv(cases / "error-bars.csv")
    curve = tprd_cli.fit(table, "y", error="y_err").predict(GRID).mean
    assert rmse(curve, np.sin(GRID)) < 0.05


def test_error_bars_are_scikit_learns_alpha():
    table = measurements(0, 60, scatter=0.2)
    model = tprd_cli.fit(table, "y", error="se", model="gpr", kernel="dse")
    x, y = (table[["x"]] - table.x.mean()) / table.x.std(ddof=0), table.y
    ell, amplitude, noise = np.exp(list(model.hyperparameters.values()))
    kernel = ConstantKernel(amplitude**2) * RBF(ell) + WhiteKernel(noise**2)  # It may polish them.
    alpha = (table.se / y.std(ddof=0)) ** 2
    oracle = GaussianProcessRegressor(kernel, alpha=alpha.to_numpy(), normalize_y=True).fit(x, y)
    assert model.nll == pytest.approx(-oracle.log_marginal_likelihood_value_, abs=0.02)
    np.testing.assert_allclose(model.predict(table).mean, oracle.predict(x), atol=0.01)


@pytest.mark.parametrize("model", ["auto", "tprd", "robust"])
def test_extra_scatter_is_learned_and_a_new_row_has_its_own_error_bar(model):
    fitted = tprd_cli.fit(measurements(1, scatter=0.3), "y", error="se", model=model)
    new = measurements(2, 2000, scatter=0.3)
    for se in (0.05, 1.0):
        own = new[new.se == se]
        assert fitted.predict(own).noise_sd.mean() == pytest.approx(np.hypot(se, 0.3), rel=0.3)
    assert covered(fitted.predict(new), new.y) > 0.92


def test_intervals_are_never_narrower_than_the_error_bars():
    table = pd.DataFrame({"x": np.arange(8.0), "se": 0.5, "y": 2 * np.arange(8.0)})
    assert (tprd_cli.fit(table, "y", error="se").predict(table).sd > 0.49).all()


@pytest.mark.parametrize("estimator", [AutoRegressor, GPRegressor])
def test_weights_are_inverse_variances(estimator):
    table = measurements(3)
    weighted = estimator().fit(table[["x"]].to_numpy(), table.y, table.se**-2)
    assert rmse(weighted.predict(GRID[:, None]), np.sin(GRID)) < 0.04


@pytest.mark.parametrize("model", ["auto", "gpr"])
def test_a_group_is_scored_whole_and_a_new_one_is_covered(model, tmp_path):
    known, new = subjects(0), subjects(1, 300, 2)
    tprd_cli.fit(known, "y", group="subject", model=model).save(tmp_path / "m")
    fitted = tprd_cli.load(tmp_path / "m")
    prediction = fitted.predict(new)
    assert fitted.scores["rmse"] == pytest.approx(rmse(prediction.mean, new.y), rel=0.25)
    assert fitted.scores["each_row"]["rmse"] < 0.15
    assert covered(prediction, new.y) > 0.88
    np.testing.assert_array_equal(fitted.predict(new[["dose"]]).mean, prediction.mean)
    assert rmse(fitted.predict(known).mean, known.y) < 0.12


def test_groups_may_outnumber_the_limit_on_categories():
    assert tprd_cli.fit(subjects(2, 250, 2), "y", group="subject").scores["each_row"]["rmse"] < 0.2


def test_held_out_groups_match_refits_with_an_unknown_offset():
    fit = tprd_cli.fit(subjects(3, 6, 4), "y", group="subject", model="gpr").predictor
    labels, leader = labels_of(fit.X[:, 1:]), fit.leader
    rows, found = leader.problem.rows, held_out(fit, labels).components[0]
    sigma = leader.process.matrix(rows.X, rows.X) + np.diag(rows.noise(leader.process)) + 1e6
    for own in (labels == label for label in range(6)):
        weights = np.linalg.solve(sigma[~own][:, ~own], sigma[~own][:, own])
        variance = (sigma[own][:, own] - sigma[own][:, ~own] @ weights).diagonal()
        np.testing.assert_allclose(found.location[own], rows.y[~own] @ weights, atol=1e-4)
        np.testing.assert_allclose(found.scale[own] ** 2, variance, rtol=1e-3)


def test_an_input_that_acts_as_a_group_gets_its_own_score(tprd, cases):
    scores = tprd_cli.fit(pd.read_csv(cases / "boreholes.csv"), "grade").scores
    assert scores["rmse"] < 0.15
    assert [(each["input"], each["rmse"] > 0.9) for each in scores["new_values"]] == [
        ("east", True)
    ]
    assert 'For a new value of "east"' in tprd("fit", cases / "boreholes.csv").stdout


def test_replicates_are_left_out_together():
    rng = np.random.default_rng(0)
    X, runs = np.repeat(rng.uniform(size=(25, 3)), 3, axis=0), np.repeat(rng.normal(size=25), 3)
    scores = tprd_cli.fit(X, runs + rng.normal(0, 0.05, 75)).scores
    assert scores["rmse"] > 0.8 * runs.std()
    assert scores["each_row"]["rmse"] < 0.1


def test_a_holdout_keeps_groups_whole(tprd, tmp_path):
    subjects(4).to_csv(tmp_path / "t.csv", index=False)
    result = tprd("fit", tmp_path / "t.csv", "--group", "subject", "--test-fraction", 0.3, "--json")
    record = pd.read_json(io.StringIO(result.stdout), typ="series")
    assert (record.n_test, record.rmse > 0.5) == (54, True)


def with_gaps(seed, rows):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "c"])
    table["like_a"], table["kind"] = table.a + rng.normal(0, 0.2, rows), rng.choice([*"pq"], rows)
    y = 2 * table.a + np.sin(table.b) + (table.kind == "p") + rng.normal(0, 0.1, rows)
    gaps = rng.random(table.shape) < 0.2
    return table.mask(gaps & ~gaps.all(axis=1, keepdims=True)), y.to_numpy()


def test_rows_with_gaps_are_used_and_their_intervals_hold(tmp_path):
    (X, y), (new, truth) = with_gaps(0, 200), with_gaps(1, 1000)
    model = tprd_cli.fit(X, y)
    assert len(model.rows) == 200
    prediction, gappy = model.predict(new), new[["a", "b", "kind"]].isna().any(axis=1).to_numpy()
    assert covered(prediction.take(np.flatnonzero(gappy)), truth[gappy]) > 0.9
    assert prediction.sd[gappy].mean() > 2 * prediction.sd[~gappy].mean()
    means = X.mean(numeric_only=True).to_dict() | {"kind": "p"}
    filled = tprd_cli.fit(X.fillna(means), y).predict(new.fillna(means))
    assert rmse(prediction.mean, truth) < 0.95 * rmse(filled.mean, truth)
    model.save(tmp_path / "m")
    np.testing.assert_allclose(tprd_cli.load(tmp_path / "m").predict(new).sd, prediction.sd)


def test_gaps_do_not_make_results_depend_on_the_order_of_rows():
    X, y = with_gaps(2, 60)
    means = [tprd_cli.fit(X[::step], y[::step]).predict(X).mean for step in (1, -1)]
    np.testing.assert_allclose(*means, atol=1e-8)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--error signed --drop site", 'line 3, column "signed": "-1" is negative'),
        ("--group site", 'Column "site" has a single group'),
        ("--group x --drop site", "forms no groups"),
        ("--target y --error y", "cannot be the error bars"),
        ("--group signed --error signed", "cannot have two roles"),
    ],
)
def test_a_role_that_makes_no_sense_gets_one_sentence(tprd, options, message):
    text = "x,site,signed,y\n1,a,1,2\n2,a,-1,3\n3,a,1,5\n4,a,2,4\n"
    result = tprd("fit", "-", *options.split(), input=text)
    assert result.exit_code
    assert message in result.stderr.splitlines()[-1]


def test_wide_error_bars_do_not_move_the_mean():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": (x := rng.uniform(0, 10, 30)), "se": 10.0})
    model = tprd_cli.fit(table, 5 + np.sin(x) + rng.normal(0, 0.3, 30), error="se")
    assert model.predict(table).mean == pytest.approx(5, abs=1.2)


def test_an_effects_band_allows_for_the_number_of_groups():
    effects = tprd_cli.fit(subjects(5, 9, 20), "y", group="subject").effects()
    assert ((effects.lower < np.sin(effects.value)) & (np.sin(effects.value) < effects.upper)).all()
    assert (effects.upper - effects.lower).min() > 0.6


def test_a_linear_kernel_scores_its_replicates_and_can_be_pickled():
    rng = np.random.default_rng(0)
    x = np.repeat(rng.normal(size=20), 3)
    model = tprd_cli.fit(x, x + rng.normal(0, 0.1, 60), kernel="linear")
    assert model.scores["rmse"] < 0.13
    assert pickle.loads(pickle.dumps(model)).predict([1.0]).mean == model.predict([1.0]).mean


def test_new_groups_have_offsets_of_their_own():
    model = tprd_cli.fit(subjects(6), "y", group="subject")
    covariance = model.covariance(pd.DataFrame({"dose": 1.0, "subject": ["a", "a", "b"]}))
    assert covariance[0, 1] == pytest.approx(covariance[0, 0])
    assert covariance[0, 2] < covariance[0, 0] / 5


def test_a_new_groups_mean_is_not_multiplied_by_the_noises_heavy_tails():
    rng, group = np.random.default_rng(0), np.repeat(np.arange(40), 8)
    x, offsets = rng.random(320), rng.normal(size=40)
    y = np.exp(x + offsets[group] + 0.05 * rng.standard_t(2, 320))
    model = tprd_cli.fit(pd.DataFrame({"x": x, "g": group}), y, group="g")
    lognormal = np.exp(0.5 + offsets.mean() + offsets.var() / 2)
    assert 0.5 < model.predict(pd.DataFrame({"x": [0.5]})).mean / lognormal < 2

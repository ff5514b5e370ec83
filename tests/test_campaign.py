"""Effects, joint distributions and suggested runs."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel

import tprd_cli
from tprd_cli.core.improvement import t_improvement
from tprd_cli.estimators import GPRegressor
from tprd_cli.report.figures import figure_bytes


def friedman(X):
    a, b, c, d, e = X.T[:5]
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


@pytest.fixture(scope="module")
def runs():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"ph": rng.uniform(3, 10, 40), "cycles": rng.integers(1, 9, 40)})
    table["Buffer"] = rng.choice(["Tris", "HEPES", "$x$"], 40)
    quality = 9 - (table.ph - 7) ** 2 / 2 - (table.cycles - 5) ** 2 / 4 + (table.Buffer == "Tris")
    return table.assign(y=quality + rng.normal(0, 0.1, 40))


@pytest.fixture(scope="module")
def model(runs):
    return tprd_cli.fit(runs, "y")


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "m")
    return tmp_path / "m"


def test_effects_on_friedmans_function_are_near_the_truth_and_cover_it():
    rng = np.random.default_rng(0)
    X = rng.random((400, 7))
    y = friedman(X) + rng.normal(size=400)
    model = tprd_cli.fit(pd.DataFrame(X, columns=[*"abcdefg"]), y)
    effects = model.effects()
    truth = [
        friedman(np.where(np.arange(7) == "abcdefg".index(name), value, X)).mean()
        for name, value in zip(effects.input, effects.value, strict=True)
    ]
    assert ((effects["mean"] - truth) ** 2).groupby(
        effects.input
    ).mean().max() ** 0.5 < y.std() / 20
    assert ((effects.lower <= truth) & (truth <= effects.upper)).mean() > 0.9
    assert (effects.upper - effects.lower).mean() < y.std() / 5


def test_an_effect_is_the_mean_prediction_with_the_sd_of_that_mean(model, runs):
    effect = model.effects().query("value == 'Tris'").iloc[0]
    moved = runs.assign(Buffer="Tris")
    assert effect["mean"] == pytest.approx(model.predict(moved).mean.mean(), abs=1e-3)
    sd = np.sqrt(model.covariance(moved).mean())
    assert effect.upper - effect["mean"] == pytest.approx(stats.t.ppf(0.975, 39) * sd, rel=0.2)


def test_the_command_names_the_interaction_and_draws_it(tprd, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(-1, 1, (80, 3)), columns=["a", "b", "c"])
    tprd_cli.fit(table, table.a * table.c + table.b + rng.normal(0, 0.05, 80)).save(tmp_path / "m")
    result = tprd("effects", tmp_path / "m", "--plot", tmp_path / "e.svg")
    assert 'interaction is of "a" and "c"' in result.stdout
    assert "Strongest interaction" in (tmp_path / "e.svg").read_text()
    frame = pd.read_csv(io.StringIO(tprd("effects", tmp_path / "m", "--csv").stdout))
    assert list(frame) == ["input", "value", "mean", "lower", "upper"]


def test_one_number_and_one_category_are_drawn_as_a_curve_for_each_level(runs):
    figure = tprd_cli.fit(runs, "y", drop="cycles").plot()
    assert [line.get_label().strip() for line in figure.axes[0].lines] == ["$x$", "HEPES", "Tris"]
    assert b"$x$" in figure_bytes(figure, "svg")


def test_a_length_scale_is_in_its_columns_units(runs):
    scales = [
        tprd_cli.fit(runs.assign(ph=unit * runs.ph), "y", model="gpr").assessment.record()
        for unit in (1, 1000)
    ]
    assert scales[1]["length_scales"]["ph"] == pytest.approx(
        1000 * scales[0]["length_scales"]["ph"]
    )


@pytest.mark.parametrize(("kernel", "repeats"), [("dse", 1), ("dse", 3)])
def test_the_covariance_is_scikit_learns(kernel, repeats):
    rng = np.random.default_rng(0)
    X = stats.zscore(np.repeat(rng.normal(size=(30, 2)), repeats, axis=0))
    y, new = 5 * np.sin(X[:, 0]) + rng.normal(size=len(X)), rng.normal(size=(6, 2))
    regressor = GPRegressor(kernel).fit(X, y)
    found = {name: np.exp(value) for name, value in regressor.model_.hyperparameters.items()}
    prior, noise = (
        ConstantKernel(found["ln_sigma_f"] ** 2) * RBF(found["ln_ell"]),
        found["ln_sigma"] ** 2,
    )
    oracle = GaussianProcessRegressor(prior, alpha=noise, optimizer=None, normalize_y=True).fit(
        X, y
    )
    expected = oracle.predict(new, return_cov=True)[1]
    np.testing.assert_allclose(regressor.model_.covariance(new), expected, atol=1e-8)
    with_noise = regressor.predict(new, return_cov=True)[1]
    np.testing.assert_allclose(with_noise, expected + noise * y.var() * np.eye(6), atol=1e-8)
    assert regressor.sample_y(new, 4).shape == (6, 4)


@pytest.mark.parametrize("noise", [False, True])
@pytest.mark.parametrize("options", [{}, {"nu": 3}, {"kernel": "linear"}, {"model": "robust"}])
def test_samples_reproduce_the_covariance(options, noise):
    rng = np.random.default_rng(0)
    x, new = rng.uniform(0, 5, 50), [1.0, 1.2, 4.0, np.nan, 5.2]
    model = tprd_cli.fit(x, np.exp(np.sin(x) + rng.normal(0, 0.2, 50)), **options)
    draws, known = model.sample(new, 100_000, seed=0, noise=noise), [0, 1, 2, 4]
    covariance, prediction = model.covariance(new, noise=noise), model.predict(new)
    sd = prediction.sd if noise else prediction.curve_sd
    np.testing.assert_allclose(np.sqrt(covariance.diagonal()), sd, rtol=1e-6)
    assert np.isnan(draws[:, 3]).all()
    assert (np.abs(draws.mean(axis=0) - prediction.mean) / sd)[known].max() < 0.02
    errors = (np.cov(draws.T) - covariance) / np.outer(sd, sd)
    assert np.abs(errors[np.ix_(known, known)]).max() < 0.06


def test_a_prediction_keeps_the_frames_index(model, runs):
    frame = model.predict(runs[5:8]).to_frame()
    assert (frame.index.tolist(), list(frame)[:4]) == ([5, 6, 7], ["mean", "sd", "lower", "upper"])


@pytest.mark.parametrize("dof", [3, 12])
def test_expected_improvement_is_its_integral(dof):
    z = np.array([-6.0, -1.0, 0.0, 2.0])
    expected = [stats.t(dof).expect(lambda t, a=a: a + t, lb=-a) for a in z]
    np.testing.assert_allclose(t_improvement(z, dof)[1], expected, rtol=1e-6)


def test_the_optimum_is_found_and_runs_respect_the_columns(model):
    best = model.optimum(maximize=True).iloc[0]
    assert (best.ph, best.cycles, best.Buffer) == (pytest.approx(7, abs=0.2), 5, "Tris")
    batch = model.suggest(maximize=True, count=5, ranges={"ph": (8, 12), "buffer": "hepes"})
    assert batch.ph.between(8, 12).all()
    assert (batch.cycles.dtype.kind, set(batch.Buffer)) == ("i", {"HEPES"})
    assert not batch.duplicated(["ph", "cycles"]).any()
    np.testing.assert_allclose(batch["mean"], model.predict(batch).mean)


def test_a_campaign_with_a_typo_reaches_the_minimum():
    def bowl(table):
        return np.sin(5 * table.a) + 4 * (table.b - 0.3) ** 2

    table = pd.DataFrame(np.random.default_rng(0).random((12, 2)), columns=["a", "b"])
    for _ in range(4):
        model = tprd_cli.fit(table, bowl(table) - 30 * (table.index == 3))
        batch = model.suggest(minimize=True, count=3, ranges=dict.fromkeys("ab", (0, 1)))
        table = pd.concat([table, batch[["a", "b"]]], ignore_index=True)
    assert bowl(table).min() < -0.995


def test_candidates_keep_their_cells_and_their_index(model):
    listed = pd.DataFrame(
        {"id": [*"abc"], "ph": [3, 7, 7], "cycles": 5, "Buffer": "Tris"}, [7, 8, 9]
    )
    with pytest.warns(tprd_cli.DataWarning, match="only 2 distinct"):
        assert model.suggest(maximize=True, count=3, candidates=listed).id.to_dict() == {
            8: "b",
            7: "a",
        }


def test_predict_reads_what_suggest_prints(tprd, saved):
    result = tprd("suggest", saved, "--maximize", "--count", 3, "--range", "Buffer=Tris,HEPES")
    assert 'best setting is "ph" = ' in result.stderr
    again = pd.read_csv(io.StringIO(tprd("predict", saved, "-", input=result.stdout).stdout))
    np.testing.assert_allclose(again["mean"], again["predicted_mean"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Choose one of --maximize and --minimize."),
        ("--maximize --range ph=9:5", 'The range of "ph" is empty: 9 is above 5.'),
        ("--maximize --range ph=low:5", "must be LOW:HIGH or one number"),
        ("--maximize --range ph=4,9", 'must be LOW:HIGH, not "4,9"'),
        ("--maximize --range ph", "--range must be COL=LOW:HIGH"),
        ("--maximize --range Buffer=PBS", '"Buffer" has no level "PBS"; it has "$x$", "HEPES"'),
        ("--maximize --range salt=1:2", '"salt" is not one of the inputs'),
        ("--maximize --range ph=4:5 --range PH=6:7", "more than one range"),
    ],
)
def test_a_bad_request_gets_one_sentence(tprd, saved, options, message):
    result = tprd("suggest", saved, *options.split())
    assert result.exit_code == 2
    assert message in result.stderr.splitlines()[-1]


def test_a_small_levels_effect_is_not_swamped_by_the_sampling_of_large_ones():
    rng, site = np.random.default_rng(0), np.repeat([*"abcd"], 110)
    table = pd.DataFrame({"site": site, "x": rng.uniform(0, 3, 440)})
    y = np.repeat([10, 100, 1000, 10_000], 110) * np.exp(table.x + rng.normal(0, 0.1, 440))
    model = tprd_cli.fit(table, y)
    effects = model.effects().query("input == 'site'").set_index("value")["mean"]
    expected = [model.predict(table.assign(site=level)).mean.mean() for level in effects.index]
    assert effects.tolist() == pytest.approx(expected, rel=0.06)  # two standard errors

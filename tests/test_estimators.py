import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import check_estimator

import tprd_cli
from tprd_cli.estimators import AutoRegressor, GPRegressor, RobustRegressor, TPRegressor

X = np.linspace(0, 10, 50)[:, None]
Y = np.sin(X[:, 0]) + np.random.default_rng(0).normal(0, 0.05, 50)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("estimator", [AutoRegressor, GPRegressor, TPRegressor, RobustRegressor])
def test_scikit_learns_own_checks(estimator):
    check_estimator(estimator())


def test_a_search_over_a_pipeline_finds_the_kernel():
    search = GridSearchCV(
        make_pipeline(MinMaxScaler(), TPRegressor()),
        {"tpregressor__kernel": ["linear", "dse"], "tpregressor__nu": [3, "auto"]},
        cv=KFold(3, shuffle=True, random_state=0),
    ).fit(X, Y)
    assert search.best_params_["tpregressor__kernel"] == "dse"
    assert search.best_estimator_.predict(X, return_std=True)[1].shape == (50,)


def test_predictions_are_those_of_fit():
    mean, sd = TPRegressor("dse", nu=4).fit(X, Y).predict(X + 0.1, return_std=True)
    expected = tprd_cli.fit(X, Y, kernel="dse", nu=4).predict(X + 0.1)
    np.testing.assert_array_equal([mean, sd], [expected.mean, expected.sd])


def test_the_robust_regressor_names_outliers():
    y = Y + 10 * np.isin(np.arange(50), [5, 20, 41])
    probability = RobustRegressor().fit(X, y).outlier_probability_
    assert np.flatnonzero(probability > 0.5).tolist() == [5, 20, 41]


def test_a_column_that_was_constant_in_training_is_ignored_as_by_fit():
    regressor = TPRegressor().fit(np.c_[X, np.zeros(50)], Y)
    assert regressor.predict([[np.pi / 2, 7.0]]) == pytest.approx(1, abs=0.1)

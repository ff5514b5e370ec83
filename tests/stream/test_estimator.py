import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from tprd_cli import DataWarning
from tprd_cli.estimators import StreamingRegressor
from tprd_cli.replication.poster.data import make_stream


def test_it_is_a_scikit_learn_estimator():
    check_estimator(StreamingRegressor(), on_skip=None)


def test_partial_fits_add_up_to_a_fit_and_fit_starts_afresh():
    stream = make_stream("f1", 0)
    X, y = stream.X[:900], stream.y[:900]
    regressor = StreamingRegressor()
    for rows in np.split(np.arange(900), 3):
        regressor.partial_fit(X[rows], y[rows])
    piecewise = regressor.predict(stream.X_test, return_std=True)
    assert stream.nmse(piecewise[0]) < 0.01
    np.testing.assert_array_equal(regressor.fit(X, y).predict(stream.X_test, True), piecewise)


def test_it_warns_when_the_relation_changes():
    stream = make_stream("f1", 0)
    regressor = StreamingRegressor(model="kfgp").fit(stream.X[:200], stream.y[:200])
    with pytest.warns(DataWarning, match="relation changed"):
        regressor.partial_fit(stream.X[200:600], -stream.y[200:600])


def test_it_learns_one_row_at_a_time_from_the_first():
    stream, regressor = make_stream("f1", 0), StreamingRegressor()
    for i in range(200):
        regressor.partial_fit(stream.X[[i]], stream.y[[i]])
    assert stream.nmse(regressor.predict(stream.X_test)) < 0.04

"""The accuracy benchmark's regressors, each as a careful user would set it up.

All map (inputs, y, new inputs) to a prediction. The peers' are Gaussian.
"""

from contextlib import redirect_stdout

import numpy as np
import pandas as pd

import tprd_cli
from tprd_cli.core.prediction import Prediction

PATIENCE = 50  # boosting rounds without a gain on the validation rows


def auto(X, y, new):
    return tprd_cli.fit(X, y).predict(new)


def tprd(X, y, new):
    return tprd_cli.fit(X, y, model="tprd").predict(new)


def encoded(X, new):
    """Numbers standardised, and categories one-hot."""
    from sklearn.compose import make_column_transformer
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    numbers = list(X.select_dtypes("number"))
    one_hot = OneHotEncoder(drop="if_binary", handle_unknown="ignore", sparse_output=False)
    encoder = make_column_transformer((StandardScaler(), numbers), remainder=one_hot)
    return encoder.fit_transform(X), encoder.transform(new)


def least_squares(X, y, new):
    """With the textbook prediction variance."""
    A, B = (np.c_[np.ones(len(each)), each] for each in encoded(X, new))
    inverse = np.linalg.pinv(A)
    variance = np.sum((y - A @ inverse @ y) ** 2) / (len(y) - np.linalg.matrix_rank(A))
    leverage = np.sum((B @ inverse) ** 2, axis=1)
    return Prediction.gaussian(B @ inverse @ y, np.sqrt(variance * (1 + leverage)))


def scikit_learn(X, y, new):
    """A Matérn 5/2 with a length-scale for each column, and learned noise."""
    from libraries import sklearn_model, start_ell

    A, B = encoded(X, new)
    model = sklearn_model("matern52-ard", start_ell(A), normalize_y=True).fit(A, y)
    return Prediction.gaussian(*model.predict(B, return_std=True))


def catboost(X, y, new):
    """The mean of five folds' models, each stopped early; the sd is that of out-of-fold errors."""
    from catboost import CatBoostRegressor
    from sklearn.model_selection import KFold

    labels = list(X.select_dtypes(exclude="number"))
    X, new = (each.astype(dict.fromkeys(labels, str)) for each in (X, new))
    errors, means = [], []
    for train, held in KFold(5, shuffle=True, random_state=0).split(X):
        model = CatBoostRegressor(cat_features=labels, thread_count=1, allow_writing_files=False)
        validation = {"eval_set": (X.iloc[held], y[held]), "early_stopping_rounds": PATIENCE}
        model.fit(X.iloc[train], y[train], verbose=False, **validation)
        errors.extend(y[held] - model.predict(X.iloc[held]))
        means.append(model.predict(new))
    sd = np.sqrt(np.mean(np.square(errors)))
    return Prediction.gaussian(np.mean(means, axis=0), np.full(len(new), sd))


def ngboost(X, y, new):
    """A Gaussian with a learned mean and sd, stopped early on a fifth of the rows."""
    from ngboost import NGBRegressor

    (A, B), centre, spread = encoded(X, new), y.mean(), y.std()
    options = {"validation_fraction": 0.2, "early_stopping_rounds": PATIENCE}
    model = NGBRegressor(n_estimators=2000, random_state=0, verbose=False, **options)
    with redirect_stdout(None):
        model.fit(A, (y - centre) / spread)
    found = pd.DataFrame(model.pred_dist(B, max_iter=model.best_val_loss_itr + 1).params)
    mean, sd = found[["loc", "scale"]].to_numpy().T
    return Prediction.gaussian(centre + spread * mean, spread * sd)


REGRESSORS = {
    "auto": auto,
    "tprd": tprd,
    "scikit-learn's GP": scikit_learn,
    "CatBoost": catboost,
    "NGBoost": ngboost,
    "Least squares": least_squares,
}

"""One measurement in a process of its own, so that its threads and peak memory are its own too."""

import json
import os
import re
import resource
import subprocess
import sys
import time
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
START_UP = 10  # seconds that a time limit allows for imports and data


def environment(one_thread=True):
    variables = {name: value for name, value in os.environ.items() if name not in THREAD_VARIABLES}
    return variables | dict.fromkeys(THREAD_VARIABLES if one_thread else (), "1")


def measure(function, *, one_thread=True, limit=None, **arguments):
    """The record of a function of this module; None if it runs past `limit` seconds.

    A peer may fail too, and then has None.
    """
    print(f"{function.__name__} {arguments}"[:150], file=sys.stderr)
    command = [sys.executable, __file__, function.__name__, json.dumps(arguments)]
    options = {"env": environment(one_thread), "timeout": limit and limit + START_UP}
    try:
        done = subprocess.run(command, stdout=subprocess.PIPE, check=True, **options)
    except subprocess.TimeoutExpired:
        return None
    except subprocess.CalledProcessError:
        if arguments.get("library", "tprd") in ("tprd", "auto"):
            raise
        return None
    return json.loads(done.stdout.splitlines()[-1])


def timed(work, budget=1.5):
    """The best wall time of as many runs as fit in `budget` seconds, and the last result."""
    timings = []
    while sum(timings) < budget:
        began = time.perf_counter()
        result = work()
        timings.append(time.perf_counter() - began)
    return min(timings), result


def peak_megabytes():
    """Of this process alone: `getrusage` would start from its parent's peak."""
    kibibytes = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return int(kibibytes) * 1024 / 1e6


def fit_and_predict(library, case, kernel="matern52-ard", score_fit=False, budget=1.5, **options):
    from cases import split
    from libraries import LIBRARIES

    data, learn = split(**case), LIBRARIES[library]
    learn(data.X[:30], data.y[:30], kernel, **options)[0](data.X_test[:5])  # Imports are not timed.
    before = peak_megabytes()

    def work():
        predict, nll = learn(data.X, data.y, kernel, **options)
        return predict(data.X_test), nll

    seconds, (prediction, nll) = timed(work, budget)
    record = {"seconds": seconds, "megabytes": peak_megabytes() - before, "rows": len(data.y)}
    record |= scores(prediction, data.y_test)
    return record | ({"nll": float(nll())} if score_fit else {})


def scores(prediction, y):
    from tprd_cli.core.prediction import Prediction
    from tprd_cli.core.scores import crps

    if isinstance(prediction, tuple):
        prediction = Prediction.gaussian(*prediction)
    lower, upper = prediction.interval()
    return {
        "mse": np.mean((prediction.mean - y) ** 2),
        "crps": crps(y, prediction).mean(),
        "nlpd": -prediction.log_density(y).mean(),
        "coverage": np.mean((lower <= y) & (y <= upper)),
    }


def default_fit(name, rows, test_rows=4000, beyond=False):
    """On the first `rows` of one table, so that more rows only add to fewer.

    To test `beyond` the data, the rows with the highest fifth of the first input are held out.
    """
    import pandas as pd
    from cases import table

    X, y = table(name, 100_000 + test_rows)
    X, order = pd.DataFrame(X), np.random.default_rng(0).permutation(len(y))
    test, train = np.split(order, [min(test_rows, len(y) // 10)])
    if beyond:
        is_high = (X.iloc[:, 0] > X.iloc[:, 0].quantile(0.8)).to_numpy()[order]
        test, train = order[is_high][:test_rows], order[~is_high]
    return timed_default(X, y, train[:rows], test)


def usual_fit(name, split):
    import pandas as pd
    from cases import table, usual_splits

    X, y = table(name, None)
    return timed_default(pd.DataFrame(X), y, *usual_splits(len(y))[split])


def timed_default(X, y, train, test):
    import tprd_cli

    tprd_cli.fit(X.iloc[train[:30]], y[train[:30]])  # Imports are not timed.

    def work():
        return tprd_cli.fit(X.iloc[train], y[train]).predict(X.iloc[test])

    seconds, prediction = timed(work, 1e-9)
    return {"seconds": seconds, "rows": len(train), **scores(prediction, y[test])}


def protocol_runs(library, runs, **options):
    """Many small fits in one process; None for each on which BoTorch gives up."""
    from botorch.exceptions import ModelFittingError

    records = [None] * len(runs)
    for place, case in enumerate(runs):
        with suppress(ModelFittingError):
            records[place] = fit_and_predict(library, case, budget=1e-9, **options)
    return records


def oracle_errors(runs):
    from cases import split

    import tprd_cli

    clean = [split(**case).without_outliers() for case in runs]
    return [
        scores(tprd_cli.fit(s.X, s.y, model="tprd").predict(s.X_test), s.y_test)["mse"]
        for s in clean
    ]


def likelihood_against_lapack(kernel, rows):
    from cases import split
    from scipy.linalg import lapack

    from tprd_cli.core.covariance import Covariance
    from tprd_cli.core.kernels import make_kernel
    from tprd_cli.core.solvers.base import Rows
    from tprd_cli.core.solvers.dense import Dense

    data = split("friedman", rows)
    covariance = Covariance(make_kernel(kernel, np.arange(data.X.shape[1])))
    process = covariance.at(covariance.join(covariance.kernel.starts(data.X, data.y)[0], -1.0))
    solver = Dense(Rows.of(data.X, data.y), process.kernel.factor_count)
    sigma = np.asfortranarray(process.matrix(data.X, data.X) + np.eye(rows))
    buffer = sigma.copy("F")

    def factorise_and_invert():
        buffer[:] = sigma
        began = time.perf_counter()
        lapack.dpotrf(buffer, lower=1, overwrite_a=1, clean=0)
        lapack.dpotri(buffer, lower=1, overwrite_c=1)
        return time.perf_counter() - began

    ours = timed(lambda: solver(process).derivatives())[0]
    return ours, min(factorise_and_invert() for _ in range(10))


def prediction_seconds(library, kernel, rows):
    from cases import split
    from libraries import LIBRARIES

    data = split("friedman", 500, rows)
    predict, _ = LIBRARIES[library](data.X, data.y, kernel)
    before = peak_megabytes()
    return timed(lambda: predict(data.X_test), 6)[0], peak_megabytes() - before


def command_line(words, budget=1.5):
    """The wall time and peak memory of `python *words` as a whole process."""
    command = [sys.executable, *words]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    seconds, _ = timed(lambda: subprocess.run(command, check=True, **quiet), budget)
    return seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps(globals()[sys.argv[1]](**json.loads(sys.argv[2]))))

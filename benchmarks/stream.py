"""Speed and memory of streaming, as ratios measured side by side on one thread.

python benchmarks/stream.py              speed and memory, about a minute
python benchmarks/stream.py --accuracy   the accuracy table in docs/streaming.md, about five minutes
python benchmarks/stream.py --surprises  the other table there, about ten minutes
"""

import argparse
import time
import tracemalloc
from dataclasses import replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from tprd_cli.core.fitting import fit
from tprd_cli.core.kernels import make_kernel
from tprd_cli.core.prediction import Prediction
from tprd_cli.core.problem import Problem
from tprd_cli.core.settings import Settings
from tprd_cli.core.solvers.base import Rows
from tprd_cli.core.threads import one_thread
from tprd_cli.replication.poster.data import f1, f2, make_stream
from tprd_cli.report.formats import ResultTable
from tprd_cli.stream.learner import Learner
from tprd_cli.stream.poster import Belief, PosterFilter, kalman_step
from tprd_cli.stream.process import Particle, factorise, log_normal, whiten
from tprd_cli.stream.sample import SAMPLE
from tprd_cli.stream.settings import StreamSettings

PRIOR = Particle(make_kernel("dse", np.arange(3)), np.log([0.3, 10.0, 1.0]))  # suits temperature
CURVES = {  # inputs on [−2, 2], the curve and the noise's sd
    "f1": (1, lambda X: f1(X[:, 0]), 0.3),
    "f2": (1, lambda X: f2(X[:, 0] / 4 + 0.5), 0.8),
    "x₂ sin 2x₁": (2, lambda X: X[:, 1] * np.sin(2 * X[:, 0]), 0.1),
    "sin x₁ + x₂x₃/2": (4, lambda X: np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 2, 0.3),
}
BATCH_SIZES = (30, 100, 200)


def seconds(work, repeats=1):
    timings = []
    for _ in range(repeats):
        began = time.process_time()
        work()
        timings.append(time.process_time() - began)
    return min(timings)


def naive_step(prior, belief, S, fixed, X, y):
    """The poster's predict and update as printed, but with Cholesky solves for the inverses."""
    new = np.vstack([S[:fixed], X])
    K_old, K_new, K_cross = prior.covariance(S), prior.covariance(new), prior.cross(new, S)
    K_cross[:fixed, :fixed] = K_old[:fixed, :fixed]
    G = cho_solve(cho_factor(K_old), K_cross.T).T
    f, P = G @ belief.mean, G @ belief.covariance @ G.T + K_new - G @ K_cross.T
    H = np.eye(len(new))[fixed:]
    L = factorise(H @ P @ H.T, prior.noise)
    gain = cho_solve((L, True), H @ P).T
    return Belief(f + gain @ (y - H @ f), P - gain @ H @ P), log_normal(L, whiten(L, y - H @ f))


def against_naive(support):
    stream = make_stream("temperature", 0, test_cells=support)
    Z, batches = stream.X_test, list(stream.batches())[:20]

    def run(step):
        belief, S = Belief(np.zeros(len(Z)), PRIOR.covariance(Z)), Z
        for X, y in batches:
            belief, _ = step(PRIOR, belief, S, len(Z), X, y)
            S = np.vstack([Z, X])
        return belief.mean

    np.testing.assert_allclose(run(kalman_step), run(naive_step), atol=1e-3)
    slow, fast = (seconds(lambda s=step: run(s), 5) for step in (naive_step, kalman_step))
    return [f"Naive equations / fast step, {support} support points", slow, fast]


def against_exact():
    stream = make_stream("temperature", 0)

    def exact():
        L = factorise(PRIOR.covariance(stream.X), PRIOR.noise)
        return whiten(L, stream.y) @ whiten(L, PRIOR.cross(stream.X, stream.X_test))

    def poster_kfgp():
        state = PosterFilter.start(PRIOR.kernel, PRIOR.theta[None], stream.X_test)
        rng = np.random.default_rng(0)
        for X, y in stream.batches():
            state = state.update(X, y, rng)
        return state.estimate()

    solve = seconds(exact)
    label = "One exact solve on 9,000 rows / "
    yield [label + "the poster's KFGP, 100 support points", solve, seconds(poster_kfgp, 3)]
    for support in (100, StreamSettings.support):
        spent = seconds(lambda s=support: learned(stream, model="kfgp", support=s))
        yield [f"{label}--model kfgp --support {support}, with fits and scores", solve, spent]


def long_run(batches=2000, window=100):
    """Default settings. Both windows are timed again in turns, under the same load."""
    rng = np.random.default_rng(0)

    def advance(learner, count):
        for _ in range(count):
            x = rng.uniform(-2, 2, learner.settings.batch_size)
            learner = learner.learn(x[:, None], f1(x) + rng.normal(0, 0.3, len(x)))
        return learner

    def peak_megabytes(learner):
        tracemalloc.reset_peak()
        advance(learner, window)
        return tracemalloc.get_traced_memory()[1] / 1e6

    tracemalloc.start()
    early = advance(Learner.start(StreamSettings(), np.arange(1)), window)
    late = advance(early, 1)  # Two learners are alive in both windows.
    first_peak = peak_megabytes(late)
    late = advance(late, batches - 2 * window - 1)
    last_peak = peak_megabytes(late)
    tracemalloc.stop()
    turns = [[seconds(lambda s=s: advance(s, window)) for s in (late, early)] for _ in range(3)]
    yield [f"Last / second {window} of {batches:,} batches", *np.min(turns, axis=0)]
    yield ["The same, peak memory in MB", last_peak, first_peak]


def learned(stream, **choices):
    start = Learner.start(StreamSettings(**choices), np.arange(stream.X.shape[1]))
    return start.learn(stream.X, stream.y)


def exact_prediction(stream):
    """The exact GP on all rows, with the default kernel and θ from the first 600."""
    warm = fit(stream.X[:SAMPLE], stream.y[:SAMPLE], Settings("gpr")).leader
    rows = Rows.of(warm.inputs.forward(stream.X), warm.target.forward(stream.y))
    whole = replace(warm, problem=Problem(warm.problem.covariance, rows))
    return Prediction([whole.predict(stream.X_test)])


def accuracy(name, seeds):
    found = {"exact GP": [], "kfgp": [], "mpgp": []}
    for seed in range(seeds):
        stream = make_stream(name, seed, test_cells=700)
        for model, scores in found.items():
            if model == "exact GP":
                prediction = exact_prediction(stream)
            else:
                prediction = learned(stream, model=model).predict(stream.X_test)
            lower, upper = prediction.interval()
            inside = (lower <= stream.y_test) & (stream.y_test <= upper)
            scores.append([stream.nmse(prediction.mean), inside.mean()])
    exact = np.median(found["exact GP"], axis=0)[0]
    for model, scores in found.items():
        nmse, coverage = np.median(scores, axis=0)[0], np.mean(scores, axis=0)[1]
        yield [name, model, nmse, nmse / exact, coverage]


def surprises(name, batch_size):
    """One stream's errors over the clean stream's, and its coverage on sorted rows."""
    inputs, curve, sd = CURVES[name]
    rng, before = np.random.default_rng([inputs, batch_size]), 1500
    rows = before + 20 * batch_size
    X, X_test = (rng.uniform(-2, 2, (count, inputs)) for count in (rows, 1000))
    f, noise = curve(X), rng.normal(0, sd, rows)
    start = Learner.start(StreamSettings(batch_size=batch_size, support=200), np.arange(inputs))

    def error(y):
        return np.sqrt(np.mean((start.learn(X, y).predict(X_test).mean - curve(X_test)) ** 2))

    clean, order = error(f + noise), np.argsort(X[:, 0])
    return [
        error(f + noise + 40 * sd * (rng.random(rows) < 0.01)) / clean,
        error(np.where(np.arange(rows) < before, -f, f) + noise) / clean,
        *(start.learn(X[order], y[order]).score.coverage for y in (f + noise, f)),
    ]


def surprises_table():
    rows = []
    for name in CURVES:
        found = np.array([surprises(name, size) for size in BATCH_SIZES])
        spans = zip(found.min(axis=0), found.max(axis=0), [".2f", ".2f", ".0%", ".0%"], strict=True)
        rows.append([name, *(f"{low:{form}}–{high:{form}}" for low, high, form in spans)])
    header = ["Curve", "Outliers", "Reversed", "Sorted", "Sorted, no noise"]
    return ResultTable(header, rows).markdown()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--accuracy", action="store_true")
    parser.add_argument("--surprises", action="store_true")
    asked = parser.parse_args()
    if asked.surprises:
        print(surprises_table())
        return
    if asked.accuracy:
        rows = [*accuracy("f1", 10), *accuracy("f2", 10), *accuracy("temperature", 5)]
        header = ["Data", "Model", "Median NMSE", "Over the exact GP's", "In 95% interval"]
        print(ResultTable(header, rows, digits=["", "", ".4f", ".2f", ".1%"]).markdown())
        return
    rows = [
        against_naive(100),
        against_naive(StreamSettings.support),
        *against_exact(),
        *long_run(),
    ]
    rows = [[label, a, b, a / b] for label, a, b in rows]
    print(ResultTable(["A / B", "A (CPU s)", "B (CPU s)", "Ratio"], rows, digits=".3g").markdown())


if __name__ == "__main__":
    with one_thread():
        main()

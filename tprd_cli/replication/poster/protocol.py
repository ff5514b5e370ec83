"""The poster's experiment: KFGP and MPGP, each with the SE and the SE+NN kernel.

The poster does not say where θ starts, so there are three starts: a rough "guess", which the
figures show; the exact fit to the "first batch"; and a "warm" one, the fit to 600 rows.
"""

import time
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from tprd_cli.core.fitting import fit
from tprd_cli.core.kernels import make_kernel
from tprd_cli.core.prediction import Prediction
from tprd_cli.core.scores import Score
from tprd_cli.core.settings import Settings
from tprd_cli.core.units import InputUnits, TargetUnits
from tprd_cli.datasets.loading import load_arrays
from tprd_cli.evaluation.grid import Job, Record
from tprd_cli.replication.poster.data import make_stream, on_sphere
from tprd_cli.stream.poster import PosterFilter
from tprd_cli.stream.sample import SAMPLE

DATA = ("temperature", "f1", "f2")
KERNELS = {"SE": "dse", "SE+NN": "dse+nn"}
MODELS = {"KFGP": 1, "MPGP": 10}  # particles
STARTS = {"guess": ("KFGP", "MPGP"), "first batch": ("KFGP", "MPGP"), "warm": ("KFGP",)}
SEEDS = 10
SWEEP, SWEEP_SEEDS = (5, 10, 20, 30), 3
CLOUD_SPREAD = 0.5  # of each log hyperparameter, at the start

# Particles, batches and the size of the state, half of which is the batch. Each grows in turn.
SMALL = {"N": 2, "T": 4, "S": 160}
LARGE = {"N": 16, "T": 32, "S": 640}


def jobs(data: str) -> list[Job]:
    todo: list[Job] = [partial(_compare, data, *case) for case in product(range(SEEDS), KERNELS)]
    if data == "temperature":
        cases = product(range(SWEEP_SEEDS), KERNELS, SWEEP)
        todo = [_maps, _cost, *(partial(_sweep, data, *case) for case in cases), *todo]
    return todo


class _Trial:
    """One stream, one kernel and one starting θ. The support is the stream's test inputs."""

    def __init__(self, data: str, seed: int, kernel: str, start: str = "guess") -> None:
        self.stream, self.seed = make_stream(data, seed), seed
        rows = slice(SAMPLE if start == "warm" else self.stream.batch_size)
        X, y, name = self.stream.X[rows], self.stream.y[rows], KERNELS[kernel]
        self.kernel, self.target = make_kernel(name, np.arange(X.shape[1])), TargetUnits.of(y)
        if start == "guess":  # SE's length-scale is a tenth of the range, σ is 0.3, the rest one.
            self.theta = np.zeros(len(self.kernel.names) + 1)
            self.theta[[0, -1]] = np.log([np.ptp(X, axis=0).max() / 10, 0.3])
        else:  # Rounded, as resampling would amplify another machine's last digits.
            fitted = fit(X, y, Settings("gpr", kernel=name), inputs=InputUnits())
            self.theta = fitted.leader.theta.round(1)

    def run(self, particles: int) -> Iterator[PosterFilter]:
        """The filter after each batch."""
        rng = np.random.default_rng(self.seed)
        jitter = CLOUD_SPREAD * rng.standard_normal((particles, len(self.theta)))
        thetas = self.theta + (jitter - jitter.mean(axis=0))
        state = PosterFilter.start(self.kernel, thetas, self.stream.X_test)
        for X, y in self.stream.batches():
            state = state.update(X, self.target.forward(y), rng)
            yield state

    def last(self, particles: int) -> PosterFilter:
        return deque(self.run(particles), maxlen=1)[0]

    def scores(self, state: PosterFilter) -> Record:
        mean, variance = state.estimate()
        mean = self.target.inverse(mean)
        sd = self.target.spread * np.sqrt(variance + state.noise)
        return {
            "nmse": self.stream.nmse(mean),
            "mnlp": Score().plus(self.stream.y_test, Prediction.gaussian(mean, sd)).nlpd,
        }


def _compare(data: str, seed: int, kernel: str) -> list[Record]:
    records = []
    for start, models in STARTS.items():
        trial = _Trial(data, seed, kernel, start)
        for model in models:
            case = {"seed": seed, "kernel": kernel, "model": model, "start": start}
            for batch, state in enumerate(trial.run(MODELS[model]), start=1):
                if start == "guess" and (batch in (1, 2, 5) or batch % 10 == 0):
                    mark = {"experiment": "curve", **case, "batch": batch}
                    records.append(mark | trial.scores(state))
            records.append({"experiment": "final", **case, **trial.scores(state)})
    return records


def _sweep(data: str, seed: int, kernel: str, particles: int) -> list[Record]:
    trial, began = _Trial(data, seed, kernel), time.process_time()
    state = trial.last(particles)
    case = {"seed": seed, "kernel": kernel, "model": "MPGP", "particles": particles}
    seconds = time.process_time() - began
    return [{"experiment": "sweep", **case, **trial.scores(state), "seconds": seconds}]


def _maps() -> list[Record]:
    """Each method's field on every other row and column of the grid."""
    cells, observed = load_arrays("temperature")
    shown = (cells % 4 == 1).all(axis=1)
    columns = {"lat": cells[shown, 0], "lon": cells[shown, 1], "observed": observed[shown]}
    for kernel, (model, particles) in product(KERNELS, MODELS.items()):
        trial = _Trial("temperature", 0, kernel)
        mean = trial.last(particles).mean_at(on_sphere(cells[shown]))
        columns[f"{kernel} {model}"] = trial.target.inverse(mean)
    values = np.column_stack(list(columns.values())).round(1).tolist()
    return [{"experiment": "map", **dict(zip(columns, row, strict=True))} for row in values]


def _cost() -> list[Record]:
    """The best of several interleaved timings, so that a busy machine slows all cases alike."""
    cases = [SMALL, *(SMALL | {name: size} for name, size in LARGE.items())]
    timings = np.min([[_seconds(**case) for case in cases] for _ in range(5)], axis=0)
    return [{"experiment": "cost", **c, "seconds": t} for c, t in zip(cases, timings, strict=True)]


def _seconds(N: int, T: int, S: int) -> float:
    rng = np.random.default_rng(0)
    Z, first, *batches = rng.normal(size=(T + 2, S // 2, 3))
    state = PosterFilter.start(make_kernel("dse", np.arange(3)), rng.normal(0, 0.1, (N, 3)), Z)
    state = state.update(first, first[:, 0], rng)  # Now the state has its full size.
    began = time.process_time()
    for X in batches:
        state = state.update(X, X[:, 0], rng)
    return time.process_time() - began

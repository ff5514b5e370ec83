"""Campaigns that minimise a test function in batches, led by `suggest` or by BoTorch."""

import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from accuracy import GRID
from scipy.stats import qmc

import tprd_cli
from tprd_cli.report.formats import ResultTable

BATCH = 4
SEEDS = range(100, 120)  # Apart from those on which `suggest` was developed.
# The noise's sd, in sds of the function; the share of runs that are 5 to 10 sds off, either way.
CONDITIONS = {"exact": (0.0, 0.0), "noisy": (0.1, 0.0), "noisy, 5% outliers": (0.1, 0.05)}


def branin(U):
    a, b = 15 * U[:, 0] - 5, 15 * U[:, 1]
    valley = b - 5.1 * a**2 / (4 * np.pi**2) + 5 * a / np.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10


def hartmann(U):
    widths = [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
    centres = [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
    distances = (widths * (U[:, None] - np.divide(centres, 1e4)) ** 2).sum(axis=2)
    return -np.exp(-distances) @ [1.0, 1.2, 3.0, 3.2]


class Function(NamedTuple):
    """On the unit cube."""

    values: Callable
    inputs: int
    minimum: float
    first_runs: int
    batches: int


FUNCTIONS = {
    "Branin": Function(branin, 2, 0.397887, 8, 6),
    "Hartmann-6": Function(hartmann, 6, -3.32237, 16, 10),
}


def with_tprd(U, y, count, seed):
    """The next `count` runs, and the predicted means of the runs so far."""
    frame = pd.DataFrame(U).add_prefix("x")
    model, ranges = tprd_cli.fit(frame, y), dict.fromkeys(frame, (0, 1))
    if not count:
        return model.predict(frame).mean
    runs = model.suggest(minimize=True, count=count, ranges=ranges, seed=seed)
    return runs[frame.columns].to_numpy()


def with_botorch(U, y, count, seed):
    """Its default model and acquisition function, with the optimiser's settings of its tutorial."""
    import torch
    from botorch.acquisition import qLogNoisyExpectedImprovement
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from botorch.optim import optimize_acqf
    from gpytorch.mlls import ExactMarginalLogLikelihood

    torch.set_num_threads(1)
    torch.manual_seed(seed)
    X = torch.tensor(U)
    model = SingleTaskGP(X, -torch.tensor(y[:, None]))
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    if not count:
        return -model.posterior(X).mean.detach().numpy()[:, 0]
    bounds = torch.tensor([[0.0], [1.0]]).expand(2, U.shape[1]).to(X)
    acquisition = qLogNoisyExpectedImprovement(model, X)
    return optimize_acqf(acquisition, bounds, count, num_restarts=10, raw_samples=512)[0].numpy()


LEADERS = {"tprd": with_tprd, "BoTorch": with_botorch}


def campaign(leader, name, condition, seed):
    """Both leaders get the same first runs, and the same errors in their nth run."""
    warnings.simplefilter("ignore")
    function, lead, rng = FUNCTIONS[name], LEADERS[leader], np.random.default_rng(seed)
    runs, (noise, share) = function.first_runs + BATCH * function.batches, CONDITIONS[condition]
    gross = rng.uniform(5, 10, runs) * rng.choice([-1, 1], runs)
    errors = noise * rng.normal(size=runs) + gross * (rng.permutation(runs) < round(share * runs))
    errors *= function.values(rng.random((10_000, function.inputs))).std()
    U = qmc.Sobol(function.inputs, seed=seed).random(function.first_runs)

    def observed():
        return function.values(U) + errors[: len(U)]

    lead(U, observed(), 0, seed)  # Imports are not timed.
    began = time.process_time()
    for batch in range(function.batches):
        U = np.vstack([U, lead(U, observed(), BATCH, 100 * seed + batch)])
    seconds = (time.process_time() - began) / function.batches
    regrets = function.values(U) - function.minimum
    record = {"leader": leader, "name": name, "condition": condition, "seconds": seconds}
    return [
        record | {"best": regrets.min(), "chosen": regrets[lead(U, observed(), 0, seed).argmin()]}
    ]


def campaigns(quick):
    seeds = SEEDS[:1] if quick else SEEDS
    cases = [(name, condition) for name in FUNCTIONS for condition in CONDITIONS]
    jobs = [partial(campaign, who, *case, s) for case in cases for s in seeds for who in LEADERS]
    found = pd.DataFrame(GRID.run(jobs, "")).groupby(["name", "condition", "leader"]).median()
    rows = []
    for case in cases:
        ours, theirs = (found.loc[*case, leader] for leader in LEADERS)
        regrets = ours.best, theirs.best, ours.chosen, theirs.chosen
        rows.append([", ".join(case), *regrets, theirs.seconds / ours.seconds])
    header = ["", "Best run", "BoTorch's", "Chosen run", "BoTorch's", "Faster by"]
    yield ResultTable(header, rows, digits=["", *[".3f"] * 4, ".0f"])

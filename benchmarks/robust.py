"""The robust model's accuracy, for docs/robust.md. No seed here was used to tune it."""

import os
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd

import tprd_cli
from tprd_cli.core.settings import Settings
from tprd_cli.datasets.loading import load_arrays
from tprd_cli.evaluation.grid import Grid
from tprd_cli.evaluation.splits import CASES, Holdout
from tprd_cli.replication.robustness.claims import STUDY
from tprd_cli.replication.robustness.protocol import SEEDS, fit_and_score
from tprd_cli.report.formats import ResultTable

FEATURES = {
    "Spike, 3 exp(−x²/2·0.07²)": lambda x: 3 * np.exp(-((x / 0.07) ** 2) / 2),
    "Step of 2": lambda x: 2.0 * (x > 0),
}


def trial(case, data, seed):
    split = Holdout(outliers=CASES[case]).standard_split(*load_arrays(data), seed)
    fitted, scores = fit_and_score(split, Settings("robust"))
    flagged = fitted.discounted
    ratio = scores["mse"] / fit_and_score(split.without_outliers(), Settings("gpr"))[1]["mse"]
    counts = {
        "rows": len(flagged),
        "flagged": flagged.sum(),
        "right": flagged[split.corrupted].sum(),
    }
    labels = {"case": case, "data": data, "block": seed // 20}
    return [labels | counts | {"ratio": ratio, "coverage": scores["coverage"]}]


def corruptions(seeds, sets):
    jobs = [partial(trial, case, data, seed) for case in CASES for data in sets for seed in seeds]
    grid = Grid(None, None, lambda *_: nullcontext(lambda: None))
    rows = []
    for case, fits in pd.DataFrame(grid.run(jobs, "")).groupby("case", sort=False):
        by_set, by_block = (
            fits.groupby(by)["ratio"].agg(geometric_mean) for by in ("data", "block")
        )
        flagged = fits["flagged"].sum()
        rows.append(
            [
                *(case, geometric_mean(fits["ratio"])),
                f"{by_block.min():.2f} to {by_block.max():.2f}",
                *by_set[sets],
                *(flagged / fits["rows"].sum(), fits["right"].sum() / flagged or None),
                fits["coverage"].mean(),
            ]
        )
    header = [
        "Corruption",
        "All",
        "By 20 seeds",
        *map(str.title, sets),
        "Flagged",
        "Right",
        "Cover",
    ]
    return ResultTable(
        header, rows, digits=["", ".2f", "", *[".2f"] * len(sets), ".1%", ".0%", ".1%"]
    )


def feature_error(feature, seeds, model):
    grid, ratios = np.linspace(-3, 3, 2000), []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        x = rng.uniform(-3, 3, 200)
        y = np.sin(x) + feature(x) + rng.normal(0, 0.1, 200)
        means = [tprd_cli.fit(x, y, model=each).predict(grid).mean for each in (model, "gpr")]
        ratios.append(np.divide(*np.mean((means - np.sin(grid) - feature(grid)) ** 2, axis=1)))
    return f"{geometric_mean(ratios):.2f}, at worst {max(ratios):.1f}"


def crash_flags(path, model):
    minute, price = np.loadtxt(path, delimiter=",", skiprows=1).T
    flagged = minute[tprd_cli.fit(minute, price, model=model).suspect]
    during = np.isin(flagged, [219, 220, 221, 222]).sum()
    return f"{during} of 4, and {len(flagged) - during} others"


def features(seeds):
    work = {
        f"{name}: MSE over the plain GP's": partial(feature_error, feature, seeds)
        for name, feature in FEATURES.items()
    }
    crash = Path(os.environ.get("TPRD_EXTRA_DATA", ""), "bench", "djia_flash_crash.csv")
    if crash.is_file():
        work["Dow Jones, 23 April 2013: minutes of the crash flagged"] = partial(crash_flags, crash)
    rows = [[label, measure("robust"), measure("auto")] for label, measure in work.items()]
    return ResultTable(["", "robust", "auto"], rows)


def robust_accuracy(quick):
    yield corruptions(SEEDS[:2] if quick else SEEDS, list(STUDY.data))


def robust_features(quick):
    yield features(SEEDS[:2] if quick else SEEDS)

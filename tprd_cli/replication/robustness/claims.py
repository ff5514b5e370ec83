"""What the robustness study finds, and our claims about it."""

from statistics import geometric_mean

import numpy as np
import pandas as pd

from tprd_cli.datasets.catalogue import PAPER_SETS
from tprd_cli.evaluation.intervals import geometric_interval
from tprd_cli.replication.robustness.protocol import MODELS, jobs
from tprd_cli.replication.study import Claim, Study, Tolerance


def findings(records: pd.DataFrame) -> pd.DataFrame:
    """Test MSE over the oracle's on the same split: for each data set, then for "all"."""
    rows = []
    for experiment, fits in records.query("experiment != 'shares'").groupby("experiment"):
        mse = fits.pivot(index=["data", "seed"], columns="model", values="mse")
        ratios = mse.div(mse["oracle"], axis=0)
        parts = dict(iter(ratios.groupby("data", sort=False)))
        parts["all"] = pd.DataFrame(np.log(ratios)).groupby("seed").mean().apply(np.exp)
        for data, part in parts.items():
            oracle = np.nan if data == "all" else mse["oracle"].loc[str(data)].median()
            labels = {"experiment": experiment, "data": data, "oracle": oracle, "splits": len(part)}
            rows += [
                labels | {"model": model} | geometric_interval(part[model])._asdict()
                for model in MODELS
            ]
    return pd.DataFrame(rows)


def by_share(records: pd.DataFrame) -> pd.DataFrame:
    """The geometric mean of the test MSE, for each data set, model and share of outliers."""
    fits = records.query("experiment == 'shares'")
    return (
        fits.groupby(["data", "model", "outliers"], sort=False)["mse"].agg(geometric_mean).unstack()
    )


def claims(records: pd.DataFrame) -> list[Claim]:
    ratios = {
        experiment: rows.pivot(index="data", columns="model", values="value")
        for experiment, rows in findings(records).groupby("experiment")
    }
    clean, corrupted = ratios["clean"]["robust"], ratios["outliers"]
    overall = corrupted.T["all"]
    robust = records.query("model == 'robust' and experiment != 'shares'")
    counts = robust.groupby("experiment")[["rows", "corrupted", "flagged", "caught"]].sum()
    share = (counts["flagged"] / counts["rows"])["clean"]
    precision = (counts["caught"] / counts["flagged"])["outliers"]
    recall = (counts["caught"] / counts["corrupted"])["outliers"]
    coverage = robust["coverage"].mean()
    return [
        Claim(
            "With 5% outliers, robust has a lower MSE than GPR and TPRD on every set.",
            _is_clearly_best(records.query("experiment == 'outliers'")),
            f"MSE over the oracle's: robust {overall['robust']:.2f}, GPR {overall['gpr']:.2f}, "
            f"TPRD {overall['tprd']:.2f}.",
        ),
        Claim(
            "That MSE is within 8% of the oracle's overall.",
            bool(overall["robust"] <= 1.08),
            _overall_and_worst(corrupted["robust"]),
        ),
        Claim(
            "On clean data it costs at most 5% overall, and 35% on any set.",
            bool(clean["all"] <= 1.05 and clean.max() <= 1.35),
            _overall_and_worst(clean),
        ),
        Claim(
            "It flags at most 1% of clean data; with outliers, 80% or more of its flags are right.",
            bool(share <= 0.01 and precision >= 0.8),
            f"It flags {share:.1%}; {precision:.0%} are right, and {recall:.0%} of the outliers "
            "are found.",
        ),
        Claim(
            "Its 95% intervals cover 92% to 98% of test rows.",
            bool(0.92 <= coverage <= 0.98),
            f"They cover {coverage:.1%}.",
        ),
    ]


def _is_clearly_best(fits: pd.DataFrame) -> bool:
    """By the standard of the paper's claims: each paired ratio's whole interval lies above one."""
    mse = fits.pivot(index=["data", "seed"], columns="model", values="mse")
    return all(
        geometric_interval(own[model] / own["robust"]).low > 1
        for _, own in mse.groupby("data")
        for model in ("gpr", "tprd")
    )


def _overall_and_worst(ratios: "pd.Series[float]") -> str:
    worst = str(ratios.idxmax()).title()
    return f"{ratios['all']:.2f} times the oracle's; at worst {ratios.max():.2f}, on {worst}."


STUDY = Study(
    "robust",
    tuple(name for name in PAPER_SETS if name != "space"),  # 18 training rows show no outlier
    jobs,
    claims,
    {"mse": Tolerance(relative=0.05), "coverage": Tolerance(absolute=0.035)}
    | dict.fromkeys(("flagged", "caught"), Tolerance(absolute=2)),
)

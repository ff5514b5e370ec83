"""GPR, TPRD and the robust model on the paper's splits, with and without outliers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from tprd_cli.core.fit import Fit
from tprd_cli.core.fitting import fit
from tprd_cli.core.likelihoods import StudentT
from tprd_cli.core.scores import Score
from tprd_cli.core.settings import Settings
from tprd_cli.core.units import TargetUnits
from tprd_cli.datasets.loading import load_arrays
from tprd_cli.evaluation.grid import Job, Record
from tprd_cli.evaluation.splits import Holdout, Outliers, StandardSplit

SEEDS = range(5000, 5100)  # Apart from those on which the model was tuned.
MODELS: tuple[str, ...] = ("gpr", "tprd", "robust")
SHARES, SHARE_SEEDS = (0, 0.05, 0.1, 0.2, 0.3), SEEDS[:5]


def jobs(data: str) -> list[Job]:
    X, y = load_arrays(data)
    cases = [(name, share, SEEDS, MODELS) for name, share in (("clean", 0), ("outliers", 0.05))]
    cases += [("shares", share, SHARE_SEEDS, (*MODELS, "auto")) for share in SHARES]
    return [
        partial(
            _trial,
            {"experiment": name, "outliers": share, "seed": seed},
            Holdout(outliers=Outliers(share)).standard_split(X, y, seed),
            models,
        )
        for name, share, seeds, models in cases
        for seed in seeds
    ]


def fit_and_score(split: StandardSplit, settings: Settings) -> tuple[Fit, Record]:
    # The target is standardised already, by statistics that its outliers have not touched.
    fitted = fit(split.X, split.y, settings, target=TargetUnits())
    return fitted, _scores(split, fitted)


def _scores(split: StandardSplit, fitted: Fit) -> Record:
    score = Score().plus(split.y_test, fitted.predict(split.X_test))
    return {"mse": score.rmse**2, "coverage": score.coverage}


def _trial(labels: Record, split: StandardSplit, models: Sequence[str]) -> list[Record]:
    gpr, scores = fit_and_score(split, Settings("gpr"))
    # By Theorem 2, which the paper's study checks, TPRD has GPR's hyperparameters with this kernel.
    tprd = replace(gpr.mixture, candidates=[gpr.leader.changed(errors=StudentT(10.0))])
    records = {"gpr": scores, "tprd": _scores(split, replace(gpr, mixture=tprd))}
    for model in models[2:]:
        fitted, records[model] = fit_and_score(split, Settings(model))
        flagged = fitted.discounted
        records[model] |= {"rows": len(flagged), "corrupted": split.corrupted.sum()}
        records[model] |= {"flagged": flagged.sum(), "caught": flagged[split.corrupted].sum()}
    if labels["experiment"] != "shares":
        if split.corrupted.any():
            scores = fit_and_score(split.without_outliers(), Settings("gpr"))[1]
        records["oracle"] = {"mse": scores["mse"]}
    return [labels | {"model": model} | record for model, record in records.items()]

"""GPR, TPRD and the robust model on the paper's splits, with and without outliers."""

from functools import partial

from tprd_cli.core.fit import Fit
from tprd_cli.core.fitting import fit
from tprd_cli.core.scores import Score
from tprd_cli.core.settings import Settings
from tprd_cli.core.units import TargetUnits
from tprd_cli.datasets.loading import load_arrays
from tprd_cli.evaluation.grid import Job, Record
from tprd_cli.evaluation.splits import Holdout, Outliers, StandardSplit

SEEDS = range(5000, 5100)  # Apart from those on which the model was tuned.
MODELS = ("gpr", "tprd", "robust")


def jobs(data: str) -> list[Job]:
    X, y = load_arrays(data)
    return [
        partial(_trial, name, seed, Holdout(outliers=Outliers(share)).standard_split(X, y, seed))
        for name, share in (("clean", 0), ("outliers", 0.05))
        for seed in SEEDS
    ]


def fit_and_score(split: StandardSplit, settings: Settings) -> tuple[Fit, Record]:
    # The target is standardised already, by statistics that its outliers have not touched.
    fitted = fit(split.X, split.y, settings, target=TargetUnits())
    score = Score().plus(split.y_test, fitted.predict(split.X_test))
    return fitted, {"mse": score.rmse**2, "coverage": score.coverage}


def _trial(experiment: str, seed: int, split: StandardSplit) -> list[Record]:
    records: dict[str, Record] = {}
    for model in MODELS:
        fitted, records[model] = fit_and_score(split, Settings(model))
        if model == "robust":
            flagged = fitted.discounted
            records[model] |= {"rows": len(flagged), "corrupted": split.corrupted.sum()}
            records[model] |= {"flagged": flagged.sum(), "caught": flagged[split.corrupted].sum()}
    records["oracle"] = {"mse": records["gpr"]["mse"]}
    if split.corrupted.any():
        _, scores = fit_and_score(split.without_outliers(), Settings("gpr"))
        records["oracle"]["mse"] = scores["mse"]
    labels = {"experiment": experiment, "seed": seed}
    return [labels | {"model": model} | record for model, record in records.items()]

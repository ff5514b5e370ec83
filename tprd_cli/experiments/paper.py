"""The fits behind the replication of Tang, Wang and Xia (2016)."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tprd_cli.core.optimizers import descend
from tprd_cli.core.settings import Settings
from tprd_cli.experiments import direct
from tprd_cli.experiments.grid import Job, Record
from tprd_cli.experiments.protocol import Outliers, Protocol, Split
from tprd_cli.experiments.published import GPR, NUS, TABLE_7, TABLES, TPRD, Model
from tprd_cli.io.datasets import load_arrays

# Each experiment uses the seeds from 0 up to its number of splits.
BAND_SPLITS = 100
VARIANT_SPLITS = 20
DESCENT_SPLITS = 3
THEOREM_SPLITS = 3

HUGE_NU = 1e9  # stands for Theorem 1's limit

Fits = Callable[[Split, Settings], Record]


def jobs(data: str) -> list[Job]:
    X, y = load_arrays(data)

    def each_split(
        experiment: str, count: int, work: Callable[[Split], list[Record]], outliers: float = 0
    ) -> list[Job]:
        protocol = Protocol(outliers=Outliers(outliers))
        labels = {"experiment": experiment, "outliers": outliers}
        return [
            partial(_labelled, labels | {"seed": seed}, work, protocol.split(X, y, seed))
            for seed in range(count)
        ]

    found = []
    for kernel, models in _table_models(data).items():
        found += each_split("descent", DESCENT_SPLITS, partial(_fit_all, _descent, kernel, models))
        found += each_split("theorem", THEOREM_SPLITS, partial(_theorem, kernel, THEOREM_MODELS))
        found += each_split("band", BAND_SPLITS, partial(_fit_all, _newton, kernel, models))
    for outliers in [share for name, share in TABLE_7 if name == data]:
        pair = partial(_fit_all, _newton, "se", [GPR, TPRD])
        found += each_split("band", BAND_SPLITS, pair, outliers)
        for name, fits in VARIANTS.items() if outliers else ():
            pair = partial(_fit_all, fits, "se", [GPR, TPRD])
            found += each_split(name, VARIANT_SPLITS, pair, outliers)
    if _table_models(data):
        limit = partial(_theorem, "se", [GPR, TPRD, ("tprd", HUGE_NU)])
        found += each_split("theorem", THEOREM_SPLITS, limit)
    return found


def _table_models(data: str) -> dict[str, list[Model]]:
    """For each kernel, the models that Tables 1 to 6 show on this data set."""
    models: dict[str, dict[Model, object]] = {}
    for table in TABLES.values():
        if table.data == data:
            models.setdefault(table.kernel, {}).update(table.rows)
    return {kernel: list(rows) for kernel, rows in models.items()}


def _labelled(labels: Record, work: Callable[[Split], list[Record]], split: Split) -> list[Record]:
    return [labels | record for record in work(split)]


def _settings(kernel: str, model: Model) -> Settings:
    name, nu = model
    return Settings(name, kernel=kernel) if model == GPR else Settings(name, nu, kernel)


def _names(kernel: str, model: Model) -> Record:
    return {"kernel": kernel, "model": model[0], "nu": model[1]}


def _fit_all(fits: Fits, kernel: str, models: Sequence[Model], split: Split) -> list[Record]:
    return [_names(kernel, model) | fits(split, _settings(kernel, model)) for model in models]


def _theorem(kernel: str, models: Sequence[Model], split: Split) -> list[Record]:
    """With each model's largest difference from GPR's predictions on the test rows."""
    fits = {
        m: direct.fit_directly(split, _settings(kernel, m), direct.by_newton_to_rounding)
        for m in models
    }
    gpr = fits[GPR].prediction
    return [
        _names(kernel, model)
        | record
        | {"mean_gap": np.abs(own.mean - gpr.mean).max(), "sd_gap": np.abs(own.sd - gpr.sd).max()}
        for model, (record, own) in fits.items()
    ]


def _by(optimiser: direct.Optimiser, split: Split, settings: Settings) -> Record:
    return direct.fit_directly(split, settings, optimiser).record


def _nu_learned(split: Split, settings: Settings) -> Record:
    return _newton(split, replace(settings, nu="auto"))


def _test_rows_corrupted(split: Split, settings: Settings) -> Record:
    y_test, _ = Outliers(0.05).corrupt(split.y_test, np.random.default_rng(split.test_rows))
    return _newton(replace(split, y_test=y_test), settings)


_descent = partial(_by, descend)
_newton = partial(_by, direct.by_newton)

THEOREM_MODELS = [GPR, *((name, nu) for name in ("tprd", "tprk") for nu in NUS)]

# Other readings of section 4.5, under which the published gain might appear.
VARIANTS: dict[str, Fits] = {
    "ν learned": _nu_learned,
    "descent from e": partial(_by, direct.descend_from_e),
    "descent stopped after 5 steps": partial(_by, direct.descend_briefly),
    "test rows corrupted too": _test_rows_corrupted,
}

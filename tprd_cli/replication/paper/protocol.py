"""The fits behind the replication of Tang, Wang and Xia (2016)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tprd_cli.core.fitting import fit
from tprd_cli.core.search.optimizers import descend
from tprd_cli.core.settings import Settings
from tprd_cli.core.units import TargetUnits
from tprd_cli.datasets.loading import load_arrays
from tprd_cli.evaluation.grid import Job, Record
from tprd_cli.evaluation.splits import Holdout, Outliers, StandardSplit
from tprd_cli.replication.paper import direct
from tprd_cli.replication.paper.direct import DirectFit, fit_directly
from tprd_cli.replication.paper.published import GPR, NUS, TABLE_7, TABLES, TPRD, Variant

Method = Callable[[StandardSplit, Settings], DirectFit]

_by_descent = partial(fit_directly, optimiser=descend)
_by_newton = partial(fit_directly, optimiser=direct.by_newton)
_to_rounding = partial(fit_directly, optimiser=direct.by_newton_to_rounding)


def _as_usual(split: StandardSplit, settings: Settings) -> DirectFit:
    """As `tprd compare` fits. The se kernel has no free amplitude, so Theorem 2 plays no part."""
    fitted = fit(split.X, split.y, settings, target=TargetUnits())
    leader, mixture, prediction = fitted.leader, fitted.mixture, fitted.predict(split.X_test)
    optimum = leader.nll, mixture.iterations, mixture.converged
    return direct.recorded(split, leader.process, prediction, leader.theta, *optimum)


def _nu_learned(split: StandardSplit, settings: Settings) -> DirectFit:
    return _by_newton(split, replace(settings, nu="auto"))


def _test_rows_corrupted(split: StandardSplit, settings: Settings) -> DirectFit:
    y_test, _ = Outliers(0.05).corrupt(split.y_test, np.random.default_rng(split.test_rows))
    return _by_newton(replace(split, y_test=y_test), settings)


# Other readings of section 4.5, under which the published gain might appear.
READINGS: dict[str, Method] = {
    "ν learned": _nu_learned,
    "descent from e": partial(fit_directly, optimiser=direct.descend_from_e),
    "descent stopped after 5 steps": partial(fit_directly, optimiser=direct.descend_briefly),
    "test rows corrupted too": _test_rows_corrupted,
}


@dataclass(frozen=True)
class Experiment:
    """Several models, GPR among them, on the splits with seeds from 0 up."""

    name: str
    splits: int
    method: Method
    kernel: str
    models: Sequence[Variant]
    outliers: float = 0

    def run(self, seed: int, split: StandardSplit) -> list[Record]:
        labels = {"experiment": self.name, "outliers": self.outliers, "seed": seed}
        first, method = self.method(split, self._settings(GPR)), self.method
        if method is _by_newton:  # Only the optimum matters, and GPR's is a shorter way to it.
            method = partial(fit_directly, start=first.theta, optimiser=direct.from_nearby)
        fits = {m: first if m == GPR else method(split, self._settings(m)) for m in self.models}
        gpr, records = first.prediction, []
        for (model, nu), (record, own, _) in fits.items():
            if self.name == "theorem":
                record["mean_gap"] = np.abs(own.mean - gpr.mean).max()
                record["sd_gap"] = np.abs(own.sd - gpr.sd).max()
            records.append(labels | {"kernel": self.kernel, "model": model, "nu": nu} | record)
        return records

    def _settings(self, model: Variant) -> Settings:
        name, nu = model
        return Settings(name, "auto" if model == GPR else nu, self.kernel)


def experiments(data: str) -> Iterator[Experiment]:
    every_model = [GPR, *((name, nu) for name in ("tprd", "tprk") for nu in NUS)]
    tables = [table for table in TABLES.values() if table.data == data]
    for kernel in dict.fromkeys(table.kernel for table in tables):
        shown = [m for m in every_model if any(m in t.rows for t in tables if t.kernel == kernel)]
        yield Experiment("descent", 3, _by_descent, kernel, shown)
        yield Experiment("theorem", 3, _to_rounding, kernel, every_model)
        yield Experiment("band", 100, _by_newton, kernel, shown)
    if tables:  # Theorem 1 says something new only where Theorem 2 does not apply.
        yield Experiment("theorem", 3, _to_rounding, "se", [GPR, ("tprd", 1e9)])
    for outliers in [share for name, share in TABLE_7 if name == data]:
        yield Experiment("band", 100, _as_usual, "se", [GPR, TPRD], outliers)
        if outliers:
            for name, method in READINGS.items():
                yield Experiment(name, 20, method, "se", [GPR, TPRD], outliers)


def jobs(data: str) -> list[Job]:
    X, y = load_arrays(data)
    return [
        partial(
            each.run, seed, Holdout(outliers=Outliers(each.outliers)).standard_split(X, y, seed)
        )
        for each in experiments(data)
        for seed in range(each.splits)
    ]

"""Models and kernels on the same splits of one table."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from tprd_cli import api, notes
from tprd_cli.core.arrays import Mask
from tprd_cli.core.scores import Score
from tprd_cli.core.settings import Settings
from tprd_cli.core.units import TargetUnits
from tprd_cli.encoding.training import Training
from tprd_cli.errors import SettingError
from tprd_cli.evaluation.grid import Grid, Record
from tprd_cli.evaluation.ranking import ranking
from tprd_cli.evaluation.splits import Holdout
from tprd_cli.wording import listed


@dataclass(frozen=True)
class Comparison:
    training: Training
    holdout: Holdout
    forecast: bool = False

    def run(self, choices: Sequence[Settings], splits: int, grid: Grid) -> list[Record]:
        """One record for each of the settings, the best first. Seeds count up from their own."""
        holdouts, timeline = [self.holdout] * splits, self.training.timeline
        if self.forecast:
            if not timeline:
                raise SettingError("--forecast needs a column of dates, or --time to name another.")
            holdouts = self.holdout.stretches(self.training.X[:, timeline.column], splits)
        trusted = self._trusted_rows(choices[0].seed)
        jobs = [
            partial(self._trial, trusted, holdout, replace(settings, seed=settings.seed + i))
            for i, holdout in enumerate(holdouts)
            for settings in choices
        ]
        # A split whose test rows are all suspect has no scores.
        trials = pd.DataFrame(grid.run(jobs, f"Comparing on {self.training.source}"))
        labels: Record = {"data": self.training.source, "target": self.training.encoding.target}
        labels |= {"outliers": self.holdout.outliers.fraction, "seed": choices[0].seed}
        return [row | labels for row in ranking(trials.dropna(subset="mse"))]

    def _trusted_rows(self, seed: int) -> Mask:
        """No model should predict a typo, and one among the test rows would swamp every score."""
        if self.holdout.subset:  # The paper's protocol scores every row.
            return np.ones(len(self.training.y), dtype=bool)
        with notes.sent_to(None):
            suspect = api.learn(self.training, Settings("auto", seed=seed)).suspect
        if suspect.any():
            lines = listed(self.training.lines[suspect].tolist(), 10)
            notes.note(f"Suspect rows are never scored; their lines: {lines}.")
        return ~suspect

    def _trial(self, trusted: Mask, holdout: Holdout, settings: Settings) -> list[Record]:
        start = time.thread_time()
        training, timeline = self.training, self.training.timeline
        if timeline and not (settings.finds_outliers or "periodic" in settings.kernel_name):
            training = replace(training, timeline=replace(timeline, period=None))  # It has no use.
        with notes.sent_to(None):
            model = api.learn(training, settings, holdout)
        test, prediction = model.assessment.test, model.assessment.prediction
        seconds = time.thread_time() - start
        assert test
        rows = np.flatnonzero(trusted[test.rows])
        score = Score().plus(test.y[rows], prediction.take(rows))
        # The paper scales by each split's own sd, which in a user's table one wild value can set.
        unit = test.unit if self.holdout.subset else TargetUnits.of(self.training.y[trusted]).spread
        return [
            {"model": settings.model, "kernel": settings.kernel or "", "seed": settings.seed}
            | {"nu": settings.nu if settings.has_nu else ""}
            | {"n_train": len(model.rows), "n_test": len(test.y)}
            | {"mse": (score.rmse / unit) ** 2, "nlpd": score.nlpd - math.log(unit)}
            | {"coverage": score.coverage, "seconds": seconds}
            | {"converged": model.converged, "solver": model.solver}
        ]

"""Models and kernels on the same random splits of one table."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from tprd_cli import api, notes
from tprd_cli.core.scores import Score
from tprd_cli.core.settings import Settings
from tprd_cli.core.units import TargetUnits
from tprd_cli.encoding.training import Training
from tprd_cli.evaluation.grid import Grid, Record
from tprd_cli.evaluation.ranking import ranking
from tprd_cli.evaluation.splits import Holdout


@dataclass(frozen=True)
class Comparison:
    training: Training
    holdout: Holdout

    def run(self, choices: Sequence[Settings], splits: int, grid: Grid) -> list[Record]:
        """One record for each of the settings, the best first. Seeds count up from their own."""
        jobs = [
            partial(self._trial, replace(settings, seed=settings.seed + i))
            for i in range(splits)
            for settings in choices
        ]
        return ranking(pd.DataFrame(grid.run(jobs, "Comparing")))

    def _trial(self, settings: Settings) -> list[Record]:
        start = time.thread_time()
        with notes.sent_to(None):
            model = api.learn(self.training, settings, self.holdout)
        test, prediction = model.assessment.test, model.assessment.prediction
        seconds = time.thread_time() - start
        assert test
        score = Score().plus(test.y, prediction)
        # The paper scales by each split's own sd, which in a user's table one wild value can set.
        unit = test.unit if self.holdout.subset else TargetUnits.of(self.training.y).spread
        return [
            {"model": settings.model, "kernel": settings.kernel_name, "seed": settings.seed}
            | {"n_train": len(model.rows), "n_test": len(test.y)}
            | {"mse": (score.rmse / unit) ** 2, "nlpd": score.nlpd - math.log(unit)}
            | {"coverage": score.coverage, "seconds": seconds}
            | {"converged": model.converged, "solver": model.solver}
        ]

"""From rows to the hyperparameters with the highest likelihood, under one of the paper's models."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.fitted import Fit
from tprd_cli.core.kernels import Kernel
from tprd_cli.core.models import BestNu, BestScale, Gaussian, Misfit, Model, StudentT
from tprd_cli.core.problem import Problem
from tprd_cli.core.scaling import Scale
from tprd_cli.core.search import Search
from tprd_cli.core.settings import Settings
from tprd_cli.core.solvers.base import Rows
from tprd_cli.errors import InputError


@dataclass(frozen=True)
class Learner:
    settings: Settings
    kernel: Kernel
    groups: Indices
    solver: str
    on_step: Callable[[], object] | None

    def learn(
        self,
        X: Array,
        y: Array,
        *,
        target: Scale | None = None,
        start: Array | None = None,
        rough: bool = False,
    ) -> Fit:
        """A search from the data's own starting values, or on from `start`; `rough`: one step."""
        target = target or Scale.of(y)
        problem = Problem(self.kernel, Rows(X, target.apply(y), np.ones(len(y))), self.solver)
        model, misfit = self._model_and_misfit()
        search = Search(problem, misfit, self.settings.seed, self.on_step)
        if not problem.rows.y.any():
            # No scale can be learned; this one makes the intervals as narrow as rounding.
            target = replace(target, spread=1e-12 * (abs(target.centre) or 1.0))
            theta = search.starts[0]
            return Fit(self.settings, problem, self.groups, target, theta, model.nu, 0.0, 0, True)

        if self.settings.optimizer == "gd":
            found = search.by_descent()
        else:
            found = search.one_step(start) if rough else search.by_newton(start)
        theta, quad, logdet, n, converged = found
        if not np.isfinite(logdet):
            raise InputError(f"The {self.settings.kernel} kernel cannot be fitted to these inputs.")
        if isinstance(misfit, BestNu):
            model = misfit.best(quad, n)
        if search.direction is not None:
            scale = model.best_scale(quad, n)
            theta = theta + np.log(scale) / 2 * search.direction
            quad, logdet = quad / scale, logdet + n * np.log(scale)
        nll = float(model.misfit(quad, n) + logdet / 2) * (len(y) / n)
        return Fit(
            self.settings,
            problem,
            self.groups,
            target,
            theta,
            model.nu,
            nll,
            search.steps,
            converged,
        )

    def _model_and_misfit(self) -> tuple[Model, Misfit]:
        settings, has_scale = self.settings, self.kernel.scaling is not None
        model: Model = Gaussian()
        if settings.has_nu and settings.nu != "auto":
            model = StudentT(float(settings.nu), settings.offset)
        elif settings.has_nu and not has_scale:  # With a free scale, the best ν is infinite.
            return model, BestNu(settings.offset)
        return model, BestScale() if has_scale and settings.optimizer == "newton" else model

"""Units and hyperparameters from an exact fit to a sample of the stream."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from tprd_cli.core.arrays import Array, Indices, Mask
from tprd_cli.core.fit import Fit
from tprd_cli.core.fitting import fit
from tprd_cli.core.transforms import FAR, Standardiser
from tprd_cli.core.units import InputUnits, TargetUnits
from tprd_cli.stream.outliers import misjudged_groups, outlier_limit
from tprd_cli.stream.settings import StreamSettings

LEAST_AMPLITUDE = 0.1  # of the signal that a stream starts with, in standard deviations of y


@dataclass(frozen=True)
class Units:
    """The standardisation in which a filter works."""

    inputs: Standardiser
    target: TargetUnits


@dataclass(frozen=True)
class Tuning:
    """A Gaussian process fitted to the `believed` rows of X and y.

    `latest` is a fit to the last of these rows, if σ is to come from them alone.
    """

    X: Array
    y: Array
    believed: Mask
    fitted: Fit
    latest: "Tuning | None" = None

    @classmethod
    def of(
        cls, X: Array, y: Array, believed: Mask, input_of: Indices, settings: StreamSettings
    ) -> Self:
        rows = np.resize(np.flatnonzero(believed), max(believed.sum(), 2))  # A fit needs two.
        # The extreme inputs are clipped, or one wild reading would squeeze the others together.
        tame = X[rows].clip(*np.quantile(X[rows], [0.02, 0.98], axis=0, method="nearest"))
        inputs = InputUnits.of(np.where(tame.min(0) < tame.max(0), tame, X[rows]), input_of)
        fitted = fit(X[rows], y[rows], settings.for_fit("gpr"), input_of=input_of, inputs=inputs)
        return cls(X, y, believed, fitted)

    @classmethod
    def without_outliers(
        cls, X: Array, y: Array, input_of: Indices, settings: StreamSettings
    ) -> Self:
        """The robust model names the suspects, and the stream's own limit judges them."""

        def suspects(X: Array, y: Array) -> Mask:
            if len(y) <= 2:
                return np.zeros(len(y), dtype=bool)
            return fit(X, y, settings.for_fit("robust"), input_of=input_of).discounted

        suspect = suspects(X, y)
        for rows in misjudged_groups(X, suspect):
            suspect[rows] = suspects(X[rows], y[rows])
        first = cls.of(X, y, ~suspect, input_of, settings)
        cleared = suspect & (first.errors <= outlier_limit(first.errors, settings.gate))
        return cls.of(X, y, ~suspect | cleared, input_of, settings) if cleared.any() else first

    @property
    def units(self) -> Units:
        return Units(self.fitted.leader.inputs.standardiser, self.fitted.leader.target)

    @property
    def noise_sd(self) -> float:
        """In y's units."""
        ln_sigma = self.fitted.leader.problem.covariance.at(self.theta).ln_sigma
        return self.units.target.spread * math.exp(ln_sigma)

    @property
    def theta(self) -> Array:
        if self.latest is None:
            return self._fitted_theta
        ln_sigma = math.log(self.latest.noise_sd / self.units.target.spread)
        covariance = self.fitted.leader.problem.covariance
        return covariance.join(covariance.at(self._fitted_theta).kernel_theta, ln_sigma)

    @property
    def _fitted_theta(self) -> Array:
        """Never without a signal: one too faint for the sample may show in the whole stream."""
        problem = self.fitted.leader.problem
        kernel = problem.covariance.kernel
        if kernel.scale_direction is None or self.fitted.has_signal:
            return self.fitted.leader.theta
        start = kernel.starts(problem.rows.X, problem.rows.y)[0]
        return problem.covariance.join(start + np.log(LEAST_AMPLITUDE) * kernel.scale_direction)

    @property
    def residuals(self) -> Array:
        """Each row's error when it is predicted from the other believed rows, in y's units."""
        residuals: Array = self.y - self._predictions[0]
        return residuals

    @property
    def errors(self) -> Array:
        """The absolute `residuals`, in predicted standard deviations."""
        with np.errstate(over="ignore"):
            errors: Array = np.abs(self.residuals) / self._predictions[1]
        return errors.clip(max=FAR)

    @cached_property
    def _predictions(self) -> Array:
        moments, left_out = np.empty((2, len(self.y))), self.fitted.leave_one_out
        moments[:, self.believed] = np.array([left_out.mean, left_out.sd])[:, : self.believed.sum()]
        if not self.believed.all():
            others = self.fitted.predict(self.X[~self.believed])
            moments[:, ~self.believed] = others.mean, others.sd
        return moments

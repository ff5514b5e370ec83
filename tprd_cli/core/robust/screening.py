"""Alternates between hyperparameters from the inliers and a verdict on every row."""

from dataclasses import replace

import numpy as np

from tprd_cli.core import fit as fitted
from tprd_cli.core.arrays import Array, Mask
from tprd_cli.core.candidate import Candidate
from tprd_cli.core.likelihoods import HeavyTails
from tprd_cli.core.plain import learn_plain
from tprd_cli.core.robust.agreement import confirmed
from tprd_cli.core.robust.mixture import Mixture, fit_mixture, probability, resolution_of
from tprd_cli.core.solvers.base import Rows
from tprd_cli.core.task import Task
from tprd_cli.core.units import InputUnits

TRIMMING_ROUNDS, MIXTURE_ROUNDS, REFITS = 3, 2, 2
SAMPLE = 5000  # rows
FAR = 1e3  # standard deviations; a value further out is an outlier all the same
MAX_LOG_ODDS = 18.0  # More extra noise would cost the leave-one-out variance its digits.


class Screening:
    """A row with outlier odds o gets o·V more noise, where V is its leave-one-out variance.

    That leaves it the pull on the curve that it has on average, as inlier or outlier.
    """

    # What the latest `judge` found.
    errors: Array
    sizes: Array
    mixture: Mixture

    def __init__(self, task: Task) -> None:
        self.task, self.y, self.steps, y = task, task.y, 0, task.y
        self.inputs = InputUnits.of(task.X, task.groups)
        self.X = self.inputs.forward(task.X)
        self.resolution = resolution_of(y)
        self.log_odds = np.where(_is_gross(y), MAX_LOG_ODDS, -3.0)
        self.noise = np.where(self.suspect, np.exp(MAX_LOG_ODDS), 1.0)
        self.kept = np.zeros(len(y), dtype=bool)
        self.errors_apart = np.zeros(len(y))  # in y's units, while the kept rows were left out

    @property
    def suspect(self) -> Mask:
        return self.log_odds > 0

    def learn(self, rows: Mask) -> Candidate:
        task = replace(self.task, X=self.task.X[rows], y=self.y[rows])
        mixture = learn_plain(task, self.inputs)
        self.steps += mixture.iterations
        return mixture.candidates[0]

    def run(self) -> fitted.Mixture:
        self.begin()
        fit = self.settle()
        coordinates = fit.process.coordinates(self.X)
        self.kept = confirmed(coordinates, self.errors, self.suspect)
        if self.kept.any():
            self.errors_apart = fit.target.spread * np.abs(self.errors)
            self.log_odds[self.kept], self.noise[self.kept] = -MAX_LOG_ODDS, 1.0
            fit = self.settle()
        errors = HeavyTails(self.mixture.nu, self.calibrated_factor())
        whole = replace(self.with_all_rows(fit), errors=errors)
        return fitted.Mixture([whole], (1.0,), self.steps, True, probability(self.log_odds))

    def begin(self) -> None:
        """First verdicts, from rough fits; on a large table, from a fit to a sample."""
        if len(self.y) > 2 * SAMPLE:
            rows = np.random.default_rng(0).permutation(len(self.y))[:SAMPLE]
            fit = self.learn(np.isin(np.arange(len(self.y)), rows) & ~self.suspect)
            self.judge(fit, trim=True)
            self.judge(fit)
            return
        for round_ in range(TRIMMING_ROUNDS + MIXTURE_ROUNDS):
            fit = self.learn(~self.suspect)
            self.judge(fit, trim=round_ < TRIMMING_ROUNDS)

    def calibrated_factor(self) -> float:
        """Wide enough for the 95% interval to hold the inliers' own errors.

        It holds 96% of them, since they lack the tail that was taken for outliers.
        """
        from scipy.special import stdtrit

        covered = np.quantile(self.sizes[~self.suspect], 0.96, method="higher")
        return max(self.mixture.factor, float(covered / stdtrit(self.mixture.nu, 0.975)) ** 2)

    def settle(self) -> Candidate:
        """Fits and judges until no gross error is left among the rows that were fitted."""
        for _ in range(REFITS + 1):
            rows = ~self.suspect
            fit = self.learn(rows)
            self.judge(fit)
            if self.log_odds[rows].max() < 2 and self.log_odds[~rows].min(initial=0) > -4:
                break
        return fit

    def with_all_rows(self, fit: Candidate) -> Candidate:
        centre, reach = fit.target.centre, FAR * fit.target.spread
        y = fit.target.forward(self.y.clip(centre - reach, centre + reach))
        problem = replace(fit.problem, rows=Rows(self.X, y, self.noise))
        return replace(fit, problem=problem, kept=np.ones(len(y), dtype=bool))

    def judge(self, fit: Candidate, *, trim: bool = False) -> None:
        whole, sigma2 = self.with_all_rows(fit), fit.process.noise_variance(self.X)
        others = whole.posterior.leave_one_out()
        self.errors, variances = whole.problem.rows.y - others.mean, others.variance + sigma2
        self.sizes = np.abs(self.errors) / np.sqrt(variances) + 1e-200
        if trim:  # Many outliers hide each other, so the worst quarter is suspect at first.
            log_odds = 8 * np.log(self.sizes / np.quantile(self.sizes, 0.75, method="higher"))
        else:
            guess, resolution = probability(self.log_odds), self.resolution / fit.target.spread
            self.mixture = fit_mixture(self.errors, variances, guess, resolution)
            log_odds = self.mixture.log_odds
        if self.kept.any():  # A kept row stays one while its group predicts it better.
            self.kept &= fit.target.spread * np.abs(self.errors) < 0.7 * self.errors_apart
            log_odds[self.kept] = -MAX_LOG_ODDS
        majority = np.sort(log_odds)[len(log_odds) // 2]  # Most rows are inliers.
        self.log_odds = (log_odds - max(majority, 0.0)).clip(-MAX_LOG_ODDS, MAX_LOG_ODDS)
        self.noise = 1 + variances / sigma2 * np.exp(self.log_odds)


def _is_gross(y: Array) -> Mask:
    """Beyond five times the distance from the median within which 80% of the other values lie."""
    distances = np.abs(y - np.median(y))
    others = distances[distances > 0]
    usual = np.quantile(others, 0.8, method="lower") if len(others) else 0.0
    gross: Mask = distances > 5 * usual
    return gross

"""The automatic and the robust model: the best hypotheses, mixed by their evidence.

The robust model makes the same choice of outliers, but keeps the kernel and the units as given.
"""

import math
from dataclasses import replace
from itertools import count

import numpy as np

from tprd_cli.core.arrays import Indices, Mask
from tprd_cli.core.auto.extension import extend, with_best_predictor
from tprd_cli.core.auto.hypothesis import Hypothesis
from tprd_cli.core.auto.options import WHOLES, input_units
from tprd_cli.core.auto.outliers import OutlierModel, is_gross
from tprd_cli.core.auto.seasons import with_season
from tprd_cli.core.auto.selection import choose
from tprd_cli.core.auto.terms import general_kernels, named_kernel, time_kernels
from tprd_cli.core.auto.trial import TEMPERATURE, Trial, attempt
from tprd_cli.core.fit import Mixture
from tprd_cli.core.kernels import make_kernel
from tprd_cli.core.plain import learn_plain
from tprd_cli.core.prediction import UNBOUNDED
from tprd_cli.core.problem import choose_solver
from tprd_cli.core.task import Task
from tprd_cli.core.threads import one_thread
from tprd_cli.core.timeline import regular_timeline
from tprd_cli.core.transforms import Identity, Logit
from tprd_cli.core.units import InputUnits

SAMPLE = 300  # rows on which a large table's choices are made
MOST_CANDIDATES = 4
# In nats. Whoever asks for the robust model expects outliers; otherwise each needs better odds.
OUTLIER_COST = {"robust": 0.0, "auto": 1.0}
SLIGHT_SKEW = 0.2
SLIGHT_WEIGHTING = 0.2  # An sd of the log weights below this would gain under 2% in variance.


def learn_auto(task: Task) -> Mixture:
    settings, kept = task.settings, ~is_gross(task.y)
    if np.ptp(task.y[kept]) == 0 or kept.sum() < 3:  # There is nothing to choose by.
        return _plain(task, kept)
    # Called only to raise, before any work, if the table is too large for the user's solver.
    choose_solver(make_kernel(settings.kernel_name, task.input_of), task.distinct, settings.solver)
    steps, on_step, is_auto = count(), task.on_step, settings.model == "auto"
    task = replace(task, on_step=lambda: (next(steps), on_step and on_step()))

    if is_auto:
        task = replace(task, timeline=task.timeline or regular_timeline(task.X, task.input_of))
    timeline, inputs = task.timeline, task.inputs
    all_inputs = [InputUnits.of(task.X, task.input_of)]
    if is_auto:
        all_inputs = input_units(task.X, task.input_of, timeline.column if timeline else None)
    outliers = OutlierModel.of(task.y, OUTLIER_COST[settings.model])
    whole = Hypothesis(task, outliers, (), all_inputs[0], Identity(), kept)
    if timeline and timeline.period:
        whole = with_season(whole, timeline.column, timeline.period, tried=1, is_exact=True)
    sample = _sample(task, kept)
    base = whole.on(sample)
    if is_auto and settings.kernel is None:
        kernels = general_kernels(inputs)
        if timeline:
            kernels = time_kernels(int(task.input_of[timeline.column]), inputs, task.labels)
    else:
        y = base.target.forward(base.task.y[base.kept])
        X, input_of = base.X[base.kept, task.columns], task.input_of[task.columns]
        kernels = [named_kernel(settings.kernel_name, input_of, X, y)]

    with one_thread():
        trials = choose(base, kernels, all_inputs)[:MOST_CANDIDATES]
    if len(sample) < len(task.y):
        trials = extend(trials, whole, sample, kernels)
    if is_large := not trials[0].hypothesis.problem.is_exact:
        trials = trials[:1]
    weights = np.exp([(trial.evidence - trials[0].evidence) / TEMPERATURE for trial in trials])
    weights /= weights.sum()
    log_odds = trials[0].log_odds if task.is_continuous else np.where(kept, -np.inf, np.inf)
    # In a series, a large error may be a lasting change, whose weight must not be lowered.
    if not (is_auto and timeline and inputs == 1):
        trials = [_reweighted(trial) for trial in trials]
    if is_large:
        trials = [with_best_predictor(trials[0])]
    return Mixture(
        candidates=[trial.candidate for trial in trials],
        weights=tuple(weights.tolist()),
        iterations=next(steps),
        converged=trials[0].estimate.converged,
        outlier_probability=0.5 + 0.5 * np.tanh(log_odds / 2),
        bounds=_bounds(trials) if is_auto else UNBOUNDED,
        optimism=float(weights @ [trial.optimism for trial in trials]),
    )


def _sample(task: Task, kept: Mask) -> Indices:
    """All rows, unless a sample is much cheaper; a series loses more by it.

    It has the extreme targets, so it varies.
    """
    if task.distinct <= (2 if task.timeline else 1.5) * SAMPLE and len(task.y) <= 10 * SAMPLE:
        return np.arange(len(task.y))
    rows = np.random.default_rng(task.settings.seed).choice(len(task.y), SAMPLE, replace=False)
    return np.union1d(rows, np.flatnonzero(kept)[[0, -1]])


def _reweighted(trial: Trial) -> Trial:
    """Fitted once more, with less weight on the rows that the errors show to be noisier."""
    task, errors = trial.hypothesis.task, trial.calibration.calibration.errors
    # The weights of a t's EM step. They would bias the mean of skewed errors, so they fade there.
    of_tails = np.log((errors.dof + (trial.errors / trial.size_factors) ** 2) / (errors.dof + 1))
    ln_noise = of_tails * math.exp(-((errors.skew / SLIGHT_SKEW) ** 2))
    if task.settings.model == "auto":
        ln_noise += 2 * np.log(trial.size_factors)
    h = trial.hypothesis
    kept = h.kept if h.problem.is_exact else trial.verdicts  # A large table's last E-step.
    ln_noise = ln_noise[kept] - ln_noise[kept].mean()
    # Among a few neighbours, a large error is as likely to be detail, which must keep its weight.
    is_local = not h.problem.is_exact and h.problem.predictor.is_local
    is_slight = is_local or ln_noise.std() < SLIGHT_WEIGHTING
    if not task.is_continuous or (is_slight and (kept == h.kept).all()):
        return trial
    weighted = replace(h, kept=kept, relative_noise=None if is_slight else np.exp(ln_noise))
    if is_local:  # A few rows do not move the hyperparameters, as other blocks would.
        return replace(trial, hypothesis=weighted)
    return attempt(weighted, trial.known, tolerance=max(weighted.tolerance, 1.0))


def _bounds(trials: list[Trial]) -> tuple[float, float]:
    """Zero, and the whole of a share, where they seem to be the target's limits.

    Zero is if the leader's transform has it, and a whole if all candidates' have. So is either if
    rows should otherwise have fallen beyond it: one for zero, which bounds most positive
    quantities, and three for a whole.
    """
    trial = trials[0]
    y, transform = trial.hypothesis.task.y[trial.kept], trial.hypothesis.transform
    if y.min() < 0:
        return UNBOUNDED
    rows = trial.calibrated.take(np.flatnonzero(trial.kept)[:: len(y) // 5000 + 1])

    def expected_below(limit: float) -> float:
        return len(y) * float(rows.cdf(np.array(limit)).mean())

    low = -math.inf if isinstance(transform, Identity) and expected_below(0.0) < 1 else 0.0
    if isinstance(transform, Logit) and len({type(t.hypothesis.transform) for t in trials}) == 1:
        return low, transform.whole
    wholes = (w for w in WHOLES if y.max() <= w and len(y) - expected_below(w) > 3)
    return low, next(wholes, math.inf)


def _plain(task: Task, kept: Mask) -> Mixture:
    plain = learn_plain(task.on(kept))
    candidates = [replace(plain.candidates[0], kept=kept)]
    return replace(plain, candidates=candidates, outlier_probability=np.where(kept, 0.0, 1.0))

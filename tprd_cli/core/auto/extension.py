"""Carries the choices that were made on a sample over to the whole table."""

from dataclasses import replace

import numpy as np

from tprd_cli.core.arrays import Indices
from tprd_cli.core.auto.hypothesis import Hypothesis, Known
from tprd_cli.core.auto.screening import screen, with_feature, with_small_outliers
from tprd_cli.core.auto.seasons import with_seasons
from tprd_cli.core.auto.terms import Terms
from tprd_cli.core.auto.trial import Trial, attempt, ranked
from tprd_cli.core.problem import APPROXIMATE_ABOVE
from tprd_cli.core.search.predictors import cheap_predictor, costly_predictor
from tprd_cli.core.search.starts import Restart, along_residuals
from tprd_cli.core.solvers.approximate import Predictor
from tprd_cli.core.units import InputUnits

LATEST_ROWS, SCATTERED_ROWS = 700, 400  # that join the sample, to seek a large table's seasons


def extend(
    trials: list[Trial], whole: Hypothesis, sample: Indices, kernels: list[Terms]
) -> list[Trial]:
    """The best choice and one rival, fitted to all rows. Of a large table's, one is kept."""
    leader, h, as_given = trials[0], trials[0].hypothesis, whole.inputs
    whole = replace(whole, inputs=h.inputs, seasons=h.seasons, features=h.features)
    if whole.task.is_continuous and not (leader.kept.all() and whole.kept.all()):
        whole = replace(whole, kept=leader.verdicts_on(whole.task, sample))
    if whole.task.finds_seasons and (whole.task.timeline or len(whole.task.input_of) == 1):
        best = _with_more_seasons(leader, whole, sample)
    else:
        best = _on_all_rows(h, leader.known, whole)
    if not best.hypothesis.problem.is_exact:
        return screen(_with_cheap_predictor(best, kernels, as_given), (with_feature,))[:1]
    best = screen(best, (with_small_outliers, with_feature))[0]
    rivals = [trial for trial in trials if trial.hypothesis.choices != h.choices][:1]
    return ranked([best, *(_on_all_rows(t.hypothesis, t.known, best.hypothesis) for t in rivals)])


def with_best_predictor(trial: Trial) -> Trial:
    """For a large table. It may be costly, so it comes after all other choices."""
    h, choice = trial.hypothesis, trial.hypothesis.choice
    if not choice:  # The user has asked for the approximate solver on a few hundred rows.
        return trial
    if h.task.settings.solver == "exact":
        predictor = Predictor(rows=h.task.distinct)
    else:
        latest = choice._replace(rows=h.problem.distinct, process=trial.gaussian.process)
        predictor = costly_predictor(latest)
    if predictor == choice.predictor:
        return trial
    return replace(trial, hypothesis=replace(h, choice=choice._replace(predictor=predictor)))


def _on_all_rows(h: Hypothesis, known: Known, like: Hypothesis) -> Trial:
    inputs = like.inputs if like.seasons else h.inputs
    h = replace(like, terms=h.terms, inputs=inputs, transform=h.transform)
    # More rows may show detail that the sample hid.
    return attempt(h, known, [] if h.seasons else [Restart(along_residuals)], warm_up=True)


def _with_more_seasons(leader: Trial, whole: Hypothesis, sample: Indices) -> Trial:
    """Only exact evidence can refute a chance peak: a large table's varies by tens of nats.

    So a large table's are sought in its latest rows, for short periods, and in scattered ones.
    """
    task = whole.task
    if task.distinct <= APPROXIMATE_ABOVE:
        return with_seasons(_on_all_rows(leader.hypothesis, leader.known, whole), again=True)
    order = np.argsort(task.X[:, task.timeline.column if task.timeline else 0], kind="stable")
    scattered = np.random.default_rng(task.settings.seed).choice(order, SCATTERED_ROWS)
    some = whole.on(np.unique(np.concatenate([sample, scattered, order[-LATEST_ROWS:]])))
    best = with_seasons(_on_all_rows(leader.hypothesis, leader.known, some), again=True)
    h = best.hypothesis
    return _on_all_rows(h, best.known, replace(whole, inputs=h.inputs, seasons=h.seasons))


def _with_cheap_predictor(best: Trial, kernels: list[Terms], as_given: InputUnits) -> Trial:
    """A sample says little of what suits all rows.

    So the first two kernels compete again, and so do the inputs without their transforms.
    """
    h = best.hypothesis
    rivals = [replace(h, terms=terms) for terms in kernels[:2] if terms != h.terms][:1]
    if h.inputs.transforms and not (h.seasons or h.features):  # These are tied to their scale.
        rivals.append(replace(h, inputs=as_given))
    trials = [best, *(_on_all_rows(rival, best.known, h) for rival in rivals)]
    trials.sort(key=lambda trial: len(trial.estimate.theta))
    choice = cheap_predictor([t.search for t in trials], [t.estimate for t in trials])
    winner = trials[choice.place]
    return Trial(replace(winner.hypothesis, choice=choice), winner.search, choice.estimate)

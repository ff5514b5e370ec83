"""The search among hypotheses. It changes one choice at a time, on the best trial so far."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from tprd_cli.core.arrays import Indices
from tprd_cli.core.auto.hypothesis import Hypothesis, Known
from tprd_cli.core.auto.options import target_transforms
from tprd_cli.core.auto.screening import from_trimmed, screen, with_feature, with_small_outliers
from tprd_cli.core.auto.terms import Terms
from tprd_cli.core.auto.trial import Trial, attempt
from tprd_cli.core.search.starts import RESTARTS, Restart, along_residuals
from tprd_cli.core.transforms import Identity
from tprd_cli.core.units import InputUnits

# The evidence is divided by this before it gives weights. It takes one of the candidates for the
# truth, and so overstates their differences.
TEMPERATURE = 4.0
REACH = TEMPERATURE * math.log(20)  # nats behind the leader, where a weight is a twentieth of its
MOST_TRANSFORMS = 5
UNDOUBTED = -5.0  # log odds of being an outlier


def choose(base: Hypothesis, kernels: list[Terms], all_inputs: list[InputUnits]) -> list[Trial]:
    """The outliers with the first kernel, the transforms with the second, and then the others."""
    first = _transformed(replace(base, terms=kernels[0]), all_inputs, {})[0]
    starts = from_trimmed, with_small_outliers, with_feature, with_feature
    trials = screen(attempt(first, {}, RESTARTS), starts)

    screened, known = trials[0], trials[0].known
    second = kernels[min(1, len(kernels) - 1)]
    for option in _transformed(_positive(screened), all_inputs, known)[:MOST_TRANSFORMS]:
        option = replace(option, terms=second)
        if option.choices != first.choices or (option.kept != screened.kept).any():
            trials.append(attempt(option, known))
            known = ranked(t for t in trials if t.hypothesis.terms == second)[0].known
    best, *others = ranked(trials)
    if best is not screened:
        best = screen(best)[0]
    later = [attempt(replace(best.hypothesis, terms=terms), best.known) for terms in kernels[2:]]
    return ranked([best, *others, *later])


def extend(trials: list[Trial], whole: Hypothesis, sample: Indices) -> list[Trial]:
    """The two best choices that were made on a sample, fitted to the whole table."""

    def on_all_rows(trial: Trial, like: Hypothesis) -> Trial:
        h = trial.hypothesis
        h = replace(like, terms=h.terms, inputs=h.inputs, transform=h.transform)
        # More rows may show detail that the sample hid.
        return attempt(h, trial.known, [Restart(along_residuals)], warm_up=True)

    leader = trials[0]
    whole = replace(whole, features=leader.hypothesis.features)
    if whole.task.is_continuous and not leader.kept.all():
        whole = replace(whole, kept=leader.verdicts_on(whole.task, sample))
    best = screen(on_all_rows(leader, whole), (with_small_outliers, with_feature))[0]
    rivals = [trial for trial in trials if trial.hypothesis.choices != leader.hypothesis.choices]
    return ranked([best, *(on_all_rows(rival, best.hypothesis) for rival in rivals[:1])])


def ranked(trials: Iterable[Trial]) -> list[Trial]:
    """Those within reach of the best, which comes first."""
    ordered = sorted(trials, key=lambda trial: -trial.evidence)
    return [trial for trial in ordered if trial.evidence >= ordered[0].evidence - REACH]


def _transformed(h: Hypothesis, all_inputs: list[InputUnits], known: Known) -> list[Hypothesis]:
    """With each pair of transforms that looks promising at a glance, the best first."""
    is_auto = h.task.settings.model == "auto"
    transforms = target_transforms(h.task.y[h.kept]) if is_auto else [Identity()]
    by_inputs = [[replace(h, inputs=i, transform=t) for t in transforms] for i in all_inputs]
    options = [option for alike in by_inputs for option in alike]
    if len(options) == 1:
        return options
    glances = np.concatenate([alike[0].glance(known, alike) for alike in by_inputs])
    return [options[i] for i in np.argsort(-glances) if glances[i] >= glances.max() - REACH]


def _positive(trial: Trial) -> Hypothesis:
    """Without the negative targets, if all are doubtful: they would rule out every transform."""
    h = trial.hypothesis
    negative = h.kept & (h.task.y < 0)
    if h.task.settings.model != "auto" or not 0 < negative.mean() < 0.1:
        return h
    positive = replace(h, kept=h.kept & ~negative)
    return (
        positive if (trial.log_odds[negative] > UNDOUBTED).all() and not positive.is_constant else h
    )

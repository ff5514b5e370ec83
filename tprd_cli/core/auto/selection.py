"""The search among hypotheses. It changes one choice at a time, on the best trial so far."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tprd_cli.core.auto.hypothesis import Hypothesis, Known
from tprd_cli.core.auto.options import target_transforms
from tprd_cli.core.auto.screening import from_trimmed, screen, with_feature, with_small_outliers
from tprd_cli.core.auto.seasons import seasonal, with_seasons
from tprd_cli.core.auto.terms import Terms
from tprd_cli.core.auto.trial import REACH, Trial, attempt, ranked
from tprd_cli.core.search.starts import RESTARTS, Restart
from tprd_cli.core.transforms import Identity
from tprd_cli.core.units import InputUnits

MOST_TRANSFORMS = 5
OUTLIER_STARTS = from_trimmed, with_small_outliers, with_feature, with_feature
UNDOUBTED = -5.0  # log odds of being an outlier


def choose(base: Hypothesis, kernels: list[Terms], all_inputs: list[InputUnits]) -> list[Trial]:
    """The outliers with the first kernel, the transforms with the second, and then the others."""
    first = _transformed(replace(base, terms=kernels[0]), all_inputs, {})[0]
    trials = _with_seasons_and_outliers(attempt(first, {}, _restarts(first)))
    screened, known, first = trials[0], trials[0].known, trials[0].hypothesis
    if first.seasons:  # A transform of its column would change a season's meaning.
        all_inputs = [first.inputs]
    second = kernels[min(1, len(kernels) - 1)]
    for option in _transformed(_positive(screened), all_inputs, known)[:MOST_TRANSFORMS]:
        option = replace(option, terms=second)
        if option.choices != first.choices or (option.kept != screened.kept).any():
            trials.append(attempt(option, known))
            known = ranked(t for t in trials if t.hypothesis.terms == second)[0].known
    best, *others = ranked(trials)
    if best is not screened:
        best = screen(best)[0]
    later = [replace(best.hypothesis, terms=terms) for terms in kernels[2:]]
    if first.seasons and len(base.task.input_of) == 1:  # It is a series, and not just a curve.
        later = [h for h in later if not h.terms[0].cost]
    return ranked([best, *others, *(attempt(h, best.known, _restarts(h)) for h in later)])


def _with_seasons_and_outliers(trial: Trial) -> list[Trial]:
    """Each can hide the other, so seasons are sought both before and after the outliers."""
    if not trial.hypothesis.task.finds_seasons:
        return screen(trial, OUTLIER_STARTS)
    trials = screen(trial := seasonal(trial), OUTLIER_STARTS)
    if (trials[0].kept == trial.kept).all():
        return trials
    other = with_seasons(trials[0], again=True)
    return trials if other is trials[0] else screen(other, OUTLIER_STARTS)


def _restarts(h: Hypothesis) -> Sequence[Restart]:
    """A kernel with one length-scale for each input has to look for fine detail itself."""
    is_plain = h.terms[0].kernel == h.task.settings.kernel_name
    return RESTARTS if is_plain and not h.seasons else ()


def _transformed(h: Hypothesis, all_inputs: list[InputUnits], known: Known) -> list[Hypothesis]:
    """With each pair of transforms that looks promising at a glance, the best first."""
    is_auto = h.task.settings.model == "auto"
    y, error = h.task.y[h.kept], h.task.uncertainty.error[h.kept]
    transforms = target_transforms(y, error) if is_auto else [Identity()]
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

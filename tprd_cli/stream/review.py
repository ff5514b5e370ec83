"""What an alarm means: hyperparameters that no longer suit the rows, or a new relation."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import norm

from tprd_cli.core.arrays import Indices
from tprd_cli.stream.changes import ALLOWANCE
from tprd_cli.stream.sample import SAMPLE, Sample, share_within
from tprd_cli.stream.settings import StreamSettings
from tprd_cli.stream.tuning import Tuning

LASTING = SAMPLE // 2  # rows; a shorter disturbance is taken for a fault, and not for a change
LONGEST_RUN = 2 * SAMPLE  # rows that are kept while the detector is undecided


class Verdict(NamedTuple):
    """The fit to go on with, and the noise that the rows learned so far should count as having."""

    tuning: Tuning
    past_noise_sd: float
    has_changed: bool = False


def is_due(past: Sample, run: Sample, alarm_at: int) -> bool:
    """Rows at new inputs contradict nothing, so they need not wait to prove lasting."""
    is_new_ground = share_within(run.X, past.X) < 0.5
    return is_new_ground or alarm_at >= (LASTING if _revisits(past, run) else LONGEST_RUN)


def review(past: Sample, run: Sample, input_of: Indices, settings: StreamSettings) -> Verdict:
    """A fit to all these rows, or to the `run` alone if the relation has changed.

    It has changed if the run covers the past's inputs and is better predicted without the past.
    """
    # Judged together, the smaller part might be taken for outliers.
    before, after = (
        Tuning.without_outliers(part.X, part.y, input_of, settings) for part in (past, run)
    )
    both = past.followed_by(run)
    joint = Tuning.of(
        both.X, both.y, np.append(before.believed, after.believed), input_of, settings
    )
    apart, together = (norm(each.residuals[-len(run) :][after.believed]) for each in (after, joint))
    # Errors that are larger by a factor r cost ln r nats a row; the run must gain half of what
    # the detector allows, since the joint fit has already moved toward it.
    is_better_apart = together > math.exp(ALLOWANCE / 2) * apart
    is_lasting = len(run) >= LASTING
    if is_lasting and _revisits(past, run) and is_better_apart:
        return Verdict(after, after.noise_sd, has_changed=True)

    # The joint fit pools the old noise with the new, and the rows to come will have the new.
    tuning = replace(joint, latest=after) if is_lasting else joint
    # A quiet past may be precise, or only stuck. If precise, it predicts the run better than the
    # run's own fit does.
    foreseen = norm((run.y - before.fitted.predict(run.X).mean)[after.believed])
    return Verdict(tuning, (before if foreseen < apart else tuning).noise_sd)


def _revisits(past: Sample, run: Sample) -> bool:
    """Never true if time is an input: the curve can then hold the old and the new."""
    return share_within(past.X, run.X) >= 0.5

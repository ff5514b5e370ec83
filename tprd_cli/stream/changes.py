"""Notices when the predictions have become worse than they used to be."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tprd_cli.core.arrays import Array, Mask
from tprd_cli.stream.process import factorise, whiten

# All three are in nats. A curve that moves by one noise sd adds 0.5 to the loss of each row.
ALLOWANCE = 0.25  # Half of the rise to detect, as is usual for a CUSUM.
MOST_PER_ROW = 2.0  # The loss of an error of two sd, so that lone outliers raise no alarm.
ALARM = 30.0  # Gaussian noise reaches it less than once in ten million rows.

BASELINE_ROWS = 100  # They give the usual loss to 0.07 nats, well within the allowance.


@dataclass(frozen=True)
class ChangeDetector:
    """The Page-Hinkley test: a cumulative sum of each row's log loss above the usual loss.

    The loss rises when the errors are larger than predicted, and also when the predictions turn
    vague, as they do when an input leaves the range that θ was fitted to.

    Attributes:
        usual_loss: the mean over `usual_rows` rows. With none, the detector is off.
        excess: the cumulative sum, held between zero and `ALARM`.
        run: the number of rows since the sum was last zero; a change began with the first of them.
        run_rise: the sum of their losses above the usual.
        alarm_at: the length of the run when the sum last reached `ALARM`, or zero.
    """

    usual_loss: float = 0.0
    usual_rows: int = 0
    excess: float = 0.0
    run: int = 0
    run_rise: float = 0.0
    alarm_at: int = 0

    def restarted(self, losses: Array) -> Self:
        """After a fit: the latest of the `losses` that it has on its own rows are now usual.

        A fit may not cure what raised the alarm. So that it is not raised again and again, the
        usual loss starts no lower than that of the run, and sinks if the fit has helped.
        """
        if len(losses) < BASELINE_ROWS:
            return type(self)()
        ceiling = np.median(losses[np.isfinite(losses)][-BASELINE_ROWS:]) + MOST_PER_ROW
        usual = float(losses[-BASELINE_ROWS:].clip(max=ceiling).mean())
        if self.alarm_at:
            usual = max(usual, self.usual_loss + self.run_rise / self.run)
        return type(self)(usual, BASELINE_ROWS)

    def plus(self, losses: Array) -> Self:
        """After one more batch. An alarm stands to the end of its batch, so that it is seen."""
        if not self.usual_rows:
            return self
        usual, rows, excess = self.usual_loss, self.usual_rows, self.excess
        run, run_rise, alarm_at = (self.run, self.run_rise, self.alarm_at) if excess else (0, 0, 0)
        for loss in losses.tolist():
            rise = min(loss - usual, MOST_PER_ROW)
            run, run_rise = run + 1, run_rise + rise
            excess = min(max(excess + rise - ALLOWANCE, 0.0), ALARM)
            if excess == ALARM:
                alarm_at = run
            elif not (excess or alarm_at):  # The run was no change, so it counts as usual.
                rows += run
                usual, run, run_rise = usual + run_rise / rows, 0, 0.0
        return type(self)(usual, rows, excess, run, run_rise, alarm_at)


def log_losses(residuals: Array, covariance: Array, believed: Mask) -> Array:
    """−ln p(row | the believed rows before it), less a constant; infinite for the other rows.

    Taken one row ahead, the losses are independent, and do not depend on the size of a batch.
    """
    losses = np.full(len(residuals), np.inf)
    if believed.any():
        L = factorise(covariance[np.ix_(believed, believed)])
        losses[believed] = np.log(L.diagonal()) + whiten(L, residuals[believed]) ** 2 / 2
    return losses

"""Widens the curve's uncertainty until the intervals hold on rows at new inputs.

Hyperparameters are fitted to rows that have close neighbours. Sorted rows are predicted far from
any, where a kernel that is only roughly right can be much too sure.
"""

import math

from tprd_cli.core.arrays import Mask

MISS_RATE = 0.05  # of a 95% interval
STEP = 0.02  # Each miss widens by 2%, so a hundred misses in a row can widen sevenfold.
MOST_ROWS = 100  # The rows of a batch miss together, so a larger batch counts as this many.
MAX_WIDENING = 1e3


def adjusted(widening: float, missed: Mask) -> float:
    """The factor on the curve's sd after one more batch; never below one.

    It rests only where intervals miss as often as they should, as in adaptive conformal inference.
    """
    excess = (float(missed.mean()) - MISS_RATE) * min(len(missed), MOST_ROWS)
    return min(max(widening * math.exp(STEP * excess), 1.0), MAX_WIDENING)

"""Suspects that their neighbours confirm: a spike or a step of the curve, not outliers."""

import numpy as np

from tprd_cli.core.arrays import Array, Mask

NEIGHBOURS = 12
ERROR_RATIO = 6.0  # Errors agree if they have one sign and lie within this factor.
CHANCE = 0.003  # The expected number of such groups in a table with scattered outliers.


def confirmed(coordinates: Array, errors: Array, suspect: Mask) -> Mask:
    """Groups of three or more suspects that stand closer together than chance would put them."""
    rows, found = np.flatnonzero(suspect), np.zeros_like(suspect)
    if len(rows) < 3:
        return found
    from scipy.spatial import KDTree
    from scipy.special import bdtrc

    looked_at = np.arange(1, min(NEIGHBOURS, len(suspect) - 1) + 1)
    _, nearest = KDTree(coordinates).query(coordinates[rows], looked_at + 1)
    ratios = errors[nearest] / errors[rows, None]
    agrees = suspect[nearest] & (ratios > 1 / ERROR_RATIO) & (ratios < ERROR_RATIO)
    agreeing = agrees.cumsum(axis=1)
    share_elsewhere = (len(rows) - agreeing - 0.5).clip(0.5) / len(suspect)
    chance = len(rows) * bdtrc(agreeing - 1, looked_at, share_elsewhere)
    is_group = (agreeing >= 2) & (2 * agreeing >= looked_at) & (chance < CHANCE)
    within_group = np.logical_or.accumulate(is_group[:, ::-1], axis=1)[:, ::-1]
    found[nearest[within_group & agrees]] = True
    found[rows[is_group.any(axis=1)]] = True
    return found

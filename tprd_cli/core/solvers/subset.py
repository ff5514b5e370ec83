"""The exact posterior of a random subset of the rows."""

import numpy as np

from tprd_cli.core.arrays import Indices
from tprd_cli.core.covariance import Process
from tprd_cli.core.solvers.base import ALL, Conditional, Rows
from tprd_cli.core.solvers.dense import DensePosterior


class SubsetPosterior:
    def __init__(self, process: Process, rows: Rows, size: int) -> None:
        self.X, self.is_in = rows.X, np.random.default_rng(0).permutation(len(rows)) < size
        self.exact = DensePosterior(process, rows[self.is_in])
        self.mean, self.predict = self.exact.mean, self.exact.predict
        self.explained = self.exact.explained

    def leave_one_out(self, which: Indices | slice = ALL) -> Conditional:
        is_in, moments = self.is_in[which], np.empty((3, len(self.is_in[which])))
        places = (np.cumsum(self.is_in) - 1)[which][is_in]
        moments[:, is_in] = self.exact.leave_one_out(places)[:3]
        given = self.predict(self.X[which][~is_in])
        moments[:, ~is_in] = np.broadcast_arrays(*given[:3])
        return Conditional(moments[0], moments[1], moments[2], given.n)

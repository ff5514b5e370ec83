"""An input as the experimenter sees it: the values that it has had, in its own units."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tprd_cli.core.arrays import Array, Mask
from tprd_cli.core.fit import Fit
from tprd_cli.core.transforms import Identity, Transform
from tprd_cli.encoding.columns import Column
from tprd_cli.encoding.encoding import Encoding


@dataclass(frozen=True)
class Factor:
    """A value is what `Column.read` gives: a number, days, or a level's place.

    `columns` are its own in X, and `values` has one for each of the fit's rows, NaN in a gap.
    """

    column: Column
    columns: Mask
    values: Array
    transform: Transform

    @cached_property
    def seen(self) -> Array:
        return np.unique(self.values[~np.isnan(self.values)])

    @property
    def is_whole(self) -> bool:
        return bool((self.seen % 1 == 0).all())

    def between(self, low: float, high: float, shares: Array) -> Array:
        """Evenly, as the model sees the input: by decades, say."""
        start, end = self.transform.forward(np.array([low, high]))
        return self.transform.inverse(start * (1 - shares) + end * shares).clip(low, high)

    def cells(self, values: Array) -> Any:
        """As a data frame would hold them."""
        if self.column.has_labels:
            return np.array(self.column.spellings or self.column.levels, object)[values.astype(int)]
        if self.column.kind == "date":
            return pd.DatetimeIndex((86400 * values).round().astype("datetime64[s]"))
        is_integer = self.is_whole and (values % 1 == 0).all() and (np.abs(values) < 1e15).all()
        return values.astype(int) if is_integer else values


def factors_of(fit: Fit, encoding: Encoding) -> list[Factor]:
    factors, observed = [], fit.observed
    for number, column in enumerate(encoding.factors):
        columns = fit.input_of == number
        own = observed[:, columns]
        values = own @ np.arange(column.width) if column.has_labels else own[:, 0]
        transform = fit.leader.inputs.transforms.get(int(columns.argmax()), Identity())
        factors.append(Factor(column, columns, values, transform))
    return factors

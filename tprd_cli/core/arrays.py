"""Names for the array types, and the layout of X: `input_of` gives each column's input."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


def is_number(input_of: Indices) -> Mask:
    """For each column, whether it is an input by itself; a label takes several columns."""
    alone: Mask = np.bincount(input_of)[input_of] == 1
    return alone


def number_columns(input_of: Indices) -> list[int]:
    columns: list[int] = np.flatnonzero(is_number(input_of)).tolist()
    return columns

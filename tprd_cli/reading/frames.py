"""Arrays and data frames as tables. Their rows are counted from 0, as Python counts them."""

from datetime import date
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tprd_cli.errors import InputError
from tprd_cli.reading.cells import as_text
from tprd_cli.reading.table import Origin, Table, column_names


def as_table(X: Any, y: Any = None, name: str = "X") -> Table:
    """X is a data frame or anything like an array, of one or two dimensions; y comes last."""
    if _is_plain(X, 2) and (y is None or (_is_plain(y, 1) and len(y) == len(X))):
        # Each step through pandas takes as long as a step of a small fit.
        names = column_names([""] * X.shape[1] + ["y"] * (y is not None))
        values = X if y is None else np.column_stack([X, y])
        frame = pd.DataFrame(values, columns=pd.Index(names, dtype=object), copy=False)
        return Table(Origin(name, False, is_in_memory=True), frame)
    frame = _frame(X, name)
    is_frame = isinstance(X, pd.DataFrame)
    names = [str(label) if is_frame else "" for label in frame.columns]
    has_header = is_frame and all(isinstance(label, str) for label in frame.columns)
    if y is not None:
        target, label = _frame(y, "y"), getattr(y, "name", None)
        if target.shape != (len(frame), 1):
            rows = f"{len(frame)} rows, not {np.shape(y)}"
            raise InputError(f"y must have one value for each of {rows}.")
        frame = pd.concat([frame, target], axis=1)
        names.append(label if isinstance(label, str) else "y")
    origin = Origin(name, has_header, is_in_memory=True)
    return Table(origin, frame.set_axis(column_names(names), axis=1))


def _is_plain(values: Any, dimensions: int) -> bool:
    return type(values) is np.ndarray and (values.ndim, values.dtype) == (dimensions, float)


def _frame(values: Any, name: str) -> pd.DataFrame:
    """Its cells are numbers, dates or text, with durations in seconds and NaN for any gap."""
    if not isinstance(values, pd.DataFrame | pd.Series):
        try:
            values = np.asanyarray(values)
        except ValueError:
            raise InputError(f"The rows of {name} differ in length.") from None
        if values.ndim not in (1, 2):
            raise InputError(f"{name} must have one or two dimensions, not {values.ndim}.")
        if values.dtype.kind in "biuf":
            return pd.DataFrame(values)
    frame = pd.DataFrame(values).reset_index(drop=True)
    for j, dtype in enumerate(frame.dtypes):
        if dtype.kind == "m":
            frame.isetitem(j, frame.iloc[:, j].dt.total_seconds().to_numpy())
        elif dtype != "category" and not (isinstance(dtype, np.dtype) and dtype.kind in "biufM"):
            cells = frame.iloc[:, j].to_numpy(object, na_value=np.nan)
            plain = [
                cell if isinstance(cell, (str, Real, date)) else as_text(cell) for cell in cells
            ]
            frame.isetitem(j, np.array(plain, dtype=float if dtype.kind in "iuf" else object))
    return frame

"""Arrays and data frames as tables. Their rows are counted from 0, as Python counts them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tprd_cli.errors import InputError
from tprd_cli.reading.table import Origin, Table, column_names


def as_table(X: Any, y: Any = None, name: str = "X") -> Table:
    """X is a data frame or anything like an array, of one or two dimensions; y comes last."""
    origin = Origin(name, has_header=hasattr(X, "iloc") and X.ndim == 2, row_word="row")
    columns: Any
    if origin.has_header:
        names = [str(label) for label in X.columns]
        origin.has_header = all(isinstance(label, str) for label in X.columns)
        kinds = [getattr(dtype, "name", "") for dtype in X.dtypes]
        origin.categories = frozenset(j for j, kind in enumerate(kinds) if kind == "category")
        if all(kind.startswith(("float", "int")) for kind in kinds):
            columns = X.to_numpy(dtype=float).T
        else:
            columns = [_cells(X.iloc[:, j], j in origin.categories) for j in range(len(names))]
    else:
        array = _array(X, name)
        if array.ndim not in (1, 2):
            raise InputError(f"{name} must have one or two dimensions, not {array.ndim}.")
        columns = np.atleast_2d(array.T)
        names = [f"column {j + 1}" for j in range(len(columns))]
        is_numeric = array.dtype.kind in "biuf"
        columns = columns.astype(float, copy=False) if is_numeric else list(map(_cells, columns))

    if y is not None:
        target = _array(y, "y")
        if target.shape not in ((len(X),), (len(X), 1)):
            raise InputError(
                f"y must have one value for each of {len(X)} rows, not {target.shape}."
            )
        target = _cells(target.ravel().astype(float) if target.dtype == bool else target.ravel())
        is_matrix = isinstance(columns, np.ndarray) and target.dtype.kind == "f"
        columns = np.vstack([columns, target]) if is_matrix else [*columns, target]
        label = getattr(y, "name", None)
        names.append(label if isinstance(label, str) else "y")
    return Table(origin, column_names(names), columns, np.arange(len(X)))


def _array(values: Any, name: str) -> NDArray[Any]:
    if np.ma.isMaskedArray(values):
        values = np.ma.filled(values.astype(float), np.nan)
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError(f"The rows of {name} differ in length.") from None


def _cells(values: Any, is_category: bool = False) -> NDArray[Any]:
    """Floats where the type is numeric; otherwise text, as a file would hold it."""
    if values.dtype.kind in "iuf" and not is_category:
        return np.asarray(values.astype(float))
    import pandas as pd

    series = pd.Series(values)
    if series.dtype.kind == "m":
        return series.dt.total_seconds().to_numpy()
    cells = series.astype(object).where(series.notna(), "")
    return np.array([str(cell) for cell in cells], dtype=object)

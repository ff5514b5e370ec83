"""A column of dates and times as days since 1970. A time without a zone is taken as UTC."""

import re

import numpy as np
from numpy.typing import NDArray

from tprd_cli.reading.cells import CLOCK, DATE, is_missing
from tprd_cli.reading.conventions import Convention, cell_pattern
from tprd_cli.reading.table import Table

_MONTH, _PAST_12 = "(?:0?[1-9]|1[0-2])", "(?:1[3-9]|2[0-9]|3[01])"
_YEAR = r"(?:\d\d){1,2}(?:[T, ].*)?"
_DATE_ORDER = Convention(
    "date order",
    proof=cell_pattern(
        rf"(?P<day>{_PAST_12}[-/]{_MONTH}[-/]{_YEAR}|\d\d?\.{_MONTH}\.{_YEAR})"
        rf"|(?P<month>{_MONTH}[-/.]{_PAST_12}[-/.]{_YEAR})"
    ),
    doubt=cell_pattern(rf"0?([1-9]|1[0-2])[-/](?!0?\1[-/]){_MONTH}[-/]{_YEAR}"),
)
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d),?(.*)")
_CLOCK = re.compile(CLOCK, re.IGNORECASE)


def read_dates(table: Table, column: int, advice: str = "") -> NDArray[np.float64]:
    """NaN stands for a missing cell. Any other cell that is no date is an error."""
    import pandas as pd

    if table.columns[column].dtype.kind == "f":
        raise table.error(0, column, "is a number, where the model learned from dates.")
    order = _DATE_ORDER.settle(table, column)
    if order is None and (row := _DATE_ORDER.doubtful_row(table.columns[column])) is not None:
        raise table.error(
            row,
            column,
            "could have the day or the month first, and no other cell tells. "
            "Write the dates year first, like 2024-01-31.",
        )

    cells = table.columns[column].tolist()
    texts = pd.Series([_year_first(cell.strip(), order) for cell in cells], dtype=object)
    days = np.full(len(cells), np.nan)
    for style in ("ISO8601", "mixed"):  # The second, much slower, reads "31 Jan 2024" and "3 pm".
        todo = np.isnan(days) & (texts != "").to_numpy()
        if style == "mixed":  # It would also swap a month of 13 with the day.
            todo &= ~texts.str.match(r"\d{4}\D(?:1[3-9]|[2-9]\d)").to_numpy(dtype=bool)
        times = pd.to_datetime(texts[todo], format=style, utc=True, errors="coerce")
        days[todo] = (times - pd.Timestamp(0, unit="s", tz="UTC")) / np.timedelta64(1, "D")
    for row in np.flatnonzero(np.isnan(days)).tolist():
        if not is_missing(cells[row]):
            raise table.error(row, column, f"is not a date like the others. Fix the cell{advice}.")
    return days


def _year_first(cell: str, order: str | None) -> str:
    """The cell in a form that has one reading; empty if it is no date."""
    if not DATE.fullmatch(cell):
        return ""
    if parts := _YEAR_LAST.fullmatch(cell):
        first, second, year, time = parts.groups()
        day, month = (second, first) if order == "month" else (first, second)
        century = "" if len(year) == 4 else "19" if year >= "69" else "20"  # POSIX's rule
        return f"{century}{year}-{month:0>2}-{day:0>2}{time}"
    return f"1970-01-01 {cell}" if _CLOCK.fullmatch(cell) else cell

"""A column of dates and times as days since 1970. A time without a zone is taken as UTC."""

import re
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache

import numpy as np
import pandas as pd

from tprd_cli.core.arrays import Array
from tprd_cli.reading.cells import as_text
from tprd_cli.reading.conventions import Notation, settle
from tprd_cli.reading.table import Table

# Without their zeros, these are codes.
_PADDED = ("%Y-%m", "%m/%Y", "%YM%m", "%Y%m", "%Y%m%d", "%d.%m.%y", "%m.%d.%y")
_FORMATS = {
    "day": ["%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d.%m.%Y", "%d.%m.%y"],
    "month": ["%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%m.%d.%Y", "%m.%d.%y"],
    "any": ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%a, %d %b %Y"],
}
_FORMATS["any"] += ["%Y-%m", "%m/%Y", "%YM%m", "%Y%m", "%b-%y"]  # months
for _month in ("%b", "%B"):
    _FORMATS["any"] += [f"{_month} %Y", f"{_month}-%Y", f"%Y {_month}", f"%Y-{_month}"]
    for _day in (f"%d {_month} ", f"%d-{_month}-", f"{_month} %d, ", f"{_month} %d "):
        _FORMATS["any"] += [f"{_day}%Y", f"{_day}%y"]
_PUNCTUATION = {form: re.sub(r"%?\w", "", form) for forms in _FORMATS.values() for form in forms}
_QUARTER = re.compile(r"(?i)(?:(\d{4})[- ]?Q([1-4])|Q([1-4])[- ](\d{4}))")
_ZONE = r"(?:Z|UTC|GMT|[-+][\d:]+)?"
_CLOCK = re.compile(rf"(?i)(?:^|[T ])((?:\d\d?:\d\d|(?<=\dT)\d{{4}})[\d:.]*(?: ?[ap]m)? ?{_ZONE})$")


def is_date(cell: str) -> bool:
    return bool(_days(_split(cell)[0]))


def read_dates(table: Table, column: int, advice: str = "") -> Array:
    """NaN stands for a missing cell. Any other cell that is no date is an error."""
    cells = table.columns[column]
    if cells.dtype.kind == "M" and not table.missing:
        return _since_1970(cells, "ISO8601")
    order = settle(table, column, _DATES)

    def year_first(cell: object) -> object:
        if table.missing and table.is_gap(cell):
            return None
        if isinstance(cell, date):
            return cell
        day, clock = _split(cell if isinstance(cell, str) else as_text(cell))
        readings = _days(day)
        known = readings.get("any") or readings.get(order or "day")
        return known and (f"{known} {clock}" if clock else known)

    times = np.array([year_first(cell) for cell in cells], dtype=object)
    days = _since_1970(times, "ISO8601")
    rest = np.isnan(days)
    days[rest] = _since_1970(times[rest], "mixed")  # Much slower, but reads "3 pm" and "GMT".
    for row in np.flatnonzero(np.isnan(days)).tolist():
        if not table.is_gap(cells[row]):
            raise table.error(row, column, f"is not a date like the others. Fix the cell{advice}.")
    for row in np.flatnonzero(~np.isnan(days))[:1].tolist():
        if re.match(r"\s*\d\d[/.]\d\d[/.]\d\d\b", str(cells[row])):  # The year could be first.
            table.explain(row, column, times[row])
    return days


def _since_1970(times: Array, style: str) -> Array:
    parsed = pd.to_datetime(times, format=style, utc=True, errors="coerce").tz_localize(None)
    return (parsed.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "D")


def _split(cell: str) -> tuple[str, str]:
    """The day and the time of day."""
    cell = cell.strip()
    if clock := _CLOCK.search(cell):
        return cell[: clock.start()].rstrip(", ") or "1970-01-01", clock[1]
    return cell, ""


@lru_cache(2**14)
def _days(text: str) -> dict[str, str]:
    """The day in ISO form, under each order of day and month that can read it."""
    if match := _QUARTER.fullmatch(text):
        return {"any": f"{match[1] or match[4]}-{3 * int(match[2] or match[3]) - 2:02}-01"}
    text, found = re.sub(r"(?i)sept\b", "sep", text), {}
    could_be = text[-1:].isdecimal() or text[:4].isdecimal()
    punctuation = re.sub(r"\w", "", text) if could_be else None
    for order, forms in _FORMATS.items():
        for form in (form for form in forms if _PUNCTUATION[form] == punctuation):
            with suppress(ValueError):
                day = datetime.strptime(text, form).date()
                if form not in _PADDED or day.strftime(form) == text:
                    found[order] = day.isoformat()
    return found


def _orders(cell: str) -> list[str]:
    """None for a date that starts with its year, or that either order reads alike."""
    days = _days(_split(cell)[0]) if not cell[:4].isdecimal() else {}
    if "day" in days and "." in cell[:3]:  # Nobody who writes dots puts the month first.
        return ["day"]
    return [] if days.get("day") == days.get("month") else list(days)


def _guess_order(table: Table, row: int, column: int, of_others: str | None) -> str:
    if of_others:
        return of_others
    cells = table.columns[column]
    readings = [_days(_split(as_text(cell))[0]) for cell in set(cells.tolist())]
    for order in ("day", "month"):  # A monthly series is likelier than a few days of each January.
        days = [each[order] for each in readings if order in each]
        if all(day.endswith("-01") for day in days) and len({day[:4] for day in days}) > 1:
            table.explain(row, column, _days(_split(cells[row])[0])[order])
            return order
    problem = "could have the day or the month first, and no other cell tells."
    raise table.error(row, column, f"{problem} Write the dates year first, like 2024-01-31.")


_DATES = Notation(is_date, _orders, _guess_order)

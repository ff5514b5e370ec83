"""Which input is time, and what a period such as `7d` is in its units."""

import math
import re

import numpy as np

from tprd_cli.core.timeline import CALENDAR, Timeline
from tprd_cli.encoding.encoding import Encoding, Floats
from tprd_cli.encoding.roles import Roles
from tprd_cli.errors import SettingError
from tprd_cli.wording import quoted

_YEAR = CALENDAR["year"]
DAYS = {
    "s": 1 / 86400,
    "min": 1 / 1440,
    "h": 1 / 24,
    "d": 1.0,
    "w": 7.0,
    "mo": _YEAR / 12,
    "y": _YEAR,
}


def timeline_of(encoding: Encoding, values: Floats, roles: Roles) -> Timeline | None:
    """The input that the user names; or the first date; or, given a period, the only number."""
    kinds = [column.kind for column in encoding.inputs]
    if roles.time is not None:
        at = encoding.number_of(roles.time) - 1
    elif "date" in kinds:
        at = kinds.index("date")
    elif roles.period is None:
        return None
    elif kinds.count("number") == 1:
        at = kinds.index("number")
    else:
        raise SettingError("--period needs to know which column is time: name it with --time.")
    name = quoted(encoding.names[at])
    if encoding.inputs[at].has_labels:
        raise SettingError(f"Column {name} holds labels, so it cannot be the time.")
    period = None if roles.period is None else _period(str(roles.period), name, kinds[at] == "date")
    if period and not 1e-9 < period / np.ptp(values[:, at]) < 1e3:
        raise SettingError(f"--period {roles.period} is out of all proportion to column {name}.")
    if period and np.abs(np.exp(2j * np.pi * values[:, at] / period).mean()) > 0.999:
        raise SettingError(
            f"--period {roles.period} cannot show: every row has the same phase of it."
        )
    return Timeline(int(np.searchsorted(encoding.input_of, at)), kinds[at] == "date", period)


def _period(text: str, name: str, is_date: bool) -> float:
    number, unit = re.split(r"(?=[a-z]*$)", text.strip().lower(), maxsplit=1)
    try:
        length = float(number) * (DAYS[unit] if unit else 1.0)
    except (KeyError, ValueError):
        length = math.nan
    if not 0 < length < math.inf:
        raise SettingError(
            f"--period must be a positive number, for dates with a unit ({', '.join(DAYS)}), "
            f"not {quoted(text)}."
        )
    if unit and not is_date:
        raise SettingError(f"Column {name} holds no dates, so give --period as a plain number.")
    return length

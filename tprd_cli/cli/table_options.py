"""The options that say how a table is written and what its columns mean."""

import csv
import io
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from tprd_cli.cli.options import Decorator
from tprd_cli.encoding.roles import Roles


def _names(context: click.Context, option: click.Parameter, given: tuple[str]) -> list[str]:
    return [name for row in csv.reader(given, skipinitialspace=True) for name in row]


def _encoding(context: click.Context, option: click.Parameter, name: str | None) -> str | None:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError:
        raise click.BadParameter(
            f'"{name}" is no encoding of text; try cp1252 or utf-16.'
        ) from None
    return name


# Each is a field of Roles.
_COLUMNS: dict[str, dict[str, Any]] = {
    "target": {"metavar": "COL", "help": "The column to predict.  [default: the last]"},
    "inputs": {
        "metavar": "COL,...",
        "multiple": True,
        "callback": _names,
        "help": "The columns to predict from.  [default: all the others]",
    },
    "drop": {"metavar": "COL", "multiple": True, "help": "Leave a column out; repeatable."},
    "category": {
        "metavar": "COL",
        "multiple": True,
        "help": "Take a column's cells for labels, as they are written; repeatable.",
    },
}
_STRUCTURE: dict[str, dict[str, Any]] = {
    "group": {
        "metavar": "COL",
        "help": "Subjects, batches or sites: each gets an offset, and is held out whole to score.",
    },
    "error": {"metavar": "COL", "help": "The target's error bars, as standard deviations."},
    "time": {"metavar": "COL", "help": "The column that is time.  [default: the first date]"},
    "period": {
        "metavar": "P",
        "help": "A season's length: 7d, 1y, or a number in the column's units.  [default: found]",
    },
}
_READING: dict[str, dict[str, Any]] = {
    "missing": {
        "metavar": "VALUE",
        "multiple": True,
        "help": "A mark for a missing cell, like -999; repeatable.",
    },
    "header_line": {
        "type": click.IntRange(0, 10**9),
        "metavar": "N",
        "help": "The line with the column names, or 0 for none.  [default: found]",
    },
    "encoding": {
        "metavar": "NAME",
        "callback": _encoding,
        "help": "The text's encoding, like cp1252 or utf-16.  [default: UTF-8]",
    },
}


def _as_roles(fields: dict[str, dict[str, Any]]) -> Decorator:
    """Adds these options to a command, which gets them as one argument, `roles`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**arguments: Any) -> None:
            roles = Roles(**{name: arguments.pop(name) for name in fields})
            command(roles=roles, **arguments)

        for name, settings in reversed(fields.items()):
            click.option(f"--{name.replace('_', '-')}", **settings)(run)
        return run

    return decorate


fitting = _as_roles(_COLUMNS | _STRUCTURE | _READING)
learning = _as_roles(_COLUMNS | _READING)  # for a stream, which has no such structure
reading = _as_roles(_READING)  # for a command whose model knows the columns

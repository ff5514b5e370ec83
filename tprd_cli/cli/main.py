"""The `tprd` command: finds the subcommand, and turns errors into one sentence."""

import io
import os
import sys
from collections import Counter
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from tprd_cli import __version__, notes
from tprd_cli.errors import InputError, SettingError

COMMANDS = (
    *("fit", "predict", "effects", "suggest", "outliers", "compare", "stream"),
    *("tables", "verify", "data"),
)


class _Commands(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"tprd_cli.cli.{cmd_name}"), cmd_name)
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name, command, words = super().resolve_command(ctx, args)
        if command and not isinstance(command, click.Group):
            _refuse_repeats(command, click.Context(command, ctx, name), words)
        return name, command, words

    def main(self, *args: Any, **kwargs: Any) -> Any:
        for name, mode in {"stdin": "r", "stdout": "w", "stderr": "w"}.items():
            if getattr(sys, name) is None:  # Closed by the caller.
                setattr(sys, name, Path(os.devnull).open(mode, encoding="utf-8"))  # noqa: SIM115
        if isinstance(sys.stdout, io.TextIOWrapper):  # The locale's encoding may have no Greek.
            sys.stdout.reconfigure(encoding="utf-8", errors="replace")
        try:
            return super().main(*args, **kwargs)
        except OSError as error:  # Click has dealt with a closed pipe.
            place = f"{error.filename}: " if error.filename else ""
            click.ClickException(f"{place}{error.strerror or error}.").show()
            sys.stdout = None  # Or Python tries again at exit to write what a full disk refused.
            sys.exit(1)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            _reserve_workspace()
            with notes.sent_to(import_module("tprd_cli.cli.options").print_note):
                return super().invoke(ctx)
        except SettingError as error:
            raise click.UsageError(str(error)) from error
        except InputError as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException("This job needs more memory than is free.") from error


def _refuse_repeats(command: click.Command, context: click.Context, words: list[str]) -> None:
    """Click would keep the last value of an option without a word."""
    given: list[click.Parameter] = []
    with suppress(click.UsageError):  # The real parse reports it.
        given = command.make_parser(context).parse_args(list(words))[2]
    for option, count in Counter(given).items():
        if (
            count > 1
            and isinstance(option, click.Option)
            and not (option.multiple or option.is_flag)
        ):
            raise click.UsageError(f"{option.opts[0]} is given {count} times; choose one.", context)


def _reserve_workspace() -> None:
    """OpenBLAS allocates on first use, and hangs if a table has taken the memory by then."""
    import numpy as np
    import scipy.linalg

    for library in (np.linalg, scipy.linalg):  # Each has its own copy.
        library.cholesky(np.eye(2))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="tprd")
def main() -> None:
    """Gaussian and Student-t process regression for tables.

    \b
    Examples:
      tprd fit runs.csv --target yield --drop date --save runs.tprd
      tprd predict runs.tprd planned.csv
      tprd tables
    """

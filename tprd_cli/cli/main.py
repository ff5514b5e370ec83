"""The `tprd` command: finds the subcommand, and turns errors into one sentence."""

from importlib import import_module
from typing import Any

import click

from tprd_cli import __version__
from tprd_cli.errors import InputError, SettingError

COMMANDS = ("fit", "predict", "outliers", "compare", "stream", "tables", "verify", "data")


class _Commands(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"tprd_cli.cli.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SettingError as error:
            raise click.UsageError(str(error)) from error
        except InputError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise  # Click ends quietly on a closed pipe.
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}.") from error
        except MemoryError as error:
            raise click.ClickException("This job needs more memory than is free.") from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="tprd")
def main() -> None:
    """Gaussian and Student-t process regression for tables.

    \b
    Examples:
      tprd fit runs.csv --target yield --save runs.tprd
      tprd predict runs.tprd planned.csv
      tprd tables
    """

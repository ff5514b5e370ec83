"""`tprd data`: list, download and import the paper's data sets."""

from collections.abc import Callable, Sequence
from pathlib import Path

import click

from tprd_cli.core.arrays import Array
from tprd_cli.datasets import loading
from tprd_cli.datasets.catalogue import PAPER_SETS, is_bundled
from tprd_cli.errors import InputError
from tprd_cli.report.formats import ResultTable


@click.group()
def data() -> None:
    """List, download or import the paper's seven UCI data sets.

    Copies are kept in TPRD_DATA_DIR, by default your cache folder. TPRD_OFFLINE=1 forbids
    downloads.

    \b
    Examples:
      tprd data list
      tprd data fetch stock yacht
      tprd data import Downloads
    """


@data.command("list")
def list_sets() -> None:
    """Show each set, and whether there is a good copy on this machine.

    \b
    Example:
      tprd data list
    """
    rows: list[list[str | int]] = [
        [name, entry.id, entry.rows, len(entry.columns) - 1, entry.file, _status(name)]
        for name, entry in PAPER_SETS.items()
    ]
    header = ["Name", "UCI id", "Rows", "Inputs", "UCI's file", "Status"]
    click.echo(
        ResultTable(header, rows, note=f"Data folder: {loading.data_folder()}").text(), nl=False
    )


@data.command()
@click.argument("names", nargs=-1, type=click.Choice(list(PAPER_SETS)), metavar="[NAME]...")
def fetch(names: tuple[str, ...]) -> None:
    """Download sets from UCI, check their values and keep them.

    Without a name, it gets those that are not on this machine yet.

    \b
    Examples:
      tprd data fetch
      tprd data fetch servo
    """
    wanted = names or [name for name in PAPER_SETS if _status(name) not in ("bundled", "checked")]
    _keep_each(wanted, loading.fetch)
    if not wanted:
        click.echo("All seven sets are on this machine.")


@data.command("import")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def import_sets(folder: Path) -> None:
    """Check and keep UCI's own files from FOLDER, under the names that UCI gives them.

    \b
    Example:
      tprd data import Downloads
    """
    paths = {name: folder / entry.file for name, entry in PAPER_SETS.items()}
    found = [name for name, path in paths.items() if path.is_file()]
    if not found:
        expected = ", ".join(path.name for path in paths.values())
        raise InputError(f"{folder} has none of UCI's files: {expected}.")
    _keep_each(found, lambda name: loading.read_copy(name, paths[name]))


def _keep_each(names: Sequence[str], get: Callable[[str], Array]) -> None:
    """One set that fails does not hold up the others."""
    problems = []
    for name in names:
        try:
            click.echo(f"{name}: checked, and kept as {loading.keep(name, get(name))}")
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))


def _status(name: str) -> str:
    if is_bundled(name):
        return "bundled"
    if not (path := loading.local_copy(name)):
        return "not downloaded"
    try:
        loading.read_copy(name, path)
    except InputError:
        return f"{path.name} is damaged"
    return "checked"

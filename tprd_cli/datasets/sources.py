"""What a command's DATA names: a file, standard input, or a built-in set."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tprd_cli.datasets.catalogue import NAMES, is_bundled, packaged
from tprd_cli.errors import InputError
from tprd_cli.notes import note
from tprd_cli.reading.frames import as_table
from tprd_cli.reading.layout import Hints
from tprd_cli.reading.reader import read_batches, read_table
from tprd_cli.reading.table import Table


def is_built_in(data: str) -> bool:
    """A file of the same name wins."""
    return data in NAMES and not Path(data).is_file()


def open_batches(data: str, size: int | None = None, hints: Hints = Hints()) -> Iterator[Table]:
    """As `read_batches`."""
    if is_built_in(data) and not is_bundled(data):
        table = _downloaded(data)
        step = size or len(table)
        return (table.take(slice(i, i + step)) for i in range(0, len(table), step))
    return read_batches(_path(data), size, hints, name=data if is_built_in(data) else "")


def read_whole(data: str, hints: Hints = Hints()) -> Table:
    if is_built_in(data) and not is_bundled(data):
        return _downloaded(data)
    table = read_table(_path(data), hints, name=data if is_built_in(data) else "")
    if not table.origin.has_header:
        note(f'{table.origin.name} has no header, so its columns are "column 1" and so on.')
    return table


def _downloaded(name: str) -> Table:
    """Its rows are numbered as in a CSV file with a header."""
    from tprd_cli.datasets.loading import load_frame

    table = as_table(load_frame(name), name=name)
    return replace(table, frame=table.frame.set_axis(table.frame.index + 2))


def _path(data: str) -> str | Path:
    if is_built_in(data):
        return packaged(f"data/{data}.csv")
    if data != "-" and not Path(data).exists():
        raise InputError(f"{data} is neither a file nor a built-in set ({', '.join(NAMES)}).")
    return data

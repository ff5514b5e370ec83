"""What a command's DATA names: a file, standard input, or a built-in set."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from tprd_cli.datasets.catalogue import NAMES, is_bundled, packaged
from tprd_cli.errors import InputError
from tprd_cli.notes import note
from tprd_cli.reading.frames import as_table
from tprd_cli.reading.reader import read_batches
from tprd_cli.reading.table import Table, concatenate


def is_built_in(data: str) -> bool:
    """A file of the same name wins."""
    return data in NAMES and not Path(data).is_file()


def open_batches(
    data: str, size: int | None = None, *, expected: Collection[str] = ()
) -> Iterator[Table]:
    """As `read_batches`. A built-in set's rows are numbered as in a CSV file with a header."""
    if is_built_in(data) and not is_bundled(data):
        from tprd_cli.datasets.loading import load_frame

        table = as_table(load_frame(data), name=data)
        table = replace(table, lines=table.lines + 2)
        step = size or len(table)
        return (table.take(slice(i, i + step)) for i in range(0, len(table), step))
    if is_built_in(data):
        return read_batches(packaged(f"data/{data}.csv"), size, name=data)
    if data != "-" and not Path(data).exists():
        raise InputError(f"{data} is neither a file nor a built-in set ({', '.join(NAMES)}).")
    return read_batches(data, size, expected=expected)


def read_whole(data: str, expected: Collection[str] = ()) -> Table:
    table = concatenate(open_batches(data, expected=expected))
    if not table.origin.has_header:
        note(f'{table.origin.name} has no header, so its columns are "column 1" and so on.')
    return table

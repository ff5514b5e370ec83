"""What a command's DATA names: a file, standard input, or a built-in set."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from tprd_cli.errors import InputError
from tprd_cli.io.catalogue import NAMES, is_bundled, packaged
from tprd_cli.io.frames import as_table
from tprd_cli.io.reader import read_batches
from tprd_cli.io.table import Note, Table, concatenate
from tprd_cli.io.training import Training, prepare


def is_built_in(data: str) -> bool:
    """A file of the same name wins."""
    return data in NAMES and not Path(data).is_file()


def open_batches(
    data: str, size: int | None = None, *, expected: Collection[str] = (), note: Note
) -> Iterator[Table]:
    """As `read_batches`. A built-in set's rows are numbered as in a CSV file with a header."""
    if is_built_in(data) and not is_bundled(data):
        from tprd_cli.io.datasets import load_frame

        table = as_table(load_frame(data), name=data)
        table = replace(table, lines=table.lines + 2)
        step = size or len(table)
        return (table.take(slice(i, i + step)) for i in range(0, len(table), step))
    if is_built_in(data):
        return read_batches(packaged(f"data/{data}.csv"), size, name=data)
    if data != "-" and not Path(data).exists():
        raise InputError(f"{data} is neither a file nor a built-in set ({', '.join(NAMES)}).")
    return read_batches(data, size, expected=expected, note=note)


def read_training(
    data: str, target: str | None, drop: Collection[str], note: Note, *, graded: bool = False
) -> Training:
    """All of DATA, encoded. `note` hears of everything that was left out."""
    expected = [*drop, *filter(None, [target])]
    table = concatenate(open_batches(data, expected=expected, note=note))
    if not table.origin.has_header:
        note(f'{table.origin.name} has no header, so its columns are "column 1" and so on.')
    training = prepare(table, target, drop, graded=graded)
    for sentence in training.notes:
        note(sentence)
    return training

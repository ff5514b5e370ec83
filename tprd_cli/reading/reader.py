"""The one reader of users' tables: text files, pipes and workbooks, batch by batch."""

import csv
import io
import os
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from tprd_cli.errors import InputError
from tprd_cli.notes import note
from tprd_cli.reading.cells import is_value
from tprd_cli.reading.layout import Row, find_layout, find_separator, split, without_totals
from tprd_cli.reading.table import (
    Origin,
    Table,
    check_size,
    column_names,
    concatenate,
    counted,
    listed,
)
from tprd_cli.reading.workbooks import WORKBOOKS, sheet_rows

_HEAD = 200  # lines that show the layout
_BATCH_CELLS = 100_000


def read_table(path: str | os.PathLike[str], *, expected: Collection[str] = ()) -> Table:
    return concatenate(read_batches(path, expected=expected))


def read_batches(
    path: str | os.PathLike[str],
    size: int | None = None,
    *,
    expected: Collection[str] = (),
    name: str | None = None,
) -> Iterator[Table]:
    """At least one batch, each of `size` rows but the last. The path "-" is standard input.

    `expected` are column names that help to find the header.
    """
    origin = Origin(name or ("standard input" if path == "-" else str(path)))
    is_file = path != "-" and Path(path).is_file()
    if is_file:
        origin.reread = partial(read_batches, path, expected=expected)
    # A slow pipe must not keep its first batch waiting.
    look_ahead = _HEAD if is_file or size is None else min(_HEAD, max(size + 1, 6))

    with ExitStack() as stack:
        if Path(path).suffix.lower() in WORKBOOKS:
            rows = sheet_rows(path, expected)
        else:
            binary = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
            text = io.TextIOWrapper(binary, encoding="utf-8-sig", newline="")
            stack.callback(lambda: text.closed or text.detach())
            rows = _text_rows(text, origin, look_ahead)
            if is_file:
                origin.count_lines = partial(_count_lines, Path(path))
        rows = (row for row in rows if "".join(row[1]).strip())
        yield from _batches(rows, origin, size, look_ahead, expected)


def _count_lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(chunk.count(b"\n") for chunk in iter(partial(file.read, 1 << 20), b""))


def _text_rows(text: Iterator[str], origin: Origin, look_ahead: int) -> Iterator[Row]:
    line = 1
    try:
        head = list(islice(text, look_ahead))
        origin.separator = find_separator(head)
        reader = split(chain(head, text), origin.separator)
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except UnicodeDecodeError:
        raise InputError(f"{origin.name} is not UTF-8 text; save it as CSV in UTF-8.") from None
    except csv.Error as error:
        raise InputError(
            f"{origin.name}, line {line}: cannot be split into cells ({error}); "
            "check its quotation marks."
        ) from None


def _batches(
    rows: Iterator[Row],
    origin: Origin,
    size: int | None,
    look_ahead: int,
    expected: Collection[str],
) -> Iterator[Table]:
    head = list(islice(rows, look_ahead))
    if not head:
        raise InputError(f"{origin.name} is empty.")
    layout = find_layout(head, expected)
    check_size(origin.name, len(head), layout.width)
    origin.has_header = layout.header is not None
    names = column_names(layout.header or [""] * layout.width)
    if layout.skipped:
        lines = f"line{'s' * (len(layout.skipped) > 1)} {listed(layout.skipped)}"
        note(f"Skipped {lines} of {origin.name}: text above the data.")
    if any(map(is_value, layout.header or ())):
        line = head[layout.start - 1][0]
        note(f"Numbers are among the column names of {origin.name}; data follow line {line}.")

    data = _aligned(chain(head[layout.start :], rows), origin, len(names))
    data = without_totals(data)
    size = size or _BATCH_CELLS // len(names)
    batch = _collect(islice(data, size), origin, names)
    if not len(batch):
        raise InputError(f"{origin.name} has no rows of data.")
    while len(batch):
        yield batch
        batch = _collect(islice(data, size), origin, names)


def _collect(rows: Iterable[Row], origin: Origin, names: list[str]) -> Table:
    lines: list[int] = []
    cells: list[str] = []  # Flat: a list per row would keep the garbage collector busy.
    for line, row in rows:
        lines.append(line)
        cells += row
    columns = np.array(cells, dtype=object).reshape(-1, len(names)).T
    return Table(origin, names, list(columns), np.array(lines))


def _aligned(rows: Iterable[Row], origin: Origin, width: int) -> Iterator[Row]:
    """Rows of one width, without comments. A row that ends early has empty last cells."""
    for row in rows:
        line, cells = row
        if len(cells) == width:
            yield row
        elif cells[0].startswith(("#", "```")) and (len(cells) == 1 or cells[0][1:2] in ("", " ")):
            continue
        # Where spaces separate cells, nothing shows which cell of a short row is absent.
        elif "".join(cells[width:]).strip() or (origin.separator == " " and len(cells) < width):
            raise InputError(
                f"{origin.name}, line {line}: {counted(len(cells), 'cell')} in a table of "
                f"{counted(width, 'column')}; look for a stray or missing separator."
            )
        else:
            yield line, (cells + [""] * width)[:width]

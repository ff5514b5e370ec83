"""The one reader of users' tables: text files, pipes and workbooks, batch by batch."""

import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tprd_cli.errors import InputError
from tprd_cli.notes import note
from tprd_cli.reading.cells import as_text
from tprd_cli.reading.layout import Hints, Layout, Row, is_value
from tprd_cli.reading.numbers import plain_numbers
from tprd_cli.reading.rows import aligned, note_skipped, text_rows
from tprd_cli.reading.summaries import without_last_total, without_summaries
from tprd_cli.reading.table import Origin, Table, check_size, column_names, concatenate
from tprd_cli.reading.workbooks import WORKBOOKS, read_sheet

_HEAD = 1000  # lines that show the layout
_PIPE_HEAD = 100  # the same for a stream, which waits for that many rows anyway
_BATCH_CELLS = 100_000


def read_table(path: str | Path, hints: Hints = Hints(), name: str = "") -> Table:
    """Numbers are parsed batch by batch, because their text takes eight times the memory."""
    parts, rows = list[Table](), 0
    for batch in read_batches(path, None, hints, name):
        foreseen, rows = 0, rows + len(batch)
        if len(parts) == 1 and batch.origin.separator and Path(path).is_file():
            with Path(path).open("rb") as file:
                foreseen = sum(1 for _ in file) - int(parts[0].lines[0]) + 1
        check_size(batch.origin.name, max(rows, foreseen), len(batch.names))
        columns, labels = dict[str, Any](batch.frame), set(map(batch.index, hints.categories))
        for j, key in enumerate(batch.names):
            if j not in labels and (values := plain_numbers(batch, j)) is not None:
                columns[key] = values
        parts.append(Table(batch.origin, pd.DataFrame(columns, batch.frame.index)))
    return concatenate(parts)


def read_batches(
    path: str | Path, size: int | None = None, hints: Hints = Hints(), name: str = ""
) -> Iterator[Table]:
    """At least one batch, each of `size` rows but the last. The path "-" is standard input."""
    origin = Origin(name or ("standard input" if path == "-" else str(path)))
    if is_file := path != "-" and Path(path).is_file():
        origin.reread = partial(read_batches, path, hints=hints)
    first = hints.header_line or 1
    if Path(path).suffix.lower() in WORKBOOKS:
        sheet = read_sheet(Path(path), hints.names).loc[first:]
        texts = ((line, list(map(as_text, cells))) for line, *cells in sheet.itertuples())
        for batch in _batches(texts, _HEAD, origin, size, hints):
            typed = sheet.loc[batch.lines].iloc[:, : len(batch.names)]
            yield Table(origin, typed.set_axis(batch.names, axis=1))
        return
    # A slow pipe must not keep its first batch waiting.
    origin.is_live = not is_file and size is not None
    look_ahead = min(_HEAD, max(size or 0, _PIPE_HEAD) + 1) if origin.is_live else _HEAD
    with ExitStack() as stack:
        binary = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
        text = io.TextIOWrapper(binary, hints.encoding or "utf-8", newline="")
        stack.callback(lambda: text.closed or text.detach())
        try:
            lines = islice(text, first - 1, first - 1 + look_ahead)
            head = [line.removeprefix("\N{BYTE ORDER MARK}") for line in lines]
            rows = text_rows(head, text, origin, first)
            yield from _batches(rows, look_ahead, origin, size, hints)
        except UnicodeError:
            advice = "name its encoding, such as --encoding cp1252 or --encoding utf-16"
            raise InputError(f"{origin.name} is not {text.encoding} text; {advice}.") from None


def _batches(
    rows: Iterator[Row], look_ahead: int, origin: Origin, size: int | None, hints: Hints
) -> Iterator[Table]:
    head = list(islice(rows, look_ahead))
    filled = [row for row in head if "".join(row[1]).strip()]
    if hints.header_line and (not filled or filled[0][0] != hints.header_line):
        raise InputError(f"{origin.name} has no names on line {hints.header_line}.")
    if not filled:
        raise InputError(f"{origin.name} {'needs --header-line' if any(rows) else 'is empty'}.")
    layout = Layout(filled, hints, origin.separator)
    check_size(origin.name, len(filled), layout.width)
    header = (layout.header or [""] * layout.width)[: layout.width]
    origin.has_header = bool(layout.header)
    origin.has_row_names = origin.has_header and header[0].strip() in ("", "Unnamed: 0")
    line = layout.header_line
    note_skipped([n for n in layout.above if n != line], origin, "text above the data")
    if any(map(is_value, header)) and not hints.header_line:
        note(f"Took line {line} of {origin.name} for names; if it is data, give --header-line 0.")

    end = max(layout.above, default=0)
    data = aligned(chain((r for r in head if r[0] > end), rows), layout, origin, hints.every_row)
    if not hints.every_row:
        data = without_summaries(data, layout, origin)
        data = data if origin.is_live else without_last_total(data, layout.width, origin)
    size, names = size or max(1000, _BATCH_CELLS // layout.width), column_names(header)
    if not len(frame := _frame(islice(data, size), names)):
        raise InputError(f"{origin.name} has no rows of data.")
    while len(frame):
        yield Table(origin, frame)
        frame = _frame(islice(data, size), names)


def _frame(rows: Iterable[Row], names: list[str]) -> pd.DataFrame:
    lines, cells = list[int](), list[str]()  # A list per row would keep the garbage collector busy.
    for line, row in rows:
        lines.append(line)
        cells += row
    matrix = np.fromiter(cells, object, len(cells)).reshape(-1, len(names))
    return pd.DataFrame(matrix, np.array(lines, dtype=int), names, dtype=object, copy=False)

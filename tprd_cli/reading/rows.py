"""Cuts lines into rows of cells, and keeps the rows that are data."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from tprd_cli.errors import InputError
from tprd_cli.notes import note
from tprd_cli.reading.cells import COMMENT_MARKS
from tprd_cli.reading.layout import COMMENT, Layout, Row, is_value
from tprd_cli.reading.table import Origin
from tprd_cli.wording import counted, listed


def text_rows(head: list[str], rest: Iterable[str], origin: Origin, first: int) -> Iterator[Row]:
    """The lines of `head`, numbered from `first`, show the separator."""
    line = first
    try:
        lines = [text for text in head if text.strip() and not COMMENT.match(text)] or head
        origin.separator = max("\t;,| ", key=lambda separator: _regularity(lines, separator))
        reader = _split(chain(head, rest), origin.separator, strict=True)
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        problem = f"cannot be split into cells ({error}); check its quotation marks"
        raise InputError(f"{origin.name}, line {line}: {problem}, or give --header-line.") from None


def _split(lines: Iterable[str], separator: str, *, strict: bool = False) -> Any:
    """A `csv.reader`. A space as the separator means any run of spaces and tabs."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    else:  # The csv module takes spaces before a quoted cell, but not after one.
        padding = re.compile(rf'" +(?=[{separator}\r\n]|$)')
        lines = (padding.sub('"', line) if '" ' in line else line for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _regularity(lines: list[str], separator: str) -> tuple[float, bool]:
    """The share of rows of one width, plus the share of numbers among the last rows' cells."""
    rows = list(_split(lines, separator))
    # A tab that cuts nothing stands for a single column, which may have commas or spaces.
    is_single = separator == "\t" and all(is_value(x) for x in lines if re.search("[\t;,|]", x))
    widths = Counter(len(row) for row in rows if len(row) > 1 or is_single)
    cells = [cell for row in rows[len(rows) // 2 :][-10:] for cell in row[:100] if cell.strip()]
    # A cell that another separator would cut counts as that many.
    pieces = sum(1 if is_value(cell) else len(re.split("[\t;,|]", cell)) for cell in cells)
    share = sum(map(is_value, cells)) / max(1, pieces)
    return max(widths.values()) / len(rows) + share if widths else 0, not is_single


def aligned(rows: Iterable[Row], layout: Layout, origin: Origin, every_row: bool) -> Iterator[Row]:
    """Rows of one width, without comments. A row that ends early has empty last cells."""
    width, comments = layout.width, []
    unusual = " " + "".join(COMMENT_MARKS)  # how a blank row or a comment may start
    for row in rows:
        line, cells = row
        if len(cells) == width and cells[0][:1] not in unusual:
            yield row
        elif not "".join(cells).strip() and not (every_row and (len(cells) > 1 or width == 1)):
            continue
        elif cells and layout.is_comment(cells) and not (every_row and _could_be_row(cells, width)):
            comments.append(line)
        # Where spaces separate cells, nothing shows which cell of a short row is absent.
        elif "".join(cells[width:]).strip() or (origin.separator == " " and 0 < len(cells) < width):
            misfit = f"{counted(len(cells), 'cell')} in a table of {counted(width, 'column')}"
            advice = "look for a stray or missing separator, or give --header-line"
            raise InputError(f"{origin.name}, line {line}: {misfit}; {advice}.")
        else:
            yield line, (cells + [""] * width)[:width]
    note_skipped(comments, origin, "commented out")


def _could_be_row(cells: list[str], width: int) -> bool:
    return min(2, width) <= len(cells) <= width and cells[0] != "#"


def note_skipped(lines: Sequence[int], origin: Origin, reason: str) -> None:
    if lines:
        note(f"Skipped line{'s' * (len(lines) > 1)} {listed(lines)} of {origin.name}: {reason}.")

"""Cuts lines into rows of cells, and keeps the rows that are data."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from math import isclose
from typing import Any

from tprd_cli.errors import InputError
from tprd_cli.notes import note
from tprd_cli.reading.layout import COMMENT, Layout, Row, is_value
from tprd_cli.reading.numbers import values_of
from tprd_cli.reading.table import Origin
from tprd_cli.wording import counted, listed

_SUMMARIES = "Total,Totals,Subtotal,Grand Total,Sum,Mean,Average,Avg,Median,Min,Max,Count,SD,Std"
_SUMMARY_LABELS = frozenset(
    spelling + colon
    for word in [*_SUMMARIES.split(","), "Std Dev", "StDev", "Standard Deviation"]
    for spelling in (word, word.lower(), word.upper(), word.capitalize())
    for colon in ("", ":")
)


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
    share = sum(map(is_value, cells)) / max(1, len(cells))
    return max(widths.values()) / len(rows) + share if widths else 0, not is_single


def aligned(rows: Iterable[Row], layout: Layout, origin: Origin, every_row: bool) -> Iterator[Row]:
    """Rows of one width, without comments. A row that ends early has empty last cells."""
    width, comments = layout.width, []
    for row in rows:
        line, cells = row
        if len(cells) == width and cells[0][:1] not in "# `":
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


def without_summaries(rows: Iterable[Row], width: int, origin: Origin) -> Iterator[Row]:
    """Drops totals of the rows above, and closing rows whose label no row of data has."""
    labels, held, totals = set(_SUMMARY_LABELS), dict[str, Row](), []
    above, room = list[list[str]](), 100_000 // width  # the rows since the last total
    for row in rows:
        line, cells = row
        if not labels.isdisjoint(cells) or "otal" in cells[0]:
            label = next((cell for cell in cells if cell in labels), "")
            if (
                not held
                and re.search("(?i)total|sum", label or cells[0])
                and _adds_up(cells, above)
            ):
                totals.append(line)
                continue
            if label and held.setdefault(label, row) is row:
                continue
        if held:
            labels.difference_update(held)
            yield from held.values()
            held.clear()
        if len(above) < room:
            above.append(cells)
        yield row
    if len(held) == 1 and re.match("(?i)min|max|count", min(held)):
        yield held.popitem()[1]  # Alone, such a label may be a name or a setting.
    note_skipped(totals + [line for line, _ in held.values()], origin, "a summary of other rows")


def _adds_up(total: list[str], above: list[list[str]]) -> bool:
    """Whether some cell is the sum of its column, but for rounding. It uses up `above`."""
    columns = [
        list(filter(None, map(values_of, cells))) for cells in zip(*above, total, strict=True)
    ]
    above.clear()
    parts = ([values[mark] for values in column] for column in columns for mark in (0, -1))
    return any(sum(map(bool, x)) > 2 and isclose(sum(x[:-1]), x[-1], rel_tol=0.002) for x in parts)


def note_skipped(lines: Sequence[int], origin: Origin, reason: str) -> None:
    if lines:
        note(f"Skipped line{'s' * (len(lines) > 1)} {listed(lines)} of {origin.name}: {reason}.")

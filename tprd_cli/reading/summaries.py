"""Tells totals, means and remarks from the rows of data above them."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from math import isclose

from tprd_cli.notes import note
from tprd_cli.reading.layout import Layout, Row, is_value
from tprd_cli.reading.numbers import values_of
from tprd_cli.reading.rows import note_skipped
from tprd_cli.reading.table import Origin
from tprd_cli.wording import listed

_MEMORY = 100_000  # cells that are kept for checking a total, so that a stream's memory is bounded
_ROUNDING = 0.002  # A spreadsheet adds up more digits than it exports.

_WORDS = (
    "Total,Totals,Subtotal,Grand Total,Sum,All,Mean,Average,Avg,Median,Min,Minimum,Max,Maximum,"
    "Count,N,SD,Std,Std Dev,Std. Dev,StDev,StdDev,Standard Deviation,Variance,SE,SEM,CV,RSD"
)
# Every cell is looked up, and a set does that many times faster than an expression.
_LABELS = frozenset(
    spelling + end
    for word in _WORDS.split(",")
    for spelling in (word, word.lower(), word.upper(), word.capitalize())
    for end in ("", ":", ".", " ", ": ")
)
# One of these is a footer even alone. The others may well be names, settings or directions.
_SURE = re.compile("(?i).*total|sum|mean|median|avg|(?P<also_a_level>average|all)")


def without_summaries(rows: Iterable[Row], layout: Layout, origin: Origin) -> Iterator[Row]:
    """Drops remarks, totals of the rows above, and a footer: closing rows with summary labels.

    Rows that may be the footer are held back until the rows after them tell.
    """
    labels, held, found = set(_LABELS), list[Row](), dict[str, int]()  # found: label and column
    above = list[str]()  # the cells since the last total
    totals, remarks = list[int](), list[int]()
    for row in rows:
        line, cells = row
        if not cells[-1] and _is_remark(*cells):
            remarks.append(line)
            continue
        if held or not labels.isdisjoint(cells) or "otal" in cells[0]:
            label = next((cell for cell in cells if cell in labels), "")
            if re.search("(?i)total|sum", label or cells[0]):
                columns, above = _columns(above + cells, len(cells)), []
                if _is_subtotal(columns):
                    totals.append(line)
                    continue
            if label and label not in found:
                found[label] = cells.index(label)
                held.append(row)
                continue
            # Each known label vouches for one row with an unknown one, like "25%" or "Bias".
            if not label and len(held) < 2 * len(found) and _is_new(cells, found, above):
                held.append(row)
                continue
            is_doubtful = len(found) > 1 and _is_sure(found, layout)
            yield from _as_data(held, origin) if is_doubtful else held
            above += [cell for _, kept in held for cell in kept]
            labels.difference_update(found)
            held, found = [], {}
        if len(above) < _MEMORY:
            above += cells
        yield row
    if held and not _is_footer(held, found, layout):
        yield from _as_data(held, origin)
        held = []
    note_skipped(totals + [line for line, _ in held], origin, "a summary of other rows")
    note_skipped(remarks, origin, "text without data")


def _is_remark(first: str, *others: str) -> bool:
    """A single word or a value is rather a row with gaps."""
    return not (any(others) or first.isalnum() or is_value(first))


def _is_new(cells: list[str], found: dict[str, int], above: list[str]) -> bool:
    j = min(found.values())
    return ("%" in cells[j] or not is_value(cells[j])) and cells[j] not in above[j :: len(cells)]


def _is_footer(held: list[Row], found: dict[str, int], layout: Layout) -> bool:
    """It takes two signs, and one more if some labels are unknown."""
    unknown, rows_above = len(held) - len(found), held[0][0] - layout.header_line - 1
    return len(found) + _is_sure(found, layout) >= 2 + bool(unknown) and unknown <= rows_above


def _is_sure(found: dict[str, int], layout: Layout) -> bool:
    matches = ((_SURE.match(label), j in layout.declared) for label, j in found.items())
    return any(m and not (m["also_a_level"] and is_declared) for m, is_declared in matches)


def _as_data(held: list[Row], origin: Origin) -> list[Row]:
    lines = f"line{'s' * (len(held) > 1)} {listed(line for line, _ in held)}"
    note(f"Took {lines} of {origin.name} for data; delete any row that summarises others.")
    return held


def without_last_total(rows: Iterator[Row], width: int, origin: Origin) -> Iterator[Row]:
    """Drops a last row that adds up the others, whatever its label. It reads one row ahead."""

    def opening() -> Iterator[Row]:
        last, seen = list[Row](), list[str]()
        for row in rows:
            yield from last
            last = [row]
            seen += row[1]
            if len(seen) > _MEMORY:
                break
        if last and len(seen) <= _MEMORY and _is_total(_columns(seen, width)):
            note_skipped([last.pop()[0]], origin, "the sum of the rows above")
        yield from last

    return chain(opening(), rows)


def _columns(cells: list[str], width: int) -> list[list[str]]:
    """Rows are kept end to end, as a list for each would keep the garbage collector busy."""
    return [cells[j::width] for j in range(width)]


def _is_subtotal(columns: list[list[str]]) -> bool:
    """One sum of several numbers tells. A single row's total is its copy, as in "Fair Total"."""
    if len(columns[0]) == 2 and columns[0][1].startswith(f"{columns[0][0]} "):
        return all(total in (cell, "") for cell, total in columns[1:])
    return any(_adds_up(cells, least=3) for cells in columns)


def _is_total(columns: list[list[str]]) -> bool:
    """Its numbers add up, its words are new, and it dwarfs the rest: 1, 2, 3 is no total."""
    columns = [cells for cells in columns if cells[-1].strip()]
    return any(map(_dwarfs, columns)) and all(
        _adds_up(cells) if is_value(cells[-1]) else cells.count(cells[-1]) == 1 for cells in columns
    )


def _dwarfs(cells: list[str]) -> bool:
    parts = (abs(value) for cell in cells[:-1] for value in values_of(cell)[:1])
    return any(all(2 * part < abs(total) for part in parts) for total in values_of(cells[-1])[:1])


def _adds_up(cells: list[str], least: int = 0) -> bool:
    """Whether the last number is the sum of the others. At `least` so many must not be zero."""
    readings = list(filter(None, map(values_of, cells)))
    by_mark = ([values[mark] for values in readings] for mark in (0, -1))
    columns = (x for x in by_mark if x and sum(map(bool, x)) >= least)
    return any(isclose(sum(x[:-1]), x[-1], rel_tol=_ROUNDING) for x in columns)

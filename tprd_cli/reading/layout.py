"""Where the table is in a file: its separator, its header, and rows that are not data."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import Any

from tprd_cli.notes import note
from tprd_cli.reading.cells import canonical, is_missing, is_value, quoted

Row = tuple[int, list[str]]  # a line number and its cells

_UNIT = re.compile(r"[(\[].*[)\]]|.*[°%/µ²³].*|[kmcn]?[gmsl]|[kM]?(?:Pa|Hz|[JNVW])|min|[hK]")
_SUMMARY_LABELS = frozenset(
    spelling + colon
    for word in ("Total", "Totals", "Grand Total", "Sum", "Mean", "Average", "Median", "SD")
    for spelling in (word, word.lower(), word.upper(), word.capitalize())
    for colon in ("", ":")
)


def split(lines: Iterable[str], separator: str, *, strict: bool = True) -> Any:
    """A `csv.reader`. A space as the separator means any run of spaces and tabs."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    else:  # The csv module takes spaces before a quoted cell, but not after one.
        padding = re.compile(rf'" +(?=[{separator}\r\n]|$)')
        lines = (padding.sub('"', line) if '" ' in line else line for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def find_separator(head: Sequence[str]) -> str:
    """The one that cuts the lines into the most regular rows with the most numbers."""
    lines = [line for line in head if line.strip()]

    def score(separator: str) -> float:
        rows = list(split(lines, separator, strict=False))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return regularity(rows, max(widths.values())) if widths else 0

    def regularity(rows: list[list[str]], regular: int) -> float:
        cells = [cell for row in rows[len(rows) // 2 :][-10:] for cell in row if cell.strip()]
        return regular / len(rows) + sum(map(is_value, cells)) / max(1, len(cells))

    scores = {separator: score(separator) for separator in "\t;,| "}
    best = max(scores, key=scores.__getitem__)
    # One column of decimal commas or of times: a tab cuts nothing.
    uncut = all(is_value(line) for line in lines if re.search("[\t;,|]", line))
    if lines and uncut and regularity([[line] for line in lines], len(lines)) > scores[best]:
        return "\t"
    return best


@dataclass(frozen=True)
class Layout:
    header: list[str] | None
    width: int
    start: int  # how many rows precede the data
    skipped: list[int]  # the lines among them that are not the header


def find_layout(head: Sequence[Row], expected: Collection[str] = ()) -> Layout:
    """Reads the first rows, none of them blank. `expected` names help to spot the header."""
    rows = [cells for _, cells in head]
    width = Counter(len(row) for row in reversed(rows[len(rows) // 2 :])).most_common(1)[0][0]
    numeric = _numeric_columns(rows, width)

    def values(row: list[str]) -> int:
        return sum(is_value(row[j]) for j in numeric if j < len(row))

    def words(row: list[str]) -> int:
        return sum(not is_value(row[j]) and not is_missing(row[j]) for j in numeric if j < len(row))

    def precedes_data(row: list[str]) -> bool:
        return words(row) > 0 or values(row) == 0 or len(row) <= width / 2

    top = list(takewhile(precedes_data, rows))
    wanted = set(map(canonical, expected))

    def merit(row: list[str]) -> tuple[float, ...]:
        names = {canonical(cell) for cell in row} - {""}
        remark = row[0].startswith("#") or row[0].rstrip().endswith(":")
        fits = abs(len(row) - width) <= 1
        labels = sum(not is_value(name) for name in names) if values(row) else len(names)
        return fits, len(names & wanted), min(labels, width), not remark

    at = max(range(len(top)), key=lambda i: merit(top[i]), default=None)
    if at is None or _is_title(top[at], rows[len(top) :], width):
        at = len(top)
        if not _counts_columns(rows[at], rows[at + 1 :]):
            return Layout(None, _used_width(rows[at:]), at, _lines(head[:at]))

    header, start = _tidy(rows[at], width), at + 1
    if start < len(top) < len(rows) and _is_units(rows[start], numeric):
        start += 1
    width = min(len(header), _used_width([header, *rows[start:]]))
    return Layout(header[:width], width, start, _lines([*head[:at], *head[at + 1 : start]]))


def without_totals(rows: Iterable[Row]) -> Iterator[Row]:
    """Drops closing rows labelled Total, Mean and so on, unless data rows use that label."""
    labels = set(_SUMMARY_LABELS)
    held: dict[str, Row] = {}
    for row in rows:
        if not held and labels.isdisjoint(row[1]):
            yield row
            continue
        label = next((cell for cell in row[1] if cell in labels), None)
        if label is None or label in held:
            labels.difference_update(held)
            yield from held.values()
            yield row
            held.clear()
        else:
            held[label] = row
    for label, (line, _) in held.items():
        note(f"Left out line {line}, a summary row labelled {quoted(label)}.")


def _numeric_columns(rows: list[list[str]], width: int) -> list[int]:
    """Those that mostly hold numbers or dates, judged by the later rows."""
    sample = rows[len(rows) // 2 :][-20:]
    cells = [[r[j] for r in sample if j < len(r) and not is_missing(r[j])] for j in range(width)]
    return [j for j in range(width) if 2 * sum(map(is_value, cells[j])) >= len(cells[j]) > 0]


def _is_units(row: list[str], numeric: list[int]) -> bool:
    """One stray word could be a mistyped number, which must be reported instead."""
    cells = [row[j].strip() for j in numeric if j < len(row)]
    words = [cell for cell in cells if not is_missing(cell)]
    if any(map(is_value, cells)) or any(word[0].isdigit() and "/" not in word for word in words):
        return False
    return len(words) > 1 or set(cells) - {""} == {"-"} or any(map(_UNIT.fullmatch, words))


def _is_title(row: list[str], data: list[list[str]], width: int) -> bool:
    """Anything else that does not fit the data is a header, and the misfit gets reported."""
    if not data or width == 1:
        return False
    is_comment = row[0].startswith("#") and (len(_tidy(row, width)) != width or ":" in "".join(row))
    return is_comment or sum(map(bool, row)) == 1 < sum(map(bool, data[0]))


def _counts_columns(row: list[str], below: list[list[str]]) -> bool:
    """Whether numbers name the columns: wavelengths or years in even steps, or pandas's 0, 1, 2."""

    def first_of_steps(cells: list[str]) -> int | None:
        numbers = [cell.strip() for cell in cells if is_value(cell)]
        if len(numbers) < 3 or not all(n.isdecimal() and len(n) < 6 for n in numbers):
            return None
        steps = {int(b) - int(a) for a, b in pairwise(numbers)}
        return int(numbers[0]) if len(steps) == 1 and min(steps) > 0 else None

    first = first_of_steps(row)
    if first is None or not below or any(first_of_steps(cells) is not None for cells in below):
        return False
    return first >= 100 or (first == 0 and all("." in "".join(cells) for cells in below))


def _tidy(header: list[str], width: int) -> list[str]:
    """Without NumPy's leading "#", and with units that spaces have cut from their names."""
    names = [re.sub(r"^# +", "", header[0]), *header[1:]]
    if names[0] == "#" and len(names) > width:
        del names[0]
    for j in range(len(names) - 1, 0, -1):
        if len(names) > width and names[j].startswith(("(", "[")):
            names[j - 1] += " " + names.pop(j)
    return names


def _used_width(rows: list[list[str]]) -> int:
    """The width without the empty cells that a closing separator leaves."""
    return max(j + 1 for row in rows for j, cell in enumerate(row) if cell.strip())


def _lines(rows: Sequence[Row]) -> list[int]:
    return [line for line, _ in rows]

"""Where the table is among the first rows of a file: its width, its header and its first row."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from tprd_cli.reading.cells import COMMENT_MARKS, MISSING_LABELS, canonical, is_missing
from tprd_cli.reading.dates import is_date
from tprd_cli.reading.numbers import is_number, values_of

Row = tuple[int, list[str]]  # a line number and its cells

COMMENT = re.compile(r"#+(?:\s|$)|```")  # Unlike "#1", this is hardly ever a label.
_UNIT = re.compile(r"[(\[].*[)\]]|[^(\[]*[°%/µ²³].*|[kmcn]?[gmsl]|[kM]?(?:Pa|Hz|[JNVW])|min|[hK]")
# These could also be names, so they count only right below other names. Loggers write TS and RN
# for a time stamp and a record number.
_UNIT_WORD = re.compile(
    r"(?i)deg.*|[CF]|m[AVL]|m?bar|psi|mmHg|pp[mb]|rpm|pct|percent|a\.u\.|TS|RN|"
    r"(?:milli|centi|kilo)?"
    r"(?:sec|second|minute|hour|day|year|metre|meter|gram|litre|liter|volt|amp|watt|count)s?"
)


class Hints(NamedTuple):
    """What the user or a model knows of a file. It overrules every guess."""

    names: Collection[str] = ()  # columns that the table has
    categories: Collection[str] = ()  # those of them that hold labels
    missing: Collection[str] = ()
    header_line: int | None = None  # 0 where there is no header
    encoding: str | None = None
    every_row: bool = False  # Empty rows and summary rows are wanted too.
    inferred: Collection[str] = ()  # categories that a model has found, and the user did not name


def is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


class Layout:
    """The last rows of `head` show the table's width and types; its header lies above that run."""

    def __init__(self, head: Sequence[Row], hints: Hints, separator: str | None) -> None:
        lines, rows = zip(*head, strict=True)
        plain = [row for row in rows if not COMMENT.match(row[0])][1:] or list(rows)
        run = plain[(len(plain) - 1) // 2 :][-20:]
        widths = [len(row) for row in reversed(run) if any(map(is_value, row[:100]))]
        self.width = Counter(widths or map(len, reversed(run))).most_common(1)[0][0]
        self._run = [row for row in run if len(row) == self.width]
        self._hints, self._separator = hints, separator
        columns = enumerate(map(self._present, zip(*self._run, strict=True)))
        self._numeric = [j for j, c in columns if 2 * sum(map(is_value, c)) >= len(c) > 0]
        hashed = sum(row[0].startswith("#") for row in self._run)  # Many like "#1" are labels.
        self._has_hash_labels = 4 * hashed >= len(self._run) and 0 not in self._numeric

        top = len(list(takewhile(self._precedes_data, rows)))
        at = self._find_header(lines, rows, top)
        self.header = [] if at is None else self._names(rows[at])
        self.header_line = 0 if at is None else lines[at]
        labels = set(map(canonical, hints.categories))
        labelled = {j for j, name in enumerate(self.header) if canonical(name) in labels}
        self._numeric = [j for j in self._numeric if j not in labelled]
        self._has_hash_labels |= 0 in labelled
        self.declared = {j for j in labelled if self.header[j] not in hints.inferred}
        if at is None:  # A first row with gaps is no title.
            start = top - len(list(takewhile(self._lacks_values, reversed(rows[:top]))))
        else:
            start = at + 1
            while start < min(top, len(rows) - 1) and self._is_units(*rows[start:]):
                start += 1
        self.above = lines[:start]
        filled = [self.header, *(row for row in rows[start:] if not self.is_comment(row))]
        used = max((j + 1 for row in filled for j, c in enumerate(row) if c.strip()), default=1)
        self.width = min(used, len(self.header) or used)

    def is_comment(self, row: list[str]) -> bool:
        is_label = self._has_hash_labels and len(row) == self.width
        return row[0].startswith(COMMENT_MARKS) and not is_label and not is_missing(row[0])

    def _find_header(self, lines: Sequence[int], rows: Sequence[list[str]], top: int) -> int | None:
        hints = self._hints
        if hints.header_line is not None:
            return 0 if hints.header_line else None
        # In a fit, a number may be a column's position and not its name.
        wanted = {canonical(name) for name in hints.names if hints.every_row or not is_value(name)}
        heads = (i for i, row in enumerate(rows) if hints.every_row or self._precedes_data(row))
        named = (i for i in heads if wanted <= set(map(canonical, self._names(rows[i]))))
        end = max(top, next(named, -1) + 1 if wanted else 0)
        # Spaces cut any sentence into cells, so only the last comments can be names.
        prose = {i for i in range(end - 2) if self._separator == " " and self.is_comment(rows[i])}
        if merits := {i: self._merit(rows[i], wanted) for i in range(end) if i not in prose}:
            greatest = max(merits.values())
            best = [i for i, merit in merits.items() if merit == greatest]
            at = best[-1] if self._numeric else best[0]
            block = [i for i in best if lines[at] - lines[i] == at - i]  # no blank line between
            # Words below the names may be units, data or, in a single column, mistyped numbers.
            if len(self._numeric) > 1:
                block = block[-2:] if at - 1 in block and self._is_no_header(*rows[at:]) else [at]
            if not any(re.search("^#( |$)|:( |$)", rows[i][0]) for i in block):  # no caption
                at = block[0]
            if all(greatest[:2]) or not self._is_title(rows[at]):
                return at
        return top if self._counts_columns(rows[top:]) else None

    def _merit(self, row: list[str], wanted: set[str]) -> tuple[int, ...]:
        """Whether it fits, its wanted names, its distinct words, and three tie-breakers."""
        names = self._names(row)
        words = {canonical(n) for n in names if n.strip() not in MISSING_LABELS and not is_value(n)}
        fits, known = abs(len(names) - self.width) <= 1, len(wanted & set(map(canonical, names)))
        is_units = all(_UNIT.fullmatch(name) for name in names if name)
        is_plain = not self.is_comment(row) and not names[0].endswith(":")
        count = min(self.width, len(words))
        return fits, known, count, len(names) == self.width, not is_units, is_plain

    def _names(self, row: list[str]) -> list[str]:
        """Without a leading "#" or "Data:", and with the units that spaces have cut off."""
        first = row[0] if row[0] in self._hints.names else re.sub("^#( +|(?=[a-zA-Z]))", "", row[0])
        names = [first, *row[1:]]
        if len(names) > self.width and (names[0] in ("#", "%") or names[0].endswith(":")):
            del names[0]
        for j in range(len(names) - 1, 0, -1):
            if len(names) > self.width and names[j].startswith(("(", "[")):
                names[j - 1] += " " + names.pop(j)
        is_short = len(names) == self.width - 1 and not self.is_comment(row)
        return ["", *names] if is_short and self._has_row_names() else names

    def _has_row_names(self) -> bool:
        """R leaves them out of the header. Between commas, they could be halves of numbers."""
        first = [row[0] for row in self._run if row[-1].strip()]
        if all(cell.isdecimal() for cell in first) and self._separator == ",":
            return {float(b) - float(a) for a, b in pairwise(first)} == {1}
        measures = [cell for cell in first if is_value(cell) and not cell.isdecimal()]
        return len(set(first)) == len(first) > 0 and not measures

    def _present(self, cells: Sequence[str]) -> list[str]:
        marks = self._hints.missing
        return [cell for cell in map(str.strip, cells) if not (is_missing(cell) or cell in marks)]

    def _numeric_cells(self, row: list[str]) -> list[str]:
        return [row[j].strip() for j in self._numeric if j < len(row)]

    def _precedes_data(self, row: list[str]) -> bool:
        present = self._present(self._numeric_cells(row))
        is_data = present and all(map(is_value, present)) and len(row) > self.width / 2
        return not is_data or self.is_comment(row)

    def _lacks_values(self, row: list[str]) -> bool:
        cells = set(self._numeric_cells(row))
        return bool(cells) and len(row) == self.width and cells <= MISSING_LABELS

    def _is_odd_data(self, row: list[str], *below: list[str]) -> bool:
        """It has a limit like "<0.1", or a label or a mark that its column has again."""
        pairs = (pair for other in below for pair in zip(row, other, strict=False))
        recurs = any(cell == again and not is_missing(cell) for cell, again in pairs)
        return recurs or any(re.match(r"[<>≤≥~]=? ?[-.\d]", c) for c in self._numeric_cells(row))

    def _is_no_header(self, row: list[str], *below: list[str]) -> bool:
        words = self._present(self._numeric_cells(row))
        units = [word for word in words if _UNIT.fullmatch(word) or _UNIT_WORD.fullmatch(word)]
        return 2 * len(units) >= len(words) or self._is_odd_data(row, *below)

    def _is_units(self, row: list[str], *below: list[str]) -> bool:
        """One stray word could be a mistyped number, which must be reported instead."""
        words = self._present(cells := self._numeric_cells(row))
        if any(is_value(word) or (word[0].isdigit() and "/" not in word) for word in words):
            return False
        are_dashes = set(cells) - {""} == {"-"} and not self._hints.every_row
        could_be = len(words) > 1 or are_dashes or any(map(_UNIT.fullmatch, words))
        return could_be and not self._is_odd_data(row, *below)

    def _is_title(self, row: list[str]) -> bool:
        """Anything else that does not fit the data is a header, and the misfit gets reported."""
        names = self._names(row)
        is_prose = len(names) != self.width or ":" in "".join(row) or all(map(is_value, names))
        is_lone = bool(row[0]) and sum(map(bool, row)) == 1 < sum(map(bool, self._run[0]))
        return (is_prose and self.is_comment(row)) or is_lone or self._lacks_values(row)

    def _counts_columns(self, rows: Sequence[list[str]]) -> bool:
        """Whether numbers name the columns: wavelengths or years in even steps, or 0, 1, 2."""
        if len(rows) < 2 or (self._hints.every_row and self._hints.names):
            return False
        if rows[0] == ["", *map(str, range(self.width - 1))] and rows[1][0]:
            return True
        if not (numbers := _even_steps(rows[0])) or any(map(_even_steps, rows[1:])):
            return False
        from_zero = numbers[0] == 0 and all("." in "".join(row) for row in rows[1:])
        return from_zero or (min(numbers) >= 100 and not self._hints.every_row)


def _even_steps(row: list[str]) -> list[float]:
    numbers = [value for cell in row for value in values_of(cell)[:1]]
    steps = {round(b - a, 6) for a, b in pairwise(numbers)}
    return numbers if len(numbers) > 2 and len(steps) == 1 and 0 not in steps else []

"""Missing cells and doubtful labels, gathered over any number of batches in flat memory."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from shlex import quote

import numpy as np
from numpy.typing import NDArray

from tprd_cli.core.arrays import Array, Mask
from tprd_cli.encoding.columns import Column
from tprd_cli.notes import note
from tprd_cli.reading.cells import as_text
from tprd_cli.reading.table import Table
from tprd_cli.wording import counted, listed, quoted

_SHOWN = 5


@dataclass
class _Tally:
    count: int = 0
    first: list[str] = field(default_factory=list)

    def add(self, table: Table, column: int, rows: NDArray[np.bool_], *, show: bool) -> None:
        found = np.flatnonzero(rows)
        self.count += len(found)
        for row in found[: _SHOWN - len(self.first)]:
            cell = f" ({quoted(as_text(table.columns[column][row]))})" if show else ""
            self.first.append(f"{table.origin.row_word} {table.lines[row]}{cell}")

    def __str__(self) -> str:
        return listed(self.first, total=self.count)


class Remarks:
    def __init__(self) -> None:
        self.incomplete_rows = 0
        self._filled_rows = self._rows_beyond = 0
        self._inputs_beyond: dict[str, None] = {}
        self._missing: dict[str, _Tally] = defaultdict(_Tally)
        self._filled: dict[str, _Tally] = defaultdict(_Tally)
        self._unseen: dict[str, _Tally] = defaultdict(_Tally)
        self._spellings: dict[tuple[str, str], str] = {}  # the first of each column's each level
        self._doubts: dict[tuple[str, str], str] = {}  # one sentence for each column and doubt

    def usable_rows(
        self, table: Table, columns: list[int], values: Array, optional: Sequence[bool] = ()
    ) -> Mask:
        """Which rows of `values`, read from `columns`, can be used. Every gap is recorded.

        `optional` covers the inputs, which come first. A row needs one of them at least.
        """
        gaps = ~np.isfinite(values)
        if not gaps.any():
            return np.ones(len(values), dtype=bool)
        required = np.append(np.logical_not(optional), [True] * len(columns))[: len(columns)]
        lost: Mask = np.any(gaps[:, required], axis=1)
        if any(optional):
            lost |= gaps[:, : len(optional)].all(axis=1)
        for tallies, rows in ((self._missing, lost), (self._filled, ~lost)):
            for k in np.flatnonzero(gaps[rows].any(axis=0)):
                tally = tallies[table.names[columns[k]]]
                tally.add(table, columns[k], gaps[:, k] & rows, show=False)
        self.incomplete_rows += int(lost.sum())
        self._filled_rows += int(gaps[~lost].any(axis=1).sum())
        return ~lost

    def unseen(self, table: Table, column: int, rows: NDArray[np.bool_]) -> None:
        if rows.any():
            self._unseen[table.names[column]].add(table, column, rows, show=True)

    def spellings(self, table: Table, position: int, column: Column) -> None:
        """Records labels that are learned as one though their case differs, and a label NA."""
        name = column.name
        for cell, level in column.labels(table, table.columns[position].tolist()).items():
            text = as_text(cell).strip()
            first = self._spellings.setdefault((name, level), text)
            if first != text and first.lower() == text.lower():
                self._doubts[name, "case"] = (
                    f"In column {quoted(name)}, {quoted(first)} and {quoted(text)} count as one "
                    f"label; --category {quote(name)} keeps them apart."
                )
            if text == "NA":
                self._doubts[name, "NA"] = (
                    f'In column {quoted(name)}, "NA" counts as a label; if it marks a gap, '
                    "give --missing NA."
                )

    def beyond(self, names: list[str], outside: NDArray[np.bool_]) -> None:
        self._rows_beyond += int(outside.any(axis=1).sum())
        self._inputs_beyond |= {names[k]: None for k in np.flatnonzero(outside.any(axis=0))}

    def report_beyond(self) -> None:
        if self._rows_beyond:
            names = listed(map(quoted, self._inputs_beyond))
            rows = counted(self._rows_beyond, "row")
            note(f"Extrapolated {rows} beyond the training data in {names}.")

    def report(self, outcome: str = "Left out") -> None:
        note(*self.sentences(outcome))

    def sentences(self, outcome: str) -> list[str]:
        """`outcome` says what became of the incomplete rows."""
        sentences = [*self._doubts.values()]
        sentences += [
            f"Column {quoted(name)} has a category that the model has not seen on {tally}; "
            "the prediction there is less certain."
            for name, tally in self._unseen.items()
        ]
        if self._missing:
            rows, places = counted(self.incomplete_rows, "row"), _places(self._missing)
            sentences.append(f"{outcome} {rows} with a missing or infinite value: {places}.")
        if self._filled:
            rows, places = counted(self._filled_rows, "row"), _places(self._filled)
            sentences.append(f"Took {rows} with a missing input as less certain: {places}.")
        return sentences


def _places(tallies: dict[str, _Tally]) -> str:
    shown = [f"{quoted(name)} on {tally}" for name, tally in tallies.items()]
    return "; ".join(shown[:_SHOWN] + ["others"] * (len(shown) > _SHOWN))

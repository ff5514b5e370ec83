"""Missing cells and new categories, gathered over any number of batches in flat memory."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from tprd_cli.notes import note
from tprd_cli.reading.cells import quoted
from tprd_cli.reading.table import Table, counted, listed

_SHOWN = 5


@dataclass
class _Tally:
    count: int = 0
    first: list[str] = field(default_factory=list)

    def add(self, table: Table, column: int, rows: NDArray[np.bool_], *, show: bool) -> None:
        found = np.flatnonzero(rows)
        self.count += len(found)
        for row in found[: _SHOWN - len(self.first)]:
            cell = f" ({quoted(str(table.columns[column][row]))})" if show else ""
            self.first.append(f"{table.origin.row_word} {table.lines[row]}{cell}")

    def __str__(self) -> str:
        return listed(self.first, total=self.count)


class Remarks:
    def __init__(self) -> None:
        self.incomplete_rows = 0
        self._missing: dict[str, _Tally] = defaultdict(_Tally)
        self._unseen: dict[str, _Tally] = defaultdict(_Tally)

    def complete_rows(
        self, table: Table, columns: list[int], values: NDArray[np.float64]
    ) -> NDArray[np.bool_]:
        """Which rows of `values`, read from `columns`, have no gap. The others are recorded."""
        gaps = ~np.isfinite(values)
        if not gaps.any():
            return np.ones(len(values), dtype=bool)
        for k in np.flatnonzero(gaps.any(axis=0)):
            self._missing[table.names[columns[k]]].add(table, columns[k], gaps[:, k], show=False)
        incomplete: NDArray[np.bool_] = np.any(gaps, axis=1)
        self.incomplete_rows += int(incomplete.sum())
        return ~incomplete

    def unseen(self, table: Table, column: int, rows: NDArray[np.bool_]) -> None:
        if rows.any():
            self._unseen[table.names[column]].add(table, column, rows, show=True)

    def report(self, outcome: str = "Left out") -> None:
        note(*self.sentences(outcome))

    def sentences(self, outcome: str) -> list[str]:
        """`outcome` says what became of the incomplete rows."""
        sentences = [
            f"Column {quoted(name)} has a category that the model has not seen on {tally}; "
            "the prediction there is less certain."
            for name, tally in self._unseen.items()
        ]
        if self._missing:
            places = "; ".join(f"{quoted(name)} on {t}" for name, t in self._missing.items())
            rows = counted(self.incomplete_rows, "row")
            sentences.append(f"{outcome} {rows} with a missing or infinite value: {places}.")
        return sentences

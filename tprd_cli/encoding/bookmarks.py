"""Recognises a file or a pipe that a checkpoint has learned, by its cells and not by its name."""

import hashlib
import pickle
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.encoding.encoding import Encoding
from tprd_cli.reading.cells import as_text
from tprd_cli.reading.table import Table
from tprd_cli.stream.checkpoint import Bookmark, Mark

_IN_MEMORY = 1 << 24  # bytes of a backlog; the rest waits on disk


class Batch(NamedTuple):
    """The complete rows of one batch, as arrays.

    Attributes:
        encoding: with all categories up to this batch.
        numbers: of these rows in their source, from 0.
        start, stop: the numbers that the batch spans, incomplete rows included.
        read: for a bookmark that is placed after the batch.
        ends: the known bookmarks whose rows the source has matched, up to their end in this batch.
    """

    encoding: Encoding
    X: Array
    y: Array
    numbers: Indices
    start: int
    stop: int
    read: Mark
    ends: list[Bookmark]


def marked(mark: Mark, table: Table, encoding: Encoding) -> Mark:
    """`mark`, moved past these rows. Only the columns that are learned from count."""
    if not len(table):
        return mark
    used = [*encoding.locate(table), table.index(encoding.target)]
    cells = [table.columns[j].tolist() for j in used]
    if not (table.origin.is_in_memory or table.origin.separator):  # a workbook
        cells = [list(map(as_text, column)) for column in cells]
    digest = hashlib.sha256(repr([mark.digest, cells]).encode()).hexdigest()
    return Mark(mark.rows + len(table), digest)


def find_place(
    batches: Iterator[Batch], candidates: Iterable[Bookmark], *, may_be_new: bool
) -> tuple[Bookmark | None, Iterator[Batch]]:
    """The longest of the `candidates` that the source begins with, and the batches from its end on.

    Only its last row can rule a candidate out, and a pipe cannot be read again, so the batches
    that may prove to be new are kept in a temporary file until then.
    """
    found, backlog = None, _Backlog()
    if last := max((each.read.rows for each in candidates), default=0):
        for batch in batches:
            if batch.ends:
                found = max(batch.ends, key=lambda each: each.rows)
                backlog.clear()
            if found or may_be_new:
                backlog.append(batch)
            if batch.stop >= last:
                break
    return found, backlog.followed_by(batches)


class _Backlog:
    """Only this process writes the file, so it is safe to unpickle."""

    def __init__(self) -> None:
        self._file, self._count = SpooledTemporaryFile(_IN_MEMORY), 0  # noqa: SIM115

    def append(self, batch: Batch) -> None:
        pickle.dump(batch, self._file)
        self._count += 1

    def clear(self) -> None:
        self._file.seek(0)
        self._count = 0

    def followed_by(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        with self._file as file:
            file.seek(0)
            for _ in range(self._count):
                yield pickle.load(file)
        yield from batches

    def __del__(self) -> None:
        self._file.close()

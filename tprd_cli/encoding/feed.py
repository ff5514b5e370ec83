"""Feeds a table to a learner batch by batch, and finds its place again on resuming."""

import hashlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from tprd_cli import notes
from tprd_cli.core.arrays import Array
from tprd_cli.datasets.sources import is_built_in, open_batches
from tprd_cli.encoding.encoding import Encoding
from tprd_cli.encoding.remarks import Remarks
from tprd_cli.encoding.training import Roles, prepare
from tprd_cli.errors import InputError
from tprd_cli.reading.reader import read_batches
from tprd_cli.reading.table import Table, concatenate
from tprd_cli.stream.checkpoint import Bookmark, Checkpoint, Mark
from tprd_cli.stream.settings import MAX_SUPPORT, StreamSettings

OPENING = 100  # rows that show what each column holds, and by which a source is recognised


class Feed:
    """A source of batches, whose opening rows can be looked at before any is learned."""

    def __init__(self, batches: Iterator[Table]) -> None:
        head = []
        for batch in batches:
            head.append(batch)
            if sum(map(len, head)) >= OPENING:
                break
        self.opening = concatenate(head).take(slice(OPENING))
        self.name = self.opening.origin.name
        self.batches = chain(head, batches)
        self.remarks = Remarks()

    def encoding(self, roles: Roles) -> Encoding:
        heard: list[str] = []
        with notes.sent_to(heard.append):
            encoding = open_ended(self.opening, roles)
        notes.note(*(f"In the first {len(self.opening)} rows: {sentence}" for sentence in heard))
        return encoding

    def was_read(self, encoding: Encoding, bookmark: Bookmark) -> bool:
        """Whether this is the source that the bookmark lies in, as far as its opening tells."""
        rows = bookmark.opening.rows
        return _marked(Mark(), self.opening.take(slice(rows)), encoding) == bookmark.opening

    def learn(self, encoding: Encoding, start: Checkpoint) -> Iterator[tuple[Encoding, Checkpoint]]:
        """The state after each batch. Rows before the bookmark are checked, and not learned."""
        learner, known = start.before_tail or start.learner, start.bookmark
        opening, read = _marked(Mark(), self.opening, encoding), Mark()
        is_checked = known.read == read
        for table in self.batches:
            if not is_checked and len(table) >= (rest := known.read.rows - read.rows):
                is_checked = _marked(read, table.take(slice(rest)), encoding) == known.read
                if not is_checked:
                    break
            # Skipped rows are read too: they settle such things as the decimal mark.
            encoding = encoding.extended(table)
            X, y, _ = encoding.encode_with_target(table, self.remarks)
            before, read = read, _marked(read, table, encoding)
            if read.rows <= known.settled:
                continue
            earlier = learner.widened(encoding.groups)
            learner = earlier.learn(X, y)
            if len(table) == learner.settings.batch_size:
                yield encoding, Checkpoint(learner, None, Bookmark(read.rows, opening, read))
            elif is_checked:
                # The last line of a log may be half written, and different next time.
                sure = _marked(before, table.take(slice(-1)), encoding) if read.rows > 1 else read
                yield encoding, Checkpoint(learner, earlier, Bookmark(before.rows, opening, sure))
        if not is_checked:
            raise InputError(
                f"{self.name} does not begin with the rows that the checkpoint has learned; "
                "give it the same data, or add --append if all of these rows are new."
            )


def open_feed(data: str, settings: StreamSettings, expected: Collection[str]) -> Feed:
    """A built-in set is no log, so its rows come in random order."""
    size = settings.batch_size
    batches = open_batches(data, size, expected=expected)
    if is_built_in(data):
        table = concatenate(batches)
        order = np.random.default_rng(settings.seed).permutation(len(table))
        batches = (table.take(order[i : i + size]) for i in range(0, len(table), size))
    return Feed(batches)


def read_support(path: str, encoding: Encoding) -> tuple[Encoding, Array]:
    """The distinct points in a file, and the encoding with their categories."""
    batches = read_batches(path, MAX_SUPPORT + 1, expected=encoding.names)
    table, remarks = next(batches), Remarks()
    if len(table) > MAX_SUPPORT:
        raise InputError(f"{path} is past the limit of {MAX_SUPPORT:,} support points.")
    encoding = encoding.extended(table)
    points, _ = encoding.encode(table, remarks)
    if remarks.incomplete_rows:
        raise InputError(" ".join(remarks.sentences(f"The support points in {path} include")))
    return encoding, np.unique(points, axis=0)


def open_ended(opening: Table, roles: Roles) -> Encoding:
    """An encoding whose categories have no levels yet: they join it batch by batch."""
    encoding = prepare(opening, roles, stream=Remarks()).encoding
    return replace(encoding, inputs=tuple(replace(column, levels=()) for column in encoding.inputs))


def _marked(mark: Mark, table: Table, encoding: Encoding) -> Mark:
    """`mark`, moved past these rows. Only the columns that are learned from count."""
    if not len(table):
        return mark
    used = [*encoding.locate(table), table.index(encoding.target)]
    cells = [table.columns[j].tolist() for j in used]
    digest = hashlib.sha256(repr([mark.digest, cells]).encode()).hexdigest()
    return Mark(mark.rows + len(table), digest)

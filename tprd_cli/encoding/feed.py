"""Feeds a table to a learner batch by batch, and finds its place again on resuming."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from tprd_cli import notes
from tprd_cli.core.arrays import Array
from tprd_cli.datasets.sources import is_built_in, open_batches
from tprd_cli.encoding.bookmarks import Batch, find_place, marked
from tprd_cli.encoding.encoding import Encoding
from tprd_cli.encoding.remarks import Remarks
from tprd_cli.encoding.roles import Roles
from tprd_cli.encoding.training import prepare
from tprd_cli.errors import InputError
from tprd_cli.reading.layout import Hints
from tprd_cli.reading.reader import read_batches
from tprd_cli.reading.table import Table, concatenate
from tprd_cli.stream.checkpoint import Bookmark, Checkpoint, Mark
from tprd_cli.stream.learner import Learner
from tprd_cli.stream.settings import MAX_SUPPORT, StreamSettings

OPENING = 100  # rows that show what each column holds


class State(NamedTuple):
    """What a stream's model file holds."""

    encoding: Encoding
    checkpoint: Checkpoint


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
        self.tables = chain(head, batches)
        self.remarks = Remarks()

    def start(
        self, settings: StreamSettings, roles: Roles, support_file: str | None = None
    ) -> State:
        """The state before any row is learned."""
        heard: list[str] = []
        with notes.sent_to(heard.append):
            encoding, points = open_ended(self.opening, roles), None
        notes.note(*(f"In the first {len(self.opening)} rows: {sentence}" for sentence in heard))
        if support_file:
            encoding, points = read_support(support_file, encoding)
        settings = settings.with_inputs_numbered(encoding.number_of)
        return State(encoding, Checkpoint(Learner.start(settings, encoding.input_of, points)))

    def learn(self, encoding: Encoding, start: Checkpoint, *, may_be_new: bool) -> Iterator[State]:
        """The state after each batch. Rows that `start` has learned are checked, and skipped.

        Unless it `may_be_new`, a source is refused if `start` knows only others.
        """
        may_be_new = may_be_new or not start.bookmarks
        opening = marked(Mark(), self.opening, encoding)
        # The opening of a very short source includes its last line, which may since have changed.
        alike = [b for b in start.bookmarks if b.opening == opening or b.read.rows < OPENING]
        known, batches = find_place(self._batches(encoding, alike), alike, may_be_new=may_be_new)
        if not (known or may_be_new):
            raise InputError(
                f"{self.name} does not begin with the rows that the checkpoint has learned; "
                "give it the same data, or add --append if all of these rows are new."
            )
        learner, skipped = start.learner, known.rows if known else 0
        if known and known == start.bookmarks[-1] and start.before_tail:
            learner, skipped = start.before_tail, known.settled
        if skipped:
            notes.note(f"Resuming after the first {skipped:,} rows of {self.name}.")
        elif not known and any(each.opening == opening for each in alike):
            notes.note(
                f"{self.name} opens like rows that were learned before, but does not go on like "
                "them, so all of its rows are learned as new."
            )

        others = [each for each in start.bookmarks if each != known]
        for batch in (each for each in batches if each.stop > skipped):
            is_new, earlier = batch.numbers >= skipped, learner.widened(batch.encoding.input_of)
            learner = earlier.learn(batch.X[is_new], batch.y[is_new])
            # Any batch may be the last, and end in a half-written line.
            rows = batch.stop - (batch.stop - 1 not in batch.numbers)
            bookmarks = (*others, Bookmark(rows, max(batch.start, skipped), opening, batch.read))
            checkpoint = replace(start, learner=learner, before_tail=earlier, bookmarks=bookmarks)
            yield State(batch.encoding, checkpoint)

    def _batches(self, encoding: Encoding, known: Sequence[Bookmark]) -> Iterator[Batch]:
        """Rows that will be skipped are read too: they settle such things as the decimal mark."""
        mark = Mark()
        for table in self.tables:
            encoding = encoding.extended(table)
            X, y, lines = encoding.encode_with_target(table, self.remarks)
            start, stop = mark.rows, mark.rows + len(table)
            # Marks are needed where known bookmarks end, and just before the last row.
            last = max(stop - 1, 1)
            stops = {last, stop, *(b.read.rows for b in known if start < b.read.rows <= stop)}
            marks = {n: marked(mark, table.take(slice(n - start)), encoding) for n in stops}
            ends = [each for each in known if each.read in marks.values()]
            numbers = start + np.flatnonzero(np.isin(table.lines, lines))
            yield Batch(encoding, X, y, numbers, start, stop, marks[last], ends)
            mark = marks[stop]


def read_all(
    feed: Feed, roles: Roles, support_file: str | None
) -> tuple[Encoding, Array, Array, Array | None]:
    """The encoding, X, y and the given support, for a filter that cannot take new categories."""
    training = prepare(concatenate(feed.tables), roles)
    if not support_file:
        return training.encoding, training.X, training.y, None
    encoding, points = read_support(support_file, training.encoding)
    return encoding, encoding.expand(training.values), training.y, points


def open_feed(data: str, settings: StreamSettings, hints: Hints) -> Feed:
    """A built-in set is no log, so its rows come in random order."""
    size = settings.batch_size
    batches = open_batches(data, size, hints)
    if is_built_in(data):
        table = concatenate(batches)
        order = np.random.default_rng(settings.seed).permutation(len(table))
        batches = (table.take(order[i : i + size]) for i in range(0, len(table), size))
    return Feed(batches)


def read_support(path: str, encoding: Encoding) -> tuple[Encoding, Array]:
    """The distinct points in a file, and the encoding with their categories."""
    batches = read_batches(path, MAX_SUPPORT + 1, encoding.hints(Roles()))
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
    return replace(encoding, inputs=tuple(c.open_ended(roles.missing) for c in encoding.inputs))

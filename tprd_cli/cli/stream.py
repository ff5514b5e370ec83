"""`tprd stream`."""

import json
from collections.abc import Iterator
from time import monotonic
from typing import Any

import click
import numpy as np
from click.core import ParameterSource

from tprd_cli.cli import options
from tprd_cli.encoding.encoding import Encoding
from tprd_cli.encoding.feed import Feed, open_feed, read_support
from tprd_cli.encoding.model_files import Stored, read_model, write_model
from tprd_cli.encoding.training import Roles
from tprd_cli.errors import InputError, SettingError
from tprd_cli.notes import note
from tprd_cli.report.stream import stream_notes, stream_record, stream_summary
from tprd_cli.stream.checkpoint import Checkpoint
from tprd_cli.stream.learner import Learner
from tprd_cli.stream.settings import MODELS, StreamSettings

State = tuple[Encoding, Checkpoint]

SAVING_SHARE = 0.05  # of the time, at most, goes to checkpoints


@click.command(context_settings={"show_default": True})
@options.data
@options.target
@options.drop
@click.option(
    "--model",
    type=click.Choice(MODELS, case_sensitive=False),
    default=StreamSettings.model,
    help="mpgp goes on learning the hyperparameters; kfgp holds them, and is faster.",
)
@options.kernel
@click.option("--batch-size", default=StreamSettings.batch_size, help="Rows in a batch.")
@click.option("--particles", default=StreamSettings.particles, help="For mpgp.")
@click.option(
    "--support",
    metavar="COUNT|FILE",
    default=str(StreamSettings.support),
    help="The points that remember the past: up to COUNT, chosen from the data, or those in FILE.",
)
@click.option("--gate", is_flag=True, help="Leave out rows that lie far from their prediction.")
@options.seed
@click.option("--save", metavar="PATH", help="Keep a checkpoint, for --resume and tprd predict.")
@click.option(
    "--resume",
    metavar="PATH",
    help="Go on from a checkpoint, with its settings, skipping the rows that it has learned. "
    "It is kept up to date, unless --save names another.",
)
@click.option("--append", is_flag=True, help="With --resume: DATA holds new rows only.")
@options.as_json
def stream(
    data: str,
    target: str | None,
    drop: tuple[str, ...],
    support: str,
    save: str | None,
    resume: str | None,
    append: bool,
    as_json: bool,
    **choices: Any,
) -> None:
    """Learn from a long table or a pipe, batch by batch, at a constant cost per batch.

    DATA is a CSV, text or Excel file, - for standard input, or a built-in set, which is shuffled.
    Each batch is scored before it is learned.

    \b
    Examples:
      tprd stream temperature
      tprd stream log.csv --target power --save log.tprd
      tprd stream log.csv --resume log.tprd
      tail -n +1 -f log.csv | tprd stream - --gate --save log.tprd
    """
    support_file = None if support.removeprefix("-").isdecimal() else support
    if not support_file:
        choices["support"] = int(support or 0)
    if choices["kernel"] is None:
        del choices["kernel"]
    settings = StreamSettings(**choices)
    if append and not resume:
        raise SettingError("--append needs --resume, to name the checkpoint that it adds to.")
    saved = _load(resume, choices) if resume else None
    save = save if save is not None else resume
    options.check_outputs([save], inputs=[data, *filter(None, [support_file])])

    if saved:
        encoding, checkpoint = saved
        feed = open_feed(data, checkpoint.learner.settings, encoding.names)
        _check_columns(feed, saved, target, drop, support_file)
        if append and not feed.was_read(encoding, checkpoint.bookmark):
            checkpoint = Checkpoint(checkpoint.learner)
        elif skipped := checkpoint.bookmark.settled:
            note(f"Resuming after the first {skipped:,} rows of {feed.name}.")
    else:
        feed = open_feed(data, settings, Roles(target, drop).names)
        encoding, points = feed.encoding(Roles(target, drop)), None
        if support_file:
            encoding, points = read_support(support_file, encoding)
        checkpoint = Checkpoint(Learner.start(settings, encoding.groups, points))

    encoding, checkpoint = _run(feed.learn(encoding, checkpoint), save) or (encoding, checkpoint)
    feed.remarks.report()
    note(*stream_notes(encoding.names, checkpoint.learner))
    record = stream_record(encoding, checkpoint.learner)
    options.write(json.dumps(record, indent=2) + "\n" if as_json else stream_summary(record))


def _run(states: Iterator[State], save: str | None) -> State | None:
    """The last state. It is saved however the run ends, and others are on the way."""
    latest, is_saved, due = None, True, 0.0
    try:
        with options.progress("Streaming", unit="row") as advance:
            for state in states:
                advance(state[1].learner.tally.rows - (latest or state)[1].learner.tally.rows)
                latest, is_saved = state, False
                if save and (began := monotonic()) >= due:
                    write_model(save, Stored(*latest))
                    is_saved, due = True, began + (monotonic() - began) / SAVING_SHARE
    except (InputError, KeyboardInterrupt):
        if save and latest:
            if not is_saved:
                write_model(save, Stored(*latest))
            rows = latest[1].learner.tally.rows
            note(f"{save} has learned {rows:,} rows; go on with --resume {save}.")
        raise
    if save and latest and not is_saved:
        write_model(save, Stored(*latest))
    return latest


def _load(path: str, choices: dict[str, Any]) -> State:
    """A checkpoint, provided that no option on the command line contradicts it."""
    encoding, checkpoint, _ = read_model(path)
    if not isinstance(checkpoint, Checkpoint):
        raise InputError(f"{path} is a model from tprd fit, not a checkpoint of a stream.")
    for name, value in choices.items():
        given = click.get_current_context().get_parameter_source(name) != ParameterSource.DEFAULT
        if given and value != getattr(checkpoint.learner.settings, name):
            raise _conflict(name.replace("_", "-"))
    return encoding, checkpoint


def _check_columns(
    feed: Feed, saved: State, target: str | None, drop: tuple[str, ...], support_file: str | None
) -> None:
    encoding, learner, table = saved[0], saved[1].learner, feed.opening
    at = table.index(encoding.target)
    if target is not None and table.index(target) != at:
        raise _conflict("target")
    if {table.index(name) for name in drop} & {at, *encoding.locate(table)}:
        raise _conflict("drop")
    if support_file:
        points = learner.units.inputs.forward(read_support(support_file, encoding)[1])
        known = learner.tracker.information.support
        if points.shape != known.shape or not np.allclose(points, known):
            raise _conflict("support")


def _conflict(option: str) -> SettingError:
    return SettingError(
        f"The checkpoint was made with another --{option}; leave the option out, or start afresh."
    )

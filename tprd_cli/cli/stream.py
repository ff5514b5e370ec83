"""`tprd stream`."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from tprd_cli.cli import options, table_options
from tprd_cli.cli.stopping import orderly_stop
from tprd_cli.encoding.autosave import autosave, sole_writer
from tprd_cli.encoding.encoding import Encoding
from tprd_cli.encoding.feed import State, open_feed, read_all
from tprd_cli.encoding.resuming import check_roles, check_support, hints_for, read_checkpoint
from tprd_cli.encoding.roles import Roles
from tprd_cli.errors import SettingError
from tprd_cli.notes import note
from tprd_cli.report.stream import change_notes, stream_notes, stream_record, stream_summary
from tprd_cli.stream.learner import Learner
from tprd_cli.stream.poster_run import PosterRun
from tprd_cli.stream.settings import MODELS, StreamSettings


@click.command(context_settings={"show_default": True})
@options.data
@table_options.learning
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
@click.option("--gate", is_flag=True, help="Leave out rows beyond 3.5 sd, not just gross ones.")
@click.option(
    "--poster",
    is_flag=True,
    help="Run the filter as the poster prints it, for its scores alone. It holds the whole table.",
)
@options.seed
@click.option("--save", metavar="PATH", help="Keep a checkpoint, for --resume and tprd predict.")
@click.option("--overwrite", is_flag=True, help="Let --save replace a file that exists.")
@click.option(
    "--resume",
    metavar="PATH",
    help="Go on from a checkpoint, with its settings, skipping the rows that it has learned. "
    "It is kept up to date, unless --save names another.",
)
@click.option(
    "--append", is_flag=True, help="With --resume: DATA may be a file that it has not seen."
)
@options.as_json
def stream(
    data: str,
    roles: Roles,
    support: str,
    poster: bool,
    save: str | None,
    overwrite: bool,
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
      tail -n +1 -f log.csv | tprd stream - --save log.tprd
    """
    support_file = None if support.removeprefix("-").isdecimal() else support
    if not support_file:
        choices["support"] = int(support or 0)
    if choices["kernel"] is None:
        del choices["kernel"]
    settings = StreamSettings(**choices)
    if append and not resume:
        raise SettingError("--append needs --resume, to name the checkpoint that it adds to.")
    if overwrite and save is None:
        raise SettingError("--overwrite needs --save, to name the file that it may replace.")
    if settings.model == "kfgp" and "particles" in _given(choices):
        raise SettingError("--particles is for --model mpgp; kfgp has none.")
    save = save if save is not None else resume
    if poster and (save is not None or settings.gate):
        raise SettingError("The poster's filter has no --save, --resume or --gate.")
    options.check_outputs([save], inputs=[data, *filter(None, [support_file])])

    if poster:
        feed = open_feed(data, settings, roles.hints)
        encoding, X, y, points = read_all(feed, roles, support_file)
        settings = settings.with_inputs_numbered(encoding.number_of)
        with options.progress("Streaming", len(y), "row") as advance:
            run = PosterRun.of(X, y, encoding.input_of, settings, points, advance)
        _print(encoding, run, as_json)
        return

    with ExitStack() as stack:
        stop_if_told = stack.enter_context(orderly_stop(reads_stdin=data == "-"))
        if save:
            stack.enter_context(sole_writer(save))
            _check_replaceable(save, resume, overwrite)
        keep = stack.enter_context(autosave(save))
        if resume:
            encoding, checkpoint = read_checkpoint(resume, _given(choices))
            hints = hints_for(State(encoding, checkpoint), roles, may_be_new=append)
            feed = open_feed(data, checkpoint.learner.settings, hints)
            check_roles(roles, feed.opening, encoding)
            if support_file:
                check_support(support_file, encoding, checkpoint.learner)
        else:
            feed = open_feed(data, settings, hints := roles.hints)
            encoding, checkpoint = feed.start(settings, roles, support_file)

        checkpoint = replace(
            checkpoint, text_encoding=hints.encoding, header_line=hints.header_line
        )
        states = feed.learn(encoding, checkpoint, may_be_new=append)
        encoding, checkpoint = _follow(states, State(encoding, checkpoint), keep)
        stop_if_told()

    feed.remarks.report()
    note(*stream_notes(encoding.names, checkpoint.learner))
    _print(encoding, checkpoint.learner, as_json)


def _follow(states: Iterator[State], latest: State, keep: Callable[[State], None]) -> State:
    """Keeps each state and reports on it. Returns the last."""
    with options.progress("Streaming", unit="row") as advance:
        for state in states:
            keep(state)
            before, after = latest.checkpoint.learner.tally, state.checkpoint.learner.tally
            advance(after.rows - before.rows)
            note(*change_notes(before, after))
            latest = state
    keep(latest)  # Even if no row was new, as --save may name another file.
    return latest


def _print(encoding: Encoding, learner: Learner | PosterRun, as_json: bool) -> None:
    record = stream_record(encoding, learner)
    options.write(json.dumps(record, indent=2) + "\n" if as_json else stream_summary(record))


def _given(choices: dict[str, Any]) -> dict[str, Any]:
    source = click.get_current_context().get_parameter_source
    return {
        name: value for name, value in choices.items() if source(name) != ParameterSource.DEFAULT
    }


def _check_replaceable(save: str, resume: str | None, overwrite: bool) -> None:
    if Path(save).exists() and not (overwrite or (resume and Path(save).samefile(resume))):
        raise SettingError(
            f"{save} exists; go on from a checkpoint with --resume {save}, "
            "or replace the file with --overwrite."
        )

"""`tprd tables`: run the studies and write the results folder."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

import click

from tprd_cli.cli import options, studies
from tprd_cli.cli.grid_options import jobs_option, scheduler_option
from tprd_cli.errors import InputError
from tprd_cli.evaluation.grid import Grid
from tprd_cli.files import atomic_writer, try_writing
from tprd_cli.replication import overview
from tprd_cli.replication.records import joined


@click.command()
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    default="results",
    show_default=True,
    metavar="DIR",
    help="The folder to write.",
)
@studies.only_option
@jobs_option
@scheduler_option
def tables(out: Path, only: tuple[str, ...], jobs: int | None, scheduler: str | None) -> None:
    """Rebuild the papers' tables and figures, with a verdict on each claim.

    A data set that cannot be had keeps its committed records, and is marked as not re-run.

    \b
    Examples:
      tprd tables
      tprd tables --only paper --out replication
      tprd tables --scheduler tcp://127.0.0.1:8786
    """
    _prepare(out)
    files: dict[str, bytes] = {}
    chapters, summaries = [], []
    for study, render in studies.STUDIES:
        parts = studies.gather(study, Grid(jobs, scheduler, options.progress), only)
        records = joined(parts)
        section, claims = render(records), study.claims(records)
        kept = [part.data for part in parts if not part.rerun]
        files |= section.files
        files |= {f"records/{part.file_name}": part.text.encode() for part in parts}
        chapters.append(overview.chapter(section, claims, kept, {p.versions for p in parts}))
        summaries.append(overview.summary(section, claims, kept))
    files["README.md"] = overview.readme(chapters).encode()
    _write_together(out, files)
    click.echo("\n".join([*summaries, f"Read {out / 'README.md'}."]))


def _prepare(out: Path) -> None:
    """Finds out before the long run whether its results can be kept."""
    readme = out / "README.md"
    if readme.is_file() and not readme.read_bytes().startswith(overview.HEADING.encode()):
        raise InputError(f"{readme} is not from tprd tables and would be lost: use another --out.")
    try:
        for folder in (out, out / "records"):
            folder.mkdir(parents=True, exist_ok=True)
            try_writing(folder)
    except OSError as error:
        raise InputError(f"Cannot write to the folder {out}: {error.strerror}.") from error


def _write_together(out: Path, files: Mapping[str, bytes]) -> None:
    """No file takes its place until all of them have been written."""
    with ExitStack() as drafts:
        for name, content in files.items():
            draft = drafts.enter_context(atomic_writer(out / name))
            draft.write(content)
            draft.flush()

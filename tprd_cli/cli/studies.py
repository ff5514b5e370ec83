"""The studies behind `tables` and `verify`, each paired with the report that shows it."""

from collections.abc import Callable

import click
import pandas as pd

from tprd_cli.datasets.loading import UnavailableError
from tprd_cli.evaluation.grid import Grid
from tprd_cli.replication.paper import claims as paper
from tprd_cli.replication.paper import tables as paper_tables
from tprd_cli.replication.paper.findings import findings as paper_findings
from tprd_cli.replication.poster import claims as poster
from tprd_cli.replication.poster import tables as poster_tables
from tprd_cli.replication.records import Records
from tprd_cli.replication.robustness import claims as robustness
from tprd_cli.replication.robustness import tables as robustness_tables
from tprd_cli.replication.section import Section
from tprd_cli.replication.study import Study

STUDIES: list[tuple[Study, Callable[[pd.DataFrame], Section]]] = [
    (paper.STUDY, lambda records: paper_tables.section(paper_findings(records))),
    (robustness.STUDY, robustness_tables.section),
    (poster.STUDY, poster_tables.section),
]

only_option = click.option(
    "--only",
    type=click.Choice([study.name for study, _ in STUDIES]),
    multiple=True,
    help="Re-run just this study; the others keep their committed records. May be repeated.",
)


def gather(study: Study, grid: Grid, only: tuple[str, ...]) -> list[Records]:
    """Fresh records for each of the study's data sets, or else the committed ones."""
    if only and study.name not in only:
        return [Records.committed(study, data) for data in study.data]
    parts = []
    for data in study.data:
        try:
            parts.append(Records.run(study, data, grid))
            click.echo(f"{study.name}, {data}: done.", err=True)
        except UnavailableError as error:
            click.echo(f"{study.name}, {data}: not re-run. {error}", err=True)
            parts.append(Records.committed(study, data))
    return parts

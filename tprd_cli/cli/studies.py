"""The studies behind `tables` and `verify`, each paired with the report that shows it."""

from collections.abc import Callable

import click
import pandas as pd

from tprd_cli.experiments import paper_claims, paper_findings, poster_claims, robustness
from tprd_cli.experiments.grid import Grid
from tprd_cli.experiments.records import Records
from tprd_cli.experiments.study import Study
from tprd_cli.io.datasets import UnavailableError
from tprd_cli.report import paper, poster
from tprd_cli.report import robustness as robust_report
from tprd_cli.report.section import Section

STUDIES: list[tuple[Study, Callable[[pd.DataFrame], Section]]] = [
    (paper_claims.STUDY, lambda records: paper.section(paper_findings.findings(records))),
    (robustness.STUDY, lambda records: robust_report.section(robustness.findings(records))),
    (poster_claims.STUDY, poster.section),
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

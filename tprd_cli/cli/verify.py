"""`tprd verify`: run the studies again, and check their verdicts and their numbers."""

import click

from tprd_cli.cli import options, studies
from tprd_cli.cli.grid_options import jobs_option, scheduler_option
from tprd_cli.evaluation.grid import Grid
from tprd_cli.replication import overview
from tprd_cli.replication.records import faults, joined


@click.command()
@click.option("--strict", is_flag=True, help="Also fail if anything was not re-run.")
@studies.only_option
@jobs_option
@scheduler_option
def verify(strict: bool, only: tuple[str, ...], jobs: int | None, scheduler: str | None) -> None:
    """Re-run every experiment, and check the theorems, the claims and the committed results.

    A claim known not to hold is shown with its reason. The command fails when a verdict
    changes, when a number is missing or senseless, or when numbers drift from the committed
    records. It writes nothing.

    \b
    Examples:
      tprd verify
      tprd verify --strict --jobs 2
    """
    failures, kept = [], []
    for study, _ in studies.STUDIES:
        parts = studies.gather(study, Grid(jobs, scheduler, options.progress), only)
        claims = study.claims(joined(parts))
        click.echo(overview.checklist(study.name, claims))
        failures += [f"Changed verdict: {c.statement}" for c in claims if not c.as_expected]
        failures += [f"Fault in {line}" for line in faults(study, joined(parts))]
        failures += [f"Drift: {line}" for part in parts if part.rerun for line in part.drift()]
        kept += [f"{study.name} on {part.data}" for part in parts if not part.rerun]
    if kept:
        (failures.append if strict else click.echo)(f"Not re-run: {', '.join(kept)}.")
    if failures:
        click.echo("\n".join(failures))
        raise click.ClickException("Verification failed.")
    click.echo("Verified: no verdict has changed, and nothing that was re-run has drifted.")

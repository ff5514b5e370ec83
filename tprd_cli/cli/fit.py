"""`tprd fit`."""

import json
from dataclasses import replace
from typing import Any

import click

from tprd_cli import api
from tprd_cli.cli import options, table_options
from tprd_cli.cli.overwriting import is_figure, is_fit, protect
from tprd_cli.core.settings import Settings
from tprd_cli.datasets.catalogue import PAPER_SETS
from tprd_cli.datasets.sources import is_built_in, read_whole
from tprd_cli.encoding.roles import Roles
from tprd_cli.encoding.training import prepare
from tprd_cli.replication.paper.published import published_rows
from tprd_cli.report.figures import save_figure
from tprd_cli.report.fit_plots import fit_figure
from tprd_cli.report.summary import fit_summary, paper_summary


@click.command()
@options.data
@table_options.fitting
@options.model
@options.nu
@options.kernel
@options.optimizer
@options.solver
@options.test_fraction
@options.outliers
@options.seed
@options.save
@options.plot
@options.overwrite
@options.as_json
def fit(
    data: str,
    roles: Roles,
    test_fraction: float | None,
    outliers: float,
    save: str | None,
    plot: str | None,
    overwrite: bool,
    as_json: bool,
    **choices: Any,
) -> None:
    """Fit a model to a table, and say how good it is.

    DATA is a CSV, text or Excel file, - for standard input, or a built-in set. A file is scored
    by leaving each row out in turn; --test-fraction or --outliers holds out test rows instead.
    The paper's sets (servo, stock, wine, airfoil, yacht, space, concrete) follow its protocol:
    at most 400 rows, a fifth of them for testing.

    \b
    Examples:
      tprd fit runs.csv --target yield --save runs.tprd --plot runs.png
      tprd fit runs.xlsx --drop operator --json
      tprd fit --model tprd --nu 10 --kernel dse servo
    """
    as_in_paper = is_built_in(data) and data in PAPER_SETS
    settings = Settings.chosen("tprd" if as_in_paper else "auto", **choices)
    roles, holdout = replace(roles, graded=as_in_paper), None
    if as_in_paper or outliers or test_fraction is not None:
        holdout = options.holdout(as_in_paper, test_fraction, outliers)
    options.check_outputs([save, plot], inputs=[data])
    protect(save, is_fit, overwrite=overwrite)
    protect(plot, is_figure, overwrite=overwrite)

    with options.progress("Fitting") as advance:
        training = prepare(read_whole(data, roles.hints), roles, fills_gaps=settings.fills_gaps)
        model = api.learn(training, settings, holdout, advance)
        record = model.assessment.record()

    if as_in_paper:
        setting = data, settings.model, settings.nu, settings.kernel_name, outliers
        record["published"] = {} if roles.names or roles.missing else published_rows(*setting)
    if save:
        model.save(save)
    if plot:
        save_figure(fit_figure(model.assessment), plot)

    summary = paper_summary if as_in_paper else fit_summary
    options.write(json.dumps(record, indent=2) + "\n" if as_json else summary(record))

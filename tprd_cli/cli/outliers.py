"""`tprd outliers`."""

import json
from typing import Any

import click

from tprd_cli import api
from tprd_cli.cli import options, table_options
from tprd_cli.cli.overwriting import is_figure, is_fit, protect
from tprd_cli.core.settings import Settings
from tprd_cli.datasets.sources import read_whole
from tprd_cli.encoding.roles import Roles
from tprd_cli.encoding.training import prepare
from tprd_cli.errors import SettingError
from tprd_cli.report.figures import save_figure
from tprd_cli.report.fit_plots import fit_figure
from tprd_cli.report.summary import outlier_summary, outlier_table


@click.command()
@options.data
@table_options.fitting
@options.kernel
@options.solver
@options.seed
@options.save
@options.plot
@options.overwrite
@options.as_csv
@options.as_json
def outliers(
    data: str,
    roles: Roles,
    save: str | None,
    plot: str | None,
    overwrite: bool,
    as_csv: bool,
    as_json: bool,
    **choices: Any,
) -> None:
    """List the rows whose target disagrees with the rest.

    Fits the auto model to all of DATA, and prints each row that is more likely an outlier than
    not: its line in the file, its value, and the value that the other rows predict.

    \b
    Examples:
      tprd outliers runs.csv --target yield --plot suspects.png
      tprd outliers runs.xlsx --csv > suspects.csv
    """
    settings = Settings(model="auto", **choices)
    if as_csv and as_json:
        raise SettingError("Choose one of --csv and --json.")
    options.check_outputs([save, plot], inputs=[data])
    protect(save, is_fit, overwrite=overwrite)
    protect(plot, is_figure, overwrite=overwrite)

    with options.progress("Fitting") as advance:
        training = prepare(read_whole(data, roles.hints), roles, fills_gaps=True)
        model = api.learn(training, settings, on_step=advance)
    assessment, found = model.assessment, model.assessment.outliers()

    if save:
        model.save(save)
    if plot:
        save_figure(fit_figure(assessment), plot)
    if as_json:
        options.write(json.dumps({"outliers": found}, indent=2) + "\n")
    elif as_csv:
        options.write(outlier_table(found).csv())
    else:
        options.write(
            outlier_summary(found, assessment.source, model.encoding.target, len(model.rows))
        )

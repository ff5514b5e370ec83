"""`tprd predict`."""

from dataclasses import replace

import click

from tprd_cli.api import load
from tprd_cli.cli import options, table_options
from tprd_cli.datasets.sources import open_batches
from tprd_cli.encoding.remarks import Remarks
from tprd_cli.encoding.roles import Roles
from tprd_cli.model import Model
from tprd_cli.notes import note
from tprd_cli.reading.table import Table
from tprd_cli.report.predictions import RESULTS, prediction_csv, result_names


@click.command()
@options.model_file
@click.argument("file")
@options.level("a new observation")
@table_options.reading
def predict(model_file: str, file: str, level: float, roles: Roles) -> None:
    """Predict the rows of a table from a saved model.

    FILE is a CSV, text or Excel file, or - for standard input; its columns are matched by name.
    Prints CSV, one row for each of FILE: its columns, then mean, sd, lower and upper for a new
    observation, curve_sd for the noise-free curve, and the median, all in the target's units.

    \b
    Examples:
      tprd predict runs.tprd planned.csv > predicted.csv
      tprd predict runs.tprd planned.xlsx --level 0.9
    """
    options.check_standard_output(inputs=[file])
    model, remarks = load(model_file), Remarks()
    model = replace(model, encoding=model.encoding.with_missing(roles.missing))
    batches = open_batches(file, hints=model.encoding.hints(roles)._replace(every_row=True))
    with options.progress("Predicting", unit="row") as advance:
        for number, table in enumerate(batches):
            prediction = model.predict_table(table, remarks)
            if number == 0:
                _note_names(model, table)
            options.write(prediction_csv(table, prediction, level, header=number == 0))
            advance(len(table))
    remarks.report("Left the results empty in")
    remarks.report_beyond()


def _note_names(model: Model, table: Table) -> None:
    if not model.encoding.matches_by_name(table):
        note("With no names to match, columns are taken in the training table's order.")
    if (names := result_names(table.names)) != RESULTS:
        note(f"To keep the input's names, the results are {', '.join(names)}.")

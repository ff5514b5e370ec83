"""`tprd suggest`."""

import csv
import re
from dataclasses import replace

import click

from tprd_cli.api import load_fit
from tprd_cli.campaign.suggestions import MAX_COUNT, Campaign, sign_of
from tprd_cli.cli import options, table_options
from tprd_cli.datasets.sources import read_whole
from tprd_cli.encoding.encoding import Encoding
from tprd_cli.encoding.remarks import Remarks
from tprd_cli.encoding.roles import Roles
from tprd_cli.errors import SettingError
from tprd_cli.notes import note
from tprd_cli.reading.dates import is_date
from tprd_cli.report.campaign import optimum_sentence
from tprd_cli.report.predictions import prediction_csv
from tprd_cli.wording import quoted


@click.command()
@options.model_file
@click.option("--maximize", is_flag=True, help="Seek the highest target.")
@click.option("--minimize", is_flag=True, help="Seek the lowest target.")
@click.option(
    "--count",
    type=click.IntRange(1, MAX_COUNT),
    metavar="N",
    default=1,
    show_default=True,
    help="How many runs to suggest.",
)
@click.option(
    "--range",
    "ranges",
    metavar="COL=LOW:HIGH",
    multiple=True,
    help="An input's range, one value for it, or some levels, as in COL=A,B; repeatable.  "
    "[default: the data's]",
)
@click.option("--candidates", metavar="FILE", help="Pick among this table's rows.")
@options.level("a new observation")
@options.seed
@table_options.reading
def suggest(
    model_file: str,
    maximize: bool,
    minimize: bool,
    count: int,
    ranges: tuple[str, ...],
    candidates: str | None,
    level: float,
    seed: int,
    roles: Roles,
) -> None:
    """Suggest the next runs of an experiment, from a saved model.

    Prints CSV as tprd predict does: the settings with the highest expected improvement, spread
    out as a batch. A note gives the predicted best setting, with its interval.

    \b
    Examples:
      tprd suggest runs.tprd --maximize --count 4 > next.csv
      tprd suggest runs.tprd --maximize --range temperature=20:90 --range catalyst=A,B
      tprd suggest runs.tprd --minimize --candidates planned.csv
    """
    sign, model = sign_of(maximize, minimize, "--"), load_fit(model_file)
    options.check_standard_output(inputs=[model_file, *filter(None, [candidates])])
    model = replace(model, encoding=(encoding := model.encoding.with_missing(roles.missing)))
    table = None if candidates is None else read_whole(candidates, encoding.hints(roles))
    campaign = Campaign(
        model.predictor, encoding, sign, [_range(text, encoding) for text in ranges], table, seed
    )
    with options.progress("Searching"):
        best, runs = campaign.optimum(), campaign.next_runs(count)
    note(optimum_sentence(best, encoding, model.predict_table(best, Remarks()), level))
    prediction = model.predict_table(runs, remarks := Remarks())
    options.write(prediction_csv(runs, prediction, level, header=True))
    remarks.report_beyond()


def _range(text: str, encoding: Encoding) -> tuple[str, list[str]]:
    name, equals, values = text.rpartition("=")
    if not equals:
        raise SettingError(f"--range must be COL=LOW:HIGH, not {quoted(text)}.")
    column = encoding.inputs[encoding.number_of(name) - 1]
    if column.has_labels:
        return name, next(csv.reader([values], skipinitialspace=True), [])
    if re.fullmatch(r"[-+\d. ]+(,[-+\d. ]+)+", values):  # It could be a list or a decimal comma.
        raise SettingError(f"The range of {quoted(name)} must be LOW:HIGH, not {quoted(values)}.")
    # A time of day has colons of its own, so the one in the middle parts the two ends.
    parts, half = values.split(":"), values.count(":") // 2 + 1
    if len(parts) % 2 or (column.kind == "date" and is_date(values)):
        return name, [values]
    return name, [":".join(parts[:half]), ":".join(parts[half:])]

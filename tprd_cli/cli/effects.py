"""`tprd effects`."""

import click

from tprd_cli.api import load_fit
from tprd_cli.campaign.effects import Effects
from tprd_cli.cli import options
from tprd_cli.cli.overwriting import is_figure, protect
from tprd_cli.report.campaign import effects_summary
from tprd_cli.report.effect_plots import effects_figure
from tprd_cli.report.figures import save_figure
from tprd_cli.report.formats import csv_text


@click.command()
@options.model_file
@options.level("the true mean")
@options.plot
@options.overwrite
@options.as_csv
def effects(model_file: str, level: float, plot: str | None, overwrite: bool, as_csv: bool) -> None:
    """Show how each input acts on the target, from a saved model.

    An effect is the mean prediction over the training rows, had they all one value of the input.
    It comes with a band, in the target's units. The table shows a few values of each number;
    --csv gives the whole curves, and --plot draws them and the strongest interaction.

    \b
    Examples:
      tprd effects runs.tprd --plot effects.png
      tprd effects runs.tprd --csv > effects.csv
    """
    options.check_outputs([plot], inputs=[model_file])
    protect(plot, is_figure, overwrite=overwrite)
    model = load_fit(model_file)
    with options.progress("Averaging"):
        found = Effects(model.predictor, model.encoding, level)
        result = csv_text(found.to_frame()) if as_csv else effects_summary(found)
        if plot:
            save_figure(effects_figure(found), plot)
    options.write(result)

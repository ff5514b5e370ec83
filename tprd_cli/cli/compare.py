"""`tprd compare`: rank models and kernels on one table."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from tprd_cli.cli import options, table_options
from tprd_cli.cli.grid_options import jobs_option, scheduler_option
from tprd_cli.cli.overwriting import is_ranking, protect
from tprd_cli.comparison import Comparison
from tprd_cli.core.settings import Settings
from tprd_cli.datasets.catalogue import PAPER_SETS
from tprd_cli.datasets.sources import is_built_in, read_whole
from tprd_cli.encoding.roles import Roles
from tprd_cli.encoding.training import prepare
from tprd_cli.errors import InputError, SettingError
from tprd_cli.evaluation.grid import Grid
from tprd_cli.files import write_text
from tprd_cli.notes import note
from tprd_cli.report.comparison import ranking_table
from tprd_cli.report.formats import RENDERERS


def _several(name: str, default: str) -> options.Decorator:
    def split(context: click.Context, option: click.Parameter, given: tuple[str]) -> list[str]:
        words = re.split(
            r",(?![^(]*\))", ",".join(given).lower()
        )  # Not within a kernel's brackets.
        return list(dict.fromkeys(word.strip() for word in words))

    return click.option(
        f"--{name}",
        f"{name}s",
        multiple=True,
        default=[default],
        show_default=True,
        callback=split,
        help=f"The {name}s to try; repeat the option, or use commas.",
    )


@click.command()
@options.data
@table_options.fitting
@_several("model", "auto,gpr,tprd,robust")
@_several("kernel", "linear,dse-ard,matern52-ard")
@options.nu
@options.optimizer
@options.solver
@click.option(
    "--splits",
    type=click.IntRange(2, 1000),
    default=10,
    show_default=True,
    help="How many splits.",
)
@click.option(
    "--forecast",
    is_flag=True,
    help="Split by time: test on stretches at the end, each predicted from the rows before it.",
)
@options.test_fraction
@options.outliers
@options.seed
@click.option("--save", metavar="PATH", multiple=True, help="Export as .md, .csv or .tex.")
@options.overwrite
@options.as_json
@jobs_option
@scheduler_option
def compare(
    data: str,
    roles: Roles,
    models: list[str],
    kernels: list[str],
    splits: int,
    forecast: bool,
    test_fraction: float | None,
    outliers: float,
    save: tuple[str, ...],
    overwrite: bool,
    as_json: bool,
    jobs: int | None,
    scheduler: str | None,
    **shared: Any,
) -> None:
    """Rank every pair of model and kernel by its error on held-out rows of DATA.

    All pairs see the same random splits, 80/20 by default, and paired intervals show whether a
    difference is real.

    \b
    Examples:
      tprd compare runs.csv --target yield
      tprd compare servo --model gpr,tprd,robust --kernel dse --outliers 0.05
      tprd compare sales.csv --forecast --splits 4
      tprd compare concrete --splits 30 --save ranking.tex
    """
    named = click.get_current_context().get_parameter_source("kernels") != ParameterSource.DEFAULT
    choices = [
        Settings.chosen(model=model, kernel=kernel, **shared)
        for model in models
        for kernel in ([None] if model == "auto" and not named else kernels)
    ]
    is_paper_set = is_built_in(data) and data in PAPER_SETS
    holdout = options.holdout(is_paper_set, test_fraction, outliers)
    for path in save:
        if Path(path).suffix.lower() not in RENDERERS:
            raise SettingError(f"Cannot export {path}: the name must end in .md, .csv or .tex.")
    options.check_outputs(save, inputs=[data])
    for path in save:
        protect(path, is_ranking, overwrite=overwrite)

    roles = replace(roles, graded=is_paper_set)
    fills_gaps = all(settings.fills_gaps for settings in choices)  # All must see the same rows.
    training = prepare(read_whole(data, roles.hints), roles, fills_gaps=fills_gaps)
    if training.y.min() == training.y.max():
        raise InputError(f"The target of {data} is constant, so there is nothing to compare.")
    comparison = Comparison(training, holdout, forecast)
    ranked = comparison.run(choices, splits, Grid(jobs, scheduler, options.progress))

    if any(row["solver"] == "approximate" for row in ranked):
        note("Used the approximate solver.")
    if unconverged := sum(row["unconverged"] for row in ranked):
        note(f"{unconverged} of {ranked[0]['splits'] * len(ranked)} fits did not converge.")
    table = ranking_table(ranked, training.source, training.encoding.target, forecast)
    for path in save:
        write_text(path, RENDERERS[Path(path).suffix.lower()](table))
    options.write(json.dumps({"ranking": ranked}) + "\n" if as_json else table.text())

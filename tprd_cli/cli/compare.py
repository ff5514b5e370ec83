"""`tprd compare`: models and kernels on the same splits."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from tprd_cli.cli import options, table_options
from tprd_cli.cli.grid_options import jobs_option, scheduler_option
from tprd_cli.cli.overwriting import is_comparison, protect
from tprd_cli.comparison import Comparison
from tprd_cli.core.settings import MODELS_WITH_NU, Settings
from tprd_cli.datasets.catalogue import PAPER_SETS
from tprd_cli.datasets.sources import is_built_in, read_whole
from tprd_cli.encoding.roles import Roles
from tprd_cli.encoding.training import prepare
from tprd_cli.errors import InputError, SettingError
from tprd_cli.evaluation.grid import Grid
from tprd_cli.files import write_text
from tprd_cli.notes import note
from tprd_cli.report.comparison import ComparisonReport
from tprd_cli.report.formats import RENDERERS
from tprd_cli.wording import quoted


def _several(
    name: str, default: str, what: str, read: Callable[[str], object] = str
) -> options.Decorator:
    def split(context: click.Context, option: click.Parameter, given: tuple[str]) -> list[object]:
        # Commas within a kernel's brackets part its inputs.
        words = re.split(r",(?![^(]*\))", ",".join(given).lower())
        try:
            return list(dict.fromkeys(read(word.strip()) for word in words))
        except ValueError:
            raise click.BadParameter(
                f"{quoted(','.join(given))} is not a list of numbers."
            ) from None

    return click.option(
        f"--{name}",
        f"each_{name}",
        multiple=True,
        default=[default],
        show_default=True,
        callback=split,
        metavar="LIST",
        help=f"{what}; repeat the option, or use commas.",
    )


@click.command()
@click.argument("data", nargs=-1, required=True)
@table_options.fitting
@_several("model", "auto,gpr,tprd,robust", "The models to try")
@_several("kernel", "linear,dse-ard,matern52-ard", "The kernels to try")
@_several(
    "nu",
    "10",
    "The degrees of freedom to try, or auto",
    lambda nu: nu if nu == "auto" else float(nu),
)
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
@_several("outliers", "0", "Shares of the training targets to shift by three sds", float)
@options.seed
@click.option("--save", metavar="PATH", multiple=True, help="Export as .md, .csv or .tex.")
@options.overwrite
@options.as_json
@jobs_option
@scheduler_option
def compare(
    data: tuple[str, ...],
    roles: Roles,
    each_model: list[str],
    each_kernel: list[str],
    each_nu: list[float | str],
    splits: int,
    forecast: bool,
    test_fraction: float | None,
    each_outliers: list[float],
    save: tuple[str, ...],
    overwrite: bool,
    as_json: bool,
    jobs: int | None,
    scheduler: str | None,
    **shared: Any,
) -> None:
    """Rank every pair of model and kernel by its error on held-out rows of DATA.

    All pairs see the same random splits, 80/20 by default, and paired intervals show whether a
    difference is real. Several data sets or shares of outliers are laid out as the paper's
    Table 7 is.

    \b
    Examples:
      tprd compare runs.csv --target yield
      tprd compare servo --model gpr,tprd,robust --kernel dse --outliers 0.05
      tprd compare servo airfoil --model gpr,tprd --kernel se --nu 3,10 --outliers 0,0.1
      tprd compare sales.csv --forecast --splits 4
      tprd compare concrete --splits 30 --save ranking.tex
    """
    source = click.get_current_context().get_parameter_source("each_kernel")
    choices = [
        Settings.chosen(model=model, kernel=kernel, nu=nu, **shared)
        for model in each_model
        for kernel in (
            [None] if model == "auto" and source == ParameterSource.DEFAULT else each_kernel
        )
        for nu in (each_nu if model in MODELS_WITH_NU else each_nu[:1])
    ]
    for path in save:
        if Path(path).suffix.lower() not in RENDERERS:
            raise SettingError(f"Cannot export {path}: the name must end in .md, .csv or .tex.")
    options.check_outputs(save, inputs=data)
    for path in save:
        protect(path, is_comparison, overwrite=overwrite)

    comparisons = []
    fills_gaps = all(settings.fills_gaps for settings in choices)  # All must see the same rows.
    for name in dict.fromkeys(data):
        is_paper_set = is_built_in(name) and name in PAPER_SETS
        holdouts = [options.holdout(is_paper_set, test_fraction, share) for share in each_outliers]
        own = replace(roles, graded=is_paper_set)
        training = prepare(read_whole(name, own.hints), own, fills_gaps=fills_gaps)
        if training.y.min() == training.y.max():
            raise InputError(f"The target of {name} is constant, so there is nothing to compare.")
        comparisons += [Comparison(training, holdout, forecast) for holdout in holdouts]
    grid = Grid(jobs, scheduler, options.progress)
    ranked = [row for each in comparisons for row in each.run(choices, splits, grid)]

    if any(row["solver"] == "approximate" for row in ranked):
        note("Used the approximate solver.")
    if unconverged := sum(row["unconverged"] for row in ranked):
        note(f"{unconverged} of {sum(row['splits'] for row in ranked)} fits did not converge.")
    common = {
        "test-fraction": comparisons[0].holdout.test_fraction,
        "optimizer": choices[0].optimizer,
    }
    report = ComparisonReport(
        ranked, common | {"solver": choices[0].solver} | roles.given, forecast
    )
    for path in save:
        write_text(path, report.export(Path(path).suffix.lower()))
    options.write(json.dumps({"ranking": ranked}) + "\n" if as_json else report.table().text())

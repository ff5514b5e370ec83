"""What the commands share: options spelled alike, notes, progress and a check of output paths."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from stat import S_ISREG
from threading import Event, Thread
from typing import Any

import click

from tprd_cli.core.kernels import KERNELS
from tprd_cli.core.settings import DEFAULT_KERNEL, MODELS, OPTIMIZERS, SOLVERS, Settings
from tprd_cli.errors import InputError, SettingError
from tprd_cli.evaluation.splits import Holdout, Outliers
from tprd_cli.files import try_writing
from tprd_cli.report.figures import figure_format

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

_DEFAULTS = Settings()
_QUIET_SECONDS = 2  # Work that ends sooner shows no progress.


def _nu(context: click.Context, option: click.Parameter, text: str | None) -> float | str | None:
    try:
        return text and float(text)
    except ValueError:
        return text  # Settings takes "auto", and refuses any other word.


def _plot_path(context: click.Context, option: click.Parameter, path: str | None) -> str | None:
    if path is not None:
        figure_format(path)
    return path


def _level(context: click.Context, option: click.Parameter, level: float) -> float:
    if not 0 < level < 1:
        raise SettingError(f"--level must lie between 0 and 1, such as 0.95, not {level:g}.")
    return level


def level(what: str) -> Decorator:
    text = f"The probability that {what} lies between lower and upper."
    return click.option("--level", default=0.95, show_default=True, callback=_level, help=text)


data = click.argument("data")
model_file = click.argument("model_file", metavar="MODEL")
model = click.option(
    "--model",
    type=click.Choice(MODELS, case_sensitive=False),
    help="auto chooses transforms, kernel, noise and outliers; robust only the outliers.  "
    "[default: auto; tprd for the paper's sets, and with --kernel, --nu or --optimizer]",
)
nu = click.option(
    "--nu",
    metavar="NU|auto",
    callback=_nu,
    help=f"Degrees of freedom of a t process; auto learns them.  [default: {_DEFAULTS.nu:g}]",
)
kernel = click.option(
    "--kernel",
    metavar="K",
    help=f"One of {', '.join(KERNELS)}. Add -ard for one length-scale per input, and (COL,...) for "
    f"chosen inputs; join kernels with + or *.  [default: {DEFAULT_KERNEL}; auto chooses]",
)
optimizer = click.option(
    "--optimizer",
    type=click.Choice(OPTIMIZERS, case_sensitive=False),
    help=f"gd is the paper's gradient descent.  [default: {_DEFAULTS.optimizer}]",
)
solver = click.option(
    "--solver",
    type=click.Choice(SOLVERS, case_sensitive=False),
    default=_DEFAULTS.solver,
    show_default=True,
    help="auto is exact up to a few thousand rows, and approximate beyond.",
)
seed = click.option(
    "--seed",
    type=click.IntRange(min=0),
    metavar="N",
    default=_DEFAULTS.seed,
    show_default=True,
    help="Seeds every random choice.",
)
test_fraction = click.option(
    "--test-fraction",
    type=float,
    metavar="FRACTION",
    help="The share of rows held out for testing.",
)
outliers = click.option(
    "--outliers",
    type=float,
    default=0.0,
    metavar="FRACTION",
    help="Shift this share of the training targets by three standard deviations.",
)
save = click.option(
    "--save", metavar="PATH", help="Write the model, for predict, effects and suggest."
)
plot = click.option(
    "--plot", metavar="PATH", callback=_plot_path, help="Draw a figure: .png, .pdf or .svg."
)
overwrite = click.option(
    "--overwrite", is_flag=True, help="Replace a file that is not an earlier output of its kind."
)
as_csv = click.option("--csv", "as_csv", is_flag=True, help="Print the result as CSV.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def holdout(as_in_paper: bool, test_fraction: float | None, outliers: float) -> Holdout:
    """A user's table keeps all its rows, and one of the paper's sets follows its protocol."""
    fraction = Holdout.test_fraction if test_fraction is None else test_fraction
    return Holdout(Holdout.subset if as_in_paper else None, fraction, Outliers(outliers))


def write(result: str) -> None:
    """Prints in UTF-8 whatever the locale, so that tprd can read its own output."""
    left = memoryview(result.encode(errors="replace"))
    while left:  # Under PYTHONUNBUFFERED, a disk that fills takes a part and raises nothing.
        left = left[sys.stdout.buffer.write(left) :]
    sys.stdout.buffer.flush()


def print_note(sentence: str) -> None:
    erase_progress = "\r\x1b[K" if sys.stderr.isatty() else ""
    click.echo(f"{erase_progress}Note: {sentence}", err=True)


@contextmanager
def progress(what: str, total: int | None = None, unit: str = "step") -> Iterator[Any]:
    """Gives `advance(count=1)`, and keeps the clock going between calls.

    A log, unlike a terminal, gets an update only now and then.
    """
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # `tick` does that thread's job.
    interval = 0.2 if sys.stderr.isatty() else 10
    with tqdm(
        desc=what,
        total=total,
        unit=f" {unit}s",
        delay=_QUIET_SECONDS,
        mininterval=interval,
        miniters=0,
        smoothing=0,
        leave=False,
    ) as bar:
        done = Event()

        def tick() -> None:
            while not done.wait(interval):
                bar.update(0)

        clock = Thread(target=tick, daemon=True)
        with suppress(RuntimeError):  # No memory for a thread.
            clock.start()
        try:
            yield bar.update
        finally:
            done.set()
            if clock.is_alive():
                clock.join()


def check_outputs(outputs: Iterable[str | Path | None], inputs: Iterable[str | Path]) -> None:
    """Refuses, before any work, a path that cannot be written or would replace a file in use."""
    in_use = {_identity(path) for path in inputs}
    for path in (path for path in outputs if path is not None):
        if path in ("", "-"):
            raise SettingError(f'"{path}" is not a name for a file to write.')
        if _identity(path) in in_use:
            raise SettingError(f"Cannot write {path}: this command already uses that file.")
        in_use.add(_identity(path))
        destination = Path(path).resolve()
        if destination.exists() and not (destination.is_file() and os.access(path, os.W_OK)):
            raise InputError(f"Cannot write {path}: it is read-only, or not a regular file.")
        try:
            try_writing(destination.parent)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def check_standard_output(inputs: Iterable[str | Path]) -> None:
    """Refuses `>> input`, which would feed the output back in without end."""
    with suppress(OSError):
        status = os.fstat(sys.stdout.fileno())
        if S_ISREG(status.st_mode) and (status.st_dev, status.st_ino) in map(_identity, inputs):
            raise SettingError("The output is redirected to the input file; choose another.")


def _identity(path: str | Path) -> object:
    """The same for every name of one file: links, another case, a redirected standard input."""
    try:
        status = os.fstat(sys.stdin.fileno()) if path == "-" else Path(path).stat()
    except OSError:
        return Path(path).resolve()
    return status.st_dev, status.st_ino

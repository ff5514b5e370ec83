"""Figures without pyplot, in one style, whose bytes depend on nothing but their content."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tprd_cli.errors import SettingError
from tprd_cli.files import atomic_writer
from tprd_cli.notes import note

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, GREY = COLOURS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#d55e00",
    "#cc79a7",
    "#777777",
)

# For each format, the metadata that would differ from run to run.
_UNSTAMPED: dict[str, dict[str, None]] = {
    "png": {"Software": None},
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
}

_STYLE = {
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "date.converter": "concise",
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "legend.frameon": False,
    "savefig.dpi": 130,
    "svg.fonttype": "none",
    "svg.hashsalt": "tprd",
    "text.parse_math": False,
}


def figure_format(path: str | os.PathLike[str]) -> str:
    """The format that a file name asks for. Call it before long work, to refuse early."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in _UNSTAMPED:
        raise SettingError(f"Cannot draw {path}: the name must end in .png, .pdf or .svg.")
    return suffix


@contextmanager
def drawing(width: float, height: float) -> Iterator["Figure"]:
    """A figure, sized in inches. Text added inside the block is never read as mathematics."""
    from matplotlib.figure import Figure

    with _style():
        yield Figure(figsize=(width, height))


def figure_bytes(figure: "Figure", file_format: str = "png") -> bytes:
    content = io.BytesIO()
    with _style():
        figure.savefig(content, format=file_format, metadata=_UNSTAMPED[file_format])
    return content.getvalue()


def save_figure(figure: "Figure", path: str | os.PathLike[str]) -> None:
    file_format = figure_format(path)
    with warnings.catch_warnings(record=True, action="always") as caught:
        content = figure_bytes(figure, file_format)
    with atomic_writer(path) as file:
        file.write(content)
    if file_format != "svg" and any("Glyph" in str(warning.message) for warning in caught):
        note(f"The font of {path} lacks some characters; an .svg figure would show them.")


def log_axis(axes: Any, which: str, ticks: list[float]) -> None:
    """Makes axis "x" or "y" logarithmic, with plain labels: the default ones are mathematics."""
    axes.set(**{f"{which}scale": "log"})
    axis = getattr(axes, f"{which}axis")
    axis.set_ticks(ticks, [f"{tick:g}" for tick in ticks])
    axis.set_ticks([], minor=True)


def _style() -> Any:
    from matplotlib import style

    return style.context(["default", _STYLE])


def short(name: str, width: int = 40) -> str:
    return name if len(name) <= width else name[: width - 1] + "…"

"""An output replaces only an earlier one of its kind, unless the user says --overwrite."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from zipfile import BadZipFile

from numpy.lib.npyio import NpzFile

from tprd_cli.errors import InputError


def protect(path: str | None, is_same_kind: Callable[[Path], bool], *, overwrite: bool) -> None:
    """An empty file, as `mktemp` makes, holds no work."""
    if overwrite or path is None or not Path(path).is_file() or not Path(path).stat().st_size:
        return
    if not is_same_kind(Path(path)):
        raise InputError(f"{path} holds something else; choose another name, or add --overwrite.")


def is_fit(path: Path) -> bool:
    """A stream's checkpoint is not: its rows may be gone."""
    with path.open("rb") as file:
        try:
            return bool(json.loads(NpzFile(file)["header"].tobytes())["kind"] == "fit")
        except (AttributeError, BadZipFile, LookupError, TypeError, ValueError):
            return False


def is_figure(path: Path) -> bool:
    """A PDF or SVG file names the library that drew it; tprd's PNG files name nothing."""
    content = path.read_bytes()
    return content.startswith(b"\x89PNG") or b"https://matplotlib.org" in content


def is_comparison(path: Path) -> bool:
    """In every format, an export of `tprd compare` has one of its two headers."""
    with path.open("rb") as file:
        header = rb"(?m)^\W*(Rank\b.*MSE above best|Data set *[|&] *Outliers\b.*MSE)"
        return bool(re.search(header, file.read(4096)))

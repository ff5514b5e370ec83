"""Built-in name in, numbers out: from the bundle, the data folder, or UCI."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tprd_cli import notes
from tprd_cli.core.arrays import Array
from tprd_cli.datasets.catalogue import is_bundled, packaged, source
from tprd_cli.errors import InputError
from tprd_cli.files import write_text
from tprd_cli.reading.reader import read_table

if TYPE_CHECKING:
    import pandas as pd

# Counting Servo's letters reproduces the paper's length-scales; one-hot columns do not.
_SERVO_LETTERS = {letter: i for i, letter in enumerate("ABCDE", start=1)}

# How far a cell may be off, in its column's standard deviations. Copies differ in rounding.
_TOLERANCE = 0.01


class UnavailableError(InputError):
    """A data set of which there is no good copy on this machine, nor one to be had from UCI."""


def load_arrays(name: str) -> tuple[Array, Array]:
    """The inputs and the target."""
    values = _load(name)[1]
    return values[:, :-1], values[:, -1]


def load_frame(name: str) -> "pd.DataFrame":
    """Floats under their column names, target last."""
    import pandas as pd

    names, values = _load(name)
    return pd.DataFrame(values, columns=names)


def data_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("TPRD_DATA_DIR") or user_cache_path("tprd")).expanduser()


def local_copy(name: str) -> Path | None:
    """The set's file in the data folder: UCI's own, or else one that `keep` wrote."""
    candidates = (data_folder() / source(name).file, _kept_path(name))
    return next((path for path in candidates if path.is_file()), None)


def read_copy(name: str, path: Path) -> Array:
    """The checked values of UCI's own file, or of one that `keep` wrote."""
    with notes.sent_to(None):  # The values are checked, so their layout is of no interest.
        columns = read_table(path).columns
    if path.name != _kept_path(name).name:
        return _from_uci(name, list(columns), str(path))
    return _checked(name, list(columns), str(path))


def fetch(name: str) -> Array:
    """The checked values from UCI: by its client if that can serve them, or else by the zip."""
    from tprd_cli.datasets import download

    entry, problems = source(name), []
    if os.environ.get("TPRD_OFFLINE", "0") in ("", "0"):
        for route in (download.by_client, download.by_archive):
            try:
                return _from_uci(name, download.within_deadline(route, entry), "The download")
            except InputError as error:
                problems.append(str(error))
    cause = " ".join(dict.fromkeys(problems)) or "TPRD_OFFLINE forbids a download."
    raise UnavailableError(
        f"Cannot get the {name} set. {cause} Take {entry.file} from "
        f"{download.archive_url(entry)} and put it in {data_folder()}."
    )


def keep(name: str, values: Array) -> Path:
    path = _kept_path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = [_names(name), *values.tolist()]
    write_text(path, "".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


def _load(name: str) -> tuple[list[str], Array]:
    if is_bundled(name):
        return _bundled(name)
    if path := local_copy(name):
        try:
            return _names(name), read_copy(name, path)
        except InputError as error:
            raise UnavailableError(f"{error} Replace the file, or delete it.") from error

    values = fetch(name)
    with suppress(InputError, OSError):  # A folder that is read-only costs a download each time.
        keep(name, values)
    return _names(name), values


def _bundled(name: str) -> tuple[list[str], Array]:
    table = read_table(packaged(f"data/{name}.csv"))
    values = _as_numbers(list(table.columns))
    varies = values.std(axis=0) > 0
    return np.array(table.names)[varies].tolist(), values[:, varies]


def _names(name: str) -> list[str]:
    return list(source(name).checksums or _bundled(name)[0])


def _kept_path(name: str) -> Path:
    return data_folder() / f"tprd-{name}.csv"


def _as_numbers(columns: Sequence[Any]) -> Array:
    cells = [[_SERVO_LETTERS.get(cell, cell) for cell in column.tolist()] for column in columns]
    return np.array(cells, dtype=float).T


def _from_uci(name: str, columns: Sequence[Any], origin: str) -> Array:
    return _checked(name, [columns[j] for j in source(name).columns if j < len(columns)], origin)


def _checked(name: str, columns: Sequence[Any], origin: str) -> Array:
    """Compares values and not bytes, because the same data travel in many formats."""
    entry, problem = source(name), f"{origin} is not UCI's {name} set"
    try:
        values = _as_numbers(columns)
    except ValueError as error:
        raise InputError(f"{problem}: it has text where numbers belong.") from error
    if values.shape != (entry.rows, len(entry.columns)) or not np.isfinite(values).all():
        shape = f"{entry.rows} complete rows of {len(entry.columns)} usable columns"
        raise InputError(f"{problem}, which has {shape}.")
    if entry.checksums:  # Rising weights notice a changed order of rows too.
        errors = np.linspace(1, 2, entry.rows) @ values - list(entry.checksums.values())
    else:
        errors = np.abs(values - _bundled(name)[1]).max(axis=0)
    if (wrong := np.abs(errors) > _TOLERANCE * values.std(axis=0)).any():
        raise InputError(f'{problem}: the values of "{_names(name)[wrong.argmax()]}" differ.')
    return values

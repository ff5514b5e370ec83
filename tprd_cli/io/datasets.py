"""Built-in name in, numbers out: from the bundle, the data folder, or UCI."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tprd_cli.errors import InputError
from tprd_cli.io.catalogue import is_bundled, packaged, source

_SERVO_LETTERS = {letter: i for i, letter in enumerate("ABCDE", start=1)}


class UnavailableError(InputError):
    """A data set that is neither on this machine nor to be had from UCI."""


def load_frame(name: str) -> pd.DataFrame:
    """A built-in set as floats under its column names, target last."""
    if is_bundled(name):
        frame = _as_numbers(pd.read_csv(packaged(f"data/{name}.csv")))
        return frame.loc[:, frame.nunique() > 1]
    return _from_uci(name)


def load_arrays(name: str) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    values = load_frame(name).to_numpy()
    return values[:, :-1], values[:, -1]


def _from_uci(name: str) -> pd.DataFrame:
    entry = source(name)
    path = Path(os.environ.get("TPRD_DATA_DIR", "")) / entry.file
    if not path.exists():
        raise UnavailableError(f"{name} needs {path}.")
    raw = (
        pd.read_excel(path, engine="calamine", header=1)
        if name == "stock"
        else pd.read_csv(path, sep=r"\s+", header=None)
    )
    return raw.iloc[:, list(entry.columns)].set_axis(list(entry.checksums or ()), axis=1)


def _as_numbers(frame: pd.DataFrame) -> pd.DataFrame:
    """Servo's letters A to E count as 1 to 5, which reproduces the paper's length-scales."""
    return frame.replace(_SERVO_LETTERS).astype(float)

"""Model files: one NumPy archive of a JSON header and plain arrays, so loading runs no code."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_STORED, BadZipFile

import numpy as np
from numpy.lib.npyio import NpzFile

from tprd_cli import __version__
from tprd_cli.core.arrays import Indices
from tprd_cli.core.fit import Fit
from tprd_cli.encoding.encoding import Encoding
from tprd_cli.encoding.fit_state import fit_from_state, fit_state
from tprd_cli.encoding.migrations import MIGRATIONS
from tprd_cli.errors import InputError
from tprd_cli.files import atomic_writer
from tprd_cli.stream.checkpoint import Checkpoint

FORMAT = 2

_READERS: dict[str, Callable[..., Fit | Checkpoint]] = {
    "fit": fit_from_state,
    "stream": Checkpoint.from_state,
}
_DAMAGE = (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)


class Stored(NamedTuple):
    """`lines` are those of a fit's training rows."""

    encoding: Encoding
    predictor: Fit | Checkpoint
    lines: Indices | None = None


def write_model(path: str | os.PathLike[str], stored: Stored) -> None:
    encoding, predictor, lines = stored
    values, arrays = fit_state(predictor) if isinstance(predictor, Fit) else predictor.state()
    header = {
        "tprd_format": FORMAT,
        "written_by": __version__,
        "kind": "fit" if isinstance(predictor, Fit) else "stream",
        "encoding": encoding.state(),
        "predictor": values,
    }
    text = json.dumps(header, default=lambda number: number.item())
    arrays |= {} if lines is None else {"lines": lines}
    with atomic_writer(path) as file:
        np.savez(file, header=np.frombuffer(text.encode(), dtype=np.uint8), **arrays)


def read_model(path: str | os.PathLike[str]) -> Stored:
    damaged = InputError(f"{path} is damaged or is not a tprd model; make one with --save.")
    with Path(path).open("rb") as file:
        try:
            arrays = _arrays(NpzFile(file, allow_pickle=False))
            header = json.loads(arrays.pop("header").tobytes())
            is_newer = header["tprd_format"] > FORMAT
        except (*_DAMAGE, BadZipFile, EOFError, MemoryError, OSError) as error:
            raise damaged from error
    if is_newer:
        raise InputError(
            f"{path} is in model format {header['tprd_format']}, and this tprd reads format "
            f"{FORMAT}; upgrade to a newer tprd."
        )
    try:
        with np.errstate(divide="raise", invalid="raise"):
            return _stored(header, arrays)
    except _DAMAGE as error:
        raise damaged from error


def _stored(header: dict[str, Any], arrays: dict[str, Any]) -> Stored:
    for version in range(header["tprd_format"], FORMAT):
        MIGRATIONS[version](header, arrays)
    encoding = Encoding.from_state(header["encoding"])
    predictor = _READERS[header["kind"]](header["predictor"], arrays)
    trial = predictor.predict(np.zeros((1, len(encoding.input_of))))
    if not np.isfinite([trial.mean, *trial.interval()]).all():
        raise ValueError("It cannot predict.")
    if isinstance(predictor, Fit):
        return Stored(encoding, predictor, arrays["lines"].reshape(predictor.places.shape))
    return Stored(encoding, predictor)


def _arrays(archive: Any) -> dict[str, Any]:
    """tprd compresses nothing, so a file cannot unpack to more than its own size."""
    if any(member.compress_type != ZIP_STORED for member in archive.zip.infolist()):
        raise ValueError("The archive is compressed.")
    return dict(archive)

"""Model files: one NumPy archive of a JSON header and plain arrays, so loading runs no code."""

import json
import os
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol
from zipfile import ZIP_STORED, BadZipFile

import numpy as np
from numpy.lib.npyio import NpzFile

from tprd_cli import __version__
from tprd_cli.core.arrays import Array
from tprd_cli.core.prediction import Prediction
from tprd_cli.errors import InputError
from tprd_cli.io.encoding import Encoding
from tprd_cli.io.files import atomic_writer

FORMAT = 1

# A file names its kind, never a class.
_KINDS = {
    "fit": ("tprd_cli.core.fitted", "Fit"),
    "stream": ("tprd_cli.stream.checkpoint", "Checkpoint"),
}
_DAMAGE = (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)


class Predictor(Protocol):
    def predict(self, X: Array) -> Prediction: ...

    def state(self) -> tuple[dict[str, Any], dict[str, Any]]: ...


def write_model(path: str | os.PathLike[str], encoding: Encoding, predictor: Predictor) -> None:
    values, arrays = predictor.state()
    header = {
        "tprd_format": FORMAT,
        "written_by": __version__,
        "kind": next(k for k, (_, name) in _KINDS.items() if name == type(predictor).__name__),
        "encoding": encoding.state(),
        "predictor": values,
    }
    text = json.dumps(header, default=lambda number: number.item())
    with atomic_writer(path) as file:
        np.savez(file, header=np.frombuffer(text.encode(), dtype=np.uint8), **arrays)


def read_model(path: str | os.PathLike[str]) -> tuple[Encoding, Predictor]:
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
        encoding = Encoding.from_state(header["encoding"])
        module, name = _KINDS[header["kind"]]
        predictor = getattr(import_module(module), name).from_state(header["predictor"], arrays)
        trial = predictor.predict(np.zeros((1, len(encoding.groups))))
    except _DAMAGE as error:
        raise damaged from error
    if not np.isfinite([trial.mean, trial.scale]).all():
        raise damaged
    return encoding, predictor


def _arrays(archive: Any) -> dict[str, Any]:
    """tprd compresses nothing, so a file cannot unpack to more than its own size."""
    if any(member.compress_type != ZIP_STORED for member in archive.zip.infolist()):
        raise ValueError("The archive is compressed.")
    return dict(archive)

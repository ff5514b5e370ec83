"""The small objects of a model (units, transforms, noise, errors) as JSON values, and back."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from tprd_cli.core.calibration import Calibration
from tprd_cli.core.likelihoods import Gaussian, StudentT
from tprd_cli.core.noise import Noise
from tprd_cli.core.settings import Settings
from tprd_cli.core.solvers.approximate import Predictor
from tprd_cli.core.student import Student
from tprd_cli.core.timeline import Timeline
from tprd_cli.core.transforms import Standardiser, Transform
from tprd_cli.core.units import InputUnits, TargetUnits

# A file can name these classes and their subclasses, and no others. Their names and fields are
# part of the file format.
_FAMILIES = (
    *(Settings, Timeline, InputUnits, TargetUnits, Standardiser, Transform, Noise),
    *(Gaussian, StudentT, Calibration, Student, Predictor),
)


def pack(part: Any) -> Any:
    if is_dataclass(part):
        values = {field.name: pack(getattr(part, field.name)) for field in fields(part)}
        return {"part": type(part).__name__, **values}
    if isinstance(part, np.ndarray):
        return {"array": part.tolist()}
    if isinstance(part, Mapping):
        return {"pairs": pack(tuple(part.items()))}
    if isinstance(part, tuple):
        return [pack(item) for item in part]
    return {"float": str(part)} if part in (math.inf, -math.inf) else part


def unpack(packed: Any) -> Any:
    match packed:
        case {"part": name}:
            classes = {kind.__name__: kind for kind in _with_subclasses(*_FAMILIES)}
            return classes[name](**{key: unpack(packed[key]) for key in packed if key != "part"})
        case {"array": values}:
            return np.array(values, dtype=float)
        case {"pairs": pairs}:
            return dict(unpack(pairs))
        case {"float": text}:
            return float(text)
        case list():
            return tuple(map(unpack, packed))
    return packed


def _with_subclasses(*kinds: type) -> Iterator[type]:
    for kind in kinds:
        yield kind
        yield from _with_subclasses(*kind.__subclasses__())

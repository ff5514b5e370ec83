"""Opens a checkpoint, and refuses options that contradict it."""

from collections.abc import Mapping

import numpy as np

from tprd_cli.core.kernels import numbered
from tprd_cli.encoding.encoding import Encoding
from tprd_cli.encoding.feed import State, read_support
from tprd_cli.encoding.model_files import read_model
from tprd_cli.encoding.roles import Roles
from tprd_cli.errors import InputError, SettingError
from tprd_cli.reading.layout import Hints
from tprd_cli.reading.table import Table
from tprd_cli.stream.checkpoint import Checkpoint
from tprd_cli.stream.learner import Learner


def read_checkpoint(path: str, given: Mapping[str, object]) -> State:
    """`given` are the settings that the user has named."""
    encoding, checkpoint, _ = read_model(path)
    if not isinstance(checkpoint, Checkpoint):
        raise InputError(f"{path} is a model from tprd fit, not a checkpoint of a stream.")
    for name, value in given.items():
        known = getattr(checkpoint.learner.settings, name)
        if name == "kernel":
            value, known = numbered(str(value), encoding.number_of), numbered(known, int)
        if value != known:
            raise _conflict(name.replace("_", "-"))
    return State(encoding, checkpoint)


def hints_for(state: State, roles: Roles, *, may_be_new: bool) -> Hints:
    """So that a source is read as it was the first time. A new one may be written otherwise."""
    encoding, checkpoint = state
    inferred = [column.name for column in encoding.inputs if not column.keeps_case]
    hints = encoding.hints(roles)._replace(inferred=inferred)
    if may_be_new:
        return hints
    line = checkpoint.header_line if roles.header_line is None else roles.header_line
    return hints._replace(encoding=roles.encoding or checkpoint.text_encoding, header_line=line)


def check_roles(roles: Roles, table: Table, encoding: Encoding) -> None:
    at = table.index(encoding.target)
    if roles.target is not None and table.index(roles.target) != at:
        raise _conflict("target")
    if {table.index(name) for name in roles.drop} & {at, *encoding.locate(table)}:
        raise _conflict("drop")
    inputs = dict(zip(encoding.locate(table), encoding.inputs, strict=True))
    if roles.inputs and not set(inputs) <= set(map(table.index, roles.inputs)):
        raise _conflict("inputs")
    if any(j in inputs and not inputs[j].keeps_case for j in map(table.index, roles.category)):
        raise _conflict("category")
    if not set(roles.missing) <= set(encoding.missing):
        raise _conflict("missing")


def check_support(path: str, encoding: Encoding, learner: Learner) -> None:
    points = learner.units.inputs.forward(read_support(path, encoding)[1])
    if points.shape != learner.support.shape or not np.allclose(points, learner.support):
        raise _conflict("support")


def _conflict(option: str) -> SettingError:
    return SettingError(
        f"The checkpoint was made with another --{option}; leave the option out, or start afresh."
    )

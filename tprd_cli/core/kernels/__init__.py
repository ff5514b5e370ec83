"""Kernels by name."""

from tprd_cli.core.arrays import Indices
from tprd_cli.core.kernels import linear, neural, periodic, radial
from tprd_cli.core.kernels.base import Hyperparameters, Kernel, ScaledKernel
from tprd_cli.core.kernels.sums import Sum
from tprd_cli.errors import SettingError

__all__ = ["KERNELS", "Hyperparameters", "Kernel", "make_kernel", "parse_kernel"]

KERNELS: dict[str, type[ScaledKernel]] = {
    "linear": linear.Linear,
    "se": radial.UnitSquaredExponential,
    "dse": radial.SquaredExponential,
    "matern12": radial.Matern12,
    "matern32": radial.Matern32,
    "matern52": radial.Matern52,
    "nn": neural.NeuralNetwork,
    "periodic": periodic.Periodic,
}
MAX_PARTS = 6


def parse_kernel(name: str) -> list[tuple[type[ScaledKernel], bool]]:
    """The class of each part of a name such as `dse-ard+nn`, and whether it has ARD."""
    parts = [part.strip() for part in str(name).lower().split("+")]
    if len(parts) > MAX_PARTS:
        raise SettingError(f"A kernel is a sum of at most {MAX_PARTS} parts, not {len(parts)}.")
    for part in parts:
        if part.removesuffix("-ard") not in KERNELS:
            raise SettingError(
                f'Unknown kernel "{part}": choose from {", ".join(KERNELS)}, '
                "with -ard for one length-scale per input and + for sums."
            )
    return [(KERNELS[part.removesuffix("-ard")], part.endswith("-ard")) for part in parts]


def make_kernel(name: str, groups: Indices) -> Kernel:
    parts = [kind(groups, ard=ard) for kind, ard in parse_kernel(name)]
    return parts[0] if len(parts) == 1 else Sum(parts)

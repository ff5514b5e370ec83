"""Kernels by name: `matern32-ard`, `dse+nn`, `linear+periodic(1)*dse(1,2)`."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tprd_cli.core.arrays import Indices
from tprd_cli.core.kernels import linear, neural, offset, periodic, radial, window
from tprd_cli.core.kernels.base import Hyperparameters, Kernel
from tprd_cli.core.kernels.composite import OnColumns, Product, Sum
from tprd_cli.errors import SettingError

__all__ = ["KERNELS", "Hyperparameters", "Kernel", "make_kernel", "numbered", "parse_kernel"]

KERNELS: dict[str, Callable[..., Kernel]] = {
    "linear": linear.Linear,
    "se": radial.UnitSquaredExponential,
    "dse": radial.SquaredExponential,
    "matern12": radial.Matern12,
    "matern32": radial.Matern32,
    "matern52": radial.Matern52,
    "nn": neural.NeuralNetwork,
    "periodic": periodic.Periodic,
    "window": window.Window,
    "offset": offset.Offset,
}

# A name, then its inputs in brackets, whose own names may hold brackets too: dse(Time (s), pH).
_PART = re.compile(r"\s*([^+*()]*?)\s*(?:\(((?:[^()]|\([^()]*\))*)\)\s*)?([+*]|\Z)")


class Part(NamedTuple):
    name: str
    inputs: tuple[str, ...]  # empty for all

    def __str__(self) -> str:
        return self.name + (f"({','.join(self.inputs)})" if self.inputs else "")


def parse_kernel(expression: str) -> list[list[Part]]:
    """The terms of the sum, each as the parts of a product."""
    terms: list[list[Part]] = [[]]
    rest, sign = str(expression), "+"
    while sign:
        found = _PART.match(rest)
        name = (found[1] if found else rest).lower()
        if not found or name.removesuffix("-ard") not in KERNELS:
            raise SettingError(
                f'Unknown kernel "{name}": choose from {", ".join(KERNELS)}, with -ard for one '
                "length-scale per input, (COL,…) for chosen inputs, + for sums and * for products."
            )
        inputs = () if found[2] is None else tuple(map(str.strip, found[2].split(",")))
        terms[-1].append(Part(name, inputs))
        rest, sign = rest[found.end() :], found[3]
        terms += [[]] if sign == "+" else []
    return terms


def numbered(expression: str, number_of: Callable[[str], object]) -> str:
    """The same kernel, with each input's name replaced by its number, or the reverse."""
    return "+".join(
        "*".join(str(Part(name, tuple(str(number_of(i)) for i in inputs))) for name, inputs in term)
        for term in parse_kernel(expression)
    )


def make_kernel(expression: str, input_of: Indices) -> Kernel:
    """`input_of` gives each column's input. In the expression, inputs are numbered from 1.

    An input that `offset` names is a mere label: only the parts that name it see it.
    """
    return _make_kernel(expression, tuple(input_of.tolist()))


@lru_cache(maxsize=32)  # A kernel never changes, and a search asks for the same few many times.
def _make_kernel(expression: str, by_column: tuple[int, ...]) -> Kernel:
    input_of = np.array(by_column)
    parsed = parse_kernel(expression)
    labels = {i for term in parsed for part in term if part.name == "offset" for i in part.inputs}
    others = tuple(
        str(i + 1) for i in sorted(set(by_column)) if labels and str(i + 1) not in labels
    )
    products = [
        [_make_part(Part(name, inputs or others), input_of) for name, inputs in term]
        for term in parsed
    ]
    terms = [parts[0] if len(parts) == 1 else Product(parts) for parts in products]
    return terms[0] if len(terms) == 1 else Sum(terms)


def _make_part(part: Part, input_of: Indices) -> Kernel:
    kind, ard = KERNELS[part.name.removesuffix("-ard")], part.name.endswith("-ard")
    if not part.inputs:
        return kind(input_of, ard=ard)
    columns = np.flatnonzero(np.isin(input_of + 1, [int(number) for number in part.inputs]))
    own_inputs = np.unique(input_of[columns], return_inverse=True)[1]
    return OnColumns(kind(own_inputs, ard=ard), columns, len(input_of))

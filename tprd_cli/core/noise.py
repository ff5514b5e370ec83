"""Noise models: the variance of each observation about the curve."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from tprd_cli.core.arrays import Array


class Noise(ABC):
    """A function of the row. A subclass is a dataclass of numbers, so that it can be saved.

    Its first parameter is ln σ, which scales every row's noise alike.
    """

    @property
    def names(self) -> tuple[str, ...]:
        return ("ln_sigma",)

    @abstractmethod
    def variance(self, theta: Array, X: Array) -> Array:
        """One for each row."""

    @abstractmethod
    def slopes(self, theta: Array, X: Array) -> Array:
        """∂ ln variance/∂θⱼ, of shape (rows, parameters)."""


@dataclass(frozen=True)
class EqualNoise(Noise):
    """σ² in every row."""

    def variance(self, theta: Array, X: Array) -> Array:
        return np.full(len(X), np.exp(2 * theta[0]))

    def slopes(self, theta: Array, X: Array) -> Array:
        return np.full((len(X), 1), 2.0)

"""A kernel and a noise model together: Σ = K + diag(noise)."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.kernels.base import LN_MAX_AMPLITUDE, Block, Hyperparameters, Kernel, named
from tprd_cli.core.noise import EqualNoise, Noise


@dataclass(frozen=True)
class Covariance:
    """It alone knows the layout of `theta`: the kernel's parameters, then the noise's."""

    kernel: Kernel
    noise: Noise = field(default_factory=EqualNoise)

    @property
    def size(self) -> int:
        return len(self.kernel.names) + len(self.noise.names)

    def at(self, theta: Array) -> "Process":
        count = len(self.kernel.names)
        return Process(self.kernel, theta[:count], self.noise, theta[count:])

    def join(self, of_kernel: Array, ln_sigma: float = 0.0, others: float = 0.0) -> Array:
        """A vector laid out as `theta`; `others` stands for the noise's other parameters."""
        joined = np.full(self.size, others)
        joined[: len(of_kernel)], joined[len(of_kernel)] = of_kernel, ln_sigma
        return joined

    @cached_property
    def noise_direction(self) -> Array:
        """theta + t·noise_direction multiplies the noise's variance by e²ᵗ."""
        return self.join(np.zeros(len(self.kernel.names)), 1.0)

    @cached_property
    def scale_direction(self) -> Array | None:
        """theta + t·scale_direction multiplies Σ by e²ᵗ. None if the kernel has no amplitude."""
        of_kernel = self.kernel.scale_direction
        return None if of_kernel is None else self.join(of_kernel, 1.0)

    @cached_property
    def bounds(self) -> Array:
        of_noise = [(-LN_MAX_AMPLITUDE, LN_MAX_AMPLITUDE)] * len(self.noise.names)
        return np.vstack([self.kernel.bounds, of_noise])


@dataclass(frozen=True)
class Process:
    """A covariance at given hyperparameters."""

    kernel: Kernel
    kernel_theta: Array
    noise: Noise
    noise_theta: Array

    @property
    def ln_sigma(self) -> float:
        return float(self.noise_theta[0])

    @property
    def hyperparameters(self) -> Hyperparameters:
        return self.kernel.describe(self.kernel_theta) | named(self.noise.names, self.noise_theta)

    def blocks(self, A: Array, B: Array) -> Block:
        return self.kernel.blocks(self.kernel_theta, A, B)

    def matrix(self, A: Array, B: Array) -> Array:
        return self.kernel.matrix(self.kernel_theta, A, B)

    def diagonal(self, X: Array) -> Array:
        return self.kernel.diagonal(self.kernel_theta, X)

    def coordinates(self, X: Array) -> Array:
        return self.kernel.coordinates(self.kernel_theta, X)

    def noise_variance(self, X: Array) -> Array:
        return self.noise.variance(self.noise_theta, X)

    def noise_slopes(self, X: Array) -> Array:
        return self.noise.slopes(self.noise_theta, X)

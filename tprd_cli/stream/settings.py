"""What a user may choose about a stream."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Self

from tprd_cli.core.kernels import numbered
from tprd_cli.core.settings import DEFAULT_KERNEL, Settings
from tprd_cli.errors import SettingError

MODELS = ("mpgp", "kfgp")

# A batch costs particles × (support + batch size)³ operations.
MAX_SUPPORT = 5000
_LIMITS = {"batch_size": (1, 5000), "particles": (2, 1000), "support": (1, MAX_SUPPORT)}


@dataclass(frozen=True)
class StreamSettings:
    """`support` is the most points that may be chosen from the data; kfgp has no particles."""

    model: str = "mpgp"
    kernel: str = DEFAULT_KERNEL
    batch_size: int = 100
    particles: int = 10
    support: int = 700
    gate: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if self.model not in MODELS:
            raise SettingError(f'Unknown model "{self.model}": choose from {", ".join(MODELS)}.')
        self.for_fit("gpr")
        for name, (low, high) in _LIMITS.items():
            value = getattr(self, name)
            if not (isinstance(value, Integral) and low <= int(value) <= high):
                raise SettingError(
                    f"{name.replace('_', ' ').capitalize()} must be a whole number "
                    f"from {low} to {high:,}, not {value}."
                )

    @property
    def particle_count(self) -> int:
        return self.particles if self.model == "mpgp" else 1

    def with_inputs_numbered(self, number_of: Callable[[str], int]) -> Self:
        return replace(self, kernel=numbered(self.kernel, number_of))

    def for_fit(self, model: str) -> Settings:
        return Settings(model=model, kernel=self.kernel, seed=self.seed)

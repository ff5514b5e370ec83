"""What a user may choose about a fit."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Literal, Self

from tprd_cli.core.kernels import numbered, parse_kernel
from tprd_cli.errors import SettingError

MODELS = ("auto", "gpr", "tprd", "tprk", "robust")
MODELS_WITH_NU = ("tprd", "tprk")
OPTIMIZERS = ("newton", "gd")
DEFAULT_KERNEL = "matern52-ard"
MAX_KERNEL_PARTS = 6
SOLVERS = ("auto", "exact", "approximate")


@dataclass(frozen=True)
class Settings:
    model: str = "auto"
    nu: float | Literal["auto"] = 10.0
    kernel: str | None = None
    optimizer: str = "newton"
    solver: str = "auto"
    seed: int = 0

    @classmethod
    def chosen(cls, default_model: str = "auto", **choices: Any) -> Self:
        """None leaves a choice open. A kernel, ν or optimizer without a model asks for tprd."""
        given = {name: choice for name, choice in choices.items() if choice is not None}
        implied = "tprd" if given.keys() & {"kernel", "nu", "optimizer"} else default_model
        given.setdefault("model", implied)
        return cls(**given)

    def __post_init__(self) -> None:
        for name, choices in (("model", MODELS), ("optimizer", OPTIMIZERS), ("solver", SOLVERS)):
            if (choice := getattr(self, name)) not in choices:
                raise SettingError(f'Unknown {name} "{choice}": choose from {", ".join(choices)}.')
        if (parts := sum(map(len, parse_kernel(self.kernel_name)))) > MAX_KERNEL_PARTS:
            raise SettingError(f"A kernel has at most {MAX_KERNEL_PARTS} parts, not {parts}.")
        nu: object = self.nu
        if nu != "auto" and not (isinstance(nu, Real) and self.offset < float(nu) < math.inf):
            raise SettingError(
                f'nu must be a finite number above {self.offset} for {self.model}, or "auto", '
                f"not {nu}."
            )
        seed: object = self.seed
        if not isinstance(seed, Integral) or int(seed) < 0:
            raise SettingError(f"The seed must be a whole number from 0 up, not {seed}.")
        if self.finds_outliers and self.optimizer == "gd":
            raise SettingError(f"The {self.model} model needs the newton optimizer, not gd.")

    def with_inputs_numbered(self, number_of: Callable[[str], int]) -> Self:
        """The core knows a kernel's inputs by their numbers, and the user by their names."""
        return replace(self, kernel=self.kernel and numbered(self.kernel, number_of))

    @property
    def kernel_name(self) -> str:
        return DEFAULT_KERNEL if self.kernel is None else self.kernel

    @property
    def finds_outliers(self) -> bool:
        return self.model in ("auto", "robust")

    @property
    def fills_gaps(self) -> bool:
        return self.model == "auto"

    @property
    def has_nu(self) -> bool:
        return self.model in MODELS_WITH_NU

    @property
    def offset(self) -> int:
        """TPRK's Σ is a covariance, which a t has only where ν > 2."""
        return 2 if self.model == "tprk" else 0

"""How the results name data sets, models and quantities."""

import math
from typing import Any

QUANTITIES = {
    "ln_ell": "ln ℓ",
    "ln_sigma_f": "ln σ_f",
    "ln_sigma": "ln σ",
    "mse": "MSE",
    "iterations": "Steps",
}


def data_label(name: Any, outliers: float = 0) -> str:
    return str(name).title() + " with outliers" * bool(outliers)


def model_label(name: Any, nu: Any = math.inf) -> str:
    return str(name).upper() + (f" (ν = {nu:g})" if math.isfinite(nu) else "")

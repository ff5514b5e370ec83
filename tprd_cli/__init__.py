"""Gaussian and Student-t process regression for tables."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tprd_cli.notes import DataWarning

if TYPE_CHECKING:
    from tprd_cli.api import fit, load

__version__ = "0.2.0"
__all__ = ["DataWarning", "fit", "load"]


def __getattr__(name: str) -> Any:
    """Imports NumPy only when it is needed, which `tprd --version` does not."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("tprd_cli.api"), name)

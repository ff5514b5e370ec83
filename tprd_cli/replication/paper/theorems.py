"""The paper's theorems, checked on fits that each optimised a likelihood of their own."""

import numpy as np
import pandas as pd

from tprd_cli.replication.study import Claim

FOUR_DECIMALS = 5e-5

_SPLIT = ["data", "kernel", "seed"]
_HYPERPARAMETERS = ["ln_ell", "ln_sigma_f", "ln_sigma"]


def theorem_claims(records: pd.DataFrame) -> list[Claim]:
    # A kernel without σ_f has it fixed at one.
    fits = records[records["experiment"] == "theorem"].fillna({"ln_sigma_f": 0.0})
    gpr, tprd, tprk = (fits[fits["model"] == name] for name in ("gpr", "tprd", "tprk"))

    limit = _differences(tprd.query("kernel == 'se'"), gpr, _SPLIT)
    beta = _differences(tprd.query("kernel != 'se'"), gpr, _SPLIT)
    rescaled = _differences(tprk, tprd, [*_SPLIT, "nu"])

    # Eq. 42: g is σ_f² for the dse kernel, and 1/ℓ² for the linear one.
    shift, is_linear = np.log(tprk["nu"] / (tprk["nu"] - 2)) / 2, tprk["kernel"] == "linear"
    predicted = pd.DataFrame(
        {"ln_ell": -shift * is_linear, "ln_sigma_f": shift * ~is_linear, "ln_sigma": shift}
    )
    return [
        _agreement(
            "Theorem 1: as ν grows, TPRD becomes GPR, even without the β-property.",
            limit[[*_HYPERPARAMETERS, "nll", "mean_gap", "sd_gap"]],
        ),
        _agreement(
            "Theorem 2: with a β-kernel, TPRD has GPR's hyperparameters and mean at every ν.",
            beta[[*_HYPERPARAMETERS, "mean_gap"]],
        ),
        _agreement(
            "Theorem 3 and Corollary 1: with a β-kernel, TPRK has the mean of TPRD and GPR.",
            pd.concat([rescaled[["nll", "mean_gap"]], tprk["mean_gap"]], axis=1),
        ),
        _agreement(
            "Eqs. 41 and 42: TPRK's Σ is TPRD's times ν/(ν−2).",
            rescaled[_HYPERPARAMETERS] - predicted,
        ),
    ]


def _differences(fits: pd.DataFrame, others: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Each fit's numbers, less those of the other fit that has the same keys."""
    columns = [*_HYPERPARAMETERS, "nll", "mean_gap", "sd_gap"]
    partners = fits[keys].join(others.set_index(keys)[columns], on=keys)
    return fits[columns] - partners[columns]


def _agreement(statement: str, differences: pd.DataFrame) -> Claim:
    largest = np.abs(differences.to_numpy()).max()  # A missing value fails the comparison.
    holds = bool(largest < FOUR_DECIMALS)
    found = "agree to four decimals" if holds else f"differ by up to {largest:.2g}"
    return Claim(statement, holds, f"{len(differences)} pairs of separate fits {found}.")

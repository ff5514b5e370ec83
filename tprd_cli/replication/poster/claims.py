"""The poster's claims, each against our records."""

import numpy as np
import pandas as pd

from tprd_cli.evaluation.intervals import mean_interval
from tprd_cli.replication.poster import protocol
from tprd_cli.replication.study import ANY_NUMBER, Claim, Study, Tolerance

MAPS = [f"{kernel} {model}" for kernel in protocol.KERNELS for model in protocol.MODELS]
POWERS = {"N": 1, "T": 1, "S": 3}
TIMING_SLACK = 2.0  # Caches and other processes may slow the larger case by this factor.

_LOCK_IN = "The likely cause: a particle's covariance keeps the kernel of its first batches."


def claims(records: pd.DataFrame) -> list[Claim]:
    final = records[records["experiment"] == "final"]
    guess, warm = (final[final["start"] == start] for start in ("guess", "warm"))
    is_field = guess["data"] == "temperature"
    models = "model == 'MPGP'", "model == 'KFGP'"
    kernels = "kernel == 'SE+NN'", "kernel == 'SE'"
    return [
        _beats("From the same guess, MPGP beats KFGP in MNLP.", guess, *models, score="mnlp"),
        _beats("MPGP beats KFGP in NMSE on f1 and f2.", guess[~is_field], *models),
        _beats("MPGP beats KFGP in NMSE on temperature.", guess[is_field], *models, _LOCK_IN),
        _beats(
            "MPGP beats KFGP in NMSE when both start from a fit to the first batch.",
            final[final["start"] == "first batch"],
            *models,
            _LOCK_IN,
        ),
        _beats(
            "From the guess, MPGP beats a KFGP with θ fitted to 600 rows.",
            final,
            "model == 'MPGP' and start == 'guess'",
            "start == 'warm'",
            "Ten particles search θ less well than one small exact fit does.",
        ),
        _beats("SE+NN beats SE in NMSE, with θ fitted to 600 rows.", warm, *kernels),
        _beats(
            "SE+NN beats SE in NMSE, from the guess.",
            guess,
            *kernels,
            "At the guessed θ, the NN part adds only a slow trend.",
        ),
        _cost(records[records["experiment"] == "cost"]),
    ]


def _beats(
    statement: str,
    runs: pd.DataFrame,
    winner: str,
    loser: str,
    reason: str = "",
    score: str = "nmse",
) -> Claim:
    """Holds if the 95% interval over seeds, of the mean paired difference, lies below zero."""
    first, second = (_paired(runs.query(side), score, winner) for side in (winner, loser))
    gaps = (first / second).map(np.log) if score == "nmse" else first - second
    interval = mean_interval(gaps.groupby("seed").mean())
    label, shown = ("Ratio", np.exp(interval)) if score == "nmse" else ("Difference", interval)
    evidence = "{} {:.2f} [{:.2f}, {:.2f}]".format(label, *shown)
    evidence += f"; lower in {(gaps < 0).sum()} of {len(gaps)} runs."
    return Claim(statement, bool(interval[2] < 0), evidence, reason)


def _paired(runs: pd.DataFrame, score: str, contrast: str) -> "pd.Series[float]":
    """Indexed by all that the two sides of a comparison share."""
    shared = "model" if contrast.startswith("kernel") else "kernel"
    return runs.set_index(["data", "seed", shared])[score]


def _cost(timings: pd.DataFrame) -> Claim:
    small, holds, parts = timings.iloc[0], True, []
    for name, power in POWERS.items():
        large = timings.sort_values(name).iloc[-1]
        size, time = (float(large[column] / small[column]) for column in (name, "seconds"))
        holds &= time <= TIMING_SLACK * size**power
        parts.append(f"{name}^{np.log(time) / np.log(size):.1f}")
    return Claim(
        "The cost is O(N·T·S³), for N particles, T batches and a state of size S.",
        holds,
        f"CPU time grows as {', '.join(parts)}.",
    )


def _maps_follow_the_field(records: pd.DataFrame) -> bool:
    cells = records[records["experiment"] == "map"]
    errors = cells[MAPS].sub(cells["observed"], axis=0).pow(2).mean()
    return bool((errors < cells["observed"].var(ddof=0) / 2).all())


STUDY = Study(
    "poster",
    protocol.DATA,
    protocol.jobs,
    claims,
    {"nmse": Tolerance(relative=0.05), "mnlp": Tolerance(relative=0.02, absolute=0.02)}
    | {"seconds": ANY_NUMBER}
    | dict.fromkeys(MAPS, Tolerance(absolute=0.5)),  # degrees
    {"a map explains less than half of the observed field.": _maps_follow_the_field},
)

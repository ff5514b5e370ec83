"""The paper's claims, each against our records."""

import pandas as pd

from tprd_cli.datasets.catalogue import PAPER_SETS
from tprd_cli.replication.paper import protocol
from tprd_cli.replication.paper.findings import cells, gains, steps
from tprd_cli.replication.paper.published import GPR, TPRD
from tprd_cli.replication.paper.theorems import theorem_claims
from tprd_cli.replication.study import Claim, Study, Tolerance

# Published values known to lie outside our bands: which, what they are, and why we think so.
_OUTSIDE = [
    (
        "table == 7 and model == 'gpr' and outliers > 0",
        "GPR's published MSEs under outliers lie",
        "A converged GPR does far better than the published one, while TPRD's values fit. "
        "Corrupted test rows give errors of this size, but for TPRD too. The cause is unknown.",
    ),
    (
        "table == 7 and data == 'yacht'",
        "Yacht's published MSEs lie",
        "Ours are lower, for both models. The cause is unknown.",
    ),
    (
        "(table == 1 and quantity == 'ln_ell') or (table == 4 and quantity == 'mse')",
        "Table 1's ln ℓ and Table 4's MSE lie",
        "Both are just outside, as one value in twenty should be by chance.",
    ),
]


def claims(records: pd.DataFrame) -> list[Claim]:
    return [
        *theorem_claims(records),
        _accelerator(steps(records)),
        *_published_values(cells(records).dropna(subset="inside")),
        *_robustness(gains(records)),
    ]


def _accelerator(counts: pd.DataFrame) -> Claim:
    fewest, saving = counts.idxmin(axis=1) == TPRD[1], counts[GPR[1]] / counts[TPRD[1]]
    return Claim(
        "Gradient descent needs the fewest steps near ν = 10, and fewer than for GPR.",
        bool(fewest.mean() > 0.5 and saving.median() > 1),
        f"Fewest in {fewest.sum()} of {len(counts)} runs; GPR takes {saving.min():.1f} to "
        f"{saving.max():.1f} times as many. This depends on our step rule.",
    )


def _published_values(values: pd.DataFrame) -> list[Claim]:
    found = []
    for query, subject, reason in _OUTSIDE:
        known = values.query(query)
        values = values.drop(known.index)
        statement = f"{subject} in our 95% band."
        found.append(Claim(statement, bool(known["inside"].any()), _outside(known), reason))
    inside = values["inside"].astype(bool)
    evidence = f"{inside.sum()} of {len(values)} do. {_outside(values[~inside])}".strip()
    statement = "Every other published hyperparameter and MSE lies in our 95% band."
    return [*found, Claim(statement, bool(inside.all()), evidence)]


def _outside(values: pd.DataFrame) -> str:
    """The first few, with a value that several rows of a table repeat named once."""
    distinct = values.round({"published": 3}).drop_duplicates(["table", "data", "published"])
    parts = [
        f"{c['data'].title()} {c['published']:.3f} against {c['low']:.3f} to {c['high']:.3f}"
        for c in distinct.to_dict("records")
    ]
    return "; ".join(parts[:4]) + "." * bool(parts)


def _robustness(all_gains: pd.DataFrame) -> list[Claim]:
    table = all_gains[all_gains["experiment"] == "band"]
    corrupted = table[table["outliers"] > 0]
    readings = all_gains[all_gains["outliers"] > 0]
    three = table[table["data"].isin(["space", "yacht", "wine"])]
    return [
        Claim(
            "Under outliers, TPRD has a lower MSE than GPR with the se kernel.",
            bool((corrupted["value"] > 1).all() and (corrupted["wins"] > 0.5).all()),
            f"GPR's MSE over TPRD's: {_ratios(corrupted)} TPRD wins "
            f"{corrupted['wins'].min():.0%} to {corrupted['wins'].max():.0%} of splits.",
        ),
        Claim(
            f"Under outliers, GPR's MSE is {corrupted['published'].min():.1f} to "
            f"{corrupted['published'].max():.1f} times TPRD's.",
            bool((readings["high"] >= corrupted["published"].min()).any()),
            f"The highest ratio under any of {readings['experiment'].nunique()} readings of the "
            f"protocol is {readings['value'].max():.2f}.",
            "A t process has one scale for all rows, so it cannot discount any one of them. "
            "With the se kernel, a small ν only frees the amplitude.",
        ),
        Claim(
            "TPRD beats GPR on each of Space, Yacht and Wine.",
            bool((three["low"] > 1).all()),
            f"GPR's MSE over TPRD's: {_ratios(three)}",
            "Only Yacht shows a clear gain. The paper gives no spread, and one split can mislead: "
            "Space has five test rows.",
        ),
    ]


def _ratios(rows: pd.DataFrame) -> str:
    pairs = zip(rows["data"], rows["value"], strict=True)
    return ", ".join(f"{data.title()} {ratio:.2f}" for data, ratio in pairs) + "."


STUDY = Study(
    "paper",
    tuple(PAPER_SETS),
    protocol.jobs,
    claims,
    # Counts of steps move with the BLAS build, so only their order is checked, as a claim.
    {
        "ln_ell": Tolerance(absolute=0.01),
        "ln_sigma_f": Tolerance(absolute=0.01),
        "ln_sigma": Tolerance(absolute=0.005),
        "mse": Tolerance(relative=0.005),
        "nll": Tolerance(absolute=0.002),
    },
)

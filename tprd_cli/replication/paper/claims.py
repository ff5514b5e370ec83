"""The paper's claims, each against our records."""

import pandas as pd

from tprd_cli.datasets.catalogue import PAPER_SETS
from tprd_cli.replication.paper import protocol
from tprd_cli.replication.paper.findings import cells, gains, steps
from tprd_cli.replication.paper.published import GPR, TPRD
from tprd_cli.replication.paper.theorems import FOUR_DECIMALS, theorem_claims
from tprd_cli.replication.study import ANY_NUMBER, Claim, Study, Tolerance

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
    found = [_all_published_values(values)]
    for query, subject, reason in _OUTSIDE:
        known = values.query(query)
        values = values.drop(known.index)
        statement = f"{subject} in our 95% band."
        found.append(Claim(statement, bool(known["inside"].any()), _outside(known), reason))
    inside = values["inside"].astype(bool)
    evidence = f"{(~inside).sum()} others do. {_outside(values[~inside])}".strip()
    statement = "No other published value lies outside its band."
    return [*found, Claim(statement, bool(inside.all()), evidence)]


def _all_published_values(values: pd.DataFrame) -> Claim:
    """By Theorems 2 and 3, the rows of a table repeat each other's values."""
    keys = [values[name] for name in ("table", "data", "outliers", "quantity")]
    is_table_7 = values["table"] == 7
    distinct = values.groupby(
        [*keys, values["published"].round(3), values["model"].where(is_table_7, "")]
    )["inside"].all()
    return Claim(
        "The published hyperparameters and MSEs lie in our 95% bands, as 19 in 20 should.",
        bool(distinct.mean() >= 0.95),
        f"{values['inside'].sum()} of all {len(values)} do. Many repeat each other: of the "
        f"{len(distinct)} that are distinct, {distinct.sum()} do.",
        "The next three claims name all that lie outside.",
    )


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
            "Under outliers, TPRD has a lower MSE than GPR on each of the four sets.",
            bool((corrupted["low"] > 1).all()),
            f"GPR's MSE over TPRD's: {_ratios(corrupted)}",
            "The gain is small but clear on three sets. On Servo its interval includes one.",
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
    """A gain counts only if its whole 95% interval lies above one."""
    each = rows[["data", "value", "low", "high"]].to_numpy()
    return (
        ", ".join("{} {:.3f} [{:.4f}, {:.4f}]".format(d.title(), *rest) for d, *rest in each) + "."
    )


def _newton_converges(records: pd.DataFrame) -> bool:
    """The paper's descent need not: its own tables show it stopped at 5,000 steps."""
    return bool(records.query("experiment == 'band'")["converged"].eq(1).all())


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
        "iterations": ANY_NUMBER,
        "converged": ANY_NUMBER,
        "mean_gap": Tolerance(absolute=FOUR_DECIMALS),
        "sd_gap": Tolerance(relative=0.01, absolute=FOUR_DECIMALS),
    },
    {"a fit by Newton's method has not converged.": _newton_converges},
)

"""Tables 1–7 of Tang, Wang and Xia (2016), as printed."""

import math
from dataclasses import dataclass

Variant = tuple[str, float]  # its name and ν

GPR: Variant = ("gpr", math.inf)
TPRD: Variant = ("tprd", 10)
NUS = (3, 10, 1000, 100_000)


@dataclass(frozen=True)
class PublishedTable:
    data: str
    kernel: str
    columns: tuple[str, ...]
    rows: dict[Variant, tuple[float, ...]]

    def row(self, model: Variant) -> dict[str, float]:
        return dict(zip(self.columns, self.rows[model], strict=True))


_LINEAR = ("ln_ell", "ln_sigma", "mse")
_DSE = ("ln_ell", "ln_sigma_f", "ln_sigma", "mse")

TABLES = {
    1: PublishedTable(
        "servo",
        "linear",
        (*_LINEAR, "iterations"),
        {
            GPR: (0.4880, -0.3706, 0.7947, 486),
            ("tprd", 3): (0.4880, -0.3706, 0.7947, 581),
            ("tprd", 10): (0.4880, -0.3706, 0.7947, 339),
            ("tprd", 1000): (0.4880, -0.3706, 0.7947, 384),
            ("tprd", 100_000): (0.4880, -0.3706, 0.7947, 418),
        },
    ),
    2: PublishedTable(
        "servo",
        "dse",
        (*_DSE, "iterations"),
        {
            GPR: (0.5588, 0.6278, -1.2413, 0.3041, 1500),
            ("tprd", 3): (0.5588, 0.6278, -1.2413, 0.3041, 767),
            ("tprd", 10): (0.5588, 0.6278, -1.2413, 0.3041, 598),
            ("tprd", 1000): (0.5588, 0.6278, -1.2413, 0.3041, 2265),
            ("tprd", 100_000): (0.5588, 0.6278, -1.2413, 0.3041, 2004),
        },
    ),
    3: PublishedTable(
        "stock",
        "linear",
        (*_LINEAR, "iterations"),
        {
            GPR: (1.1757, -0.7758, 0.1954, 1406),
            ("tprd", 3): (1.1757, -0.7758, 0.1954, 496),
            ("tprd", 10): (1.1757, -0.7758, 0.1954, 322),
            ("tprd", 1000): (1.1757, -0.7758, 0.1954, 2484),
            ("tprd", 100_000): (1.1757, -0.7758, 0.1954, 3386),
        },
    ),
    4: PublishedTable(
        "stock",
        "dse",
        (*_DSE, "iterations"),
        {
            GPR: (2.7766, 1.7299, -0.7949, 0.1377, 5000),
            ("tprd", 3): (2.7767, 1.7300, -0.7949, 0.1377, 1002),
            ("tprd", 10): (2.7767, 1.7300, -0.7949, 0.1377, 887),
            ("tprd", 1000): (2.7752, 1.7282, -0.7949, 0.1377, 5000),
            ("tprd", 100_000): (2.7659, 1.7170, -0.7953, 0.1378, 5000),
        },
    ),
    5: PublishedTable(
        "servo",
        "linear",
        _LINEAR,
        {
            GPR: (0.5866, -0.3603, 0.6628),
            TPRD: (0.5866, -0.3603, 0.6628),
            ("tprk", 3): (0.03733, 0.1890, 0.6628),
            ("tprk", 10): (0.4751, -0.2487, 0.6628),
            ("tprk", 1000): (0.5856, -0.3593, 0.6628),
            ("tprk", 100_000): (0.5866, -0.3603, 0.6628),
        },
    ),
    6: PublishedTable(
        "servo",
        "dse",
        _DSE,
        {
            GPR: (0.5977, 0.5297, -1.1933, 0.1397),
            TPRD: (0.5977, 0.5297, -1.1933, 0.1397),
            ("tprk", 3): (0.5977, 1.079, -0.6440, 0.1397),
            ("tprk", 10): (0.5977, 0.6413, -1.082, 0.1397),
            ("tprk", 1000): (0.5977, 0.5307, -1.192, 0.1397),
            ("tprk", 100_000): (0.5977, 0.5297, -1.193, 0.1397),
        },
    ),
}

# (data set, share of outliers): test MSE with the `se` kernel. The paper does not give its ν.
TABLE_7: dict[tuple[str, float], dict[Variant, float]] = {
    ("airfoil", 0): {GPR: 0.3153, TPRD: 0.3108},
    ("airfoil", 0.05): {GPR: 0.5524, TPRD: 0.3557},
    ("concrete", 0): {GPR: 0.1545, TPRD: 0.1665},
    ("concrete", 0.05): {GPR: 0.5503, TPRD: 0.2706},
    ("servo", 0): {GPR: 0.1541, TPRD: 0.1550},
    ("servo", 0.05): {GPR: 0.8616, TPRD: 0.2451},
    ("stock", 0): {GPR: 0.2744, TPRD: 0.2756},
    ("stock", 0.05): {GPR: 0.7833, TPRD: 0.2928},
    ("space", 0): {GPR: 0.4258, TPRD: 0.3386},
    ("yacht", 0): {GPR: 0.0544, TPRD: 0.0458},
    ("wine", 0): {GPR: 0.8362, TPRD: 0.6580},
}


def published_rows(
    data: str, model: str, nu: float | str | None, kernel: str, outliers: float = 0
) -> dict[int, dict[str, float]]:
    """What the paper prints for one setting, by table number; empty if it prints nothing."""
    if isinstance(nu, str) and model != "gpr":
        return {}
    key = GPR if model == "gpr" else (model, float(nu or 0))
    found = {
        number: table.row(key)
        for number, table in TABLES.items()
        if (table.data, table.kernel) == (data, kernel) and key in table.rows and not outliers
    }
    if kernel == "se" and key in TABLE_7.get((data, outliers), {}):
        found[7] = {"mse": TABLE_7[data, outliers][key]}
    return found

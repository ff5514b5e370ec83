"""The built-in data sets: what they are, where they come from, and how to recognise them."""

from dataclasses import dataclass
from pathlib import Path

from tprd_cli.errors import SettingError


@dataclass(frozen=True)
class Source:
    """A data set of the UCI Machine Learning Repository."""

    id: int
    archive: str
    file: str
    rows: int
    columns: tuple[int, ...]  # UCI's columns that we keep, target last
    # For a set that is not bundled: each column's name and checksum (see datasets.py).
    checksums: dict[str, float] | None = None


PAPER_SETS = {
    "servo": Source(87, "servo.zip", "servo.data", 167, tuple(range(5))),
    "stock": Source(
        247,
        "istanbul+stock+exchange.zip",
        "data_akbilgic.xlsx",
        536,
        tuple(range(1, 10)),
        {
            "ISE_TL": 1.18460169,
            "ISE_USD": 1.09995489,
            "SP": 0.571118948,
            "DAX": 0.647592771,
            "FTSE": 0.448102514,
            "NIKKEI": 0.259194774,
            "BOVESPA": 0.610883185,
            "EU": 0.40321397,
            "EM": 0.665649357,
        },
    ),
    "wine": Source(186, "wine+quality.zip", "winequality-red.csv", 1599, tuple(range(12))),
    "airfoil": Source(
        291, "airfoil+self+noise.zip", "airfoil_self_noise.dat", 1503, tuple(range(6))
    ),
    "yacht": Source(
        243,
        "yacht+hydrodynamics.zip",
        "yacht_hydrodynamics.data",
        308,
        tuple(range(7)),
        {
            "buoyancy_position": -1109.52964,
            "prismatic_coefficient": 260.660687,
            "length_displacement": 2211.70199,
            "beam_draught": 1815.94661,
            "length_beam": 1480.47423,
            "froude_number": 133.232573,
            "residuary_resistance": 4919.50707,
        },
    ),
    # The first column, the number of O-rings, is 6 on every flight.
    "space": Source(
        92, "challenger+usa+space+shuttle+o+ring.zip", "o-ring-erosion-only.data", 23, (2, 3, 4, 1)
    ),
    "concrete": Source(
        165, "concrete+compressive+strength.zip", "Concrete_Data.xls", 1030, tuple(range(9))
    ),
}

NAMES = (*PAPER_SETS, "temperature")


def source(name: str) -> Source:
    if name not in PAPER_SETS:
        raise SettingError(f'"{name}" is not one of the UCI sets: {", ".join(PAPER_SETS)}.')
    return PAPER_SETS[name]


def is_bundled(name: str) -> bool:
    return name not in PAPER_SETS or PAPER_SETS[name].checksums is None


def packaged(path: str) -> Path:
    """A file that ships with tprd: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return (package if (package / "data").is_dir() else package.parent) / path

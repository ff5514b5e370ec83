"""Random tables, written as common programs write them, are read back."""

import csv

import numpy as np
import pandas as pd
import pytest

from tprd_cli.encoding.roles import Roles
from tprd_cli.encoding.training import prepare
from tprd_cli.reading.reader import read_table

AS_R = {"quoting": csv.QUOTE_NONNUMERIC, "index_label": ""}


def write_table(frame, path):
    """R's leaves the row names out of the header."""
    frame.rename(index=str).to_csv(path, sep=" ", **AS_R | {"index_label": False})


def savetxt(frame, path, **options):
    names = options.get("delimiter", " ").join(frame)
    np.savetxt(path, frame, header=f"Spring runs\n{names}", footer="the end", **options)


WRITERS = {
    "pandas.csv": lambda frame, path: frame.to_csv(path),
    "pandas.tsv": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "pandas.xlsx": lambda frame, path: frame.to_excel(path, startrow=2, startcol=1),
    "r.csv": lambda frame, path: frame.rename(index=str).to_csv(path, **AS_R),
    "r-csv2.csv": lambda frame, path: frame.to_csv(path, sep=";", decimal=",", **AS_R),
    "r.txt": write_table,
    "numpy.txt": savetxt,
    "numpy.csv": lambda frame, path: savetxt(frame, path, delimiter=","),
    "excel-us.csv": lambda frame, path: frame.to_csv(
        path, index=False, date_format="%m/%d/%Y %H:%M", encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "excel-de.csv": lambda frame, path: frame.to_csv(
        path, index=False, date_format="%d.%m.%Y %H:%M", sep=";", decimal=","
    ),
}


def random_table(rng, kinds):
    rows = rng.choice([6, 30, 250])
    minutes = pd.to_timedelta([0, *rng.integers(10**7, size=rows - 1)], "min")
    columns = {
        "real": lambda: rng.normal(size=rows) * 10.0 ** rng.integers(-9, 9),
        "count": lambda: rng.permutation(rows) * rng.integers(1, 500) - 3,
        "label": lambda: np.resize(["São Paulo", 'a "b"', "c, d; e"], rows),
        "date": lambda: pd.Timestamp("1965-03-31") + minutes,
    }
    chosen = [*rng.choice(kinds, rng.integers(1, 5)), "real"]
    return pd.DataFrame({f"{kind}_{j}": columns[kind]() for j, kind in enumerate(chosen)})


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("seed", range(8))
def test_the_same_values_are_read_back(tmp_path, name, seed):
    kinds = ["real", "count"] if name.startswith("numpy") else ["real", "count", "label", "date"]
    frame = random_table(np.random.default_rng(seed), kinds)
    WRITERS[name](frame, tmp_path / name)
    training = prepare(read_table(tmp_path / name), Roles())
    assert [*training.encoding.names, training.encoding.target] == list(frame)
    for (label, written), read in zip(frame.items(), [*training.values.T, training.y], strict=True):
        if label.startswith("label"):
            written = pd.factorize(written.str.lower(), sort=True)[0]
        elif label.startswith("date"):
            written = (written - pd.Timestamp(0)) / pd.Timedelta(days=1)
        np.testing.assert_allclose(read, written, rtol=1e-12)

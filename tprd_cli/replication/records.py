"""A study's records on one data set: made by a run, kept as CSV, compared with committed ones."""

import io
import platform
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version

import numpy as np
import pandas as pd

from tprd_cli import __version__
from tprd_cli.datasets.catalogue import packaged
from tprd_cli.errors import InputError
from tprd_cli.evaluation.grid import Grid
from tprd_cli.replication.study import Study

COMMITTED = packaged("results/records")

# On another processor, a few fits that start near a ridge may end in another optimum.
STRAY_SHARE = 0.05


@dataclass(frozen=True)
class Records:
    study: Study
    data: str
    text: str  # a comment line that names the versions, then CSV
    rerun: bool

    @classmethod
    def run(cls, study: Study, data: str, grid: Grid) -> "Records":
        frame = pd.DataFrame(grid.run(study.jobs(data), f"{study.name}, {data}"))
        body = frame.to_csv(index=False, float_format="%.7g", lineterminator="\n")
        return cls(study, data, f"# {_versions()}\n{body}", rerun=True)

    @classmethod
    def committed(cls, study: Study, data: str) -> "Records":
        path = COMMITTED / _file_name(study, data)
        if not path.is_file():
            raise InputError(f"The committed records {path} are missing.")
        return cls(study, data, path.read_text(encoding="utf-8"), rerun=False)

    @property
    def file_name(self) -> str:
        return _file_name(self.study, self.data)

    @property
    def versions(self) -> str:
        return self.text.partition("\n")[0].removeprefix("# ")

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Always read from the text, so that a report shows exactly what its records say."""
        frame = pd.read_csv(io.StringIO(self.text), skiprows=1, low_memory=False)
        return frame.assign(data=self.data)

    def drift(self) -> list[str]:
        """One sentence for each way in which these records differ from the committed ones."""
        new, old = self.frame, self.committed(self.study, self.data).frame
        if list(new.columns) != list(old.columns) or not new["experiment"].equals(
            old["experiment"]
        ):
            return [f"{self.file_name}: the experiments are not the committed ones."]
        found = []
        for column, tolerance in self.study.tolerances.items():
            if column not in new:
                continue
            close = np.isclose(
                new[column], old[column], tolerance.relative, tolerance.absolute, equal_nan=True
            )
            present = new[column].notna() | old[column].notna()
            moved = pd.Series(~close)[present].groupby(new["experiment"], sort=False)
            found += [
                f"{self.file_name}, {experiment}: {rows.sum()} of {len(rows)} values of {column} "
                "have moved."
                for experiment, rows in moved
                if rows.mean() > STRAY_SHARE
            ]
        return found


def joined(parts: list[Records]) -> pd.DataFrame:
    return pd.concat([part.frame for part in parts], ignore_index=True)


def _file_name(study: Study, data: str) -> str:
    return f"{study.name}-{data}.csv"


def _versions() -> str:
    return (
        f"tprd {__version__}, Python {platform.python_version()}, NumPy {version('numpy')}, "
        f"SciPy {version('scipy')}, {platform.machine()}, one thread per fit"
    )

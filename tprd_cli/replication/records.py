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
        for column in new.columns:
            lost = new[column].isna() != old[column].isna()
            moved = new[column] != old[column]
            if tolerance := self.study.tolerances.get(column):
                reach = tolerance.absolute + tolerance.relative * old[column].abs()
                moved = (new[column] - old[column]).abs() > reach
            both = new[column].notna() & old[column].notna()
            counts = pd.DataFrame({"lost": lost, "moved": moved & both, "all": both | lost})
            for experiment, (gone, away, total) in (
                counts.groupby(new["experiment"]).sum().iterrows()
            ):
                place = f"{self.file_name}, {experiment}"
                if gone:
                    found.append(
                        f"{place}: {gone} of {total} values of {column} are missing or new."
                    )
                if away > STRAY_SHARE * total:
                    found.append(f"{place}: {away} of {total} values of {column} have moved.")
        return found


def faults(study: Study, records: pd.DataFrame) -> list[str]:
    """What is wrong with these records in themselves, whatever was committed."""
    found = [f"{study.name}: {name}" for name, holds in study.checks.items() if not holds(records)]
    alike = records.groupby(
        [c for c in ("experiment", "kernel", "model") if c in records], dropna=False
    )
    numbers = alike[list(study.tolerances)]
    is_patchy = (numbers.count().gt(0) & numbers.count().lt(alike.size(), axis=0)).any()
    is_infinite = records[list(study.tolerances)].abs().eq(np.inf).any()
    names = is_patchy.index[is_patchy | is_infinite]
    return found + [f"{study.name}: some values of {name} are not numbers." for name in names]


def joined(parts: list[Records]) -> pd.DataFrame:
    return pd.concat([part.frame for part in parts], ignore_index=True)


def _file_name(study: Study, data: str) -> str:
    return f"{study.name}-{data}.csv"


def _versions() -> str:
    return (
        f"tprd {__version__}, Python {platform.python_version()}, NumPy {version('numpy')}, "
        f"SciPy {version('scipy')}, {platform.machine()}, one thread per fit"
    )

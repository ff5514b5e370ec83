"""Runs independent jobs on this machine's cores or on a Dask cluster, with the same results."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from tprd_cli.core.threads import one_thread
from tprd_cli.errors import InputError, SettingError

Record = dict[str, Any]
Job = Callable[[], list[Record]]  # It must pickle, and draw random numbers from its own seed.

CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Grid:
    processes: int | None = None  # all cores
    scheduler: str | None = None

    def run(self, jobs: Sequence[Job], label: str) -> list[Record]:
        """The jobs' records, in the jobs' order."""
        from tqdm import tqdm

        results = self._on_cluster(jobs) if self.scheduler else self._on_cores(jobs)
        if not sys.stderr.isatty():
            print(f"{label}: {len(jobs)} jobs", file=sys.stderr)
        progress = tqdm(results, label, len(jobs), leave=False, unit="job", disable=None)
        return [record for records in progress for record in records]

    def _on_cores(self, jobs: Sequence[Job]) -> Iterator[list[Record]]:
        from joblib import Parallel, cpu_count, delayed

        processes = min(self.processes or cpu_count(), cpu_count())
        parallel = Parallel(processes, return_as="generator", batch_size=1)
        yield from parallel(delayed(_on_one_thread)(job) for job in jobs)

    def _on_cluster(self, jobs: Sequence[Job]) -> Iterator[list[Record]]:
        try:
            dask = import_module("distributed")
        except ImportError as error:
            raise InputError('--scheduler needs Dask: run pip install ".[dask]".') from error
        try:
            client = dask.Client(self.scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except ValueError as error:
            raise SettingError(
                f'--scheduler "{self.scheduler}" is not an address such as tcp://127.0.0.1:8786.'
            ) from error
        except OSError as error:
            raise InputError(f"No Dask scheduler answers at {self.scheduler}.") from error
        with client:
            if not client.nthreads():
                print("The cluster has no workers yet; waiting for one.", file=sys.stderr)
            # Each job carries its data, so the scheduler can repeat those of a worker that dies.
            futures = [client.submit(_on_one_thread, job, pure=False) for job in jobs]
            try:
                yield from (future.result() for future in futures)
            except (dask.KilledWorker, CancelledError) as error:
                raise InputError(f"The cluster at {self.scheduler} gave up a job.") from error


def _on_one_thread(job: Job) -> list[Record]:
    """Rounding depends on the number of BLAS threads, so every job gets exactly one."""
    with one_thread():
        return job()

"""Runs independent jobs on this machine's cores or on a Dask cluster, with the same results."""

import logging
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from tprd_cli.core.threads import one_thread
from tprd_cli.errors import InputError, SettingError

Record = dict[str, Any]
Job = Callable[[], list[Record]]  # It must pickle, and draw random numbers from its own seed.

CONNECT_SECONDS = 10
WORKER_SECONDS = 60


@dataclass(frozen=True)
class Grid:
    processes: int | None  # None for all cores
    scheduler: str | None
    progress: Callable[[str, int, str], AbstractContextManager[Callable[[], object]]]

    def run(self, jobs: Sequence[Job], label: str) -> list[Record]:
        """The jobs' records, in the jobs' order."""
        results = self._on_cluster(jobs) if self.scheduler else self._on_cores(jobs)
        records = []
        with self.progress(label, len(jobs), "job") as advance, closing(results):
            for result in results:
                records += result
                advance()
        return records

    def _on_cores(self, jobs: Sequence[Job]) -> Generator[list[Record], None, None]:
        from joblib import Parallel, cpu_count, delayed

        processes = min(self.processes or cpu_count(), cpu_count())
        parallel = Parallel(processes, return_as="generator", batch_size=1)
        yield from parallel(delayed(_on_one_thread)(job) for job in jobs)

    def _on_cluster(self, jobs: Sequence[Job]) -> Generator[list[Record], None, None]:
        try:
            dask = import_module("distributed")
        except ImportError as error:
            raise InputError(
                '--scheduler needs Dask: run pip install "dask[distributed]".'
            ) from error
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # Errors are raised too.
        try:
            dask.comm.resolve_address(self.scheduler)
            client = dask.Client(self.scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except ValueError as error:
            raise SettingError(
                f'--scheduler "{self.scheduler}" is not an address such as tcp://127.0.0.1:8786.'
            ) from error
        except OSError as error:
            raise InputError(f"No Dask scheduler answers at {self.scheduler}.") from error
        with client:
            try:
                client.wait_for_workers(1, timeout=WORKER_SECONDS)
            except TimeoutError as error:
                raise InputError(f"The cluster at {self.scheduler} has no workers.") from error
            # Each job carries its data, so the scheduler can repeat those of a worker that dies.
            futures = [client.submit(_on_one_thread, job, pure=False) for job in jobs]
            try:
                yield from (future.result() for future in futures)
            except (dask.KilledWorker, CancelledError) as error:
                raise InputError(
                    f"The cluster at {self.scheduler} stopped, or a job kept killing its workers."
                ) from error


def _on_one_thread(job: Job) -> list[Record]:
    """Rounding depends on the number of BLAS threads, so every job gets exactly one."""
    with one_thread():
        return job()

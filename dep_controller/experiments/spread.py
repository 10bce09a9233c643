"""Jobs that report their progress, and that must fit the machine."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, TypeVar

from dep_controller.errors import DepError
from dep_controller.experiments.workers import workers

J = TypeVar("J")
R = TypeVar("R")
J_contra = TypeVar("J_contra", contravariant=True)
R_co = TypeVar("R_co", covariant=True)

Report = Callable[[float], object]  # Is told the share of the work that is done.


def silent(share: float) -> None:
    """Report to nobody."""


class Work(Protocol[J_contra, R_co]):
    """What is done with one job."""

    def __call__(self, job: J_contra, /, report: Report = silent) -> R_co:
        """Do it."""


class Spread(NamedTuple):
    """Where work runs, and who hears of its progress."""

    processes: int | None = 1  # None: one for each core.
    cluster: str | None = None  # The address of a Dask scheduler.
    report: Report = silent

    @property
    def width(self) -> int:
        """How many jobs may run at once; on a cluster, a guess."""
        return 2 if self.cluster else self.processes or len(os.sched_getaffinity(0))

    def map(self, work: Work[J, R], jobs: Sequence[J]) -> list[R]:
        """The results, in the order of the jobs."""
        processes = min(self.width, len(jobs))
        if processes <= 1 and not self.cluster:
            return [work(job, self.part(index, len(jobs)).report) for index, job in enumerate(jobs)]
        results = {}
        with workers(processes, self.cluster) as pool:
            for index, result in pool.finish(work, jobs):
                results[index] = result
                self.report(len(results) / len(jobs))
        return [results[index] for index in range(len(jobs))]

    def part(self, index: int, count: int) -> "Spread":
        """For one of `count` equal parts of the work."""
        return self._replace(report=lambda share: self.report((index + share) / count))


HERE = Spread()


def require_memory(needed: float, request: str) -> None:
    """Refuse a request that would take more than half of the machine's memory."""
    limit = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2
    if needed > limit:
        raise DepError(
            f"{request} would take about {needed / 1e9:,.0f} GB of memory, "
            f"and this machine can spare {limit / 1e9:.0f} GB"
        )


def require_range(name: str, value: float, low: float, high: float) -> None:
    """Refuse a number outside an inclusive range."""
    if not low <= value <= high:
        raise DepError(f"{name} must be {low:,} to {high:,}, not {value}")

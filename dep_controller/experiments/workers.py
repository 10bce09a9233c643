"""Spreading independent jobs over this machine's cores or a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from typing import TypeVar

from dep_controller.errors import DepError

CLUSTER_TIMEOUT = 10  # s to reach the scheduler, and again to find a worker

J = TypeVar("J")
R = TypeVar("R")


class Workers:
    """Runs jobs on an executor, or in this process if there is none."""

    def __init__(self, executor: Executor | None) -> None:
        self._executor = executor

    def finish(self, work: Callable[[J], R], jobs: Sequence[J]) -> Iterator[tuple[int, R]]:
        """Each job's index and result, as soon as it is done."""
        if self._executor is None:
            yield from enumerate(map(work, jobs))
            return
        # Processes inherit this as they start, and so leave Ctrl-C to their parent.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            places = {self._executor.submit(work, job): index for index, job in enumerate(jobs)}
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for future in as_completed(places):
            yield places.pop(future), future.result()


@contextmanager
def workers(processes: int | None = None, cluster: str | None = None) -> Iterator[Workers]:
    """The Dask cluster at that address, or else so many processes: by default one a core."""
    if cluster:
        with _cluster(cluster) as executor:
            yield Workers(executor)
    elif (processes := processes or len(os.sched_getaffinity(0))) == 1:
        yield Workers(None)
    else:
        with _pool(processes) as executor:
            yield Workers(executor)


@contextmanager
def _pool(processes: int) -> Iterator[Executor]:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The cores are taken already.
    others = set(multiprocessing.active_children())
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(processes, context, _end_with_parent) as pool:
        try:
            yield pool
        except BrokenExecutor as error:
            raise DepError("a worker process was killed; is memory short?") from error
        finally:
            for process in set(multiprocessing.active_children()) - others:
                process.kill()


def _end_with_parent() -> None:
    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        import distributed
    except ImportError:
        raise DepError("--cluster needs Dask: pip install distributed") from None
    try:
        client = distributed.Client(address, timeout=CLUSTER_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DepError(f"no Dask scheduler at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CLUSTER_TIMEOUT)
            yield client.get_executor(pure=False)
        except (TimeoutError, ModuleNotFoundError, distributed.KilledWorker) as error:
            raise DepError(f"the cluster at {address} failed: {error}") from error

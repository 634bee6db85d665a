"""Doing one piece of work for each pair of a fleet: here, or in shards on a Dask cluster."""

import logging
import signal
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from parity_pipeline import __version__
from parity_pipeline.errors import InputError

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[int, int], None]  # done, of
Work = Callable[[Shared, Sequence[Item]], list[Result]]  # a result for each item of a batch

_LARGEST_BATCH = 256
_BATCH_SECONDS = 0.2
_SHARDS_FOR_EACH_WORKER = 8
_LARGEST_SHARD = 2000
WAIT_FOR_WORKERS_SECONDS = 60.0
_LOOKS_FOR_WORKERS = 12  # in that time


class Runner:
    """Runs in this process."""

    def __init__(self, progress: Progress | None = None) -> None:
        self._progress = progress or (lambda done, total: None)

    def map(self, work: Work[Shared, Item, Result], shared: Shared, items: Sequence[Item]) -> list[Result]:
        """A result for every item, in order. Batches grow only while they are quick, so that progress shows."""
        results: list[Result] = []
        size = 1
        while batch := items[len(results) : len(results) + size]:
            due = time.monotonic() + _BATCH_SECONDS
            results += [result for _, result in zip(batch, work(shared, batch), strict=True)]
            size = min(2 * size, _LARGEST_BATCH) if time.monotonic() < due else max(size // 2, 1)
            self._progress(len(results), len(items))
        return results


class ClusterRunner(Runner):
    """Everything that a worker needs travels with its tasks, so none needs our disk."""

    def __init__(self, client: Any, progress: Progress | None = None) -> None:
        super().__init__(progress)
        self._client = client

    def map(self, work: Work[Shared, Item, Result], shared: Shared, items: Sequence[Item]) -> list[Result]:
        workers = max(len(self._client.nthreads()), 1)
        size = min(len(items) // (workers * _SHARDS_FOR_EACH_WORKER) + 1, _LARGEST_SHARD)
        shards = [items[start : start + size] for start in range(0, len(items), size)]
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                # A task, not scattered data: the scheduler can then make it again when its worker is lost.
                common = self._client.submit(_unbox, _Box(shared), pure=False)
                futures = [
                    self._client.submit(_shard, work, common, _Box(one), __version__, pure=False) for one in shards
                ]
            results = [result for shard in self._gather(futures, len(items)) for result in shard]
        except InputError:
            raise
        except Exception as error:  # whatever went wrong there, no verdict can be given
            raise InputError(f"the cluster did not finish every pair: {type(error).__name__}: {error}") from None
        if len(results) != len(items):
            raise InputError(f"the cluster returned {len(results):,} of {len(items):,} pairs")
        return results

    def _gather(self, futures: list[Any], total: int) -> list[list[Any]]:
        """Each shard's results. The wait is broken now and then, to see whether any worker is left."""
        from distributed import as_completed

        shards: dict[Any, list[Any]] = {}
        finished_items = 0
        last_had_workers = time.monotonic()
        while pending := [future for future in futures if future not in shards]:
            patience = WAIT_FOR_WORKERS_SECONDS / _LOOKS_FOR_WORKERS
            try:
                for future in as_completed(pending, loop=self._client.loop, timeout=patience):  # type: ignore[no-untyped-call]
                    shards[future] = future.result(timeout=WAIT_FOR_WORKERS_SECONDS).value
                    finished_items += len(shards[future])
                    self._progress(finished_items, total)
            except TimeoutError:  # also where a finished shard's worker died; the scheduler runs it again
                if failed := [future for future in pending if future.status == "error"]:
                    raise failed[0].exception() from None
                if self._client.nthreads():
                    last_had_workers = time.monotonic()
                elif time.monotonic() - last_had_workers > WAIT_FOR_WORKERS_SECONDS:
                    raise InputError(f"the cluster has had no workers for {WAIT_FOR_WORKERS_SECONDS:g} s") from None
        return [shards[future] for future in futures]


@contextmanager
def running_on(workers: int | None, cluster: str | None, progress: Progress | None = None) -> Iterator[Runner]:
    """`workers` starts a local cluster; `cluster` is the address of a running scheduler."""
    if not workers and not cluster:
        yield Runner(progress)
        return
    if workers and cluster:
        raise InputError("give either a number of workers or a cluster's address, not both")
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'a cluster needs Dask: install this project with its extra, as in pip install ".[dask]"'
        ) from None
    with ExitStack() as stack:
        try:
            target = cluster or _start_local_cluster(workers, stack)
            client = stack.enter_context(Client(target, timeout=10, set_as_default=False))  # type: ignore[no-untyped-call]
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"cannot reach the cluster {cluster or 'of local workers'}: {error}") from None
        yield ClusterRunner(client, progress)


def _start_local_cluster(workers: int | None, stack: ExitStack) -> Any:
    """A terminal sends Ctrl-C and hang-up to the workers too, which would each print a traceback.

    Threads and processes inherit blocked signals, so the workers never get these two. We close them ourselves.
    """
    import multiprocessing

    from distributed import LocalCluster

    terminal_signals = {signal.SIGINT, signal.SIGHUP}
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, terminal_signals)
    try:
        # The first lock starts Python's resource tracker, and that unblocks SIGINT.
        multiprocessing.get_context("spawn").Lock()
        signal.pthread_sigmask(signal.SIG_BLOCK, terminal_signals)
        cluster = LocalCluster(  # type: ignore[no-untyped-call]
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # its health endpoint, on a free port
            silence_logs=logging.CRITICAL,
        )
        return stack.enter_context(cluster)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


class _Box:
    """Keeps Dask from searching a list for tasks, and from pickling what its items share once for each."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _unbox(box: _Box) -> Any:
    return box.value


def _shard(work: Work[Any, Any, Any], shared: Any, items: _Box, version: str) -> _Box:
    if version != __version__:
        raise InputError(f"a worker has parity-pipeline {__version__}, and this run has {version}")
    return _Box(Runner().map(work, shared, items.value))

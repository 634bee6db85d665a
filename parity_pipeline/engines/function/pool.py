"""The workers of this process. They are kept between calls, because starting one costs an import of pandas."""

import atexit
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from parity_pipeline.engines.function.connection import Connection, Launch

MAX_WORKERS = 8


@dataclass(frozen=True)
class _Key:
    """A worker is reused only where a new one would start just as it did."""

    launch: Launch
    environment: dict[str, str]
    paths: list[str]

    @classmethod
    def now(cls, launch: Launch) -> "_Key":
        environment = dict(os.environ)
        environment.pop("PYTEST_CURRENT_TEST", None)
        return cls(launch, environment, list(sys.path))


class Pool:
    def __init__(self) -> None:
        self._forget()
        os.register_at_fork(after_in_child=self._forget)  # a fork must not talk to its parent's workers
        atexit.register(self.discard)

    def _forget(self) -> None:
        self._changed = threading.Condition()
        self._idle: list[tuple[_Key, Connection]] = []  # the longest idle first
        self._busy = 0

    def prepare(self, launch: Launch, label: str) -> None:
        """Start a worker if there is none for this function, and room for one."""
        with self._changed:
            awaited = sum(worker.is_unused for _, worker in self._idle)
            if self._busy + awaited < MAX_WORKERS:
                with self.borrow(launch, label):
                    pass

    @contextmanager
    def borrow(self, launch: Launch, label: str) -> Iterator[Connection]:
        """A worker for this thread alone. It waits while all are busy."""
        key = _Key.now(launch)
        with self._changed:
            self._changed.wait_for(lambda: self._busy < MAX_WORKERS)
            worker = self._take_idle(key) or self._start(launch, label)
            self._busy += 1
        try:
            yield worker
        finally:
            with self._changed:
                self._busy -= 1
                if worker.is_open:
                    self._idle.append((key, worker))
                self._changed.notify_all()

    def discard(self, launch: Launch | None = None) -> None:
        """End the idle workers of one function, or of all."""
        with self._changed:
            for key, worker in self._idle:
                if launch in (None, key.launch):
                    worker.close()
            self._idle = [(key, worker) for key, worker in self._idle if worker.is_open]

    def _take_idle(self, key: _Key) -> Connection | None:
        for position in reversed(range(len(self._idle))):
            if self._idle[position][0] == key:
                return self._idle.pop(position)[1]
        return None

    def _start(self, launch: Launch, label: str) -> Connection:
        for key, _ in self._idle:
            if key.launch.checkout and not key.launch.checkout.root.exists():
                self.discard(key.launch)
        if self._busy + len(self._idle) >= MAX_WORKERS:
            self._idle.sort(key=lambda entry: entry[1].is_unused)  # those that were prepared are needed soon
            self._idle.pop(0)[1].close()
        return Connection(launch, label)


POOL = Pool()

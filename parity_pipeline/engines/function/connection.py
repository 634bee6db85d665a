"""Our end of one worker process."""

import fcntl
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from parity_pipeline.engines.function.interface import ProgramError
from parity_pipeline.engines.function.worker import messages
from parity_pipeline.engines.processes import Process, describe_exit, size, tail
from parity_pipeline.engines.revision import Checkout
from parity_pipeline.io import limits

_WORKER = Path(messages.__file__).with_name("launch.py")
_START_SECONDS = 120  # to import pandas, which is not the function's time
_OUTPUT_KEPT = 2**20


@dataclass(frozen=True)
class Launch:
    """Which function a worker serves."""

    python: str | None  # None for our own
    source: str  # a file's absolute path, or a module's name
    name: str
    folder: str
    checkout: Checkout | None = None

    @property
    def is_file(self) -> bool:
        return self.source.endswith(".py")

    def settings(self) -> dict[str, Any]:
        """What the worker is told."""
        settings: dict[str, Any] = {"source": self.source, "name": self.name, "folder": self.folder}
        settings["paths"] = [] if self.python else [str(Path(entry).absolute()) for entry in sys.path]
        settings["checkout"] = self.checkout and {
            "name": self.checkout.revision,
            "working_tree": str(self.checkout.working_tree),
            "root": str(self.checkout.root),
            "unavailable": {str(path): reason for path, reason in self.checkout.unavailable},
        }
        return settings


class Connection:
    """A worker that is starting or running. One thread at a time may use it."""

    def __init__(self, launch: Launch, label: str) -> None:
        self._settings: dict[str, Any] | None = launch.settings()
        self._python = launch.python or sys.executable
        with ExitStack() as stack:
            self._output = stack.enter_context(tempfile.TemporaryFile())
            fcntl.fcntl(self._output, fcntl.F_SETFL, os.O_APPEND)  # so that it can be emptied under the worker
            self._socket, theirs = messages.socket_pair()
            stack.enter_context(self._socket)
            self._socket.settimeout(0.1)
            with theirs:
                self._process = Process(
                    [self._python, "-u", str(_WORKER), str(theirs.fileno())],
                    label=f"{label}: {self._python}",
                    folder=Path(),
                    stdin=subprocess.DEVNULL,
                    stdout=self._output,
                    stderr=self._output,
                    shared=[theirs.fileno()],
                )
            stack.enter_context(closing(self._process))
            self._resources = stack.pop_all()
        self.is_open = True

    def ask(self, request: dict[str, Any], *, label: str, timeout: float) -> dict[str, Any]:
        """The reply, which has a `result`, an `error`, or neither if the worker is out of date and must be replaced."""
        try:
            if self._settings is not None:
                settings, self._settings = self._settings, None
                reply = self._exchange(settings, f"{label}: {self._python}", _START_SECONDS)
                if "error" in reply:
                    raise ProgramError(f"{label}: {reply['error']}")
            elif messages.is_readable(self._socket):  # it ended while idle
                self.close()
                return {}
            reply = self._exchange(request, label, timeout)
        except BaseException:  # after Ctrl-C too, the next caller would get this one's reply
            self.close()
            raise
        if reply.get("is_last"):
            self.close()
        return reply

    @property
    def is_unused(self) -> bool:
        return self._settings is not None

    def close(self) -> None:
        self.is_open = False
        self._resources.close()

    def _exchange(self, request: dict[str, Any], label: str, timeout: float) -> dict[str, Any]:
        deadline = time.monotonic() + timeout
        if size(self._output):
            self._output.truncate(0)

        def keep_waiting() -> None:
            if time.monotonic() > deadline:
                raise self._failure(f"{label}: timed out after {timeout:g} s")
            if size(self._output) > _OUTPUT_KEPT:
                self._output.truncate(0)

        try:
            messages.send(self._socket, request, keep_waiting)
            return messages.receive(self._socket, keep_waiting, limit=limits.TABLE_BYTES)
        except messages.TooLargeError:
            raise ProgramError(f"{label}: returned more than the limit of {limits.TABLE_BYTES // 2**20:,} MB") from None
        except (EOFError, ConnectionError):
            while (status := self._process.wait(0.1)) is None:
                keep_waiting()
            raise self._failure(f"{label}: {describe_exit(status)} instead of returning") from None

    def _failure(self, message: str) -> ProgramError:
        printed = tail(self._output)
        return ProgramError(f"{message}\nIt last printed:\n{printed}" if printed else message)

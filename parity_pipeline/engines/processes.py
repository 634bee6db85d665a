"""Other programs and temporary folders, none of which outlives this process."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeVar

from parity_pipeline.engines.function.interface import ProgramError
from parity_pipeline.errors import InputError
from parity_pipeline.io import limits

_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_OUTPUT_SHOWN = 4000
Result = TypeVar("Result")


class _Supervisor:
    def __init__(self, arguments: Sequence[str], shared: Sequence[int] = (), **options: Any) -> None:
        self._lifeline, theirs = socket.socketpair()
        with theirs:
            try:
                self._process = subprocess.Popen(
                    [sys.executable, "-I", "-S", _SUPERVISOR, str(theirs.fileno()), *arguments],
                    pass_fds=[theirs.fileno(), *shared],
                    start_new_session=True,  # a signal to our whole group must leave it to clean up
                    **options,
                )
            except BaseException:
                self._lifeline.close()
                raise

    def reply(self, timeout: float | None) -> tuple[str, str]:
        """Its one reply, as a word and the rest. Raises TimeoutError if there is none yet."""
        self._lifeline.settimeout(timeout)
        word, _, rest = os.fsdecode(self._lifeline.recv(65536)).partition(" ")
        return word, rest

    def close(self) -> None:
        with suppress(OSError):
            self._lifeline.shutdown(socket.SHUT_WR)
        self._process.wait()
        self._lifeline.close()


class Process:
    """A command that ends, with all that it started, when it exits, when it is closed, and when we end."""

    def __init__(
        self,
        arguments: Sequence[str],
        *,
        label: str,
        folder: Path,
        stdin: IO[bytes] | int,
        stdout: IO[bytes],
        stderr: IO[bytes],
        shared: Sequence[int] = (),
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self._label = label
        try:
            self._supervisor = _Supervisor(
                ["run", " ".join(map(str, shared)), *arguments],
                shared,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=folder if folder.is_dir() else None,  # a worker elsewhere has no such folder
                env=environment,
            )
        except (OSError, ValueError) as error:
            raise ProgramError(f"{label}: cannot be started: {error}") from None

    def wait(self, timeout: float) -> int | None:
        """Its exit status, once; None while it runs. Raises ProgramError if it could not be started."""
        try:
            word, rest = self._supervisor.reply(timeout)
        except TimeoutError:
            return None
        if word == "failed":
            raise ProgramError(f"{self._label}: cannot be started: {rest}")
        return int(rest) if word == "exited" else -signal.SIGKILL

    def close(self) -> None:
        self._supervisor.close()


def run_command(
    arguments: Sequence[str],
    *,
    label: str,
    folder: Path,
    stdin: bytes,
    timeout: float,
    environment: Mapping[str, str] | None = None,
) -> bytes:
    """What the command prints. Raises ProgramError, with the end of its stderr, unless it exits with 0 in time."""
    return read_command(
        arguments, bytes, label=label, folder=folder, stdin=stdin, timeout=timeout, environment=environment
    )


def read_command(
    arguments: Sequence[str],
    read: Callable[[bytes], Result],
    *,
    label: str,
    folder: Path,
    stdin: bytes,
    timeout: float,
    environment: Mapping[str, str] | None = None,
) -> Result:
    """`read` of what the command prints. An InputError from `read` is given the command's stderr too."""
    with tempfile.TemporaryFile() as request, tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        request.write(stdin)
        request.seek(0)
        try:
            process = Process(
                arguments,
                label=label,
                folder=folder,
                stdin=request,
                stdout=stdout,
                stderr=stderr,
                environment=environment,
            )
            with closing(process):
                _await_success(process, [stdout, stderr], label=label, timeout=timeout)
            stdout.seek(0)
            return read(stdout.read())
        except InputError as error:
            said = tail(stderr)
            raise ProgramError(f"{error}\nIts stderr:\n{said}" if said else f"{error}\nIts stderr was empty.") from None


def _await_success(process: Process, outputs: Sequence[IO[bytes]], *, label: str, timeout: float) -> None:
    deadline = time.monotonic() + timeout
    status = None
    while status is None:
        if time.monotonic() > deadline:
            raise ProgramError(f"{label}: timed out after {timeout:g} s")
        status = process.wait(0.1)
        if sum(map(size, outputs)) > limits.TABLE_BYTES:
            raise ProgramError(f"{label}: printed more than the limit of {limits.TABLE_BYTES // 2**20:,} MB")
    if status:
        raise ProgramError(f"{label}: {describe_exit(status)}")


def describe_exit(status: int) -> str:
    return f"exited with status {status}" + (f" ({signal.strsignal(-status)})" if status < 0 else "")


def size(stream: IO[bytes]) -> int:
    return os.fstat(stream.fileno()).st_size


def tail(stream: IO[bytes]) -> str:
    start = max(size(stream) - _OUTPUT_SHOWN, 0)
    return os.pread(stream.fileno(), _OUTPUT_SHOWN, start).decode(errors="replace").strip()


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """An empty folder that is removed afterwards, even if this process is killed."""
    path = Path(tempfile.gettempdir()).resolve() / f"parity-{secrets.token_hex(8)}"
    silent = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with closing(_Supervisor(["folder", str(path)], (), **silent)) as supervisor:
        word, reason = supervisor.reply(timeout=None)
        if word != "made":
            raise InputError(f"a temporary folder cannot be made: {reason}")
        yield path

"""Running a command to its exit status. Status 1 means that a pair failed, so nothing else may end in it."""

import errno
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

from parity_pipeline.cli.clearing import clear_earlier_verdicts
from parity_pipeline.cli.stopping import Stopper
from parity_pipeline.errors import InputError
from parity_pipeline.memory import fewer_collections

INTERNAL_ERROR = "this is a fault in parity-pipeline"
_NOT_CHECKED = 2
_CLOSED_PIPE = 128 + signal.SIGPIPE  # what a shell shows for any program whose reader has gone
_WRITE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF)


def run(arguments: Sequence[str], stopper: Stopper) -> int:
    try:
        clear_earlier_verdicts(arguments)
        stopper.allow()
        _prepare_streams()
        with fewer_collections():  # users' code runs in other processes
            status = _invoke(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        status = _CLOSED_PIPE
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a cancelled task and a Rust panic are no Exception
        status = _NOT_CHECKED
        if not stopper.exit_status:  # an interrupted import can raise anything
            _complain(error)
    _drop_unwritable_output()
    return status


def _invoke(arguments: Sequence[str]) -> int:
    import typer

    from parity_pipeline.cli.commands import app

    try:
        app(list(arguments), prog_name="parity")
    except SystemExit as stop:
        # Typer answers a closed pipe and an early end of input with status 1.
        if isinstance(stop.__context__, BrokenPipeError | typer.Abort):
            raise stop.__context__.__cause__ or stop.__context__ from None
        if not isinstance(stop.code, int):
            raise
        return stop.code
    return 0


def _prepare_streams() -> None:
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    if sys.stdout is None:
        raise InputError("stdout is closed")
    if (stdout := sys.__stdout__) and stdout is sys.stdout and isinstance(stdout.buffer, io.RawIOBase):
        # Under PYTHONUNBUFFERED, a write that fills the disk would lose its end without an error.
        sys.stdout = open(  # noqa: SIM115
            stdout.fileno(), "w", buffering=1, encoding=stdout.encoding, errors=stdout.errors, closefd=False
        )


def _complain(error: BaseException) -> None:
    import traceback

    from parity_pipeline.cli.console import say

    if isinstance(error, InputError):
        message = str(error)
    elif isinstance(error, OSError) and error.errno in _WRITE_FAULTS:
        message = f"the output cannot be written: {error.strerror}"
    elif isinstance(error, MemoryError):
        message = "out of memory"
    elif os.environ.get("PARITY_TRACEBACK"):
        message = f"{INTERNAL_ERROR}:\n{''.join(traceback.format_exception(error))}"
    else:
        message = f"{type(error).__name__}: {error}; {INTERNAL_ERROR}, and PARITY_TRACEBACK=1 shows where"
    with suppress(OSError):
        say("error", f"error: {message}")


def _drop_unwritable_output() -> None:
    """Python would try it again at exit, complain, and end with status 120."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())

"""Ending the command on Ctrl-C, SIGTERM or SIGHUP: with clean-up, no traceback, and the status 128 + signal."""

import os
import signal
import sys
import time

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_CLEAN_UP_SECONDS = 10.0
_LOOK_AGAIN_SECONDS = 0.1


class Stopper:
    """Turns each of the signals into KeyboardInterrupt, from `allow` to `finish`. Before that, a signal waits."""

    def __init__(self) -> None:
        self.exit_status: int | None = None  # set once a signal has come
        self._process = os.getpid()
        self._deadline = 0.0
        self._may_interrupt = False
        self._is_finished = False

    def install(self) -> None:
        for number in SIGNALS:
            if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
                signal.signal(number, self._on_signal)

    def allow(self) -> None:
        self._may_interrupt = True
        if self.exit_status:
            raise KeyboardInterrupt

    def finish(self) -> None:
        self._may_interrupt, self._is_finished = False, True
        if self.exit_status:
            # Only the deadline is left to keep. Late in Python's exit, any other SIGALRM would kill the process.
            signal.setitimer(signal.ITIMER_REAL, max(self._deadline - time.monotonic(), 0) + _LOOK_AGAIN_SECONDS)

    def _on_signal(self, number: int, _frame: object) -> None:
        is_forked_child = os.getpid() != self._process
        if is_forked_child or self._is_finished:
            os._exit(self.exit_status or 128 + number)
        if self.exit_status:
            return
        self.exit_status, self._deadline = 128 + number, time.monotonic() + _CLEAN_UP_SECONDS
        _silence_tracebacks()
        signal.signal(signal.SIGALRM, self._look_again)
        signal.setitimer(signal.ITIMER_REAL, _LOOK_AGAIN_SECONDS, _LOOK_AGAIN_SECONDS)
        if self._may_interrupt:
            raise KeyboardInterrupt

    def _look_again(self, _number: int, _frame: object) -> None:
        """A finalizer or an extension's import can swallow the interrupt, and clean-up can hang."""
        if self.exit_status and time.monotonic() > self._deadline:
            os._exit(self.exit_status)
        is_cleaning_up = sys.exception() is not None
        if self._may_interrupt and not is_cleaning_up:
            raise KeyboardInterrupt


def _silence_tracebacks() -> None:
    """Whatever is cut short may complain. C extensions do it through `excepthook`, and Dask through `logging`."""
    sys.excepthook = lambda *_: None
    sys.unraisablehook = lambda _: None
    # Importing here could meet the very import that was interrupted.
    if threading := sys.modules.get("threading"):
        threading.excepthook = sys.excepthook  # type: ignore[attr-defined]
    if disable := getattr(sys.modules.get("logging"), "disable", None):
        disable()

"""A script that cleans up after the process that started it, however that process ends.

The two share a socket, the lifeline, which the system closes even after SIGKILL. So the parent needs no signal
handlers, and may be Dagster, Dask or pytest. Only the standard library is imported, to start quickly.

    supervisor.py LIFELINE run SHARED_DESCRIPTORS COMMAND...    replies `exited STATUS` or `failed REASON`
    supervisor.py LIFELINE folder PATH                          replies `made` or `failed REASON`
"""

import ctypes
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_STOP_SIGNALS = {signal.SIGTERM, signal.SIGHUP, signal.SIGINT}


class Lifeline:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.parent = os.getppid()
        self.signals, wakeup = os.pipe()
        os.set_blocking(wakeup, False)
        signal.set_wakeup_fd(wakeup)
        for number in (*_STOP_SIGNALS, signal.SIGCHLD):
            signal.signal(number, lambda *_: None)
        self.events = select.poll()
        self.events.register(descriptor, select.POLLIN)
        self.events.register(self.signals, select.POLLIN)

    def holds(self) -> bool:
        """Wait until a child ends or half a second has passed. False once it is time to clean up."""
        ready = dict(self.events.poll(500))
        if self.signals in ready and _STOP_SIGNALS.intersection(os.read(self.signals, 4096)):
            return False
        # A fork of the parent may keep the socket open after the parent has gone.
        return self.descriptor not in ready and os.getppid() == self.parent

    def reply(self, text: str) -> None:
        with suppress(OSError):
            os.write(self.descriptor, os.fsencode(text))


def run(lifeline: Lifeline, command: list[str], shared: list[int]) -> None:
    """Run the command until it or the parent ends, and then end all that it started."""
    _set_on_linux(_PR_SET_CHILD_SUBREAPER, 1)  # orphans become our children, even from a session of their own
    try:
        child = subprocess.Popen(
            command,
            pass_fds=shared,
            start_new_session=True,
            preexec_fn=lambda: _set_on_linux(_PR_SET_PDEATHSIG, signal.SIGKILL),
        )
    except OSError as error:
        lifeline.reply(f"failed {error}")
        return
    for descriptor in shared:
        os.close(descriptor)
    while child.poll() is None and lifeline.holds():
        pass
    with suppress(OSError):
        os.killpg(child.pid, signal.SIGKILL)
    status = child.wait()
    _end_orphans()
    lifeline.reply(f"exited {status}")


def keep_folder(lifeline: Lifeline, path: str) -> None:
    """Make the folder here, so that it never exists without someone to remove it."""
    try:
        os.mkdir(path, 0o700)
    except OSError as error:
        lifeline.reply(f"failed {error}")
        return
    lifeline.reply("made")
    while lifeline.holds():
        pass
    for _ in range(20):  # a process that is being ended may still write there
        shutil.rmtree(path, ignore_errors=True)
        if not os.path.exists(path):
            return
        time.sleep(0.1)


def _set_on_linux(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


def _end_orphans() -> None:
    with suppress(ChildProcessError, PermissionError):  # none is left, or it is another user's
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for pid in _children():
                    os.kill(pid, signal.SIGKILL)
                time.sleep(0.001)


def _children() -> list[int]:
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, ValueError), open(f"/proc/{pid}/stat", "rb") as stat:
            _state, parent, *_ = stat.read().rpartition(b")")[2].split()
            if int(parent) == os.getpid():
                found.append(int(pid))
    return found


if __name__ == "__main__":
    _, descriptor, job, argument, *command = sys.argv
    if job == "run":
        run(Lifeline(int(descriptor)), command, [int(each) for each in argument.split()])
    else:
        keep_folder(Lifeline(int(descriptor)), argument)

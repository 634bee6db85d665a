"""Commands, and that nothing which we start outlives us."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from parity_pipeline.engines.function.interface import ProgramError
from parity_pipeline.engines.processes import read_command, run_command
from parity_pipeline.errors import InputError
from parity_pipeline.io import limits

# A child, and a grandchild that has left for a session of its own, as a daemon does.
FAMILY = "sleep 300 & echo $! >> pids; (setsid sleep 300 & echo $! >> pids); echo $$ >> pids"
PARENT = f"""
import os, threading, time
from pathlib import Path
import pandas as pd
from parity_pipeline.engines.function.named import function_named
from parity_pipeline.engines.processes import run_command, temporary_folder

call = function_named("busy.py:weights", Path()).call
threading.Thread(target=call, args=[pd.DataFrame()], daemon=True).start()
with temporary_folder() as folder:
    (folder / "file").touch()
    run_command(["sh", "-c", "trap '' TERM HUP; {FAMILY}; wait"], label="", folder=Path(), stdin=b"", timeout=300)
"""
BUSY = f"""
import os
def weights(prices):
    os.system("{FAMILY}; echo $PPID >> pids")
    sum(range(10**12))  # in C, where no other thread of this process could run
"""


def shell(script, timeout=30, stdin=b""):
    return run_command(["sh", "-c", script], label="engine", folder=Path(), stdin=stdin, timeout=timeout)


def recorded_pids():
    return [int(pid) for pid in Path("pids").read_text().split()] if Path("pids").exists() else []


def running(pids):
    return [process.pid for process in psutil.process_iter(["status"]) if process.pid in pids and is_live(process)]


def is_live(process):
    return process.info["status"] != psutil.STATUS_ZOMBIE


def eventually(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def test_a_command_gets_its_input_and_folder():
    Path("here").write_text("!")
    assert shell("cat - here; echo noise >&2", stdin=b"\xff" * 10**6) == b"\xff" * 10**6 + b"!"


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo why >&2; exit 3", "^engine: exited with status 3\nIts stderr:\nwhy$"),
        ("kill -9 $$", r"exited with status -9 \(Killed.*\nIts stderr was empty.$"),
        ("yes", "printed more than the limit of 1 MB"),
    ],
)
def test_a_failure_is_told_with_the_stderr(monkeypatch, script, message):
    monkeypatch.setattr(limits, "TABLE_BYTES", 2**20)
    with pytest.raises(ProgramError, match=message):
        shell(script)


@pytest.mark.parametrize("program", ["./absent", "nul\0"])
def test_a_command_that_cannot_start_says_so(program):
    with pytest.raises(ProgramError, match="engine: cannot be started"):
        run_command([program], label="engine", folder=Path(), stdin=b"", timeout=30)


def test_unreadable_output_is_told_with_the_stderr():
    def read(output):
        raise InputError(f"{output.decode()} is no table")

    with pytest.raises(ProgramError, match=r"^x is no table\nIts stderr:\nwhy$"):
        read_command(["sh", "-c", "printf x; echo why >&2"], read, label="", folder=Path(), stdin=b"", timeout=30)


def test_nothing_outlives_its_command():
    shell(FAMILY)
    with pytest.raises(ProgramError, match="timed out after 1 s"):
        shell(f"{FAMILY}; wait", timeout=1)
    assert len(recorded_pids()) == 6
    assert not running(recorded_pids())


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_us(number, tmp_path):
    Path("busy.py").write_text(BUSY)
    (scratch := tmp_path / "scratch").mkdir()
    heed_signals = "import signal; signal.signal(1, signal.SIG_DFL); signal.signal(2, signal.default_int_handler)"
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen([sys.executable, "-c", heed_signals + PARENT], env=environment, process_group=0) as parent:
        try:
            assert eventually(lambda: len(recorded_pids()) == 7, seconds=60)
            ours = recorded_pids() + [child.pid for child in psutil.Process(parent.pid).children(recursive=True)]
            assert list(scratch.iterdir())
            os.killpg(parent.pid, number)
            parent.wait(30)
        finally:
            parent.kill()
    assert eventually(lambda: not running(ours), seconds=10)
    assert not list(scratch.iterdir())

"""However the command ends, no traceback shows, and the status is never that of a verdict it did not reach."""

import gc
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.support.build import CASES, PRICES, write, write_fleet
from tests.support.generate import random_pairs

PORT = ["port", CASES / "canonical/v03.json"]
WITH_A_COMMAND_OF_ITS_OWN = """
import os, signal, sys, time
from parity_pipeline.cli import main, stopping
from parity_pipeline.cli.commands import app

class Finalizer:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

def import_extension():
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        sys.excepthook(*sys.exc_info())
        raise ImportError("the extension failed to import") from None

def hang_in_clean_up():
    stopping._CLEAN_UP_SECONDS = 0.2
    try:
        signal.raise_signal(signal.SIGINT)
    finally:
        time.sleep(60)

@app.command()
def trial():
    try:
        exec(os.environ["CODE"])
    finally:
        open("cleaned", "w").close()

main()
"""


def start(*command, prepare=lambda: None, **options):
    def as_from_a_terminal():
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        prepare()

    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True, **options}
    return subprocess.Popen(command, start_new_session=True, preexec_fn=as_from_a_terminal, **options)


def ending(process):
    try:
        err = process.communicate(timeout=45)[1]
    finally:
        process.kill()
    return process.returncode, err


def run_code(code, **options):
    environment = os.environ | {"CODE": code}
    return ending(start(sys.executable, "-c", WITH_A_COMMAND_OF_ITS_OWN, "trial", env=environment, **options))


def wait_until(condition):
    deadline = time.monotonic() + 45
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("signal.raise_signal(signal.SIGINT)", 130),
        ("signal.raise_signal(signal.SIGTERM)", 143),
        ("signal.raise_signal(signal.SIGHUP)", 129),
        ("Finalizer(); time.sleep(60)", 130),
        ("import_extension()", 130),
        ("import atexit; atexit.register(signal.raise_signal, signal.SIGINT)", 130),
    ],
)
def test_a_signal_ends_the_command_quietly_after_its_clean_up(code, status):
    assert run_code(code) == (status, "")
    assert Path("cleaned").exists()


def test_clean_up_that_hangs_is_cut_short():
    assert run_code("hang_in_clean_up()") == (130, "")


def test_a_hang_up_is_ignored_under_nohup():
    def ignore():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    assert run_code("signal.raise_signal(signal.SIGHUP)", prepare=ignore) == (0, "")


@pytest.mark.parametrize("error", ["KeyError", "EOFError", "GeneratorExit", "SystemExit('a text')"])
def test_an_unexpected_exception_is_not_a_failed_pair(error):
    status, err = run_code(f"raise {error}")
    assert (status, "Traceback" in err) == (2, False)
    assert f"error: {error.partition('(')[0]}" in err


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_run_stopped_during_its_imports_leaves_no_verdict(number, status):
    report = write("out/report.json", "an earlier pass")
    process = start("parity", "check", CASES, "--prices", PRICES, "--out", "out")
    wait_until(lambda: not report.exists())
    time.sleep(0.1)
    process.send_signal(number)
    assert ending(process) == (status, "")
    assert not report.exists()


@pytest.mark.parametrize(("number", "send"), [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill)])
def test_no_worker_complains_or_stays(number, send):
    fleet = write_fleet("fleet.jsonl", random_pairs(50, 7, edited=0.4))
    process = start("parity", "check", fleet, "--prices", PRICES, "--workers", "1")
    wait_until(lambda: len(psutil.Process(process.pid).children()) >= 2)  # Python's resource tracker, and the worker
    time.sleep(0.1)
    children = psutil.Process(process.pid).children()
    send(process.pid, number)
    assert ending(process) == (128 + number, "")
    wait_until(lambda: all(map(has_ended, children)))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("arguments", [["--help"], PORT, ["prices", PRICES]], ids=["help", "port", "prices"])
def test_output_that_does_not_fit_is_an_error(arguments, unbuffered):
    def room_for_a_part():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"}
    with open("output", "w") as output:
        process = start("parity", *arguments, stdout=output, env=environment, prepare=room_for_a_part)
    assert ending(process) == (2, "error: the output cannot be written: File too large\n")


@pytest.mark.parametrize("arguments", [["--help"], ["prices", PRICES]], ids=["help", "prices"])
def test_a_closed_pipe_ends_the_command_quietly(arguments):
    reading, writing = os.pipe()
    os.close(reading)
    process = start("parity", *arguments, stdout=writing)
    os.close(writing)
    assert ending(process) == (141, "")


def test_in_a_test_the_command_leaves_the_process_as_it_was(parity):
    def state():
        return gc.get_threshold(), gc.get_freeze_count(), [signal.getsignal(one) for one in signal.Signals]

    before = state()
    assert parity("check", CASES / "daily", "--prices", PRICES).status == 0
    assert state() == before

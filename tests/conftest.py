import atexit
import gc
import logging
import os
import shutil
import signal
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from parity_pipeline import load_prices
from parity_pipeline.cli import main, stopping
from parity_pipeline.cli.running import INTERNAL_ERROR
from tests.support.build import MARKET, PRICES

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
for name in ("PARITY_CONFIG", "DAGSTER_HOME"):
    os.environ.pop(name, None)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _sigterm_restored():
    """Dagster gives it SIGINT's handler. A background job ignores that, and later tests' children would too."""
    handler = signal.getsignal(signal.SIGTERM)
    yield
    signal.signal(signal.SIGTERM, handler)


@contextmanager
def _process_restored():
    """The command expects its process to end with it, and so undoes none of this."""
    handlers = {number: signal.getsignal(number) for number in (*stopping.SIGNALS, signal.SIGALRM)}
    hooks = sys.excepthook, sys.unraisablehook, threading.excepthook
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        for number, handler in handlers.items():
            signal.signal(number, handler)
        sys.excepthook, sys.unraisablehook, threading.excepthook = hooks
        logging.disable(logging.NOTSET)
        atexit.unregister(gc.freeze)


@pytest.fixture
def parity(monkeypatch, capsys):
    """The command, in this process. An exception that it did not expect fails the test."""

    monkeypatch.setenv("PARITY_TRACEBACK", "1")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["parity", *map(str, arguments)])
        with _process_restored(), pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        assert INTERNAL_ERROR not in err, err
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def prices():
    return load_prices(PRICES)


@pytest.fixture(scope="session")
def market():
    if not MARKET:
        pytest.skip("real prices may not be redistributed; set PARITY_MARKET_DATA to a folder of them")
    return MARKET


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        # Nothing but loopback resolves, so a page that needed the network would fail.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=chromium, args=[offline, "--disable-quic"])

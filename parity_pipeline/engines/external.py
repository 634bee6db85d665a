"""An engine that runs as a command: one JSON request on stdin, a recording on stdout."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import IO, Any

import msgspec

from parity_pipeline.engines.recording.reading import Recording, read_recording
from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.files import File
from parity_pipeline.livefolio.terms import Side
from parity_pipeline.pairs.pair import Pair
from parity_pipeline.prices.model import Prices
from parity_pipeline.settings import Command

PROTOCOL = 1
_STDERR_SHOWN = 4000


def request(pair: Pair, side: Side, prices: Prices, symbols: Iterable[str], start: date, end: date) -> dict[str, Any]:
    strategy = pair.v03 if side == "v03" else pair.v04
    series = {symbol: prices.series[symbol] for symbol in sorted(symbols)}
    return {
        "protocol": PROTOCOL,
        "engine": side,
        "name": pair.name,
        "from": start,
        "to": end,
        "strategy": msgspec.Raw(strategy.text()),
        "prices": {
            name: {"dates": bars.dates.tolist(), "closes": bars.closes.tolist()} for name, bars in series.items()
        },
    }


def run_engine(engine: Command, request: Mapping[str, Any], folder: Path, names: Mapping[str, str]) -> Recording:
    label = f"engines.{request['engine']} ({' '.join(engine.command)[:200]})"
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        stdin.write(msgspec.json.encode(request))
        stdin.seek(0)
        try:
            _run(engine, label, folder, stdin, stdout, stderr)
            stdout.seek(0)
            return read_recording(File(f"the output of {label}", stdout.read()), names=names)
        except InputError as error:
            stderr.seek(max(_size(stderr) - _STDERR_SHOWN, 0))
            said = stderr.read().decode(errors="replace").strip()
            raise InputError(f"{error}\nIts stderr:\n{said}" if said else f"{error}\nIts stderr was empty.") from None


def _run(engine: Command, label: str, folder: Path, stdin: IO[bytes], stdout: IO[bytes], stderr: IO[bytes]) -> None:
    try:
        process = subprocess.Popen(
            engine.command,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            cwd=folder if folder.is_dir() else None,  # a worker elsewhere has no such folder
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise InputError(f"{label}: cannot be started: {error}") from None
    deadline = time.monotonic() + engine.timeout
    try:
        while True:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
            if _size(stdout) + _size(stderr) > limits.TABLE_BYTES:
                raise InputError(f"{label}: printed more than the limit of {limits.TABLE_BYTES // 2**20:,} MB")
            if process.returncode is not None:
                break
            if time.monotonic() > deadline:
                raise InputError(f"{label}: timed out after {engine.timeout:g} s")
    finally:
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)  # with the children that it started
            process.wait()
    if process.returncode:
        raise InputError(f"{label}: exited with status {process.returncode}")


def _size(stream: IO[bytes]) -> int:
    return os.fstat(stream.fileno()).st_size

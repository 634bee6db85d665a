"""Running a process for its time and peak memory, and printing a table."""

import gc
import json
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path
from typing import NamedTuple

from benchmarks import inputs

HERE = Path(__file__).parent
_PEER_PACKAGES = {"vectorbt": "vectorbt==1.2.2", "datacompy": "datacompy==1.1.0"}

# A child's peak memory starts at its parent's, so each command gets a small parent of its own.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", time.perf_counter() - start, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status), file=sys.stderr)
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    out: str

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def check(pairs, *more, years=6):
    return "parity", "check", pairs, "--prices", inputs.prices(years), *more


def warm(*works, repeats=5):
    """The best time of each function, in this process, taken in turns after a round to warm up."""
    rounds = [
        [timeit.timeit(work, "gc.enable()", number=1, globals={"gc": gc}) for work in works] for _ in range(repeats + 1)
    ]
    return [min(times) for times in zip(*rounds[1:], strict=True)]


def once(*command, statuses=(0, 1)):
    with tempfile.TemporaryFile("w+") as out:
        launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
        said = subprocess.run(launch, stdout=out, stderr=subprocess.PIPE, text=True, check=True).stderr
        seconds, megabytes, status = map(float, said.split()[-3:])
        if status not in statuses:
            sys.exit(f"{command} exited with {status:g}:\n{said[-3000:]}")
        out.seek(0)
        return Run(seconds, megabytes, out.read(2**24))


def side_by_side(*commands, repeats=3):
    """The best of each command's runs, taken in turns so that a slow spell hits them all."""
    rounds = [[once(*command) for command in commands] for _ in range(repeats)]
    return [min(runs) for runs in zip(*rounds, strict=True)]


def best(*command, repeats=3):
    return side_by_side(command, repeats=repeats)[0]


def contender(name, prices, fleet, repeats):
    """The command for a script in `peers/`."""
    return peer_python(name), HERE / "peers" / f"with_{name}.py", prices, fleet, repeats


def peer_python(name):
    """vectorbt and datacompy cap pandas, so each has its own environment."""
    python = Path(sys.executable)
    if name in _PEER_PACKAGES:
        python = HERE / ".peers" / name / "bin/python"
        if not python.exists():
            subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, python.parents[1]], check=True)
        install = ["uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", python, _PEER_PACKAGES[name]]
        subprocess.run(install, check=True)
    return python


def answer(command):
    return json.loads(once(*command, statuses=(0,)).out)


def table(title, header, rows):
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)

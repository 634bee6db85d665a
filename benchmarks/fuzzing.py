"""A default fuzzing run on right ports: its time, and the share of it that is spent in the user's functions."""

import runpy
import time
from pathlib import Path

from benchmarks.measure import HERE, once, table
from parity_pipeline import fuzz, load_prices

MISTAKES = HERE.parent / "tests/data/mistakes"

# After each call it saves the CPU seconds spent in the function, and in its whole process since the first call.
_TIMED = """
import os, runpy, time

inner, clock = runpy.run_path({source!r})["weights"], os.open({clock!r}, os.O_WRONLY | os.O_CREAT)
inside, first = 0.0, None

def weights(prices):
    global inside, first
    start = time.process_time()
    first = first or start
    try:
        return inner(prices)
    finally:
        now = time.process_time()
        inside += now - start
        os.pwrite(clock, f"{{inside:20.6f}} {{now - first:20.6f}}".encode(), 0)
"""


def _seconds(case, prices, *, is_named):
    """CPU seconds in the two functions, and in all."""
    files = [Path(f"{case.name}-{side}-{is_named}.py").absolute() for side in ("old", "new")]
    for file, side in zip(files, ("old", "new"), strict=True):
        file.write_text(_TIMED.format(source=str(case / f"{side}.py"), clock=f"{file}.clock"))
    sides = [f"{file}:weights" if is_named else runpy.run_path(str(file))["weights"] for file in files]
    start = time.process_time()
    fuzz(*sides, prices).assert_passed()
    here = time.process_time() - start
    inside, whole = zip(*(map(float, Path(f"{file}.clock").read_text().split()) for file in files), strict=True)
    return sum(inside), here + sum(whole) * is_named


def fuzzing():
    prices = load_prices(MISTAKES / "prices.csv")

    def cells(timings):
        return (f"{whole:.1f} s, {inside / whole:.0%}" for inside, whole in timings)

    def rows():
        totals = [[0.0, 0.0], [0.0, 0.0]]
        for case in sorted(MISTAKES.glob("cases/right-*")):
            timings = [_seconds(case, prices, is_named=is_named) for is_named in (False, True)]
            for total, (inside, whole) in zip(totals, timings, strict=True):
                total[:] = total[0] + inside, total[1] + whole
            sides = (f"{case / side}.py:weights" for side in ("old", "new"))
            command = once("parity", "fuzz", *sides, "--prices", MISTAKES / "prices.csv", statuses=(0,))
            yield case.name, *cells(timings), f"{command.seconds:.1f} s"
        yield "all", *cells(totals), ""

    header = ("Pair", "Callables: CPU, and in the functions", "Named functions: the same", "The command, by the clock")
    table("Fuzzing, by default", header, rows())

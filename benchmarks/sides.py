"""Any two sides: large frames against datacompy, functions, and the diagnosis."""

import json
import runpy
import statistics
import sys
from functools import partial

from benchmarks import inputs
from benchmarks.measure import HERE, answer, once, peer_python, side_by_side, table, warm
from parity_pipeline import diff, load_prices
from tests.support.build import DATA

FAULTS = ("none", "one cell", "a session late", "every cell, at random")
_LIST_MISMATCHES = """
import sys, time, pandas, parity_pipeline
report = parity_pipeline.diff(*map(pandas.read_parquet, sys.argv[1:]))
start = time.perf_counter()
print(len(report.mismatches), time.perf_counter() - start)
"""


def script(name, files, repeats):
    return peer_python(name), HERE / "peers/frames.py", name, *files, repeats


def frames():
    """Both must count the same mismatched cells."""

    def rows():
        for fault in FAULTS:
            files = inputs.parquet_pair(500, 20, fault)
            ours, theirs = (answer(script(name, files, 7)) for name in ("parity", "datacompy"))
            if ours["mismatched"] != theirs["mismatched"]:
                sys.exit(f"datacompy disagrees on {fault}")
            command, peer = side_by_side(("parity", "diff", *files), script("datacompy", files, 0), repeats=5)
            yield (
                fault,
                f"{ours['seconds']:.3f} s",
                f"{theirs['seconds']:.3f} s ({theirs['seconds'] / ours['seconds']:.1f}x)",
                command,
                f"{peer} ({peer.seconds / command.seconds:.2f}x)",
            )

    header = ("Fault", "`diff`, warm", "datacompy, warm", "`parity diff` on Parquet", "datacompy script")
    table("Two frames of 500 assets by 20 years", header, rows())
    run = once(sys.executable, "-c", _LIST_MISMATCHES, *inputs.parquet_pair(500, 20, FAULTS[-1]))
    cells, seconds = run.out.split()
    print(f"\n`.mismatches`: {int(cells):,} cells in {float(seconds):.2f} s; the process takes {run.megabytes:.0f} MB.")


def inverse_volatility(prices):
    inverse = 1 / prices.pct_change().rolling(63).std()
    return inverse.div(inverse.sum(axis=1), axis=0).dropna()


def monthly(prices):
    weights = inverse_volatility(prices)
    return weights.groupby(weights.index.to_period("M")).tail(1)


def functions():
    def rows():
        for assets, years in ((10, 10), (500, 20)):
            frame = inputs.closes(assets, years)
            loaded = load_prices(frame)
            for title, function in (("monthly", monthly), ("daily", inverse_volatility)):
                diff(function, function, loaded).assert_passed()
                own, *totals = warm(
                    partial(function, frame),
                    *(partial(diff, function, function, prices) for prices in (loaded, frame)),
                    repeats=40 if assets == 10 else 7,
                )
                overheads = (f"{(total - 2 * own) * 1000:.1f} ms" for total in totals)
                yield f"{assets} assets by {years} years, {title}", f"{2 * own * 1000:.1f} ms", *overheads

    header = ("Weights", "The two functions", "`diff` adds, on loaded prices", "On a DataFrame, which it validates")
    table("A passing pair of functions, warm", header, rows())


def diagnosis():
    prices, seconds = load_prices(DATA / "mistakes/prices.csv"), []
    for folder in sorted(DATA.glob("mistakes/cases/*")):
        if json.loads((folder / "expected.json").read_text())["verdict"] == "fail":
            old, new = (runpy.run_path(str(folder / name))["weights"] for name in ("old.py", "new.py"))
            seconds += warm(partial(diff, old, new, prices), repeats=1)
    row = len(seconds), f"{statistics.median(seconds):.2f} s", f"{max(seconds):.2f} s"
    table("Failing pairs of functions, diagnosed, warm", ("Pairs", "Median", "Slowest"), [row])

"""This checkout side by side with a git revision, in one environment."""

import compileall
import json
import sys

from benchmarks import inputs
from benchmarks.measure import check, contender, side_by_side, table
from parity_pipeline.engines.revision import checked_out
from tests.support.build import ROOT

_INTAKE = """
import json, sys, time
from parity_pipeline import load_prices
start = time.perf_counter()
load_prices(sys.argv[1])
print(json.dumps({"seconds": time.perf_counter() - start}))
"""


def against(revision):
    mixed, sweep = inputs.mixed(10_000), inputs.one_signal(20_000)
    settings = {"pairs": [str(mixed)], "prices": [str(inputs.prices())], "out": "out"}
    materialize = ("dagster", "asset", "materialize", "--select", "*", "-m", "parity_pipeline.definitions")
    works = {
        "One pair": check(inputs.one_signal(1)),
        "20,000 one-signal pairs": check(sweep),
        "The same, warm": contender("parity", inputs.prices(), sweep, 2),
        "10,000 mixed pairs, with reports": check(mixed, "--out", "out"),
        "Their Dagster job": (
            *materialize,
            "--config-json",
            json.dumps({"resources": {"project": {"config": settings}}}),
        ),
        "Price intake, 500 symbols by 30 years": (sys.executable, "-c", _INTAKE, inputs.vendor_files(500, 30)),
    }

    def rows(then):
        for title, command in works.items():
            runs = side_by_side(*(("env", f"PYTHONPATH={root}", *command) for root in (ROOT, then)))
            now, before = (json.loads(run.out)["seconds"] if run.out.startswith("{") else run.seconds for run in runs)
            yield (
                title,
                f"{now:.2f} s, {runs[0].megabytes:,.0f} MB",
                f"{before:.2f} s, {runs[1].megabytes:,.0f} MB",
                f"{now / before:.2f}",
            )

    with checked_out(revision, ROOT) as at:
        compileall.compile_dir(at.root / "parity_pipeline", quiet=1)
        table(f"Against {revision}", ("Work", "Now", "Then", "Now over then"), rows(at.root))

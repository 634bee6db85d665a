"""Prices, reports and the smaller commands."""

import shutil
import sys
import time
from pathlib import Path

from benchmarks import inputs
from benchmarks.measure import best, check, once, side_by_side, table
from tests.support.build import CASES, ROOT

CANONICAL = ROOT / "fixtures/pairs/canonical"


def intake():
    timed = "import glob, sys, time\n{}\nstart = time.perf_counter()\n{}\nprint(time.perf_counter() - start)"
    ours = timed.format(
        "from parity_pipeline import load_prices", "assert not load_prices(sys.argv[1]).manifest.faults"
    )
    bare = timed.format("import pandas", "[pandas.read_csv(path) for path in glob.glob(sys.argv[1] + '/*')]")

    def rows():
        for symbols in (50, 500):
            runs = side_by_side(
                *((sys.executable, "-c", script, inputs.vendor_files(symbols, 30)) for script in (ours, bare))
            )
            loaded, read = (float(run.out) for run in runs)
            yield symbols, f"{loaded:.2f} s, {runs[0].megabytes:,.0f} MB", f"{read:.2f} s", f"{loaded / read:.2f}"

    table("Loading and validating 30 years", ("Symbols", "load_prices", "pandas.read_csv", "Ours over theirs"), rows())


def reports():
    from playwright.sync_api import sync_playwright

    def rows():
        wrong = ROOT / "fixtures/examples/wrong-period"
        bare, full = side_by_side(check(CANONICAL), check(wrong, "--out", "out"), repeats=9)
        yield "A passing pair, no files", bare
        yield "A failing pair, explained, with every report", f"{full} ({full.seconds / bare.seconds - 1:+.0%})"
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--host-resolver-rules=MAP * ~NOTFOUND"]
            ).new_page()
            for edited in (0.25, 1):
                headline = once(*check(inputs.mixed(10_000, edited), "--out", "out")).out.splitlines()[0]
                start, html = time.perf_counter(), Path("out/report.html").absolute()
                page.goto(html.as_uri())
                page.locator("#fleet td").first.wait_for()
                opened = f"{html.stat().st_size / 1e6:.1f} MB, opens in {time.perf_counter() - start:.2f} s"
                yield f"HTML for 10,000 pairs, {headline.split(', ')[1]}", opened

    table("Reports", ("Work", "Result"), rows())


def commands():
    def rows():
        short, long = (("--prices", inputs.prices(years), "--from", "1996-01-02") for years in (6, 30))
        band = CASES / "wrong-band-mode"
        yield "`--help`", "", best("parity", "--help"), ""
        for name, large, small_arguments, large_arguments in (
            ("targets", "30 years", (CANONICAL, "--engine", "v03", *short[:2]), (CANONICAL, "--engine", "v03", *long)),
            ("explain", "30 years", (band, *short[:2]), (band, *long)),
            ("prices", "500 symbols, 30 years", [inputs.prices()], [inputs.vendor_files(500, 30)]),
            (
                "diff",
                "100 assets, 30 years, new weights daily",
                [inputs.recording(3, 6)] * 2,
                [inputs.recording(100, 30)] * 2,
            ),
            ("prove", "1,000 mixed pairs", [CASES / "wrong-period-199"], [inputs.mixed(1000)]),
        ):
            yield f"`{name}`", large, best("parity", name, *small_arguments), once("parity", name, *large_arguments)
        yield (
            "`port`",
            "1,000 folders",
            best("parity", "port", CANONICAL),
            once("parity", "port", inputs.strategy_folders(1000), "--write"),
        )

    table("The other commands", ("Command", "Large input", "Small", "Large"), rows())

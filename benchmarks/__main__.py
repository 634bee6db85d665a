"""`python -m benchmarks [SECTION...]` prints Markdown tables. With no section, all of them."""

import compileall
import json
import os
import shutil
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from benchmarks import inputs
from benchmarks.measure import HERE, answer, best, contender, once, side_by_side, table
from tests.support.build import CASES, MARKET, ROOT, read_report, write

CANONICAL = ROOT / "fixtures/pairs/canonical"


def check(pairs, *more, years=6):
    return "parity", "check", pairs, "--prices", inputs.prices(years), *more


def peers():
    """Every contender must count the same mismatched cells for every pair."""
    names = ("parity", "vectorbt", "pandas", "datacompy", "numpy")

    def rows():
        for count in (1000, 20_000):
            slow = {"pandas", "datacompy"}
            repeats = {name: (1 if count == 1000 else 0) if name in slow else 5 for name in names}
            found = {
                name: answer(contender(name, inputs.prices(), inputs.one_signal(count), repeats[name]))
                for name in names
            }
            if wrong := [name for name in names if found[name]["mismatched"] != found["parity"]["mismatched"]]:
                sys.exit(f"{wrong} disagree with parity")
            ours = found["parity"]["seconds"]
            others = (f"{found[name]['seconds']:.3f} s ({found[name]['seconds'] / ours:.1f}x)" for name in names[1:])
            yield f"{count:,}", f"{ours:.3f} s", *others

    table("One-signal pairs, warm", ("Pairs", *names), rows())

    def whole():
        for count, peer in ((1, "datacompy"), (1000, "vectorbt"), (20_000, "vectorbt")):
            fleet = inputs.one_signal(count)
            ours, theirs = side_by_side(
                check(fleet), contender(peer, inputs.prices(), fleet, 0), repeats=9 if count == 1 else 3
            )
            yield f"{count:,}", ours, f"{peer}: {theirs}", f"{theirs.seconds / ours.seconds:.2f}x"

    table("One-signal pairs, whole process", ("Pairs", "parity check", "Peer", "Ratio"), whole())


def fleets():
    def rows():
        pandas = answer(contender("pandas", inputs.prices(), inputs.one_signal(1000), 1))["seconds"] / 1000
        start_up = best(*check(inputs.mixed(1), "--out", "out")).seconds
        for count, years in ((10_000, 6), (100_000, 6), (10_000, 30)):
            run = best(*check(inputs.mixed(count), "--out", "out", years=years), repeats=1 if count > 10_000 else 3)
            each, failed = (run.seconds - start_up) / count, read_report()["totals"]["fail"]
            yield (
                f"{count:,} over {years} years",
                f"{failed / count:.0%}",
                run,
                f"{each * 1000:.2f} ms",
                f"{each / pandas:.2f}",
            )
        if MARKET:
            fleet = MARKET / "expected/fleet.jsonl"
            each = answer(contender("parity", MARKET / "livefolio", fleet, 5))["seconds"] / 200
            yield "200 reference pairs, real prices, warm", "", "", f"{each * 1000:.2f} ms", f"{each / pandas:.2f}"

    table(
        "Mixed pairs, whole process, all reports", ("Pairs", "Failing", "Run", "Each", "Share of a pandas pair"), rows()
    )


def dagster():
    write(
        "idle.py",
        "import dagster as dg\n\n@dg.asset\ndef idle():\n    pass\n\n"
        "defs = dg.Definitions([idle], executor=dg.in_process_executor)\n",
    )
    materialize = ("dagster", "asset", "materialize", "--select", "*")

    def rows():
        for count in (1, 10_000):
            settings = {"pairs": [str(inputs.mixed(count))], "prices": [str(inputs.prices())], "out": "out"}
            ours = (
                *materialize,
                "-m",
                "parity_pipeline.definitions",
                "--config-json",
                json.dumps({"resources": {"project": {"config": settings}}}),
            )
            job, idle, command = side_by_side(
                ours, (*materialize, "-f", "idle.py"), check(inputs.mixed(count), "--out", "out")
            )
            yield f"{count:,}", job, idle, command, f"{idle.seconds + 2 * command.seconds:.2f} s"

    table("The Dagster job", ("Pairs", "Job", "One empty asset", "parity check", "Goal"), rows())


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


def cluster():
    def rows():
        for title, command in (
            *((f"`check`, {count:,} pairs", check(inputs.mixed(count))) for count in (10_000, 30_000, 100_000)),
            *((f"`prove`, {count:,} pairs", ("parity", "prove", inputs.mixed(count))) for count in (200, 1000)),
        ):
            yield title, *(f"{once(*command, *more).seconds:.1f} s" for more in ((), ("--workers", 2)))

    table("A local cluster", ("Work", "One process", "Two workers"), rows())


SECTIONS = {section.__name__: section for section in (peers, fleets, dagster, intake, reports, commands, cluster)}

if unknown := set(sys.argv[1:]) - SECTIONS.keys():
    sys.exit(f"no section {unknown.pop()}; choose from {', '.join(SECTIONS)}")
os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
for folder in (ROOT / "parity_pipeline", HERE / "peers"):
    compileall.compile_dir(folder, quiet=1)  # as an install would
with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
    for name in sys.argv[1:] or SECTIONS:
        SECTIONS[name]()

"""livefolio fleets: against peers, at scale, through Dagster and on a cluster."""

import json
import sys
from functools import partial
from unittest.mock import patch

import parity_pipeline
from benchmarks import inputs
from benchmarks.measure import answer, best, check, contender, once, side_by_side, table, warm
from parity_pipeline import load_prices
from tests.support.build import MARKET, read_report, write


def peers():
    """Every contender must count the same mismatched cells for every pair."""
    names = ("parity", "vectorbt", "pandas", "datacompy", "numpy")

    def rows():
        for count in (1000, 20_000):
            slow = {"pandas", "datacompy"}
            timed = [name for name in names if count == 1000 or name not in slow]  # these would take minutes
            found = {
                name: answer(contender(name, inputs.prices(), inputs.one_signal(count), 1 if name in slow else 5))
                for name in timed
            }
            if wrong := [name for name in timed if found[name]["mismatched"] != found["parity"]["mismatched"]]:
                sys.exit(f"{wrong} disagree with parity")
            ours = found["parity"]["seconds"]
            times = {name: f"{one['seconds']:.3f} s ({one['seconds'] / ours:.1f}x)" for name, one in found.items()}
            others = (times.get(name, "") for name in names[1:])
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


def fixing():
    fleet, prices = inputs.mixed(10_000), load_prices(inputs.prices())
    checking, proving = best(*check(fleet)), once("parity", "prove", fleet)
    mending = once("parity", "fix", fleet, "--prices", inputs.prices())
    row = checking, proving, mending, f"{mending.seconds / (checking.seconds + proving.seconds):.2f}"
    table("10,000 mixed pairs", ("check", "prove", "fix", "fix over check plus prove"), [row])

    def without_impact():
        with patch("parity_pipeline.judgement.impact_of", lambda sides, window: None):
            parity_pipeline.check(fleet, prices)

    whole, bare = warm(partial(parity_pipeline.check, fleet, prices), without_impact, repeats=2)
    print(f"\n`impact` adds {whole / bare - 1:.0%} to `check`, warm.")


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
            yield (
                f"{count:,}",
                job,
                idle,
                command,
            )

    table("The Dagster job", ("Pairs", "Job", "One empty asset", "parity check"), rows())


def cluster():
    def rows():
        for title, command in (
            *((f"`check`, {count:,} pairs", check(inputs.mixed(count))) for count in (10_000, 30_000)),
            *((f"`prove`, {count:,} pairs", ("parity", "prove", inputs.mixed(count))) for count in (200, 1000)),
        ):
            yield title, *(f"{once(*command, *more).seconds:.1f} s" for more in ((), ("--workers", 2)))

    table("A local cluster", ("Work", "One process", "Two workers"), rows())

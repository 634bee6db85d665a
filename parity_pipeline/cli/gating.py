"""The commands that run the gate, or a part of it."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from parity_pipeline.cli import options
from parity_pipeline.cli.console import progress_bar, put, say, say_all
from parity_pipeline.errors import InputError
from parity_pipeline.settings import Settings, as_date, load_settings

if TYPE_CHECKING:
    from parity_pipeline.report.result import Report


class Engine(StrEnum):
    V03 = "v03"
    V04 = "v04"


def check(
    pairs: options.Pairs = None,
    prices: options.Prices = None,
    start: options.Start = None,
    end: options.End = None,
    tolerance: options.Tolerance = None,
    config: options.Config = None,
    out: options.Out = None,
    mismatches: options.Mismatches = False,
    prove: Annotated[bool, typer.Option("--prove", help="Say of each passing pair whether it is proved.")] = False,
    as_of: options.AsOf = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
) -> None:
    """Run both engines on the same prices and compare their targets."""
    from parity_pipeline.pairs.sources import find_sources
    from parity_pipeline.parallel import running_on
    from parity_pipeline.report.output import reporting_errors
    from parity_pipeline.tasks.check import check_fleet, load_prices

    with reporting_errors(Settings(out=out)):
        settings = load_settings(
            config,
            pairs=pairs,
            prices=prices,
            tolerance=tolerance,
            out=out,
            start=start,
            end=end,
            as_of=as_of,
            prove=prove or None,
            mismatches=mismatches or None,
        )
    _require_folder(mismatches, settings)
    with reporting_errors(settings), progress_bar("Checking") as progress:
        sources, validated = find_sources(settings.pairs), load_prices(settings)
        with running_on(workers, cluster, progress) as runner:
            report = check_fleet(sources, validated, settings, runner)
    _finish(report)


def explain(
    pair: options.OnePair,
    day: Annotated[str | None, typer.Option("--date", metavar="DATE", help="Show both decisions on this date.")] = None,
    name: options.Name = None,
    prices: options.Prices = None,
    start: options.Start = None,
    end: options.End = None,
    tolerance: options.Tolerance = None,
    as_of: options.AsOf = None,
    config: options.Config = None,
    out: options.Out = None,
) -> None:
    """Tell every episode of a pair, or both sides' decisions on one date."""
    from msgspec.structs import replace

    from parity_pipeline.gate.stages import Gate
    from parity_pipeline.parallel import Runner
    from parity_pipeline.tasks import inspect
    from parity_pipeline.tasks.check import check_fleet, load_prices

    settings = load_settings(
        config, pairs=[pair], prices=prices, tolerance=tolerance, start=start, end=end, as_of=as_of
    )
    sources, validated = inspect.chosen_sources(settings, name), load_prices(settings)
    if wanted := as_date(day, "date"):
        for line in inspect.decisions(Gate(validated, settings), inspect.only_pair(sources, settings), wanted):
            say("plain", line)
        return
    # Looking at one pair must not replace the project's report.
    _finish(check_fleet(sources, validated, replace(settings, out=out), Runner(), tell_all=True), everything=True)


def diff(
    old: Annotated[Path, typer.Argument(help="The old engine's recorded targets.", show_default=False)],
    new: Annotated[Path, typer.Argument(help="The new engine's.", show_default=False)],
    start: options.Start = None,
    end: options.End = None,
    tolerance: options.Tolerance = None,
    config: options.Config = None,
    out: options.Out = None,
    mismatches: options.Mismatches = False,
) -> None:
    """Compare two recorded target histories, from any engines."""
    from msgspec.structs import replace

    from parity_pipeline.report.output import reporting_errors
    from parity_pipeline.tasks.diff import diff_recordings

    with reporting_errors(Settings(out=out)):
        settings = load_settings(config, tolerance=tolerance, start=start, end=end, mismatches=mismatches or None)
        settings = replace(settings, out=out)
        _require_folder(mismatches, settings)
        report = diff_recordings(old, new, settings)
    _finish(report)


def targets(
    pair: options.OnePair,
    engine: Annotated[Engine, typer.Option(help="The side to run.", case_sensitive=False)],
    name: options.Name = None,
    prices: options.Prices = None,
    start: options.Start = None,
    end: options.End = None,
    config: options.Config = None,
) -> None:
    """Print one side's targets as CSV: date,asset,weight,rebalance."""
    from parity_pipeline.gate.stages import Gate
    from parity_pipeline.livefolio.terms import Side
    from parity_pipeline.prices.messages import describe_faults
    from parity_pipeline.tasks import inspect
    from parity_pipeline.tasks.check import load_prices

    side: Side = "v03" if engine is Engine.V03 else "v04"
    settings = load_settings(config, pairs=[pair], prices=prices, start=start, end=end)
    chosen = inspect.only_pair(inspect.chosen_sources(settings, name), settings, [side])
    validated = load_prices(settings)
    put(inspect.targets(Gate(validated, settings), chosen, side))
    warnings = describe_faults(validated.manifest.faults)
    warnings += ["these targets rest on synthetic sample prices"] if validated.manifest.is_sample else []
    say_all(("warning", f"warning: {line}") for line in warnings)


def _require_folder(mismatches: bool, settings: Settings) -> None:
    if mismatches and not settings.out:
        raise InputError("--mismatches needs a folder to write to; add --out DIR")


def _finish(report: "Report", *, everything: bool = False) -> NoReturn:
    from parity_pipeline.io.files import shown
    from parity_pipeline.report import terminal
    from parity_pipeline.report.output import write_reports

    write_reports(report)
    say_all(terminal.lines(report, everything=everything))
    if report.settings.out:
        say("note", f"Reports: {shown(report.settings.out / 'report.html')}")
    raise typer.Exit(report.exit_status)

"""The commands that run the gate."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer
from msgspec.structs import replace

from parity_pipeline.cli import options
from parity_pipeline.cli.console import progress_bar, say, say_all
from parity_pipeline.errors import InputError
from parity_pipeline.io.files import shown
from parity_pipeline.io.outputs import configured_folder
from parity_pipeline.options import SideOptions
from parity_pipeline.settings import Settings, find_config, load_settings
from parity_pipeline.settings_file import ProgramTable

if TYPE_CHECKING:
    from parity_pipeline.pairs.pair import Pair
    from parity_pipeline.report.result import Result

_SIDE = "A recording, a function such as research.py:weights, or a livefolio strategy."


@options.with_side_options
def check(
    pairs: options.Pairs = None,
    prices: options.Prices = None,
    start: options.Start = None,
    end: options.End = None,
    tolerance: options.Tolerance = None,
    config: options.Config = None,
    out: options.Out = None,
    against: options.Against = None,
    mismatches: options.Mismatches = False,
    prove: Annotated[bool, typer.Option("--prove", help="Prove or refute each passing pair for all prices.")] = False,
    as_of: options.AsOf = None,
    closes: options.Closes = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    *,
    reading: SideOptions,
) -> None:
    """Run both sides of each pair on the same prices, and compare their targets."""
    from parity_pipeline.pairs.against import pairs_against
    from parity_pipeline.pairs.finding import find_pairs
    from parity_pipeline.parallel import running_on
    from parity_pipeline.report.output import replacing_reports
    from parity_pipeline.tasks.check import check_pairs
    from parity_pipeline.tasks.price_sets import load_price_sets

    folder = out or configured_folder(find_config(config))
    with replacing_reports(folder), progress_bar("Checking") as progress:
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
            closes=closes,
            options=reading,
        )
        _require_folder(mismatches, settings)
        with pairs_against(against, settings) if against else nullcontext(find_pairs(settings)) as found:
            price_sets = load_price_sets(settings, found)
            with running_on(workers, cluster, progress) as runner:
                report = check_pairs(found, price_sets, settings, runner)
    finish(report)


@options.with_side_options
def diff(
    old: Annotated[str, typer.Argument(help=f"{_SIDE} With --against, the only side.", show_default=False)],
    new: Annotated[str | None, typer.Argument(help="Another.", show_default=False)] = None,
    prices: options.Prices = None,
    against: options.Against = None,
    start: options.Start = None,
    end: options.End = None,
    tolerance: options.Tolerance = None,
    config: options.Config = None,
    out: options.Out = None,
    mismatches: options.Mismatches = False,
    closes: options.Closes = None,
    old_python: options.OldPython = None,
    new_python: options.NewPython = None,
    *,
    reading: SideOptions,
) -> None:
    """Compare any two sides, or one side with itself as it was at a git revision."""
    from parity_pipeline.report.output import replacing_reports
    from parity_pipeline.tasks.diff import diff_pair, prices_to_diff

    with replacing_reports(out):
        settings = load_settings(
            config,
            prices=prices,
            tolerance=tolerance,
            start=start,
            end=end,
            mismatches=mismatches or None,
            closes=closes,
            options=reading,
        )
        settings = replace(settings, out=out)
        _require_folder(mismatches, settings)
        with pair_of_arguments((old, new), (old_python, new_python), against, settings) as pair:
            report = diff_pair(pair, prices_to_diff(pair, settings, are_given=bool(prices)), settings)
    finish(report)


@contextmanager
def pair_of_arguments(
    sides: Sequence[str | None], pythons: Sequence[str | None], against: str | None, settings: Settings
) -> Iterator["Pair"]:
    """`OLD NEW`, or `NEW --against REV`."""
    from parity_pipeline.tasks.diff import pair_to_diff

    old, new = (
        ProgramTable(function=side, python=python) if side and python else side
        for side, python in zip(sides, pythons, strict=True)
    )
    if against and pythons[0] != pythons[1]:
        raise InputError("with --against, both sides run in one environment: give --old-python and --new-python alike")
    assert old is not None
    with pair_to_diff(old, new, against, settings) as pair:
        yield pair


def finish(report: "Result", *, everything: bool = False) -> NoReturn:
    from parity_pipeline.report import terminal
    from parity_pipeline.report.output import write_counterexamples, write_reports

    settings = report.settings
    write_reports(report)
    if not settings.out:  # a refutation is worth nothing without its file
        write_counterexamples(report, settings.default_out)
    say_all(terminal.lines(report, everything=everything))
    if settings.out:
        say("note", f"Reports: {shown(settings.out / 'report.html')}")
    if report.counterexamples:
        say("note", f"Counterexamples: {shown((settings.out or settings.default_out) / 'counterexamples')}")
    raise typer.Exit(report.exit_status)


def _require_folder(mismatches: bool, settings: Settings) -> None:
    if mismatches and not settings.out:
        raise InputError("--mismatches needs a folder to write to; add --out DIR")

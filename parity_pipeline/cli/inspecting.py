"""The commands that look at one pair."""

from contextlib import ExitStack
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import replace

from parity_pipeline.cli import options
from parity_pipeline.cli.console import put, say, say_all
from parity_pipeline.cli.gating import finish, pair_of_arguments
from parity_pipeline.options import SideOptions
from parity_pipeline.settings import as_date, load_settings

if TYPE_CHECKING:
    from collections.abc import Sequence

    from parity_pipeline.pairs.finding import Found


class Side(StrEnum):
    V03 = "v03"
    V04 = "v04"
    OLD = "old"
    NEW = "new"


@options.with_side_options
def explain(
    pair: options.OnePair,
    new: Annotated[
        str | None, typer.Argument(help="With it, the two are sides, as for diff.", show_default=False)
    ] = None,
    day: Annotated[str | None, typer.Option("--date", metavar="DATE", help="Show both decisions on this date.")] = None,
    name: options.Name = None,
    prices: options.Prices = None,
    against: options.Against = None,
    start: options.Start = None,
    end: options.End = None,
    tolerance: options.Tolerance = None,
    as_of: options.AsOf = None,
    config: options.Config = None,
    out: options.Out = None,
    closes: options.Closes = None,
    old_python: options.OldPython = None,
    new_python: options.NewPython = None,
    *,
    reading: SideOptions,
) -> None:
    """Tell every episode of a pair, or both sides' decisions on one date."""
    from parity_pipeline.pairs.against import pairs_against
    from parity_pipeline.pairs.finding import find_pairs
    from parity_pipeline.parallel import Runner
    from parity_pipeline.pipeline import Gate
    from parity_pipeline.report.output import replacing_reports, write_reports
    from parity_pipeline.tasks import inspect
    from parity_pipeline.tasks.check import check_pairs
    from parity_pipeline.tasks.diff import names_a_side, prices_to_diff
    from parity_pipeline.tasks.price_sets import load_price_sets

    with replacing_reports(out), ExitStack() as stack:
        settings = load_settings(
            config,
            pairs=[pair],
            prices=prices,
            tolerance=tolerance,
            start=start,
            end=end,
            as_of=as_of,
            closes=closes,
            options=reading,
        )
        settings = replace(settings, out=out)  # looking at one pair must not replace the project's report
        found: Sequence[Found]
        if new or (against and names_a_side(pair)):
            sides = stack.enter_context(pair_of_arguments((pair, new), (old_python, new_python), against, settings))
            found, price_sets = [sides], prices_to_diff(sides, settings, are_given=bool(prices))
        else:
            every = stack.enter_context(pairs_against(against, settings)) if against else find_pairs(settings)
            found = inspect.named(every, name)
            price_sets = load_price_sets(settings, found)
        if wanted := as_date(day, "date"):
            lines = inspect.decisions_on(Gate(price_sets, settings), inspect.only_pair(found, settings), wanted)
            if out:
                write_reports(check_pairs(found, price_sets, settings, Runner(), tell_all=True))
            for line in lines:
                say("plain", line)
            return
        report = check_pairs(found, price_sets, settings, Runner(), tell_all=True)
    finish(report, everything=True)


@options.with_side_options
def targets(
    pair: options.OnePair,
    engine: Annotated[Side, typer.Option(help="The side to run: v03 or old, v04 or new.", case_sensitive=False)],
    name: options.Name = None,
    prices: options.Prices = None,
    start: options.Start = None,
    end: options.End = None,
    config: options.Config = None,
    closes: options.Closes = None,
    *,
    reading: SideOptions,
) -> None:
    """Print one side's targets as CSV: date,asset,weight,rebalance."""
    from parity_pipeline.pairs.finding import find_pairs
    from parity_pipeline.pipeline import Gate
    from parity_pipeline.prices.messages import describe_faults
    from parity_pipeline.report.frames import targets_csv
    from parity_pipeline.tasks import inspect
    from parity_pipeline.tasks.price_sets import load_price_sets

    settings = load_settings(config, pairs=[pair], prices=prices, start=start, end=end, closes=closes, options=reading)
    found = inspect.named(find_pairs(settings), name)
    chosen = inspect.only_pair(found, settings, "old" if engine in (Side.V03, Side.OLD) else "new")
    price_sets = load_price_sets(settings, found)
    put(targets_csv(inspect.targets_of(Gate(price_sets, settings), chosen)))
    manifest = price_sets.by_calendar[chosen.calendar].manifest
    warnings = describe_faults(manifest.faults)
    warnings += (
        ["these targets rest on synthetic sample prices"] if manifest.is_sample and chosen.runs_on_prices else []
    )
    say_all(("warning", f"warning: {line}") for line in warnings)

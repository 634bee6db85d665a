"""Running the gate."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING

from parity_pipeline.admission import PriceSets
from parity_pipeline.api.arguments import (
    Day,
    Location,
    PairInput,
    PriceInput,
    as_path,
    ingest_for,
    listed,
    pairs_given,
    price_sets_for,
    settings_for,
)
from parity_pipeline.errors import InputError
from parity_pipeline.memory import fewer_collections
from parity_pipeline.options import side_options
from parity_pipeline.pairs.against import pairs_against
from parity_pipeline.pairs.named import SideInput
from parity_pipeline.parallel import running_on
from parity_pipeline.prices.model import Prices
from parity_pipeline.report.output import replacing_reports, write_reports
from parity_pipeline.report.report import Report
from parity_pipeline.tasks import price_sets
from parity_pipeline.tasks.check import check_pairs
from parity_pipeline.tasks.diff import diff_pair, pair_to_diff

if TYPE_CHECKING:
    pass


def check(
    pairs: PairInput | Iterable[PairInput] | None = None,
    prices: PriceInput | None = None,
    *,
    start: Day = None,
    end: Day = None,
    tolerance: float | None = None,
    against: str | None = None,
    as_of: Day = None,
    prove: bool | None = None,
    calendar: str | None = None,
    closes: str | None = None,
    config: Location | None = None,
    out: Location | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> Report:
    """Run the gate on some pairs.

    Args:
        pairs: One or many of: a pair folder, a folder of them, a fleet file, the name of a `[pair.NAME]`, or a
            dict like a fleet's line. By default, the project's.
        prices: Files or folders, a DataFrame, or what `load_prices` returned.
        start: The first date of the range. It wins over a pair's own, as do `end`, `tolerance` and `calendar`.
        end: The last date of the range.
        tolerance: How far two weights may differ, from 0 to 0.01.
        against: A git revision. Each pair's new side is then compared with itself as it was there.
        as_of: The date on which waivers' expiry is judged.
        prove: Also prove or refute each passing pair. That never changes a verdict.
        calendar: An exchange_calendars name.
        closes: `adjusted` or `raw`.
        config: The settings file.
        out: The folder for the reports.
        workers: The size of a local Dask cluster to run on.
        cluster: The address of a running Dask scheduler.

    Returns:
        A report, which is true only if every pair passed. A pair that cannot be checked has the verdict `error`.

    Raises:
        InputError: If nothing can be checked.
    """
    with replacing_reports(as_path(out)), fewer_collections():
        given = None if pairs is None else list(listed(pairs))
        settings = settings_for(
            config,
            given,
            prices,
            out,
            tolerance=tolerance,
            start=start,
            end=end,
            as_of=as_of,
            prove=prove,
            closes=closes,
            options=side_options(calendar=calendar),
        )
        if against and any(isinstance(pair, Mapping) for pair in given or ()):
            raise InputError("against: a pair that is given as a dict has no past in git")
        with pairs_against(against, settings) if against else nullcontext(pairs_given(given, settings)) as found:
            sets = price_sets_for(prices, settings, found)
            with running_on(workers, cluster) as runner:
                report = check_pairs(found, sets, settings, runner)
        write_reports(report)
    return report


def diff(
    old: SideInput,
    new: SideInput | None = None,
    prices: PriceInput | None = None,
    *,
    against: str | None = None,
    start: Day = None,
    end: Day = None,
    tolerance: float | None = None,
    calendar: str | None = None,
    rename: Mapping[str, str] | Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    changes: Sequence[str] | None = None,
    blanks: str | None = None,
    closed_days: str | None = None,
    finished: str | None = None,
    closes: str | None = None,
    config: Location | None = None,
    out: Location | None = None,
) -> Report:
    """Run the gate on any two sides.

    Args:
        old: A function `f(prices)` that returns target weights, or its name, as in `research.py:weights` or
            `{"function": "research.py:weights", "python": ".venv/bin/python"}`; a recording, as a path or a
            DataFrame; or a livefolio strategy, as a path or a dict.
        new: Another side. Leave it out with `against`.
        prices: Files or folders, a DataFrame, or what `load_prices` returned. Two recordings need none.
        against: A git revision. The one side is then compared with itself as it was there.
        start: The first date of the range.
        end: The last date of the range.
        tolerance: How far two weights may differ, from 0 to 0.01.
        calendar: An exchange_calendars name, `24/7` included.
        rename: Names that stand for other assets, as in `{"BRK.B": "BRK-B"}`.
        ignore: Columns that are not assets.
        changes: `old`, `new` or both: the sides that list only their changes.
        blanks: What a blank beside numbers means: `zero`, or `keep` as in vectorbt.
        closed_days: `previous` counts a row on a closed day for the session before.
        finished: `week` or `month` ends the window with the last finished one.
        closes: `adjusted` or `raw`.
        config: The settings file.
        out: The folder for the reports.

    Returns:
        A report of one pair, named `diff`. If a function raises an error, the pair's verdict is `error`.

    Raises:
        InputError: If a recording, a strategy, an option or the settings cannot be read.
    """
    with replacing_reports(as_path(out)):
        options = side_options(
            calendar=calendar,
            rename=rename,
            ignore=ignore,
            changes=changes,
            blanks=blanks,
            closed_days=closed_days,
            finished=finished,
        )
        settings = settings_for(
            config, None, prices, out, tolerance=tolerance, start=start, end=end, closes=closes, options=options
        )
        with pair_to_diff(old, new, against, settings) as pair:
            needs_prices = pair.runs_on_prices or prices is not None
            report = diff_pair(
                pair, price_sets_for(prices, settings, [pair]) if needs_prices else PriceSets(), settings
            )
        write_reports(report)
    return report


def load_prices(
    prices: PriceInput | None = None,
    *,
    calendar: str | None = None,
    closes: str | None = None,
    config: Location | None = None,
) -> Prices:
    """Read and validate prices once, for many calls.

    Args:
        prices: Files, folders or `SYMBOL=path`; or a DataFrame, wide or long.
        calendar: The exchange_calendars name to validate them on.
        closes: `adjusted` or `raw`.
        config: The settings file.

    Returns:
        The closes, with `to_frame()`. Their faults are kept, to refuse the pairs that they touch.

    Raises:
        InputError: If a path or the settings cannot be read.
    """
    if isinstance(prices, Prices):
        return prices
    settings = settings_for(config, None, prices, None, closes=closes, options=side_options(calendar=calendar))
    return price_sets.load_prices(settings, ingest_for(prices))

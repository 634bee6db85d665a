"""The Python API: what the commands do, with results that a test can assert on.

What a call leaves out comes from `parity.toml`, but files are written only if it gives `out`.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from datetime import date
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd
from msgspec.structs import replace

from parity_pipeline.admission import PriceSets
from parity_pipeline.calendars import XNYS
from parity_pipeline.errors import InputError
from parity_pipeline.io.documents import encode_json
from parity_pipeline.io.files import File
from parity_pipeline.livefolio.port import Port
from parity_pipeline.options import side_options
from parity_pipeline.pairs.against import pairs_against
from parity_pipeline.pairs.finding import Found, find_pairs
from parity_pipeline.pairs.named import SideInput
from parity_pipeline.pairs.sources import Source, require_few_enough
from parity_pipeline.parallel import fewer_collections, running_on
from parity_pipeline.prices.ingest import ingest_frame
from parity_pipeline.prices.model import Prices
from parity_pipeline.report.output import replacing_reports, write_reports
from parity_pipeline.report.report import Report
from parity_pipeline.settings import Settings, load_settings
from parity_pipeline.tasks import price_sets
from parity_pipeline.tasks.check import check_pairs
from parity_pipeline.tasks.diff import diff_pair, pair_to_diff
from parity_pipeline.tasks.port import port_file, port_path

if TYPE_CHECKING:
    from parity_pipeline.tasks.prove import Proofs

__all__ = ["InputError", "Report", "check", "diff", "load_prices", "port", "prove"]

Location: TypeAlias = str | PathLike[str]
PairInput: TypeAlias = Location | Mapping[str, Any]
PriceInput: TypeAlias = Location | Iterable[Location] | pd.DataFrame | Prices
Day: TypeAlias = date | str | None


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
    with replacing_reports(_path(out)), fewer_collections():
        given = None if pairs is None else list(_listed(pairs))
        settings = _settings(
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
        with pairs_against(against, settings) if against else nullcontext(_found(given, settings)) as found:
            sets = _price_sets(prices, settings, found)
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
    with replacing_reports(_path(out)):
        options = side_options(
            calendar=calendar,
            rename=rename,
            ignore=ignore,
            changes=changes,
            blanks=blanks,
            closed_days=closed_days,
            finished=finished,
        )
        settings = _settings(
            config, None, prices, out, tolerance=tolerance, start=start, end=end, closes=closes, options=options
        )
        with pair_to_diff(old, new, against, settings) as pair:
            needs_prices = pair.runs_on_prices or prices is not None
            report = diff_pair(pair, _price_sets(prices, settings, [pair]) if needs_prices else PriceSets(), settings)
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
    settings = _settings(config, None, prices, None, closes=closes, options=side_options(calendar=calendar))
    return price_sets.load_prices(settings, _ingest(prices))


def port(strategy: PairInput) -> Port:
    """Write the `TacticalSpec` for a v0.3 strategy.

    Args:
        strategy: A `v03.json`, as a path or a dict.

    Returns:
        The port: its `spec` and `to_json()`, whether it `is_exact`, any `condition`, and the `obstacles` if it is
        only the nearest.

    Raises:
        InputError: If the strategy cannot be read.
    """
    if isinstance(strategy, Mapping):
        return port_file(File("strategy", encode_json(strategy, "strategy")))
    return port_path(Path(strategy))


def prove(
    pairs: PairInput | Iterable[PairInput] | None = None,
    *,
    start: Day = None,
    end: Day = None,
    tolerance: float | None = None,
    seed: int = 0,
    accept_conditional: bool = False,
    config: Location | None = None,
    out: Location | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> "Proofs":
    """Prove each pair for all prices, or search for prices that refute it.

    Args:
        pairs: As for `check`. By default the project's, less those with a function.
        start: The first date of a counterexample's range. A proof holds for every range.
        end: Its last date.
        tolerance: How far two weights may differ.
        seed: The seed of the search.
        accept_conditional: Let ports count that are right but for a band's first state.
        config: The settings file.
        out: The folder for `proof.json` and the counterexamples.
        workers: The size of a local Dask cluster to run on.
        cluster: The address of a running Dask scheduler.

    Returns:
        `pairs`, as in `proof.json`, and `counterexamples`. It is true only if every pair is proved.

    Raises:
        InputError: If there are no pairs, or the settings cannot be read.
    """
    from parity_pipeline.tasks.prove import clear_proofs, prove_pairs  # loads the solver

    clear_proofs(_path(out))
    given = None if pairs is None else list(_listed(pairs))
    settings = _settings(config, given, None, out, tolerance=tolerance, start=start, end=end)
    with running_on(workers, cluster) as runner:
        proofs = prove_pairs(
            _found(given, settings),
            settings,
            runner,
            seed,
            accept_conditional=accept_conditional,
            leave_out_functions=given is None,
        )
    if out is not None:
        proofs.write(Path(out))
    return proofs


def _settings(
    config: Location | None,
    pairs: list[PairInput] | None,
    prices: PriceInput | None,
    out: Location | None,
    **overrides: Any,
) -> Settings:
    paths = None
    if prices is not None and not isinstance(prices, Prices | pd.DataFrame):
        paths = [Path(path) for path in _listed(prices)]
        if not paths:
            raise InputError("prices: the list is empty")
    named = [fspath(pair) for pair in pairs or () if isinstance(pair, str | PathLike)]
    settings = replace(load_settings(_path(config), pairs=named, prices=paths, **overrides), out=_path(out))
    if isinstance(prices, Prices) and prices.calendar != XNYS and not settings.options.calendar:
        return replace(settings, default_options=replace(settings.default_options, calendar=prices.calendar.name))
    return settings


def _found(pairs: list[PairInput] | None, settings: Settings) -> list[Found]:
    if pairs is None:
        return find_pairs(settings)
    found: list[Found] = []
    named = iter(settings.pairs)
    for index, pair in enumerate(pairs):
        if isinstance(pair, str | PathLike):
            found += find_pairs(settings, [next(named)])
        else:
            origin = f"pairs[{index}]"
            found.append(Source(origin, origin, encode_json(pair, origin)))
        require_few_enough(len(found), "pairs")
    return found


def _price_sets(prices: PriceInput | None, settings: Settings, found: Sequence[Found]) -> PriceSets:
    if isinstance(prices, Prices):
        return PriceSets.of(prices)
    return price_sets.load_price_sets(settings, found, _ingest(prices))


def _ingest(prices: PriceInput | None) -> price_sets.Ingest | None:
    return partial(ingest_frame, prices) if isinstance(prices, pd.DataFrame) else None


def _listed(given: Any) -> Iterable[Any]:
    return [given] if isinstance(given, str | PathLike | Mapping) else given


def _path(location: Location | None) -> Path | None:
    return None if location is None else Path(location)

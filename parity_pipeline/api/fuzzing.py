"""Looking for prices on which two sides differ."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from os import PathLike, fspath
from typing import Any

from msgspec.structs import replace

from parity_pipeline.api.arguments import (
    Day,
    Location,
    PairInput,
    PriceInput,
    as_path,
    listed,
    pairs_given,
    price_sets_for,
    settings_for,
)
from parity_pipeline.errors import InputError
from parity_pipeline.io import outputs
from parity_pipeline.options import side_options
from parity_pipeline.pairs.against import pairs_against
from parity_pipeline.pairs.finding import Found
from parity_pipeline.pairs.named import SideInput
from parity_pipeline.parallel import running_on
from parity_pipeline.tasks.diff import names_a_side, pair_to_diff
from parity_pipeline.tasks.fuzz import replay, running
from parity_pipeline.tasks.fuzz.results import FuzzResult


def fuzz(
    old: SideInput | PairInput | Iterable[PairInput] | None = None,
    new: SideInput | None = None,
    prices: PriceInput | None = None,
    *,
    seed: int = 0,
    histories: int | None = None,
    against: str | None = None,
    start: Day = None,
    end: Day = None,
    tolerance: float | None = None,
    as_of: Day = None,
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
    workers: int | None = None,
    cluster: str | None = None,
) -> FuzzResult:
    """Run both sides on generated prices, looking for some on which they differ.

    Args:
        old: A side that can be run again, as for `diff`. Without `new`, pairs as for `check`; by default the
            project's, less those with a recording.
        new: Another side. Leave it out with `against`.
        prices: The symbols to make prices for, and the history to resample. A livefolio pair needs none, and nor
            does one that lists its `symbols`.
        seed: The same seed gives the same histories.
        histories: How many to try on each pair. By default 400.
        against: A git revision. The new side is then compared with itself as it was there.
        start: The first date of the range.
        end: The last date of the range.
        tolerance: How far two weights may differ, from 0 to 0.01.
        as_of: The date on which waivers' expiry is judged.
        calendar: An exchange_calendars name, `24/7` included.
        rename: Names that stand for other assets, as in `{"BRK.B": "BRK-B"}`.
        ignore: Columns that are not assets.
        changes: `old`, `new` or both: the sides that list only their changes.
        blanks: What a blank beside numbers means: `zero`, or `keep` as in vectorbt.
        closed_days: `previous` counts a row on a closed day for the session before.
        finished: `week` or `month` ends the window with the last finished one.
        closes: `adjusted` or `raw`.
        config: The settings file.
        out: The folder for `fuzz.json` and the finds' prices.
        workers: The size of a local Dask cluster to run on.
        cluster: The address of a running Dask scheduler.

    Returns:
        `pairs`, each with its `histories` and any `find`, `tie` or `error`. It is true only if every pair was tried
        and nothing was found; `assert_passed()` fails with the findings.

    Raises:
        InputError: If there are no pairs, or a strategy, an option or the settings cannot be read.
    """
    outputs.clear(as_path(out), outputs.FUZZ_RESULTS)
    histories = running.histories_wanted(histories)
    if not isinstance(seed, int):
        raise InputError(f"seed: {seed!r} is not a whole number")
    options = side_options(
        calendar=calendar,
        rename=rename,
        ignore=ignore,
        changes=changes,
        blanks=blanks,
        closed_days=closed_days,
        finished=finished,
    )
    side: Any = old
    are_sides = new is not None or _is_a_side(old, against)
    given = None if are_sides or old is None else list(listed(old))
    overrides = {"tolerance": tolerance, "start": start, "end": end, "as_of": as_of, "closes": closes}
    settings = settings_for(config, given, prices, out, options=options, **overrides)
    left_out: list[str] = []
    found: Sequence[Found]
    with ExitStack() as stack:
        if are_sides:
            found = [stack.enter_context(pair_to_diff(side, new, against, settings))]
        elif against and any(isinstance(pair, Mapping) for pair in given or ()):
            raise InputError("against: a pair that is given as a dict has no history in git")
        else:
            found = stack.enter_context(pairs_against(against, settings)) if against else pairs_given(given, settings)
        if not are_sides and given is None:
            found, left_out = running.without_recordings(found)
        price_sets = price_sets_for(prices, settings, found)
        runner = stack.enter_context(running_on(workers, cluster))
        pairs = running.fuzz_pairs(found, price_sets, settings, runner, seed=seed, histories=histories)

    words = replay.given_options(settings, as_path(config), against)
    sides: list[Any] = [side] if new is None else [side, new]
    if not are_sides:
        pairs = list(replay.with_commands(pairs, found, settings, words))
    elif all(isinstance(one, str | PathLike) for one in sides):
        pairs = [replace(pairs[0], command=["parity", "diff", *map(fspath, sides), *words])]
    result = FuzzResult(pairs, seed=seed, left_out=left_out)
    if settings.out:
        result.write(settings.out)
    return result


def _is_a_side(given: object, against: str | None) -> bool:
    """As against pairs. One that lacks its other side gets the message that `diff` gives."""
    if isinstance(given, str | PathLike):
        return against is not None and names_a_side(fspath(given))
    return callable(given) or hasattr(given, "columns") or (isinstance(given, Mapping) and "function" in given)

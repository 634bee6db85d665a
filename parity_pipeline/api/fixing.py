"""Mending ports."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from parity_pipeline.api.arguments import (
    Day,
    Location,
    PairInput,
    PriceInput,
    listed,
    pairs_given,
    price_sets_for,
    settings_for,
)
from parity_pipeline.errors import InputError
from parity_pipeline.parallel import running_on

if TYPE_CHECKING:
    from parity_pipeline.tasks.fix import Fixes


def fix(
    pairs: PairInput | Iterable[PairInput] | None = None,
    prices: PriceInput | None = None,
    *,
    write: bool = False,
    reason: str | None = None,
    expires: Day = None,
    start: Day = None,
    end: Day = None,
    tolerance: float | None = None,
    as_of: Day = None,
    closes: str | None = None,
    config: Location | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> "Fixes":
    """Mend each port that fails or is refuted, by the smallest edit that makes it pass and be proved.

    Args:
        pairs: One or many of: a pair folder, a folder of them, a fleet file, or a dict like a fleet's line. By
            default, the project's.
        prices: Files or folders, a DataFrame, or what `load_prices` returned.
        write: Write the changes to the pairs' files.
        reason: With `expires`: where no port is exact, take the nearest, with waivers that give this reason.
        expires: The last day on which those waivers hold.
        start: The first date of the range. It wins over a pair's own, as does `end`.
        end: The last date of the range.
        tolerance: How far two weights may differ, from 0 to 0.01.
        as_of: The date on which waivers' expiry is judged.
        closes: `adjusted` or `raw`.
        config: The settings file.
        workers: The size of a local Dask cluster to run on.
        cluster: The address of a running Dask scheduler.

    Returns:
        `pairs`, each with its `outcome`, `verdict`, `edits`, `waivers`, `notes`, `diff` and new `port`; those that are
        `changed`; and the names that were `left_out`. It is true only if every pair passes once the changes are
        written. A pair that cannot be checked or written has the outcome `error`.

    Raises:
        InputError: If there is nothing to fix, an argument cannot be read, or a dict is to be written.
    """
    from parity_pipeline.tasks.fix import Fixes, consent_of, fix_pairs, sources_to_fix  # loads the solver

    given = None if pairs is None else list(listed(pairs))
    if write and any(isinstance(pair, Mapping) for pair in given or ()):
        raise InputError("write: a pair that is given as a dict has no file; take `port` from the result")
    settings = settings_for(
        config, given, prices, None, tolerance=tolerance, start=start, end=end, as_of=as_of, closes=closes
    )
    consent = consent_of(reason, expires, settings)
    sources, left_out = sources_to_fix(pairs_given(given, settings), settings)
    price_sets = price_sets_for(prices, settings, sources)
    with running_on(workers, cluster) as runner:
        fixed = fix_pairs(sources, price_sets, settings, runner, consent=consent, write=write)
    return Fixes(fixed, left_out, is_written=write)

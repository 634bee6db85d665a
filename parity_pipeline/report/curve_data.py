"""The curves of what each finding blames, or of each closest call, packed for the page."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from parity_pipeline import days
from parity_pipeline.compare.result import Checked, Evidence
from parity_pipeline.report import chart
from parity_pipeline.report.packing import Parcel, batches
from parity_pipeline.report.ranking import has_changed
from parity_pipeline.targets import Weights

# A fleet with more sessions than this, over all its pairs, has whole curves only for its leading pairs.
_FEW_SESSIONS, _LEADING_SESSIONS = 750_000, 40_000
_BEFORE, _AFTER = 20, 10  # the others get this many sessions around the date that matters
_MOST_CLOSEST_CALLS = 2_000  # pairs; in a larger fleet, working out every pass's indicators again is too slow
_LEVELS, _CLOSE_UP_LEVELS = 60_000, 1_000  # at most, between a curve's lowest and highest value
_PARCEL_SESSIONS = 80_000


def curve_parcels(checked: Sequence[Checked], markets: chart.Markets) -> Iterator[Parcel]:
    """`checked` are in the order of their ranking."""
    lengths = [len(one.evidence.old.timeline) if one.evidence and one.evidence.plots else 0 for one in checked]
    totals = np.cumsum(lengths)
    whole = len(checked) if sum(lengths) <= _FEW_SESSIONS else int(totals.searchsorted(_LEADING_SESSIONS)) + 1
    for batch in batches(checked[:whole], lengths[:whole], _PARCEL_SESSIONS):
        yield _curves(batch, markets, is_whole=True)
    rest = checked[whole:]
    if len(checked) > _MOST_CLOSEST_CALLS:
        rest = list(takewhile(lambda one: has_changed(one.result), rest))
    for batch in batches(rest, [_BEFORE + _AFTER] * len(rest), _PARCEL_SESSIONS):
        yield _curves(batch, markets, is_whole=False)


def _curves(batch: Sequence[Checked], markets: chart.Markets, *, is_whole: bool) -> Parcel:
    excerpts: dict[bytes, int] = {}
    entries: list[object] = []
    for one in batch:
        if not (evidence := one.evidence) or not evidence.plots:
            entries.append(())
            continue
        span = chart.span(chart.sessions(evidence)) if is_whole else _close_up(one, evidence)
        panels = [
            (
                panel.titles,
                [
                    (curve.name, curve.role, owner, excerpts.setdefault(curve.values[span].tobytes(), len(excerpts)))
                    for owner, curve in panel.curves
                ],
            )
            for panel in chart.panels(evidence, markets.of(evidence))
        ]
        entries.append((chart.subject(evidence), span.start, panels))
    values = np.frombuffer(b"".join(excerpts), np.float64)
    lengths = np.array([len(excerpt) // values.itemsize for excerpt in excerpts], np.intp)
    scales, codes = _rounded(values, lengths, _LEVELS if is_whole else _CLOSE_UP_LEVELS)
    return Parcel(len(batch), {"isWhole": is_whole, "scales": scales, "pairs": entries}, [lengths, codes])


def _close_up(checked: Checked, evidence: Evidence) -> slice:
    call, timeline = checked.result.closest_call, evidence.old.timeline
    sessions = days.union(evidence.faults.values()) or (timeline.between(call.date, call.date) if call else 1)
    start = max(days.first(sessions) - _BEFORE, 0)
    return slice(start, start + _BEFORE + _AFTER + 1)


def _rounded(values: Weights, lengths: NDArray[np.intp], levels: int) -> tuple[list[list[int]], NDArray[np.int64]]:
    """Each excerpt is rounded to a power of ten, so that every digit that the page shows is right.

    Returns that power and the lowest multiple of it for each excerpt, and a code for each value. Counted from 1 at
    the lowest, with 0 for no value, a value is coded by its step from the one before: 0, -1, 1, -2 as 0, 1, 2, 3.
    """
    is_known, starts = np.isfinite(values), lengths.cumsum() - lengths
    values = np.where(is_known, values, np.nan)
    low, high = (np.nan_to_num(extreme.reduceat(values, starts)) for extreme in (np.fmin, np.fmax))
    spread = np.maximum(high - low, np.maximum(abs(high) * 1e-6, 1e-12))
    powers = np.ceil(np.log10(spread / levels))
    lowest = np.rint(low / 10**powers)
    multiples = np.rint(values / (10**powers).repeat(lengths)) - lowest.repeat(lengths) + 1
    steps = np.diff(np.where(is_known, multiples, 0), prepend=0).astype(np.int64)
    return [powers.astype(int).tolist(), lowest.astype(int).tolist()], steps << 1 ^ steps >> 63

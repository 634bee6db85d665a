"""What a symbol's faults suggest, taken together: a split, another exchange, or something other than daily prices."""

import numpy as np

from parity_pipeline.assets import is_interest_rate
from parity_pipeline.calendars import Calendar
from parity_pipeline.prices.model import Closes

OTHER_CALENDAR = "if it trades elsewhere, set `calendar` (--calendar)"
_YIELDS = "these may be yields, not prices; a rate needs its FRED name, as in DGS10=path"
_HIGHEST_YIELD = 25  # percent
_MOST_SPLITS = 12


def look_like_returns(closes: Closes) -> bool:
    has_many_losses = closes.min() < 0 and np.mean(closes <= 0) >= 0.2
    return bool(has_many_losses and np.median(abs(closes)) < 5)


def for_closed_days(symbol: str, *, closed: int, bars: int) -> str:
    return OTHER_CALENDAR if closed > max(2, bars / 100) and not is_interest_rate(symbol) else ""


def for_gaps(calendar: Calendar, *, gaps: int, bars: int, closed: int) -> str:
    if gaps > max(2, bars / 2):
        return "most rows follow a gap, so these are not daily bars"
    also = f"it also has {closed:,} {'row' if closed == 1 else 'rows'} on closed days; " if closed else ""
    return f"{also}the sessions are {calendar.name}'s; {OTHER_CALENDAR}"


def for_closes(refused: Closes, closes: Closes) -> str:
    return _YIELDS if len(refused) > 1 and _could_be_yields(closes) else ""


def for_conflicts(*, conflicts: int, bars: int) -> str:
    return "if the file holds several symbols, call their column `symbol`" if conflicts > max(2, bars / 3) else ""


def for_moves(rows: list[int], closes: Closes) -> str:
    if _could_be_yields(closes) and all(min(closes[row - 1], closes[row]) < 1 for row in rows):
        return _YIELDS
    if len(rows) > _MOST_SPLITS or len(rows) > max(2, len(closes) / 5):
        return "prices seldom move so often; check what the column holds"
    return "an unadjusted split or a unit error does that"


def _could_be_yields(closes: Closes) -> bool:
    return bool(closes.max() < _HIGHEST_YIELD)

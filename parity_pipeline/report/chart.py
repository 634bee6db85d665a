"""What a pair's charts show. The page and the standalone picture both draw this choice."""

from collections.abc import Mapping
from typing import Literal, TypeAlias

import numpy as np
from msgspec import Struct

from parity_pipeline import days
from parity_pipeline.calendars import Calendar, Timeline
from parity_pipeline.causes import CAUSES
from parity_pipeline.compare.explanation import Curve
from parity_pipeline.compare.result import Evidence
from parity_pipeline.days import Days
from parity_pipeline.engines.market import Market
from parity_pipeline.prices.model import Manifest, Prices
from parity_pipeline.targets import Targets

MOST_ASSETS = 6
# What came of a session. A session of an episode has its cause's place in `STATES`.
STATES = ("not compared", "agrees", "waived", *CAUSES)
NOT_COMPARED, AGREES, WAIVED = range(3)

Owner: TypeAlias = Literal["old", "new", "both"]


class Panel(Struct, frozen=True, gc=False):
    """Curves on one scale."""

    titles: list[str]
    curves: list[tuple[Owner, Curve]]


class Markets:
    """One for each timeline, so that each indicator is worked out once."""

    def __init__(self, prices: Mapping[Calendar, Prices]) -> None:
        self._prices = prices
        self._by_timeline: dict[Timeline, Market] = {}
        self._by_dates: dict[tuple[Calendar, bytes], Market] = {}  # each worker returns its own copy of a timeline

    def of(self, evidence: Evidence) -> Market:
        timeline, calendar = evidence.old.timeline, evidence.calendar
        if timeline not in self._by_timeline:
            market = Market(self._prices.get(calendar) or Prices({}, Manifest(), calendar), timeline)
            self._by_timeline[timeline] = self._by_dates.setdefault((calendar, timeline.dates.tobytes()), market)
        return self._by_timeline[timeline]


def sessions(evidence: Evidence) -> Days:
    """Those of the range."""
    window = evidence.window
    return window.days | window.warmup | window.last_bar | window.unfinished


def span(sessions: Days) -> slice:
    return slice(max(days.first(sessions), 0), sessions.bit_length())


def sessions_by_state(evidence: Evidence) -> dict[int, Days]:
    """By their place in `STATES`. Those that are in none were not compared."""
    if not (evidence.faults or evidence.excused):
        return {AGREES: evidence.window.compared}
    faulty, excused = days.union(evidence.faults.values()), evidence.excused.sessions
    by_cause = {STATES.index(cause): own for cause, own in evidence.faults.items()}
    return {AGREES: evidence.window.compared & ~(faulty | excused), WAIVED: excused & ~faulty, **by_cause}


def has_many_assets(evidence: Evidence) -> bool:
    """If not, `assets` leaves none out."""
    return len({*evidence.old.allocations.assets, *evidence.new.allocations.assets}) > MOST_ASSETS


def assets(evidence: Evidence) -> tuple[tuple[str, ...], str]:
    """The assets to chart, of those held in the range, and if some are left out, how these were chosen."""
    old, new = (
        _largest_weights(side, side.present | evidence.window.compared) for side in (evidence.old, evidence.new)
    )
    sizes = {asset: max(old.get(asset, 0), new.get(asset, 0)) for asset in old | new}
    held, which = len(sizes), "largest"
    if held <= MOST_ASSETS:
        return tuple(sorted(sizes)), ""
    if cells := evidence.standing.cells or evidence.excused.cells:
        sizes = {asset: _largest_gap(evidence, asset, dates) for asset, dates in cells.items()}
        which = "that differ most" if len(cells) > MOST_ASSETS else "with a difference"
    chosen = sorted(sizes, key=lambda asset: (-sizes[asset], asset))[:MOST_ASSETS]
    return tuple(chosen), f"Of {held:,} assets, the {len(chosen)} {which}"


def subject(evidence: Evidence) -> str:
    """What the panels are of."""
    return "What the finding blames" if evidence.faults else "The closest call"


def panels(evidence: Evidence, market: Market) -> list[Panel]:
    """The two sides share a panel where they have a curve in common, or one curve each."""
    titles = [plot.title for plot in evidence.plots]
    sides = [plot.curves(market) for plot in evidence.plots]
    if len(sides) != 2:
        return [Panel([title], [("both", one) for one in curves]) for title, curves in zip(titles, sides, strict=True)]
    old, new = sides
    shared = {one.name for one in old for other in new if _is_same(one, other)}
    before: list[tuple[Owner, Curve]] = [("both" if one.name in shared else "old", one) for one in old]
    after: list[tuple[Owner, Curve]] = [("new", one) for one in new if one.name not in shared]
    if shared or len(old) == len(new) == 1:
        return [Panel(titles, before + after)]
    return [Panel(titles[:1], before), Panel(titles[1:], after)]


def _is_same(one: Curve, other: Curve) -> bool:
    # Two revisions of one function give one name to different values.
    return one.name == other.name and one.values.tobytes() == other.values.tobytes()


def _largest_weights(side: Targets, sessions: Days) -> dict[str, float]:
    table = side.allocations
    is_held = np.bincount(side.holdings.rows[days.positions(sessions)], minlength=len(table)) > 0
    largest = abs(table.weights).max(axis=0, initial=0, where=is_held[:, None])
    return {asset: weight for asset, weight in zip(table.assets, largest.tolist(), strict=True) if weight}


def _largest_gap(evidence: Evidence, asset: str, dates: Days) -> float:
    positions = days.positions(dates)
    return float(abs(evidence.old.weight_of(asset, positions) - evidence.new.weight_of(asset, positions)).max())

"""The dates that are compared: the range, less three allowances at its ends."""

from msgspec import Struct

from parity_pipeline import days
from parity_pipeline.days import Days
from parity_pipeline.livefolio.decisions import Decisions

MOST_PAST_LAST_BAR = 250
MOST_CLIPPED = 0.1  # the share of a recording's dates that may lie outside the other side's


class Window(Struct, frozen=True, gc=False):
    days: Days
    warmup: Days
    last_bar: Days
    unfinished: Days
    clipped: Days  # where a side is recorded: the dates at the ends that only one side has

    @property
    def clips_too_much(self) -> bool:
        return self.clipped.bit_count() > MOST_CLIPPED * (self.days | self.clipped).bit_count()


def find_window(old: Decisions, new: Decisions, in_range: Days) -> Window:
    covered, finished = (old.bounds.covered, old.bounds.finished) if old.bounds else (in_range, in_range)
    window, warmup, clipped = 0, finished, 0
    if both := old.present & new.present & finished:
        start = days.first(both)
        window = finished & days.span(start, min(days.last(old.present), days.last(new.present)))
        warmup &= days.before(start)
    if old.trace is None or new.trace is None:
        clipped = (old.present | new.present) & (finished ^ window) & ~_known_warmup(old, new)
    unfinished = covered ^ finished
    return Window(window, warmup, in_range ^ window ^ warmup ^ unfinished, unfinished, clipped)


def _known_warmup(old: Decisions, new: Decisions) -> Days:
    """Where `v03.json` shows that no port can have a target yet, a late start is not the recording's fault."""
    if old.bounds is None or old.bounds.ready is None:
        return 0
    ours = (old.rebalances if old.trace else new.scheduled) or 0
    return days.before(max(days.first(ours & ~days.before(old.bounds.ready)), old.bounds.ready))

"""The parts of a finding's sentences."""

from collections.abc import Sequence

from parity_pipeline import days
from parity_pipeline.assets import MOST_NAMED
from parity_pipeline.calendars import Timeline
from parity_pipeline.days import Days


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], most: int = MOST_NAMED) -> str:
    """As in `A, B and C`, or `A, B and 7 more`."""
    named = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else items
    return " and ".join(filter(None, (", ".join(named[:-1]), named[-1])))


def spells(sessions: Days, timeline: Timeline) -> str:
    """The first few unbroken runs, as in `2020-03-02 to 2020-03-06 and 2020-04-01`."""
    runs = days.runs(sessions)
    return listed([f"{timeline[first]}" + (f" to {timeline[last]}" if last > first else "") for first, last in runs], 3)


def percent(weight: float) -> str:
    return f"{weight * 100 + 0.0:.8g}%"

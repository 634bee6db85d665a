"""Differing dates, grouped into episodes: unbroken runs with one cause."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import islice

from msgspec import Struct, field

from parity_pipeline import days
from parity_pipeline.calendars import Timeline
from parity_pipeline.causes import Cause
from parity_pipeline.days import Days


class Episode(Struct, frozen=True, gc=False):
    start: date = field(name="from")
    end: date = field(name="to")
    sessions: int
    cause: Cause
    explanation: tuple[str, ...]
    edit: str | None


class Run(Struct, frozen=True, order=True, gc=False):
    first: int
    last: int
    cause: Cause

    def as_episode(self, timeline: Timeline, explanation: Sequence[str] = (), edit: str | None = None) -> Episode:
        sessions = self.last - self.first + 1
        return Episode(timeline[self.first], timeline[self.last], sessions, self.cause, tuple(explanation), edit)


def all_runs(faults: Mapping[Cause, Days]) -> Iterator[Run]:
    """In date order."""
    return heapq.merge(*(_runs(cause, dates) for cause, dates in faults.items()))


def leading_runs(faults: Mapping[Cause, Days], most: int | None) -> list[Run]:
    """The first `most`, and the first of each cause."""
    by_cause = [list(islice(_runs(cause, dates), most)) for cause, dates in faults.items()]
    earliest = sorted([run for runs in by_cause for run in runs])[:most]
    return sorted({*earliest, *(runs[0] for runs in by_cause)})


def count_runs(faults: Mapping[Cause, Days]) -> int:
    return sum([days.run_starts(dates).bit_count() for dates in faults.values()])


def _runs(cause: Cause, dates: Days) -> Iterator[Run]:
    return (Run(first, last, cause) for first, last in days.runs(dates))

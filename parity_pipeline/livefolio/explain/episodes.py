"""Differing dates, grouped into episodes: unbroken runs with one cause."""

import heapq
from collections.abc import Iterator
from datetime import date
from itertools import islice

from msgspec import Struct, field

from parity_pipeline import days
from parity_pipeline.days import Days
from parity_pipeline.waiver import Cause


class Run(Struct, frozen=True, order=True, gc=False):
    first: int
    last: int
    cause: Cause


class Episode(Struct, frozen=True, gc=False):
    start: date = field(name="from")
    end: date = field(name="to")
    sessions: int
    cause: Cause
    explanation: tuple[str, ...]
    edit: str | None


def all_runs(faults: dict[Cause, Days]) -> Iterator[Run]:
    """In date order."""
    return heapq.merge(*(_runs(cause, dates) for cause, dates in faults.items()))


def leading_runs(faults: dict[Cause, Days], most: int | None) -> list[Run]:
    """The first `most`, and the first of each cause."""
    firsts = (next(_runs(cause, dates)) for cause, dates in faults.items())
    return sorted({*islice(all_runs(faults), most), *firsts})


def count_runs(faults: dict[Cause, Days]) -> int:
    return sum(days.run_starts(dates).bit_count() for dates in faults.values())


def _runs(cause: Cause, dates: Days) -> Iterator[Run]:
    return (Run(first, last, cause) for first, last in days.runs(dates))

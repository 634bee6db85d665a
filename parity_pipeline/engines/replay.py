"""A recording as a target history on a timeline."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from parity_pipeline import days
from parity_pipeline.calendars import XNYS, Timeline
from parity_pipeline.days import Days
from parity_pipeline.engines.recording.reading import Recording
from parity_pipeline.livefolio.decisions import Decisions


def replay(recording: Recording, timeline: Timeline, in_range: Days, *, to_the_end: bool = False) -> Decisions:
    """A daily recording has targets on its own dates. Any other is carried forward."""
    latest = recording.dates.searchsorted(timeline.dates, "right") - 1
    if _is_daily(recording):
        present = timeline.days_of(recording.dates)
    else:
        last = int(timeline.dates.searchsorted(recording.dates[-1]))
        reach = None if to_the_end else _reach(recording)
        present = days.from_flags(latest >= 0) & (-1 if reach is None else days.before(last + reach))
    present &= in_range
    holdings: dict[int, Days] = {}
    listed = days.positions(present)
    targets = recording.rows[latest[listed]]
    edges = [0, *(np.flatnonzero(targets[1:] != targets[:-1]) + 1).tolist()] if present else []
    starts = [*listed[edges].tolist(), days.last(present) + 1]
    for target, start, stop in zip(targets[edges].tolist(), starts, starts[1:], strict=False):
        holdings[target] = holdings.get(target, 0) | days.span(start, stop - 1)
    flags = recording.rebalances
    rebalances = None if flags is None else timeline.days_of(recording.dates[flags]) & in_range
    return Decisions(present, {recording.allocations[target]: held for target, held in holdings.items()}, rebalances)


def shared_timeline(recordings: Sequence[Recording]) -> Timeline:
    """XNYS sessions, unless the recordings follow another calendar."""
    listed = np.unique(np.concatenate([recording.dates for recording in recordings]))
    sessions = XNYS.sessions(listed[0].item(), listed[-1].item())
    daily = [recording.dates for recording in recordings if _is_daily(recording)]
    own = np.unique(np.concatenate(daily)) if daily else listed
    if daily and not XNYS.is_session(own).all():
        sessions = sessions[(sessions < own[0]) | (sessions > own[-1])]
    return Timeline(np.union1d(own, sessions))


def _steps(recording: Recording) -> NDArray[np.intp]:
    sessions = XNYS.sessions(recording.dates[0].item(), recording.dates[-1].item())
    return np.diff(sessions.searchsorted(recording.dates))


def _repeats(recording: Recording) -> bool:
    return bool((recording.rows[1:] == recording.rows[:-1]).any())


def _is_daily(recording: Recording) -> bool:
    if recording.rebalances is not None and not recording.rebalances.all():
        return True
    return _repeats(recording) and bool((_steps(recording) <= 1).mean() >= 0.9)


def _reach(recording: Recording) -> int | None:
    """How many dates the last target lasts: until the next would be due, or for good in a list of changes."""
    steps = _steps(recording)
    lists_changes = not _repeats(recording) and (len(steps) < 3 or steps.max() > 2 * steps.min() + 2)
    return None if lists_changes else max(int(steps.max()), 1)

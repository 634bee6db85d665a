"""The options under which nothing would differ. Each is tried before it is told."""

from collections.abc import Iterator
from decimal import ROUND_CEILING, Context

from msgspec.structs import replace

from parity_pipeline import days
from parity_pipeline.compare.dates import differing_dates
from parity_pipeline.compare.sides import Period, Sides
from parity_pipeline.compare.weights import largest_gap
from parity_pipeline.compare.window import window_from
from parity_pipeline.days import Days
from parity_pipeline.diagnose.discrepancy import Discrepancy
from parity_pipeline.diagnose.history import History
from parity_pipeline.engines.engine import Engine
from parity_pipeline.engines.program import ProgramEngine
from parity_pipeline.engines.recording.engine import RecordingEngine
from parity_pipeline.engines.recording.options import Blanks
from parity_pipeline.engines.recording.reading import read_recording
from parity_pipeline.errors import InputError
from parity_pipeline.targets import Targets

_MOST_TOLERANCE = 0.01
_PERIODS: tuple[Period, ...] = ("week", "month")
_MOST_LEFT_OUT = 0.25  # of the window, for a shorter range to be worth telling


def remedies(found: Discrepancy, sides: Sides) -> Iterator[str]:
    yield from _shorter_range(found)
    yield from _finished_periods(found, sides)
    yield from _wider_tolerance(found)
    yield from _lists_of_changes(found)
    yield from _other_blanks(found, sides)


def _would_pass_on(found: Discrepancy, sessions: Days) -> bool:
    return not sessions & found.sessions and bool(sessions & found.old.targets.holdings.invested)


def _shorter_range(found: Discrepancy) -> Iterator[str]:
    compared, timeline = found.window.compared, found.timeline
    enough = (1 - _MOST_LEFT_OUT) * compared.bit_count()
    later = days.since(compared, days.last(found.sessions) + 1)
    earlier = compared & days.before(days.first(found.sessions))
    if later.bit_count() >= enough and _would_pass_on(found, later):
        yield f"Nothing differs with --from {timeline.first(later)}."
    elif earlier.bit_count() >= enough and _would_pass_on(found, earlier):
        yield f"Nothing differs with --to {timeline.last(earlier)}."


def _finished_periods(found: Discrepancy, sides: Sides) -> Iterator[str]:
    window = found.window.days
    for period in _PERIODS if window else ():
        shorter = window_from(replace(sides, finished=period), days.first(window), sides.date_range.priced, window)
        if _would_pass_on(found, shorter.compared):
            yield f"They differ only in the last {period}, which is unfinished: --finished {period} leaves it out."
            return


def _wider_tolerance(found: Discrepancy) -> Iterator[str]:
    if found.dates or not found.cells:
        return
    old, new = found.weights(found.sample)
    if abs(old - new).max() > _MOST_TOLERANCE:
        return
    gap = largest_gap(*_targets(found), found.cells, found.as_given)
    assert gap
    # Up to one digit, from the shortest decimal that reads back as the gap.
    tolerance = float(Context(prec=1, rounding=ROUND_CEILING).create_decimal(repr(abs(gap.old - gap.new))))
    if tolerance <= _MOST_TOLERANCE and max(abs(old).max(), abs(new).max()) > tolerance:
        yield f"Nothing differs with --tolerance {tolerance:g}."


def _lists_of_changes(found: Discrepancy) -> Iterator[str]:
    if found.cells or found.window.shared_holes:
        return
    tables = [side for side in (found.new, found.old) if side.is_table]
    tables.sort(key=lambda side: side.targets.stated.bit_count())
    for chosen in (tables[:1], tables[1:], tables):
        old, new = (
            replace(side.targets, is_daily=False, rebalances=None) if side in chosen else side.targets
            for side in (found.old, found.new)
        )
        if chosen and not differing_dates(old, new, found.window) and differing_dates(*_targets(found), found.window):
            options = " ".join(f"--changes {side.role}" for side in chosen)
            who = f"{chosen[0].name} lists only its" if len(chosen) == 1 else "both sides list only their"
            yield f"If {who} changes, say so with {options}, and nothing differs."
            return


def _targets(found: Discrepancy) -> tuple[Targets, Targets]:
    return found.old.targets, found.new.targets


def _other_blanks(found: Discrepancy, sides: Sides) -> Iterator[str]:
    """Without the option, a blank that could be read in two ways has been refused already."""
    engines = sides.old_engine, sides.new_engine
    given = {engine.options.blanks for engine in engines if isinstance(engine, RecordingEngine | ProgramEngine)}
    if not given - {None}:
        return
    other: Blanks = "keep" if "zero" in given else "zero"
    try:
        old, new = (_read_again(side, sides, other) for side in (found.old, found.new))
    except InputError:
        return
    after = found.with_targets(found.old, old).with_targets(found.new, new)
    if not after.cells and not differing_dates(old, new, found.window):
        yield f"Nothing differs with --blanks {other}."


def _read_again(side: History, sides: Sides, blanks: Blanks) -> Targets:
    """A DataFrame is not kept once it has been read, so it stays as it is."""
    engine: Engine = side.engine
    if isinstance(engine, ProgramEngine):
        engine = replace(engine, options=replace(engine.options, blanks=blanks))
    elif isinstance(engine, RecordingEngine) and engine.file:
        options = replace(engine.options, blanks=blanks)
        engine = replace(engine, options=options, recording=read_recording(engine.file, options=options))
    return engine.run(sides.market, sides.date_range)

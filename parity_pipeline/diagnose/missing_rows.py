"""The cause `missing_rows`: they agree except in a daily side's holes, or after a side's last row."""

from collections.abc import Iterator

from parity_pipeline import days
from parity_pipeline.compare.dates import holes
from parity_pipeline.days import Days
from parity_pipeline.diagnose.discrepancy import Correction, Discrepancy
from parity_pipeline.diagnose.history import History
from parity_pipeline.diagnose.phrases import counted, spells


def corrections(found: Discrepancy) -> Iterator[Correction]:
    missing, lines = 0, []
    for side, other in found.both_ways:
        last_row = days.last(side.targets.stated)
        inner = holes(side.targets, found.window) & days.before(max(last_row, 0))
        tail = _after_last_row(found, side, other)
        if inner & found.sessions:
            missing |= inner
            count = counted(inner.bit_count(), "session")
            lines.append(f"{side.subject} has no row on {count}: {spells(inner, found.timeline)}.")
        if tail & found.sessions:
            missing |= tail
            day, end = found.timeline[last_row], found.timeline.last(tail)
            lines.append(f"{side.subject} has its last row on {day}, and the window runs to {end}.")
            if found.window.compared & ~tail:
                lines.append(f"--to {day} would leave out the dates after that row.")
    if missing:
        yield Correction("missing_rows", "\n".join(dict.fromkeys(lines)), found, found.leaving_out(missing))


def _after_last_row(found: Discrepancy, side: History, other: History) -> Days:
    """A side that is not daily has stopped only if the other goes on."""
    own = side.targets
    has_stopped = own.is_daily or days.last(other.targets.stated) > days.last(own.stated)
    return days.since(found.window.compared, days.last(own.stated) + 1) if own.stated and has_stopped else 0

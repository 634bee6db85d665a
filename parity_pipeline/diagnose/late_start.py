"""The cause `late_start`: they agree from the date by which both have held something."""

from collections.abc import Iterator

from parity_pipeline import days
from parity_pipeline.compare.dates import both_invested
from parity_pipeline.diagnose.discrepancy import Correction, Discrepancy
from parity_pipeline.diagnose.phrases import counted


def corrections(found: Discrepancy) -> Iterator[Correction]:
    start = both_invested(found.old.targets, found.new.targets)
    if start is None or not found.sessions & days.before(start):
        return
    if found.cells and not days.since(found.window.compared, start):  # nothing would be left to agree
        return
    earlier, later = sorted((found.old, found.new), key=lambda side: days.first(side.targets.holdings.invested))
    lead = start - max(days.first(earlier.targets.holdings.invested), days.first(found.window.days))
    day = found.timeline[start]
    gap = f", {counted(lead, 'session')} after {earlier.name}" if lead else ""
    text = f"{later.subject} first holds something on {day}{gap}.\n--from {day} would leave out the dates before that."
    yield Correction("late_start", text, found, found.leaving_out(days.before(start)))

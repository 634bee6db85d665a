"""The cause `schedule`, where rows are dated on closed days and were meant for the session before."""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from parity_pipeline import days
from parity_pipeline.compare.dates import lone_rebalances
from parity_pipeline.diagnose.discrepancy import Correction, Discrepancy
from parity_pipeline.diagnose.phrases import counted
from parity_pipeline.targets import Holdings, Targets


def corrections(found: Discrepancy) -> Iterator[Correction]:
    after, lines = found, []
    for side in (found.old, found.new):
        late = side.targets.remarks.closed_days
        if late >> 1 & found.sessions:
            after = after.with_targets(side, _a_session_earlier(side.targets))
            lines.append(
                f"{side.subject} dates {counted(late.bit_count(), 'row')} on closed days, as labels of calendar "
                f"weeks or months do, so they take effect a session late, first on {found.timeline.first(late)}."
            )
    if lines:
        before, now = (lone_rebalances(one.old.targets, one.new.targets, one.window) for one in (found, after))
        lines.append("--closed-days previous would count each for the session before.")
        yield Correction("schedule", "\n".join(lines), found, replace(after, dates=found.dates & ~before | now))


def _a_session_earlier(targets: Targets) -> Targets:
    late = days.since(targets.remarks.closed_days, 1)
    positions, rows = days.positions(late), targets.holdings.rows.copy()
    rows[positions - 1] = rows[positions]
    rebalances = targets.rebalances and targets.rebalances & ~late | (targets.rebalances & late) >> 1
    return structs.replace(targets, holdings=Holdings.of_rows(rows), rebalances=rebalances)

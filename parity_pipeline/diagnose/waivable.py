"""Which mismatches a waiver that names a cause may excuse."""

from parity_pipeline import days
from parity_pipeline.causes import Cause
from parity_pipeline.compare.weights import matches
from parity_pipeline.days import Days
from parity_pipeline.diagnose.discrepancy import Correction, Discrepancy
from parity_pipeline.diagnose.search import Account


def waivable_sessions(account: Account) -> dict[Cause, Days]:
    """For each cause, the sessions on which its own correction leaves no mismatch."""
    waivable: dict[Cause, Days] = {}
    for step in account.steps:
        waivable[step.cause] = waivable.get(step.cause, 0) | _removed_alone(step, account.steps[0].before)
    return waivable


def _removed_alone(step: Correction, given: Discrepancy) -> Days:
    """The sessions whose mismatches it removes with no help from a correction before it."""
    removed = step.before.divergent & ~step.after.divergent & given.divergent
    if step.before is given:
        return removed
    for asset, dates in given.cells.items():
        removed &= ~(dates ^ step.before.cells.get(asset, 0))
    for before, now in ((given.old, step.before.old), (given.new, step.before.new)):
        assets = tuple(sorted({*given.assets, *step.before.assets}))
        for block in given.in_blocks(removed) if before is not now else ():
            is_changed = ~matches(before.weights(block, assets), now.weights(block, assets), 0).all(axis=1)
            removed &= ~days.from_positions(block[is_changed])
    return removed

"""What can be seen of a failure without knowing its cause."""

import numpy as np

from parity_pipeline import days
from parity_pipeline.compare.dates import holes
from parity_pipeline.compare.episodes import Run
from parity_pipeline.compare.weights import matches
from parity_pipeline.days import Days
from parity_pipeline.diagnose.discrepancy import Discrepancy, spread
from parity_pipeline.diagnose.phrases import counted, listed, percent, spells

_MOST_IN_AN_EPISODE = 3  # assets
_FADED = 0.1  # the typical gap in the last quarter, against that in the first
_FEWEST_FOR_A_TREND = 20  # sessions


def what_was_seen(found: Discrepancy) -> list[str]:
    """When they differ, in which assets, by how much, and whether it dies away."""
    timeline, compared, divergent = found.timeline, found.window.compared, found.divergent
    if not divergent:
        count = counted(found.dates.bit_count(), "date")
        return [f"The weights agree, but rows or rebalances differ on {count}: {spells(found.dates, timeline)}."]
    assets = sorted(found.cells, key=lambda asset: -found.cells[asset].bit_count())
    lines = [
        f"They differ on {divergent.bit_count():,} of {counted(compared.bit_count(), 'session')} "
        f"({spells(divergent, timeline)}), in {listed(assets)}.",
        f"The gap on such a session is typically {_points(_typical_gap(found, divergent))}{_course(found)}.",
    ]
    idle = [side for side in (found.old, found.new) if not side.targets.holdings.invested & compared]
    return [*(f"{side.subject} never holds anything." for side in idle), *lines]


def _points(gap: float) -> str:
    figure = f"{float(f'{gap * 100:.3g}'):g}"
    return f"{figure} {'point' if figure == '1' else 'points'}"


def _typical_gap(found: Discrepancy, sessions: Days) -> float:
    old, new = found.weights(spread(sessions))
    return float(np.median(abs(old - new).max(axis=1)))


def _course(found: Discrepancy) -> str:
    compared, positions = found.window.compared, days.positions(found.divergent)
    since = days.since(compared, positions.item(-1) + 1).bit_count()
    if len(positions) >= _FEWEST_FOR_A_TREND:
        quarter = len(positions) // 4
        early, late = (
            _typical_gap(found, days.from_positions(some)) for some in (positions[:quarter], positions[-quarter:])
        )
        if late < _FADED * early:
            return f", and it dies away, from {_points(early)} to {_points(late)}"
    if 2 * since >= compared.bit_count():
        return f", and there is none in the last {counted(since, 'session')}"
    return ", and it does not die away" if len(positions) >= _FEWEST_FOR_A_TREND else ""


def episode_lines(found: Discrepancy, run: Run) -> list[str]:
    """What each side held on the episode's first session, in the assets that differ most."""
    day = found.timeline[run.first]
    if not days.has(found.divergent, run.first):
        return [f"On {day}, {_odd_one_out(found, run.first)}."]
    old, new = (weights[0] for weights in found.weights(np.array([run.first])))
    differing = np.flatnonzero(~matches(old, new, found.tolerance))
    largest = differing[np.argsort(-abs(old - new)[differing], kind="stable")][:_MOST_IN_AN_EPISODE]
    before, after = (", ".join(f"{percent(held[at])} {found.assets[at]}" for at in largest) for held in (old, new))
    others = f", among {len(differing):,} assets that differ" if len(differing) > len(largest) else ""
    return [f"On {day}, {found.old.engine.label} holds {before} and {found.new.engine.label} holds {after}{others}."]


def _odd_one_out(found: Discrepancy, position: int) -> str:
    sides = found.old, found.new
    if lacking := [side.engine.label for side in sides if days.has(holes(side.targets, found.window), position)]:
        return f"there is no row in {' or '.join(lacking)}"
    trading = [side.engine.label for side in sides if days.has(side.targets.rebalances or 0, position)]
    return f"only {trading[0]} rebalances" if len(trading) == 1 else f"{found.new.engine.label} has yet to start"

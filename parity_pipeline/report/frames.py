"""A result as tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from parity_pipeline import days
from parity_pipeline.assets import number
from parity_pipeline.compare.episodes import all_runs
from parity_pipeline.compare.result import Checked, Evidence, PairResult
from parity_pipeline.targets import Targets, shared_assets

_SUMMARY = (
    *("name", "verdict", "cause", "failed_checks", "compare_from", "compare_to", "sessions", "rebalances"),
    *("matched_cells", "mismatched_cells", "waived_cells", "divergent_sessions", "first_divergence"),
    *("switches", "error", "finding"),
)
_CELL_COLUMNS = {"pair": np.intp, "date": "M8[D]", "asset": np.intp, "v03": float, "v04": float, "waived": bool}


def summary(pairs: Sequence[PairResult]) -> pd.DataFrame:
    frame = pd.DataFrame({field: [getattr(pair, field) for pair in pairs] for field in _SUMMARY})
    for field in ("annual_return_old", "annual_return_new"):
        frame[field] = np.array([getattr(pair.impact, field, np.nan) for pair in pairs], float)
    return frame.astype(dict.fromkeys(("compare_from", "compare_to", "first_divergence"), "M8[s]")).set_index("name")


def episodes(checked: Sequence[Checked]) -> pd.DataFrame:
    found = (
        (one.result.name, run.as_episode(evidence.old.timeline))
        for one in checked
        if (evidence := one.evidence)
        for run in all_runs(evidence.faults)
    )
    rows = [(name, episode.start, episode.end, episode.sessions, episode.cause) for name, episode in found]
    frame = pd.DataFrame(rows, columns=["pair", "from", "to", "sessions", "cause"])
    return frame.astype({"from": "M8[s]", "to": "M8[s]"})


def mismatches(checked: Sequence[Checked]) -> pa.Table:
    """`pair, date, asset, v03, v04, waived`, by pair, date and asset. `v03` is the old side's weight."""
    asset_numbers: dict[str, int] = {}
    parts = [[np.empty(0, kind) for kind in _CELL_COLUMNS.values()]]
    for index, one in enumerate(checked):
        if one.evidence and (one.evidence.standing.cells or one.evidence.excused.cells):
            parts.append(_cells(index, one.evidence, asset_numbers))
    columns = dict(zip(_CELL_COLUMNS, map(np.concatenate, zip(*parts, strict=True)), strict=True))
    columns["pair"] = pa.array([one.result.name for one in checked], pa.string()).take(columns["pair"])
    columns["asset"] = pa.array(list(asset_numbers), pa.string()).take(columns["asset"])
    return pa.table(columns)


def targets_csv(targets: Targets) -> str:
    """`date,asset,weight,rebalance`. No asset's name holds a comma or a quote, so nothing needs quoting."""
    rebalances, lines = targets.rebalances, []
    cells: dict[int, list[str]] = {}
    for position in days.positions(targets.present).tolist():
        if (row := targets.holdings.rows.item(position)) not in cells:
            cells[row] = [f"{asset},{number(weight)}" for asset, weight in targets.allocations[row]] or [",0"]
        flag = "" if rebalances is None else ",true" if days.has(rebalances, position) else ",false"
        lines += [f"{targets.timeline[position]},{cell}{flag}\n" for cell in cells[row]]
    return ("date,asset,weight\n" if rebalances is None else "date,asset,weight,rebalance\n") + "".join(lines)


def _cells(pair: int, evidence: Evidence, asset_numbers: dict[str, int]) -> list[np.ndarray]:
    old, new, length = evidence.old, evidence.new, len(evidence.old.timeline)
    assets = shared_assets(old.allocations, new.allocations)
    is_waived, differs = np.zeros((2, len(assets), length), np.bool_)
    for column, asset in enumerate(assets):
        excused = evidence.excused.cells.get(asset, 0)
        if dates := evidence.standing.cells.get(asset, 0) | excused:
            differs[column], is_waived[column] = days.to_flags(dates, length), days.to_flags(excused, length)
    positions, columns = differs.T.nonzero()
    numbers = np.array([asset_numbers.setdefault(asset, len(asset_numbers)) for asset in assets])
    before, after = (side.allocations.over(assets)[side.holdings.rows[positions], columns] for side in (old, new))
    dates_of_cells = old.timeline.dates[positions]
    return [
        np.full(len(positions), pair),
        dates_of_cells,
        numbers[columns],
        before,
        after,
        is_waived[columns, positions],
    ]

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
_CELLS = pa.schema(
    {
        "pair": pa.string(),
        "date": pa.date32(),
        "asset": pa.string(),
        "v03": pa.float64(),
        "v04": pa.float64(),
        "waived": pa.bool_(),
    }
)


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
    batches = [
        _cells(one.result.name, evidence)
        for one in checked
        if (evidence := one.evidence) and (evidence.standing.cells or evidence.excused.cells)
    ]
    return pa.Table.from_batches(batches, _CELLS)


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


def _cells(pair: str, evidence: Evidence) -> pa.RecordBatch:
    old, new, length = evidence.old, evidence.new, len(evidence.old.timeline)
    assets = shared_assets(old.allocations, new.allocations)
    excused = [evidence.excused.cells.get(asset, 0) for asset in assets]
    is_waived = days.to_flag_rows(excused, length).T
    differs = days.to_flag_rows([evidence.standing.cells.get(asset, 0) for asset in assets], length).T | is_waived
    columns = np.broadcast_to(np.arange(len(assets), dtype=np.int32), differs.shape)[differs]
    dates = old.timeline.dates.view(np.int64).astype(np.int32).repeat(differs.sum(axis=1))
    before, after = (side.allocations.over(assets)[side.holdings.rows][differs] for side in (old, new))
    names = pa.array(assets, pa.string()).take(columns)
    cells = [pa.repeat(pair, len(dates)), pa.array(dates, pa.date32()), names, before, after, is_waived[differs]]
    return pa.record_batch(cells, schema=_CELLS)

"""A result as tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from parity_pipeline import days
from parity_pipeline.assets import number
from parity_pipeline.calendars import Timeline
from parity_pipeline.livefolio.decisions import Decisions
from parity_pipeline.livefolio.explain.episodes import all_runs
from parity_pipeline.report.pair_result import Checked, PairResult

_SUMMARY = (
    *("name", "verdict", "cause", "failed_checks", "compare_from", "compare_to", "sessions", "rebalances"),
    *("matched_cells", "mismatched_cells", "waived_cells", "divergent_sessions", "first_divergence"),
    *("switches", "error"),
)
_CELL_FIELDS = pa.schema(
    {"pair": pa.string(), "asset": pa.string(), "v03": pa.float64(), "v04": pa.float64(), "waived": pa.bool_()}
)


def summary(pairs: Sequence[PairResult]) -> pd.DataFrame:
    frame = pd.DataFrame({field: [getattr(pair, field) for pair in pairs] for field in _SUMMARY})
    return frame.astype(dict.fromkeys(("compare_from", "compare_to", "first_divergence"), "M8[s]")).set_index("name")


def episodes(checked: Sequence[Checked]) -> pd.DataFrame:
    rows = [
        (
            one.result.name,
            evidence.timeline[run.first],
            evidence.timeline[run.last],
            run.last - run.first + 1,
            run.cause,
        )
        for one in checked
        if (evidence := one.evidence)
        for run in all_runs(evidence.judgement.faults)
    ]
    frame = pd.DataFrame(rows, columns=["pair", "from", "to", "sessions", "cause"])
    return frame.astype({"from": "M8[s]", "to": "M8[s]"})


def mismatches(checked: Sequence[Checked]) -> pa.Table:
    """`pair, date, asset, v03, v04, waived`, by pair, date and asset."""
    cells: list[dict[str, Any]] = []
    owners, dates = [np.empty(0, np.intp)], [np.empty(0, "M8[D]")]
    for one in checked:
        if (evidence := one.evidence) is None:
            continue
        judgement, first = evidence.judgement, len(cells)
        found = []
        for waived, clashes in ((False, judgement.clashes), (True, judgement.excused)):
            for clash in clashes:
                old, new, on = dict(clash.old), dict(clash.new), days.positions(clash.days)
                found += [(asset, old.get(asset, 0.0), new.get(asset, 0.0), waived, on) for asset in clash.assets]
        if found:
            found.sort(key=lambda cell: cell[0])
            cells += [dict(zip(_CELL_FIELDS.names, (one.result.name, *cell[:4]), strict=True)) for cell in found]
            positions = np.concatenate([cell[4] for cell in found])
            order = positions.argsort(kind="stable")
            owners.append(np.repeat(np.arange(first, len(cells)), [len(cell[4]) for cell in found])[order])
            dates.append(evidence.timeline.dates[positions[order]])
    table = pa.Table.from_pylist(cells, _CELL_FIELDS).take(np.concatenate(owners))
    return table.add_column(1, "date", pa.array(np.concatenate(dates)))


def weights(history: Decisions, timeline: Timeline) -> pd.DataFrame:
    assets = sorted({asset for allocation in history.holdings for asset, _ in allocation})
    columns = {asset: column for column, asset in enumerate(assets)}
    table = np.zeros((len(timeline), len(assets)))
    for allocation, held in history.holdings.items():
        cells = np.ix_(days.positions(held), np.array([columns[asset] for asset, _ in allocation], np.intp))
        table[cells] = [weight for _, weight in allocation]
    rows = days.positions(history.present)
    return pd.DataFrame(table[rows], pd.DatetimeIndex(timeline.dates[rows], name="date"), assets)


def targets_csv(history: Decisions, timeline: Timeline) -> str:
    """`date,asset,weight,rebalance`. No symbol holds a comma or a quote, so nothing needs quoting."""
    rows: dict[int, str] = {}
    for allocation, held in history.holdings.items():
        cells = [f"{asset},{number(weight)}" for asset, weight in allocation] or [",0"]
        for position in days.positions(held & history.present).tolist():
            flag = "" if history.rebalances is None else ",true" if days.has(history.rebalances, position) else ",false"
            rows[position] = "".join([f"{timeline[position]},{cell}{flag}\n" for cell in cells])
    header = "date,asset,weight\n" if history.rebalances is None else "date,asset,weight,rebalance\n"
    return header + "".join([rows[position] for position in sorted(rows)])

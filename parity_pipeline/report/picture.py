"""A pair's charts as one SVG, for where no script can run."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct

from parity_pipeline import days
from parity_pipeline.calendars import Calendar, Dates
from parity_pipeline.compare.result import Evidence
from parity_pipeline.days import Days
from parity_pipeline.prices.model import Prices
from parity_pipeline.report import chart
from parity_pipeline.targets import Weights

_WIDTH, _STRIP_HEIGHT, _PANEL_HEIGHT = 720, 40, 170
_MOST_TICKS = 7


class _Line(Struct, frozen=True):
    name: str
    style: str
    path: str


class _Frame(Struct, frozen=True):
    """One scale, and its lines."""

    heading: str
    titles: Sequence[str]
    height: int
    low: str
    high: str
    lines: list[_Line]


def picture(evidence: Evidence, prices: Mapping[Calendar, Prices], sides: tuple[str, str] | None = None) -> str | None:
    """Both sides' weights, and what the finding blames or else the closest call.

    Args:
        evidence: A checked pair's.
        prices: The report's.
        sides: The sides' labels, as in `PairResult.sides`.

    Returns:
        An SVG document, or None if there is nothing to draw.
    """
    from parity_pipeline.report.templating import render  # loads the template library

    span, (assets, choice) = chart.span(chart.sessions(evidence)), chart.assets(evidence)
    dates, labels = evidence.old.timeline.dates[span], sides or ("old", "new")
    if not assets:
        return None
    frames = _strips(evidence, assets, f"Target weights. {choice}" if choice else "Target weights")
    panels = chart.panels(evidence, chart.Markets(prices).of(evidence))
    frames += [_panel(panel, span, labels, "" if n else chart.subject(evidence)) for n, panel in enumerate(panels)]
    shades = _shades(chart.sessions_by_state(evidence), span)
    return render("picture.svg", width=_WIDTH, sides=labels, frames=frames, shades=shades, ticks=_ticks(dates))


def _strips(evidence: Evidence, assets: Sequence[str], heading: str) -> list[_Frame]:
    positions = days.positions(chart.sessions(evidence))
    weights = np.array([[side.weight_of(one, positions) for side in (evidence.old, evidence.new)] for one in assets])
    low, high = weights.min(initial=0), weights.max(initial=0)
    return [
        _Frame(
            heading=heading if asset == assets[0] else "",
            titles=[asset],
            height=_STRIP_HEIGHT,
            low=f"{low * 100:.3g}%",
            high=f"{high * 100:.3g}%",
            lines=[
                _Line("", "old wide", _path(old, low, high, _STRIP_HEIGHT)),
                _Line("", "new", _path(new, low, high, _STRIP_HEIGHT)),
            ],
        )
        for asset, (old, new) in zip(assets, weights, strict=True)
    ]


def _panel(panel: chart.Panel, span: slice, labels: tuple[str, str], heading: str) -> _Frame:
    values = np.concatenate([curve.values[span] for _, curve in panel.curves])
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
    whose = {"old": f", in {labels[0]}", "new": f", in {labels[1]}", "both": ""}
    lines = [
        _Line(curve.name + whose[owner], f"{owner} {curve.role}", _path(curve.values[span], low, high, _PANEL_HEIGHT))
        for owner, curve in panel.curves
    ]
    return _Frame(heading, panel.titles, _PANEL_HEIGHT, f"{low:.4g}", f"{high:.4g}", lines)


def _path(values: Weights, low: float, high: float, height: int) -> str:
    """Steps through each column of pixels' lowest, highest and last value, so that a one-day spike still shows."""
    columns = np.arange(len(values) + 1) * _WIDTH // len(values)
    starts = np.unique(columns[:-1], return_index=True)[1].tolist()
    heights = np.round((high - values) / (high - low or 1) * height, 1).tolist()
    steps: list[str] = []
    level = None
    for start, stop in pairwise([*starts, len(values)]):
        known = [y for y in heights[start:stop] if 0 <= y <= height]
        if not known:
            level = None
            continue
        if level is None:
            steps += [f"M{columns[start]} {(level := known[0]):g}"]
        elif known == [level] * len(known):
            steps.pop()  # the level stretch goes on
        for y in (min(known), max(known), known[-1]):
            steps += [f"V{y:g}"] if y != level else []
            level = y
        steps.append(f"H{columns[stop]}")
    return "".join(steps)


def _shades(by_state: Mapping[int, Days], span: slice) -> dict[str, list[tuple[int, int]]]:
    """The left edge and the width of each stretch of pixels, by its style."""
    kinds = {
        "outside": days.before(span.stop) & ~days.union(by_state.values()),
        "waived": by_state.get(chart.WAIVED, 0),
        "fault": days.union(sessions for state, sessions in by_state.items() if state > chart.WAIVED),
    }
    first_sessions = np.arange(_WIDTH) * (span.stop - span.start) // _WIDTH
    shades = {}
    for style, sessions in kinds.items():
        pixels = np.logical_or.reduceat(days.to_flags(sessions, span.stop)[span], first_sessions)
        edges = np.flatnonzero(np.diff(pixels, prepend=False, append=False)).reshape(-1, 2)
        shades[style] = [(left, right - left) for left, right in edges.tolist()]
    return shades


def _ticks(dates: Dates) -> list[tuple[int, str]]:
    """Years, or in a short range months or days."""
    for unit in "YMD":
        periods = dates.astype(f"datetime64[{unit}]")
        starts = np.flatnonzero(periods[1:] != periods[:-1]) + 1
        if len(starts) > 1:
            break
    shown = starts[:: len(starts) // _MOST_TICKS + 1].tolist()
    return [(start * _WIDTH // len(dates), str(periods[start])) for start in shown]

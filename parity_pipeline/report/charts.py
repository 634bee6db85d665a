"""A pair's charts as SVG. Shape and position carry the meaning, so colour is never needed."""

from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import Any, TypeAlias

import numpy as np
import pygal
from pygal.style import Style

from parity_pipeline import days
from parity_pipeline.days import Days
from parity_pipeline.gate.cells import clashing_days
from parity_pipeline.livefolio.decisions import Decisions
from parity_pipeline.livefolio.features import DatedFeatures, FeatureTable
from parity_pipeline.livefolio.v03.engine import V03Engine
from parity_pipeline.prices.model import Closes, Prices
from parity_pipeline.report.pair_result import Evidence

Points: TypeAlias = list[tuple[float, float]]

MOST_ASSETS = 8
_WIDTH = 760
_RESOLUTION = 380  # finer detail than this could not be seen


def chart_css() -> str:
    return files(__package__).joinpath("templates/chart.css").read_text("utf-8")


def standalone(svg: str) -> str:
    """The chart with its own style and background, for use as an image."""
    style = f"<style>{chart_css()}svg {{ background: #fff; }}</style>"
    return svg.replace(">", f' width="{_WIDTH}">{style}', 1)


class Charts:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        window = evidence.judgement.window
        self._allowances = window.warmup | window.last_bar | window.unfinished
        self._range = self._allowances | window.days
        self._first, self._last = days.first(self._range), days.last(self._range) + 1
        self._grain = max((self._last - self._first) // _RESOLUTION, 1)

    def assets(self) -> list[str]:
        """Those that differ first."""
        evidence = self._evidence
        differing = {asset for clash in evidence.judgement.clashes for asset in clash.assets}
        held = {asset for side in (evidence.old, evidence.new) for target in side.holdings for asset, _ in target}
        return sorted(held, key=lambda asset: (asset not in differing, asset))

    def scale(self) -> tuple[float, float]:
        sides = (self._evidence.old, self._evidence.new)
        weights = [0.0, 1.0, *(weight for side in sides for target in side.holdings for _, weight in target)]
        return min(weights), max(weights)

    def allocations(self) -> str | None:
        """A strip for each asset: the old side's weight as an area, and the new side's as a line."""
        assets = self.assets()[:MOST_ASSETS]
        if not assets or not self._range:
            return None
        old, new = (self._weights(side, assets) for side in (self._evidence.old, self._evidence.new))
        low, high = self.scale()
        shapes: list[tuple[str, Points]] = []
        labels = []
        for row, asset in enumerate(assets):
            floor = len(assets) - row - 0.88
            zero = floor - 0.76 * low / (high - low)
            area, line = (self._steps(zero + 0.76 * side[row] / (high - low)) for side in (old, new))
            shapes += [("zero", [(self._first, zero), (self._last, zero)]), ("new", line)]
            shapes.insert(0, ("old", [(area[0][0], zero), *area, (area[-1][0], zero)] if area else []))
            labels.append({"value": floor + 0.38, "label": asset[:10]})
        return self._draw(shapes, (0, len(assets)), labels, 50 + 62 * len(assets))

    def indicator(self, prices: Prices | None) -> str | None:
        """The deciding comparison's left side against its right, with the band's edges."""
        comparison = self._evidence.deciding
        if comparison is None or prices is None:
            return None
        engine = V03Engine(DatedFeatures(FeatureTable(prices), self._evidence.timeline))
        left, right = (engine.values(one)[self._first : self._last] for one in (comparison.left, comparison.right))
        edges = engine.edges(comparison.band, right) if comparison.band else ()
        lines = [*(("edge", edge) for edge in edges), ("level", right), ("value", left)]
        known = np.concatenate([values[np.isfinite(values)] for _, values in lines])
        if not len(known):
            return None
        margin = (np.ptp(known) or abs(known[0]) or 1) / 20
        shapes = [(role, self._line(values)) for role, values in lines]
        return self._draw(shapes, (known.min() - margin, known.max() + margin), None, 260)

    def _weights(self, history: Decisions, assets: list[str]) -> Closes:
        table = np.full((len(assets), len(self._evidence.timeline)), np.nan)
        for target, held in history.holdings.items():
            weights = dict(target)
            table[:, days.positions(held & history.present)] = [[weights.get(asset, 0)] for asset in assets]
        return table[:, self._first : self._last]

    def _steps(self, values: Closes) -> Points:
        known = np.flatnonzero(~np.isnan(values))
        if not len(known):
            return []
        changes = known[np.append(True, np.diff(values[known]) != 0)]
        if len(changes) > _RESOLUTION:
            return self._line(values)
        ends = np.append(changes[1:], known[-1] + 1)
        return [
            (self._first + int(x), values.item(start))
            for start, end in zip(changes, ends, strict=True)
            for x in (start, end)
        ]

    def _line(self, values: Closes) -> Points:
        """Each stretch's lowest and highest point, so that no spike is lost."""
        known, size = np.flatnonzero(np.isfinite(values)), 2 * self._grain
        stretches = np.pad(known, (0, -len(known) % size), "edge").reshape(-1, size) if len(known) else known[:, None]
        rows = np.arange(len(stretches))
        extremes = [stretches[rows, pick(values[stretches], axis=1)] for pick in (np.argmin, np.argmax)]
        kept = np.unique(np.concatenate([known[:1], *extremes, known[-1:]]))
        return list(zip((kept + self._first + 0.5).tolist(), values[kept].tolist(), strict=True))

    def _bands(self, dates: Days, low: float, high: float) -> Points:
        """One outline around every run of `dates`, each at least wide enough to see."""
        points: Points = []
        for first, last in days.runs(dates):
            if points and first - points[-1][0] < self._grain:
                first = int(points[-3][0])
                del points[-4:]
            end = min(max(last + 1, first + self._grain), self._last)
            points += [(first, low), (first, high), (end, high), (end, low)]
        return points

    def _date_labels(self) -> Iterator[dict[str, Any]]:
        dates = self._evidence.timeline.dates[self._first : self._last]
        for unit in "YMD":
            periods = dates.astype(f"M8[{unit}]")
            starts = np.flatnonzero(periods[1:] != periods[:-1]) + 1
            if len(starts) >= 2 or unit == "D":
                for start in starts[:: -(-len(starts) // (7 if unit == "Y" else 4)) or 1].tolist():
                    yield {"value": self._first + start, "label": str(periods[start])}
                return

    def _draw(
        self, shapes: Iterable[tuple[str, Points]], extent: tuple[float, float], labels: list[Any] | None, height: int
    ) -> str:
        judgement, (low, high) = self._evidence.judgement, extent
        failing = sum(judgement.faults.values())  # no date has two causes
        waived = clashing_days(judgement.excused) | judgement.excused_dates
        layers = [
            ("allowance", self._bands(self._allowances, low, high)),
            ("waived", self._bands(waived, low, high)),
            ("episode", self._bands(failing, low, high)),
            *shapes,
            ("marker", self._bands(failing, high, high - (high - low) * 7 / height)),
        ]
        layers = [(role, points) for role, points in layers if points]
        chart = pygal.XY(
            width=_WIDTH,
            height=height,
            margin=6,
            range=(float(low), float(high)),
            xrange=(self._first, self._last),
            max_scale=6,
            show_legend=False,
            show_dots=False,
            show_y_guides=labels is None,
            truncate_label=-1,
            style=Style(label_font_size=19, major_label_font_size=19),
            js=[],
            css=[],
            disable_xml_declaration=True,
        )
        chart.x_labels, chart.y_labels, chart.uuid = list(self._date_labels()), labels, "pair"
        for role, points in layers:
            chart.add(role, points)
        chart.add_xml_filter(lambda root: _restyle(root, [role for role, _ in layers]))
        return str(chart.render(is_unicode=True))


def _restyle(root: Any, roles: list[str]) -> Any:
    """Name each series for the style sheet, and drop the scripts and ids that an embedded chart must not have."""
    for child in list(root):
        if child.tag != "g":
            root.remove(child)
    root.attrib.pop("id")
    root.set("class", "chart")
    for group in root.iter("g"):
        classes = group.get("class", "").split()
        if "series" in classes:
            group.set("class", roles[int(classes[1].removeprefix("serie-"))])
    return root

"""What the engines tell the window and the explanations, beside their targets."""

import json
from datetime import date

import numpy as np
import pytest

from parity_pipeline import days
from parity_pipeline.calendars import XNYS, Timeline
from parity_pipeline.io.files import File
from parity_pipeline.livefolio.features import DatedFeatures, FeatureTable
from parity_pipeline.livefolio.v03.engine import V03Engine
from parity_pipeline.livefolio.v03.schema import parse_strategy
from parity_pipeline.livefolio.v04.engine import V04Engine
from parity_pipeline.livefolio.v04.schema import parse_spec
from parity_pipeline.prices.model import Bars, Manifest, Prices
from tests.support.build import indicator, literal_port, signal, strategy

TIMELINE = Timeline(XNYS.sessions(date(2024, 3, 4), date(2024, 3, 22)))  # three full weeks, from position 0
WEEKLY = {"freq": "Weekly", "rules": [{"hold": [["SPY", 1]]}]}


def run(side, document, closes):
    """None among the closes is a missing bar."""
    own = np.array(closes, float)
    bars = Bars(TIMELINE.dates[: len(own)][~np.isnan(own)], own[~np.isnan(own)])
    market = DatedFeatures(FeatureTable(Prices({"SPY": bars}, Manifest())), TIMELINE)
    engine, parse = (V03Engine, parse_strategy) if side == "v03" else (V04Engine, parse_spec)
    return engine(market).run(parse(File(side, json.dumps(document).encode())), days.before(len(own)))


def positions(some, before=99):
    return days.positions(some & days.before(before)).tolist()


@pytest.mark.parametrize("side", ["v03", "v04"])
@pytest.mark.parametrize(
    ("comparison", "tolerance", "true", "was_true", "was_false"),
    [(">", 10, [0, 1, 4], [1, 2], [3, 4]), (">", 0, [0, 3, 4], [], []), ("=", 10, [0, 1, 3], [], [])],
)
def test_a_step_has_the_memory_going_into_each_date(side, comparison, tolerance, true, was_true, was_false):
    v03 = strategy(signal(indicator("Price"), comparison, 100, tolerance=tolerance), freq="Daily")
    (step,) = run(side, v03 if side == "v03" else literal_port(v03), [101, 95, 80, 105, 120]).trace.steps
    assert [positions(dates, 5) for dates in (step.true, step.was_true, step.was_false)] == [true, was_true, was_false]


def test_a_signal_has_a_value_on_the_timeline_s_first_date():
    v03 = strategy(signal(indicator("Price"), ">", indicator("SMA", lookback=1), tolerance=1), freq="Daily")
    assert positions(run("v03", v03, [100, 100]).trace.steps[0].was_false) == [1]


@pytest.mark.parametrize(("bars", "last_finished"), [(8, 6), (9, 7), (10, 9)])
def test_a_week_is_finished_only_on_its_last_session(bars, last_finished):
    assert days.last(run("v03", WEEKLY, [100] * bars).bounds.finished) == last_finished


@pytest.mark.parametrize(("missing", "moved"), [(4, [3, 4]), (2, [])])
def test_only_a_missing_period_end_moves_a_rebalance(missing, moved):
    closes = [None if position == missing else 100 for position in range(10)]
    assert positions(run("v03", WEEKLY, closes).bounds.moved) == moved


@pytest.mark.parametrize("unlisted", [0, 3])
def test_without_indicators_v03_is_ready_on_its_first_trading_day(unlisted):
    assert run("v03", WEEKLY, [None] * unlisted + [100] * 5).bounds.ready == unlisted


def test_v03_has_no_target_before_its_first_bar():
    bars = Bars(TIMELINE.dates[5:], np.full(len(TIMELINE) - 5, 100.0))
    engine = V03Engine(DatedFeatures(FeatureTable(Prices({"SPY": bars}, Manifest())), TIMELINE))
    decisions = engine.run(parse_strategy(File("v03", json.dumps(WEEKLY).encode())), days.before(5))
    assert (decisions.present, decisions.rebalances) == (0, 0)

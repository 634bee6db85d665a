"""What the solver is told, and no more: each fact, beside a claim that differs from it by a little."""

import json

import pytest

from parity_pipeline.io.files import File
from parity_pipeline.livefolio.proof.equivalence import Equivalence
from parity_pipeline.livefolio.v03.schema import parse_strategy
from parity_pipeline.livefolio.v04.schema import parse_spec
from tests.support.build import indicator, literal_port, signal, strategy

PRICE, AVERAGE = indicator("Price"), indicator("SMA", lookback=5)


def equivalence(v03, v04, tolerance=1e-6):
    old, new = (File("side", json.dumps(side).encode()) for side in (v03, v04))
    return Equivalence(parse_strategy(old), parse_spec(new), tolerance)


def is_proved(v03, v04, **options):
    finding = equivalence(v03, v04, **options).decide()
    return not finding.why_unproved and not finding.condition


def is_known_false(*signals):
    v03 = strategy(*signals)
    v04 = literal_port(v03)
    v04["rules"] = v04["rules"]["else"]
    return is_proved(v03, v04)


@pytest.mark.parametrize(
    ("left", "comparison", "right", "is_false"),
    [
        (PRICE, "=", 0, True),
        (PRICE, "<", 1e-300, False),
        (indicator("EMA", lookback=5), "<", 0, True),
        (AVERAGE, "<", 0, False),
        (indicator("RSI", lookback=5), "<", 0, True),
        (indicator("RSI", lookback=5), "=", 0, False),
        (indicator("RSI", lookback=5), "=", 100, False),
        (indicator("Return", lookback=5), "<", -1, True),
        (indicator("Return", lookback=5), "=", -1, False),
        (indicator("Drawdown", lookback=5), "<", -1, True),
        (indicator("Drawdown", lookback=5), "=", 0, False),
        (indicator("Drawdown", lookback=1), "<", 0, True),
        (indicator("Drawdown", lookback=2), "<", 0, False),
        (indicator("Volatility", lookback=1), ">", 0, True),
        (indicator("Volatility", lookback=2), ">", 0, False),
        (indicator("Volatility", lookback=2), "=", 0, False),
        (indicator("EMA", lookback=1), ">", PRICE, True),
        (indicator("EMA", lookback=2), ">", PRICE, False),
        (indicator("SMA", lookback=1), ">", PRICE, False),
        (indicator("EMA", "QQQ", 1), ">", PRICE, False),
    ],
)
def test_facts_about_an_indicator(left, comparison, right, is_false):
    assert is_known_false(signal(left, comparison, right)) == is_false


@pytest.mark.parametrize(
    ("comparison", "other", "is_false"),
    [
        (">", ("<", 75), True),
        (">", ("=", 75), False),
        (">", (">", 125), False),
        ("<", (">", 125), True),
        ("<", ("=", 125), False),
        ("<", ("<", 75), False),
        ("=", ("<", 75), True),
        ("=", (">", 125), True),
        ("=", ("=", 75), False),
        ("=", ("=", 125), False),
    ],
)
def test_where_a_band_can_be_true(comparison, other, is_false):
    assert is_known_false(signal(PRICE, comparison, 100, tolerance=25), signal(PRICE, *other)) == is_false


@pytest.mark.parametrize(("shift", "tolerance", "agrees"), [(2**-10, 2**-10, True), (2**-10, 2**-11, False)])
def test_weights_agree_up_to_the_tolerance(shift, tolerance, agrees):
    v03 = strategy(signal(PRICE, ">", AVERAGE))
    v04 = literal_port(v03)
    v04["rules"]["else"]["weights"]["us:IEF"] += shift
    assert is_proved(v03, v04, tolerance=tolerance) == agrees


def test_a_price_needs_one_bar_and_no_more():
    v03 = strategy(signal(PRICE, ">", 100))
    v04 = literal_port(v03)
    v04["features"].append(v04["features"][0] | {"id": "spare", "delay": 1})
    reason = "v0.4 needs 2 bars of SPY for its first target, and v0.3 only 1"
    assert equivalence(v03, v04).decide().why_unproved == reason


def test_the_reason_blames_a_bond_holiday_only_where_nothing_else_differs():
    v03 = strategy(signal(indicator("Price", "DGS10"), ">", 4))
    v04 = literal_port(v03)
    assert "bond holiday" in equivalence(v03, v04).decide().why_unproved
    v04["rules"]["cond"]["right"] = 5
    assert equivalence(v03, v04).decide().why_unproved == "the targets can differ for some values of the indicators"


def test_a_scenario_is_one_bar_short_of_a_signal_s_first_value():
    v03 = strategy(signal(indicator("RSI", lookback=30), ">", -1))
    eager = literal_port({"freq": "Weekly", "rules": [{"hold": v03["rules"][0]["hold"]}]})
    assert next(equivalence(v03, eager).scenarios()).ages == {"SPY": 29}

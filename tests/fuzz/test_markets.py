"""Generated histories are valid prices, of the kinds that they claim to be."""

from datetime import date

import numpy as np
import pytest

from parity_pipeline.calendars import XNYS, calendar_named
from parity_pipeline.fuzzing.history import between, dates_of, read_back, to_csv
from parity_pipeline.fuzzing.markets import KINDS, Markets, Universe
from parity_pipeline.fuzzing.span import span_of
from parity_pipeline.settings import Accepted

THREE = Universe(symbols=("IEF", "QQQ", "SPY"))


def markets(universe=THREE, calendar=XNYS, seed=0, real=None, start=None, end=None):
    return Markets(universe, span_of(calendar, warmup=0, start=start, end=end), calendar, seed, real or {})


def of_kind(name, rounds=12):
    first, made = [kind.name for kind in KINDS].index(name), markets()
    return [made.history(first + len(KINDS) * round) for round in range(rounds)]


def moves(history):
    return np.concatenate([bars.closes[1:] / bars.closes[:-1] - 1 for bars in history.values()])


@pytest.mark.parametrize(
    ("universe", "calendar"),
    [
        (THREE, "XNYS"),
        (Universe(symbols=("BTC-USD",)), "24/7"),
        (Universe(symbols=("DGS10", "DTB3", "^VIX"), signed=frozenset({"DTB3"}), levels={"DTB3": (-0.5,)}), "XNYS"),
    ],
)
def test_every_kind_passes_validation_and_reads_back_to_the_last_bit(prices, universe, calendar):
    calendar = calendar_named(calendar)
    real = {symbol: prices.series[symbol] for symbol in universe.symbols if symbol in prices.series}
    made = markets(universe, calendar, real=real)
    for number in range(len(KINDS), 2 * len(KINDS)):
        history = made.history(number)
        read = read_back(to_csv(history), calendar, Accepted())
        assert read is not None, number
        assert {symbol: bars.closes.tolist() for symbol, bars in read.series.items()} == {
            symbol: bars.closes.tolist() for symbol, bars in history.items()
        }


def test_moves_reach_the_limit_and_never_pass_it():
    made = markets(seed=3)
    every = np.concatenate([moves(made.history(number)) for number in range(400)])
    assert -0.45 < every.min() < -0.44
    assert 0.44 < every.max() < 0.45


def test_a_history_depends_only_on_the_seed_and_its_number():
    used = markets()
    used.history(3)
    assert to_csv(used.history(7)) == to_csv(markets().history(7)) != to_csv(markets(seed=-1).history(7))


def test_the_kinds_are_what_they_say():
    assert all((moves(history) == 0).sum() >= 3 for history in of_kind("flat runs"))
    assert all(len({len(bars.dates) for bars in history.values()}) > 1 for history in of_kind("late listings"))
    lengths = [len(dates_of(history)) for history in of_kind("a short history")]
    assert min(lengths) < 30 < max(lengths) <= 300
    firsts = [bars.closes[0] for history in of_kind("prices far from 100") for bars in history.values()]
    assert min(firsts) < 0.5 and max(firsts) > 20_000


def test_resampling_uses_the_given_returns(prices):
    real = {symbol: prices.series[symbol] for symbol in THREE.symbols}
    given, made = np.sort(moves(real)), markets(real=real)
    shares = []
    for round in range(12):
        drawn = moves(made.history(1 + len(KINDS) * round))
        shares.append(np.mean(abs(given[given.searchsorted(drawn - 2e-6).clip(max=len(given) - 1)] - drawn) < 2e-6))
    assert max(shares) > 0.99


def test_histories_span_a_fixed_range_and_its_warm_up():
    made = markets(start=date(2010, 1, 4), end=date(2010, 6, 30))
    for number in range(5):
        dates = dates_of(made.history(number))
        assert dates[-1] == np.datetime64("2010-06-30")
        assert (dates < np.datetime64("2010-01-04")).sum() >= 260


def test_symbols_that_are_accepted_as_copies_stay_copies():
    history = markets(Universe(symbols=("A", "B", "C"), same_closes=(frozenset("AB"),))).history(0)
    assert history["A"].closes.tolist() == history["B"].closes.tolist() != history["C"].closes.tolist()


def test_cutting_keeps_a_symbol_that_had_not_listed():
    history = of_kind("late listings", rounds=1)[0]
    first = dates_of(history)[0]
    assert {symbol: bars.dates.tolist() for symbol, bars in between(history, first, first).items()} == {
        symbol: [first.item()] for symbol in THREE.symbols
    }

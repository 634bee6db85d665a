"""What is a find, what is a tie, and what tests nothing."""

from functools import partial
from itertools import count

import numpy as np
import pandas as pd
import pytest

from parity_pipeline import InputError, diff, fuzz
from tests.fuzz.strategies import breakout, breakout_over_the_rest, switch


def rising(prices):
    return switch(prices["SPY"].diff() > 0)


def broken(prices):
    raise ValueError("no feed")


def with_guard(prices, when):
    if when(prices):
        raise ValueError(f"cannot take {len(prices)} bars")
    return rising(prices)


def has_crash(prices):
    return (prices["SPY"] / prices["SPY"].shift() < 0.9).any()


def test_a_tie_is_reported_with_its_file_and_fails_nothing(prices):
    result = fuzz(breakout, breakout_over_the_rest, prices, histories=20)
    [pair] = result.pairs
    assert (bool(result), pair.found, pair.histories) == (True, False, 20)
    assert "A tie" in repr(result)
    assert "proved" not in repr(result).lower()
    closes = pair.tie.to_frame()
    nudged = closes * (1 + 1e-9 * np.random.default_rng(1).standard_normal(closes.shape))
    assert diff(breakout, breakout_over_the_rest, closes).pairs[0].mismatched_cells
    assert not diff(breakout, breakout_over_the_rest, nudged).pairs[0].mismatched_cells


def test_the_search_goes_on_after_a_tie(prices):
    def new(prices):  # it also errs on short histories, which come after flat runs
        return switch(prices["SPY"].diff() >= 0) * (1 if len(prices) > 300 else 0.5)

    [pair] = fuzz(rising, new, prices).pairs
    assert pair.tie
    assert pair.find.market == "a short history"


def test_a_side_that_answers_at_random_is_no_tie(prices):
    calls = count()
    [pair] = fuzz(rising, lambda prices: rising(prices) * (0.5 if next(calls) == 3 else 1), prices).pairs
    assert (pair.tie, "not repeatable" in pair.find.finding) == (None, True)


def test_an_error_on_one_side_is_a_find_that_is_shrunk_to_that_error(prices):
    def new(prices):
        prices["SPY"].iloc[5]  # another error, which a shorter file would give
        return with_guard(prices, has_crash)

    find = fuzz(rising, new, prices).pairs[0].find
    assert "Only the new side gives an error" in find.finding
    assert find.dates <= 8
    assert "cannot take" in diff(rising, new, find.to_frame()).pairs[0].error


def test_an_error_on_the_given_prices_is_a_find_once_the_side_has_run_on_others(prices):
    find = fuzz(partial(with_guard, when=lambda prices: len(prices) == 2768), rising, prices).pairs[0].find
    assert (find.market, find.dates) == ("the given prices", 2768)


def test_histories_on_which_both_raise_are_not_counted(prices):
    compared = []

    def old(prices):
        weights = with_guard(prices, has_crash)
        compared.append(len(prices))
        return weights

    [pair] = fuzz(old, partial(with_guard, when=has_crash), prices, histories=20).pairs
    assert (pair.found, pair.histories, len(compared)) == (False, 20, 20)
    assert pair.untested


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        (broken, broken, "no feed"),
        (rising, broken, "no feed"),
        (lambda prices: prices * 0, lambda prices: prices * 0, "nothing was compared"),
    ],
)
def test_a_pair_that_is_never_compared_does_not_pass(prices, old, new, why):
    result = fuzz(old, new, prices)
    assert (bool(result), result.exit_status, result.pairs[0].histories) == (False, 2, 0)
    with pytest.raises(AssertionError, match=why):
        result.assert_passed()


def test_a_search_that_gives_up_says_so(prices):
    picky = partial(with_guard, when=lambda prices: len(prices) != 2768)
    [pair] = fuzz(picky, picky, prices).pairs
    assert (pair.histories, "gave up" in pair.notes[0]) == (1, True)


def test_under_five_rows_only_weights_count(prices):
    def daily(prices):
        return pd.DataFrame({"SPY": 1.0}, prices.index)

    def first_row_if_few(prices, weight):
        return daily(prices) if len(prices) > 300 else daily(prices.head(4).iloc[::2]) * weight

    def four_rows_if_few(prices):
        return daily(prices if len(prices) > 300 else prices.head(4))

    assert fuzz(four_rows_if_few, partial(first_row_if_few, weight=1), prices, histories=20)
    assert not fuzz(four_rows_if_few, partial(first_row_if_few, weight=0.5), prices, histories=20)


def test_a_side_with_no_targets_differs_only_from_one_that_holds_something(prices):
    def waits(prices):
        return rising(prices).iloc[: len(prices) * (len(prices) > 300)]

    assert fuzz(lambda prices: rising(prices) * (len(prices) > 300), waits, prices, histories=20)
    assert "lists no targets" in fuzz(rising, waits, prices, histories=20).pairs[0].find.finding


def test_a_pair_that_fails_on_the_given_prices_is_found_there(prices):
    def new(prices):
        weights = rising(prices)
        return weights.mask(prices["SPY"].round(4) == 177.5517, 0.5, axis=0)

    assert fuzz(rising, new, prices).pairs[0].find.market == "the given prices"


def test_the_seed_decides_the_find(prices):
    def found(seed):
        return fuzz(rising, partial(with_guard, when=has_crash), prices, seed=seed).files

    assert found(1) == found(1) != found(2)


@pytest.mark.parametrize("more", [{"histories": 0}, {"histories": 2.5}, {"seed": "1"}])
def test_bad_numbers_are_refused(prices, more):
    with pytest.raises(InputError, match=next(iter(more))):
        fuzz(rising, rising, prices, **more)

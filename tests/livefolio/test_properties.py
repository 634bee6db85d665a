"""What must hold for any strategy and any prices."""

from datetime import date, timedelta
from random import Random

import exchange_calendars
import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from parity_pipeline import check, days, load_prices
from parity_pipeline.calendars import XNYS
from parity_pipeline.prices.ingest import ingest_frame
from parity_pipeline.prices.validation import validate
from parity_pipeline.settings import Accepted
from tests.support import reference
from tests.support.build import literal_pair, nodes
from tests.support.generate import SYMBOLS, random_pairs, random_prices, random_signal, random_strategy

seeds = st.integers(0, 2**32)


@given(st.lists(st.tuples(st.booleans(), st.booleans()), max_size=200))
def test_recur_equals_the_loop(steps):
    state, expected = False, 0
    for position, (if_out, if_in) in enumerate(steps):
        state = if_in if state else if_out
        expected |= state << position
    masks = (sum(step[side] << position for position, step in enumerate(steps)) for side in (0, 1))
    assert days.recur(*masks) == expected


def test_sessions_are_those_of_the_full_calendar():
    full = exchange_calendars.get_calendar("XNYS", start="1900-01-01", end="2100-12-31").sessions
    np.testing.assert_array_equal(XNYS.sessions(date(1900, 1, 1), date(2100, 12, 31)), full.to_numpy("M8[D]"))


@settings(max_examples=120)
@given(seeds)
def test_engines_equal_a_date_by_date_reading_of_the_rules(seed):
    """With gaps, ties, offsets, delays, crossed bands, and bands that share memory in any order."""
    random = Random(seed)
    frame = random_prices(seed, end=date(2022, 8, 17), ties=random.random() < 0.5)
    for _ in range(random.choice((0, 6))):
        frame.loc[random.choice(frame.index[1:-1]), random.sample(SYMBOLS, random.randint(1, 3))] = np.nan
    v03 = random_strategy(random, longest=21, bands=0.6, delays=0.2)
    v03["freq"] = random.choice(("Daily", "Daily", "Weekly", "Monthly"))
    v03["rules"][0]["when"].append(
        random_signal(random, 21, bands=1) | {"comparison": random.choice("<>="), "tolerance": 20}
    )
    v03["rules"][0]["when"][-1]["indicator2"] = {"type": "Threshold", "threshold": random.choice((-0.01, 50, 400))}
    pair = literal_pair(v03)
    forks = [node for _, node in nodes(pair["v04"]["rules"]) if node["op"] == "if"]
    for fork, cond in zip(forks, random.sample([fork["cond"] for fork in forks], len(forks)), strict=True):
        fork["cond"] = cond
    v03 |= {"offset": random.choice((0, 0, 2, -1, 30)), "freq": random.choice((v03["freq"], "Bi-monthly"))}
    start, end = (date(2022, 1, 1) + timedelta(random.randint(*span)) for span in ((-10, 60), (150, 250)))
    prices = validate(ingest_frame(frame), Accepted(dict.fromkeys(SYMBOLS, frozenset(frame.index.date))))
    report = check(pair, prices, start=start, end=end)
    bars = {symbol: {day.date(): close for day, close in frame[symbol].dropna().items()} for symbol in SYMBOLS}
    for side, engine in (("v03", reference.v03_targets), ("v04", reference.v04_targets)):
        found = {day.date(): dict(row[row != 0]) for day, row in report.targets("pair", side).iterrows()}
        assert found == engine(pair[side], bars, start, end), side


@settings(max_examples=15)
@given(seeds, st.booleans())
def test_a_literal_port_never_mismatches(seed, ties):
    report = check(random_pairs(40, seed, longest=63), random_prices(seed, ties=ties))
    assert all(pair.failed_checks in ([], ["not_vacuous"]) and not pair.error for pair in report.pairs)
    assert report.counts["pass"] > 20


@settings(max_examples=60)
@given(seeds, st.floats(1.01e-6, 0.5))
def test_a_moved_weight_in_a_reached_branch_fails(prices, seed, shift):
    pair = next(random_pairs(1, seed))
    unreached = {branch.place for branch in check(pair, prices).pairs[0].unreached if branch.side == "v04"}
    reached = [node for place, node in nodes(pair["v04"]["rules"]) if "weights" in node and place not in unreached]
    weights, asset = Random(seed).choice(reached)["weights"], pair["v04"]["universe"][0]["id"]
    weights[asset] = weights.get(asset, 0) + shift
    assert "weights_agree" in check(pair, prices).pairs[0].failed_checks


@settings(max_examples=20)
@given(seeds, st.integers(100, 330))
def test_later_bars_never_change_an_earlier_window(seed, cut):
    frame, pairs = random_prices(seed), list(random_pairs(8, seed, longest=21, bands=0.3, delays=0.2))
    early, late = check(pairs, load_prices(frame[:cut])), check(pairs, load_prices(frame))
    for pair in (pair for pair in early.pairs if pair.compare_from):
        for side in ("v03", "v04"):
            before, after = (
                one.targets(pair.name, side).loc[str(pair.compare_from) : str(pair.compare_to)] for one in (early, late)
            )
            pd.testing.assert_frame_equal(*before.align(after, axis=1, fill_value=0.0))

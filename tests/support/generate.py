"""Seeded random strategies, pairs with one known edit, and prices. The benchmarks use them too."""

import json
from datetime import date
from random import Random

import numpy as np
import pandas as pd

from parity_pipeline.calendars import XNYS
from tests.support.build import indicator, literal_port, nodes, signal

SYMBOLS = ("SPY", "QQQ", "IEF")
RATES = ("DGS10", "DGS3MO")
FREQUENCIES = ("Daily", "Weekly", "Monthly", "Quarterly", "Yearly")
_THRESHOLDS = {"RSI": (25, 75), "Return": (-0.05, 0.08), "Volatility": (0.005, 0.02), "Drawdown": (-0.15, 0)}


def random_macro_signal(random, bands=0.0):
    """On the VIX or a rate, around the levels of `random_macro_prices`."""
    kind = random.choice(("SMA", "EMA", "RSI", "Return"))
    on_a_rate = indicator(kind, random.choice(RATES), random.choice((1, 3, 10)), leverage=random.choice((1, 2)))
    left, right = random.choice(
        (
            ({"type": "VIX"}, 20),
            (indicator("Price", "^VIX"), indicator("SMA", "^VIX", 5)),
            ({"type": "T10Y"}, {"type": "T3M"}),
            ({"type": "T3M"}, 0),
            (indicator("Price", "DGS10"), indicator("SMA", "DGS10", 5)),
            (on_a_rate, 50 if kind == "RSI" else 0),
        )
    )
    band = {"tolerance": random.choice((0.05, 1, 5))} if random.random() < bands else {}
    return signal(left, random.choice("<><>="), right, **band)


def random_signal(random, longest=252, bands=0.0, delays=0.0, macro=0.0):
    if macro and random.random() < macro:
        return random_macro_signal(random, bands)

    def period():
        usual = [n for n in (2, 5, 10, 14, 20, 21, 50, 60, 63, 100, 126, 150, 200, 252) if n <= longest]
        return random.choice(usual) if random.random() < 0.85 else random.randint(2, longest)

    def read(kind, ticker):
        delay = {"delay": random.randint(1, 3)} if random.random() < delays else {}
        return indicator(kind, ticker, None if kind == "Price" else period(), **leverage, **delay)

    leverage = {"leverage": random.choice((2, 3))} if random.random() < 0.07 else {}
    ticker, average = random.choice(SYMBOLS), random.choice(("SMA", "SMA", "EMA"))
    kind = random.choice(("Price", "Price", "Price", average, *_THRESHOLDS, "Return"))
    if kind not in _THRESHOLDS:
        right = read(average, ticker)
    elif random.random() < 0.2:
        right = read(kind, random.choice(SYMBOLS))
    else:
        right = round(random.uniform(*_THRESHOLDS[kind]), 0 if kind == "RSI" else 4)
    widths = (0.002, 0.01) if kind in ("Return", "Volatility", "Drawdown") else (0.5, 2, 5)
    band = {"tolerance": random.choice(widths)} if random.random() < bands else {}
    return signal(read(kind, ticker), random.choice("<>"), right, **band)


def random_hold(random):
    assets = random.sample((*SYMBOLS, random.choice(("CASHX", "SPY?L=3"))), random.randint(1, 3))
    cuts = [0, *sorted(random.sample(range(5, 100, 5), len(assets) - 1)), 100]
    return [[asset, (end - start) / 100] for asset, start, end in zip(assets, cuts, cuts[1:], strict=False)]


def random_strategy(random, **kinds):
    rules = [
        {"when": [random_signal(random, **kinds) for _ in range(random.choice((1, 1, 2)))], "hold": random_hold(random)}
        for _ in range(random.choice((1, 1, 2, 2, 3)))
    ]
    frequency = random.choices(FREQUENCIES, (5, 7, 5, 2, 1))[0]
    settled = {"delay_applied": True} if kinds.get("delays") else {}
    return {"freq": frequency, "rules": [*rules, {"hold": random_hold(random)}], **settled}


def edit_port(random, spec):
    """Make one mistake in `spec`. Returns what its explanation must say, or None if the mistake does not fit."""
    forks = [(place, node) for place, node in nodes(spec["rules"]) if node["op"] == "if"]
    leaves = [(place, node) for place, node in nodes(spec["rules"]) if node.get("weights")]
    (place, fork), index = random.choice(forks), random.randrange(len(spec["features"]))
    feature, cond = spec["features"][index], fork["cond"]
    kind = random.choice(
        ("period", "kind", "symbol", "delay", "op", "threshold", "swap", "weight", "frequency", "unused")
    )
    if kind == "period" and "period" in feature:
        was, feature["period"] = feature["period"], feature["period"] + random.choice((-1, 1, 7))
        return f"set features[{index}].period to {was} (it is {feature['period']})"
    if kind == "kind" and feature["kind"] == "sma":
        feature["kind"] = "ema"
        return f'set features[{index}].kind to "sma"'
    if kind == "symbol" and (was := feature["asset"]["symbol"]) in SYMBOLS:
        other = random.choice([symbol for symbol in SYMBOLS if symbol != was])
        feature["asset"] = {"id": f"us:{other}", "symbol": other}
        return f"set features[{index}].asset to {was} (it is {other})"
    if kind == "delay":
        feature["delay"] = 2
        return f"remove features[{index}].delay"
    if kind == "op" and "id" not in cond:
        was, cond["op"] = cond["op"], {"gt": "lt", "lt": "gt"}[cond["op"]]
        return f'set {place}.cond.op to "{was}"'
    if kind == "threshold" and "id" not in cond and not isinstance(was := cond["right"], dict):
        cond["right"] = round(was * 1.2 + 0.001, 6)
        return f"set {place}.cond.right to {was + 0:g} "
    if kind == "swap":
        fork["then"], fork["else"] = fork["else"], fork["then"]
        return f"swap {place}.then and {place}.else"
    if kind == "weight" and leaves:
        place, leaf = random.choice(leaves)
        leaf["weights"][random.choice(list(leaf["weights"]))] += random.choice((1e-5, 0.01))
        return f"set {place}.weights to"
    if kind == "frequency":
        was = spec["rebalance"]["frequency"]
        spec["rebalance"]["frequency"] = random.choice([other for other in FREQUENCIES if other != was])
        return f'set rebalance.frequency to "{was}"'
    if kind == "unused":
        spec["features"].append({"id": "spare", "kind": "sma", "asset": spec["universe"][0], "period": 600})
        return f"remove features[{len(spec['features']) - 1}]"
    return None


def random_pairs(count, seed, edited=0.0, **kinds):
    """Fleet lines. An edited one has what its explanation must say under `edit`."""
    random = Random(seed)
    for number in range(count):
        v03 = random_strategy(random, **kinds)
        v04, edit, is_edited = json.loads(json.dumps(literal_port(v03))), None, random.random() < edited
        while is_edited and not edit:
            edit = edit_port(random, v04)
        yield {"name": f"pair-{number}", "v03": v03, "v04": v04, "edit": edit}


def random_prices(seed, start=date(2022, 1, 3), end=date(2023, 5, 17), symbols=SYMBOLS, ties=False):
    """With `ties`, closes are whole numbers that often stand still, so that indicators meet exactly."""
    random, dates = np.random.default_rng(seed), pd.DatetimeIndex(XNYS.sessions(start, end), name="date")
    shape = (len(dates), len(symbols))
    closes = 100 * np.exp(random.normal(0.0002, 0.011, shape).cumsum(axis=0))
    if ties:
        closes = 400.0 + random.choice((-1, 0, 0, 0, 1), shape).cumsum(axis=0)
    return pd.DataFrame(closes.round(4), dates, list(symbols))


def random_macro_prices(seed, **options):
    """`random_prices`, with the VIX, and with rates that cross 0 and lack the bond holidays of 2022."""
    frame, random = random_prices(seed, **options), np.random.default_rng([seed, 1])
    frame["^VIX"] = (20 * np.exp(random.normal(0, 0.03, len(frame)).cumsum())).round(1)
    for rate in RATES:
        frame[rate] = random.normal(0, 0.03, len(frame)).cumsum().round(2)
    frame.loc[frame.index.isin(pd.to_datetime(["2022-10-10", "2022-11-11"])), list(RATES)] = np.nan
    return frame


def closes_by_date(frame):
    """As the reference engines take them."""
    return {symbol: {day.date(): close for day, close in frame[symbol].dropna().items()} for symbol in frame}

"""Seeded inputs, written into the working directory on first use."""

import json
from datetime import date
from functools import cache, partial
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.peers.harness import START
from tests.support.build import indicator, literal_pair, signal, strategy, write, write_fleet
from tests.support.generate import SYMBOLS, random_pairs, random_prices

END = date(2026, 5, 1)

_write_lines = partial(write_fleet, separators=(",", ":"))


@cache
def prices(years=6):
    random_prices(years, date(END.year - years, 1, 2), END).to_csv(path := Path(f"prices-{years}.csv"))
    return path


@cache
def one_signal(count):
    """No two alike: each has its own symbol, period and weights. One port in five has a wrong period or weight."""

    def pairs(random):
        for number in range(count):
            symbol, period, share = SYMBOLS[number % 3], 10 + number // 3 % 334, 0.6 - number // 1002 / 100
            v03 = strategy(signal(indicator("Price", symbol), ">", indicator("SMA", symbol, period)))
            v03["rules"][0]["hold"] = [["SPY", round(share, 2)], ["QQQ", round(1 - share, 2)]]
            pair, mistake = literal_pair(v03, f"pair-{number}", **{"from": START}), random.random()
            pair["v04"]["features"][1]["period"] -= 5 * (mistake < 0.1)
            pair["v04"]["rules"]["else"]["weights"]["us:IEF"] -= 0.01 * (0.1 <= mistake < 0.2)
            yield pair

    return _write_lines(f"one-signal-{count}.jsonl", pairs(Random(count)))


@cache
def mixed(count, edited=0.25):
    """One to three rules over every indicator, frequency, leverage and bands; about 30% fail."""
    return _write_lines(f"mixed-{count}-{edited}.jsonl", random_pairs(count, count, edited, bands=0.07))


@cache
def vendor_files(symbols, years):
    """A folder of files in Yahoo's layout."""
    folder = Path(f"vendor-{symbols}-{years}")
    folder.mkdir()
    for symbol, closes in random_prices(
        1, date(END.year - years, 5, 1), END, [f"S{n}" for n in range(symbols)]
    ).items():
        bars = closes.to_frame("Open").assign(
            High=closes, Low=closes, Close=closes, **{"Adj Close": closes}, Volume=10**7
        )
        bars.to_csv(folder / f"{symbol}.csv", float_format="%.6f")
    return folder


@cache
def closes(assets, years):
    return random_prices(2, date(END.year - years, 5, 1), END, [f"S{n:03}" for n in range(assets)])


def weights(assets, years):
    return closes(assets, years).div(closes(assets, years).sum(axis=1), axis=0)


@cache
def parquet_pair(assets, years, fault):
    """Two files of daily weights, the second with that fault."""
    old = weights(assets, years)
    new = old.copy()
    if fault == "one cell":
        new.iloc[len(new) // 2, assets // 2] += 0.001
    elif fault == "a session late":
        new = old.shift().bfill()
    elif fault == "every cell, at random":
        new *= np.random.default_rng(3).uniform(0.5, 1.5, new.shape)
    paths = [Path(f"{side}-{assets}-{years}-{fault}.parquet") for side in ("old", "new")]
    for frame, path in zip((old, new), paths, strict=True):
        frame.to_parquet(path)
    return paths


@cache
def recording(assets, years):
    """New weights for every asset on every day."""
    weights(assets, years).to_csv(path := Path(f"weights-{assets}-{years}.csv"))
    return path


@cache
def strategy_folders(count):
    for pair in random_pairs(count, 1):
        write(f"strategies-{count}/{pair['name']}/v03.json", json.dumps(pair["v03"]))
    return Path(f"strategies-{count}")

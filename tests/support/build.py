"""Short ways to write strategies, pairs and price files."""

import json
import os
import tomllib
from copy import deepcopy
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests/data"
CASES = DATA / "conformance/cases"
PRICES = DATA / "conformance/prices.csv"
MARKET = os.environ.get("PARITY_MARKET_DATA") and Path(os.environ["PARITY_MARKET_DATA"]).absolute()
CI_COMMAND = ["dagster", "asset", "materialize", "-m", "parity_pipeline.definitions", "--select", "*"]
OPERATORS = {">": "gt", "<": "lt", "=": "eq"}


def case(name, **changes):
    """A conformance case as a fleet line."""
    folder = CASES / name
    terms = {key: str(value) for key, value in tomllib.loads((folder / "pair.toml").read_text()).items()}
    sides = {side: json.loads((folder / f"{side}.json").read_text()) for side in ("v03", "v04")}
    return {"name": name, **sides, **terms, **changes}


def case_options(folder):
    own, config = folder / "prices.csv", folder / "parity.toml"
    return ["--prices", own if own.exists() else PRICES, *(["--config", config] if config.exists() else [])]


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")
    return Path(path)


def write_pair(folder, pair, toml=""):
    for side in ("v03", "v04"):
        if side in pair:
            write(f"{folder}/{side}.json", json.dumps(pair[side], indent=1))
    write(f"{folder}/pair.toml", "".join(f"{key} = {pair[key]}\n" for key in ("from", "to") if pair.get(key)) + toml)
    return Path(folder)


def write_fleet(path, pairs, **layout):
    return write(path, "".join(json.dumps(pair, **layout) + "\n" for pair in pairs))


def read_report(folder="out"):
    return json.loads(Path(folder, "report.json").read_text())


def price_frame():
    frame = pd.read_csv(PRICES, index_col="date", dtype=str).astype(float)  # pandas 2 parses floats inexactly
    return frame.set_axis(pd.to_datetime(frame.index))


def indicator(kind, ticker="SPY", lookback=None, **more):
    return {"type": kind, "ticker": ticker, **({"lookback": lookback} if lookback else {}), **more}


def signal(left, comparison, right, **more):
    left, right = (
        side if isinstance(side, dict) else {"type": "Threshold", "threshold": side} for side in (left, right)
    )
    return {"indicator1": left, "comparison": comparison, "indicator2": right, **more}


def strategy(*signals, freq="Weekly", **more):
    rules = [{"when": list(signals), "hold": [["SPY", 0.6], ["QQQ", 0.4]]}, {"hold": [["IEF", 1]]}]
    return {"freq": freq, "rules": rules, **more}


def literal_pair(v03, name="pair", **more):
    return {"name": name, "v03": v03, "v04": literal_port(v03), **more}


def literal_port(v03):
    """Rule by rule, as a person would. It shares nothing with `parity port`."""
    universe, synthetics, features, bands = {}, {}, {}, {}

    def asset(symbol, leverage=1):
        plain = universe.setdefault(symbol, {"id": f"us:{symbol}", "symbol": symbol})
        if leverage == 1:
            return plain
        name = f"{symbol}{leverage:g}X"
        synthetics[name] = {"id": f"us:{name}", "symbol": name, "underlying": plain, "leverage": leverage}
        return asset(name)

    def operand(one):
        if one["type"] == "Threshold":
            return one["threshold"]
        feature = {"kind": one["type"].lower(), "asset": asset(one["ticker"], one.get("leverage", 1))}
        feature |= {new: one[old] for old, new in (("lookback", "period"), ("delay", "delay")) if old in one}
        name = "_".join(str(value) for value in one.values()).lower()
        features[name] = {"id": name, **feature}
        return {"ref": name}

    def cond(one):
        found = {
            "op": OPERATORS[one["comparison"]],
            "left": operand(one["indicator1"]),
            "right": operand(one["indicator2"]),
        }
        if one.get("tolerance"):
            absolute = one["indicator1"]["type"] in ("Return", "Volatility", "Drawdown")
            found["id"] = bands.setdefault(json.dumps(one), f"band{len(bands)}")
            found["tolerance"] = {"value": one["tolerance"], "mode": "absolute" if absolute else "relative"}
        return found

    def node(rules):
        held = [(*name.split("?L="), weight) for name, weight in rules[0]["hold"] if name != "CASHX"]
        tree = {"op": "allocate", "weights": {asset(one[0], *map(float, one[1:-1]))["id"]: one[-1] for one in held}}
        for one in reversed(rules[0].get("when", [])):
            tree = {"op": "if", "cond": cond(one), "then": tree, "else": node(rules[1:])}
        return tree

    rules = node(v03["rules"])
    spec = {"kind": "tactical/v1", "universe": list(universe.values()), "synthetics": list(synthetics.values())}
    spec |= {"rebalance": {"frequency": v03.get("freq", "Daily")}, "features": list(features.values()), "rules": rules}
    return deepcopy(spec)


def nodes(tree, place="rules"):
    yield place, tree
    if tree["op"] == "if":
        yield from nodes(tree["then"], f"{place}.then")
        yield from nodes(tree["else"], f"{place}.else")

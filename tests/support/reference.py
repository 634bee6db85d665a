"""Both engines again, one date at a time and in plain Python, to hold the product's bit arithmetic to."""

import csv
import io
import math
import operator
from datetime import timedelta
from functools import reduce
from itertools import pairwise

from parity_pipeline.calendars import XNYS

_PLAIN = {"gt": operator.gt, "lt": operator.lt, "gte": operator.ge, "lte": operator.le, "eq": operator.eq}
_MONTHS = {"Monthly": 1, "Bi-monthly": 2, "Quarterly": 3, "Every 4 Months": 4, "Semiannually": 6, "Yearly": 12}
_MACRO = {"VIX": "^VIX", "T10Y": "DGS10", "T3M": "DGS3MO"}
_CALENDAR = {"Month": "%m", "Day of Week": "%u", "Day of Month": "%d", "Day of Year": "%j"}


def total(values):
    return reduce(operator.add, values, 0.0)


def indicator(kind, x, n, leverage=1):
    if leverage != 1:
        y = x[:1]
        for i in range(1, len(x)):
            y.append(y[-1] * (1 + leverage * ((x[i] - x[i - 1]) / x[i - 1])))
        x = y
    values, state = [], None
    for i in range(len(x)):
        if i < n - (kind in ("sma", "ema", "drawdown")):
            values.append(None)
        elif kind == "sma":
            state = total(x[:n]) if state is None else state + (x[i] - x[i - n])
            values.append(state / n)
        elif kind == "ema":
            state = total(x[:n]) / n if state is None else x[i] * (2 / (n + 1)) + state * (1 - 2 / (n + 1))
            values.append(state)
        elif kind == "rsi":
            moves = [[max(sign * (x[j] - x[j - 1]), 0) for j in range(i - n + 1, i + 1)] for sign in (1, -1)]
            up, down = state = [
                total(own) / n if state is None else (state[k] * (n - 1) + own[-1]) / n for k, own in enumerate(moves)
            ]
            values.append(100 if down == 0 else 100 - 100 / (1 + up / down))
        elif kind == "volatility":
            returns = [x[j] / x[j - 1] - 1 for j in range(i - n + 1, i + 1)]
            mean = total(returns) / n
            values.append(math.sqrt(total((r - mean) * (r - mean) for r in returns) / n))
        elif kind == "difference":
            values.append(x[i] - x[i - n])
        else:
            base = {"price": None, "return": x[i - n], "drawdown": max(x[i - n + 1 : i + 1], default=None)}[kind]
            values.append(x[i] if base is None else (x[i] - base) / base)
    return values


def decide(op, a, b, width, relative, memory):
    if width is None:
        return _PLAIN[op](a, b)
    low, high = (b * (1 - width / 100), b * (1 + width / 100)) if relative else (b - width, b + width)
    if op == "eq":
        return low <= a <= high
    if memory is None:
        return _PLAIN[op](a, b)
    return (a >= low if memory else a > high) if op == "gt" else (a <= high if memory else a < low)


def period_of(day, frequency):
    if frequency in _MONTHS:
        return day.year, (day.month - 1) // _MONTHS[frequency]
    return day if frequency == "Daily" else day.isocalendar()[:2]


def is_rate(symbol):
    return symbol.startswith("DGS")


def v03_values(one, bars, trading):
    """An indicator's value on each date that has one."""
    if one["type"] == "Threshold":
        return dict.fromkeys(trading, one["threshold"])
    if one["type"] in _CALENDAR:
        return {day: int(day.strftime(_CALENDAR[one["type"]])) for day in trading}
    symbol = one.get("ticker") or _MACRO[one["type"]]
    kind, leverage = "price" if one["type"] in _MACRO else one["type"].lower(), one.get("leverage", 1)
    if is_rate(symbol):
        kind, leverage = kind.replace("return", "difference"), 1
    found = indicator(kind, list(bars[symbol].values()), one.get("lookback", 0), leverage)
    delayed = zip(bars[symbol], [None] * one.get("delay", 0) + found, strict=False)
    return {day: value for day, value in delayed if value is not None}


def v03_result(signal, a, b, memory):
    op = {">": "gt", "<": "lt", "=": "eq"}[signal["comparison"]]
    relative = signal["indicator1"]["type"] not in ("Return", "Volatility", "Drawdown", *_MACRO)
    return decide(op, a, b, signal.get("tolerance"), relative, memory)


def v03_targets(strategy, bars, start, end):
    """`bars` maps each symbol to its closes by date. Gives each date's target."""
    signals = [one for rule in strategy["rules"] for one in rule.get("when", [])]
    read = [one[side] for one in signals for side in ("indicator1", "indicator2")]
    symbols = {one.get("ticker") or _MACRO.get(one["type"]) for one in read}
    symbols |= {name.split("?")[0] for rule in strategy["rules"] for name, _ in rule["hold"]}
    dates = set()
    for symbol in symbols & bars.keys() or bars:
        own = list(bars[symbol])
        dates.update(XNYS.sessions(own[0], own[-1]).tolist() if is_rate(symbol) else own)
    trading = sorted(day for day in dates if start <= day <= end)
    results = {}
    for one in signals:
        left, right = (v03_values(one[side], bars, trading) for side in ("indicator1", "indicator2"))
        memory = None
        for day in sorted(left.keys() & right.keys()):
            memory = results[id(one), day] = v03_result(one, left[day], right[day], memory)
    offset = 0 if strategy["freq"] == "Daily" else strategy.get("offset", 0)
    rebalances = {
        number - offset for number in {period_of(day, strategy["freq"]): n for n, day in enumerate(trading)}.values()
    }
    targets, target = {}, None
    for number, day in enumerate(trading):
        if number in rebalances:
            rule = next(r for r in strategy["rules"] if all(results.get((id(one), day)) for one in r.get("when", [])))
            target = {name: weight for name, weight in rule["hold"] if name != "CASHX"}
        if target is not None:
            targets[day] = target
    return targets


def v04_targets(spec, bars, start, end):
    synthetics = {one["id"]: (one["underlying"]["symbol"], one["leverage"]) for one in spec.get("synthetics", [])}
    names = {one["id"]: one["symbol"] for one in spec["universe"]}
    names |= {name: f"{symbol}?L={leverage:g}" for name, (symbol, leverage) in synthetics.items()}
    features = {}
    for one in spec["features"]:
        symbol, leverage = synthetics.get(one["asset"]["id"], (one["asset"]["symbol"], 1))
        kind = "difference" if one.get("mode") == "abs" else one["kind"]
        found = indicator(kind, list(bars[symbol].values()), one.get("period", 0), leverage)
        features[one["id"]] = list(bars[symbol]), [None] * (1 + one.get("delay", 0)) + found
    calendar, frequency = XNYS.sessions(start, end + timedelta(10)).tolist(), spec["rebalance"]["frequency"]
    targets, target, memory = {}, None, {}
    for day, following in pairwise(calendar):
        values = {name: found[sum(bar <= day for bar in dates)] for name, (dates, found) in features.items()}
        if period_of(day, frequency) != period_of(following, frequency) and None not in values.values():
            node, written = spec["rules"], {}
            while node["op"] == "if":
                cond, band = node["cond"], node["cond"].get("tolerance", {})
                a, b = (
                    values[side["ref"]] if isinstance(side, dict) else side for side in (cond["left"], cond["right"])
                )
                result = decide(
                    cond["op"], a, b, band.get("value"), band.get("mode") == "relative", memory.get(cond.get("id"))
                )
                written |= {cond["id"]: result} if band else {}
                node = node["then" if result else "else"]
            memory |= written
            target = {names[name]: weight for name, weight in node["weights"].items()}
        if target is not None and day <= end:
            targets[day] = target
    return targets


def history_of(targets_csv):
    """The output of `parity targets`, as `expected.json` has it."""
    targets = {}
    for row in csv.DictReader(io.StringIO(targets_csv)):
        targets.setdefault(row["date"], {}).update({row["asset"]: float(row["weight"])} if row["asset"] else {})
    dates = list(targets)
    changes = [
        [day, targets[day]]
        for before, day in zip([None, *dates], dates, strict=False)
        if targets.get(before) != targets[day]
    ]
    assert dates == sorted(dates)
    return {"first": min(dates, default=None), "last": max(dates, default=None), "changes": changes}

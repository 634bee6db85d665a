"""Writing the `TacticalSpec` for a v0.3 strategy."""

import json
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from parity_pipeline.assets import Allocation, number
from parity_pipeline.io import limits
from parity_pipeline.livefolio.terms import Comparison, Feature, Operand
from parity_pipeline.livefolio.v03.schema import Strategy

_NEAREST_FREQUENCY = {"Bi-monthly": "Monthly", "Every 4 Months": "Quarterly", "Semiannually": "Quarterly"}
_LINE_WIDTH = 110


class Port(Struct, frozen=True):
    """With `obstacles`, `spec` is only the nearest port, or None if there is not even that."""

    spec: dict[str, Any] | None
    obstacles: list[str]

    @property
    def is_exact(self) -> bool:
        return not self.obstacles

    def to_json(self) -> str:
        return "" if self.spec is None else _layout(self.spec, "") + "\n"


class _TooLargeError(Exception):
    pass


def port_strategy(strategy: Strategy) -> Port:
    writer = _Writer(strategy)
    try:
        features = [writer.feature(feature) for feature in strategy.features]
        rules = writer.node({}, 1)
    except _TooLargeError:
        limit = f"{limits.TREE_NODES:,} nodes or {limits.TREE_DEPTH} levels"
        return Port(None, [f"rules: v0.4 has no AND, and copying the branches would take more than {limit}"])
    spec = {
        "kind": "tactical/v1",
        "universe": list(writer.universe.values()),
        **({"synthetics": list(writer.synthetics.values())} if writer.synthetics else {}),
        "rebalance": {"frequency": _NEAREST_FREQUENCY.get(strategy.frequency, strategy.frequency)},
        "features": features,
        "rules": rules,
    }
    return Port(spec, list(_obstacles(strategy)))


def _obstacles(strategy: Strategy) -> Iterator[str]:
    if strategy.frequency in _NEAREST_FREQUENCY:
        yield f"freq: v0.4 has no {strategy.frequency} frequency"
    if strategy.offset and strategy.frequency != "Daily":
        yield f"offset: v0.4 has no offset; it rebalances on a period's last session, and this is {strategy.offset} off"
    warmup = max((feature.warmup for feature in strategy.features), default=0)
    for index, rule in enumerate(strategy.rules):
        for position, signal in enumerate(rule.signals):
            place = f"rules[{index}].when[{position}].tolerance"
            if signal.remembers and strategy.frequency != "Daily":
                yield f"{place}: v0.3 moves a band's memory every day, and v0.4 only on rebalance dates"
            elif signal.remembers and [feature.warmup for feature in signal.features] != [warmup]:
                yield (
                    f"{place}: v0.3 can start this band's memory before v0.4 first visits it. "
                    "The port is right only for a range that starts on a date outside the band"
                )


class _Writer:
    def __init__(self, strategy: Strategy) -> None:
        self._rules = strategy.rules
        banded = dict.fromkeys(signal for rule in strategy.rules for signal in rule.signals if signal.band)
        self._band_ids = {signal: f"band{number}" for number, signal in enumerate(banded, 1)}
        # A band's memory moves only when it is visited, so a daily port visits every band first.
        self._hoisted = [signal for signal in banded if signal.remembers and strategy.frequency == "Daily"]
        self._nodes = 0
        self.universe: dict[str, dict[str, str]] = {}
        self.synthetics: dict[str, dict[str, Any]] = {}

    def node(self, known: dict[Comparison, bool], depth: int) -> dict[str, Any]:
        self._nodes += 1
        if self._nodes > limits.TREE_NODES or depth > limits.TREE_DEPTH:
            raise _TooLargeError
        rule = next(rule for rule in self._rules if all(known.get(signal, True) for signal in rule.signals))
        signal = next((signal for signal in (*self._hoisted, *rule.signals) if signal not in known), None)
        if signal is None:
            return {"op": "allocate", "weights": self._weights(rule.allocation)}
        then, otherwise = self.node(known | {signal: True}, depth + 1), self.node(known | {signal: False}, depth + 1)
        if then == otherwise and not signal.remembers:
            return then
        return {"op": "if", "cond": self._cond(signal), "then": then, "else": otherwise}

    def feature(self, feature: Feature) -> dict[str, Any]:
        asset = self._asset(feature.symbol, 1 if feature.leverage is None else feature.leverage)
        numbers = {key: value for key, value in (("period", feature.period), ("delay", feature.delay)) if value}
        return {"id": _feature_id(feature), "kind": feature.kind, "asset": asset, **numbers}

    def _cond(self, signal: Comparison) -> dict[str, Any]:
        cond: dict[str, Any] = {"op": signal.op, "left": _operand(signal.left), "right": _operand(signal.right)}
        if signal.band:
            mode = "relative" if signal.band.relative else "absolute"
            cond |= {"id": self._band_ids[signal], "tolerance": {"value": _plain(signal.band.width), "mode": mode}}
        return cond

    def _weights(self, allocation: Allocation) -> dict[str, float]:
        weights = {}
        for name, weight in sorted(allocation, key=lambda held: -held[1]):
            symbol, _, leverage = name.partition("?L=")
            weights[self._asset(symbol, float(leverage or 1))["id"]] = _plain(weight)
        return weights

    def _asset(self, symbol: str, leverage: float) -> dict[str, str]:
        asset = self.universe.setdefault(f"us:{symbol}", {"id": f"us:{symbol}", "symbol": symbol})
        if leverage == 1:
            return asset
        times = number(leverage)
        synthetic = {"id": f"us:{symbol}_{times}x", "symbol": f"{symbol}{times}X"}
        self.synthetics[synthetic["id"]] = {**synthetic, "underlying": asset, "leverage": _plain(leverage)}
        return self.universe.setdefault(synthetic["id"], synthetic)


def _feature_id(feature: Feature) -> str:
    leverage = "" if feature.leverage is None else f"_{number(feature.leverage)}x"
    delay = f"_delay{feature.delay}" if feature.delay else ""
    return f"{feature.symbol.lower()}{leverage}_{feature.kind}{feature.period or ''}{delay}"


def _operand(operand: Operand) -> dict[str, str] | float:
    return {"ref": _feature_id(operand)} if isinstance(operand, Feature) else _plain(operand)


def _plain(value: float) -> float:
    return int(value) if value.is_integer() and abs(value) < 1e15 else value


def _layout(value: Any, indent: str) -> str:
    """As a person lays JSON out: whatever fits on a line stays on one."""
    is_tree = isinstance(value, dict) and ("then" in value or "rules" in value)
    if not is_tree:
        flat = json.dumps(value, ensure_ascii=False)
        if not isinstance(value, dict | list) or len(indent + flat) <= _LINE_WIDTH:
            return flat
    inner = indent + "  "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _layout(item, inner) for item in value) + f"\n{indent}]"
    entries = (f"{inner}{json.dumps(key, ensure_ascii=False)}: {_layout(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(entries) + f"\n{indent}}}"

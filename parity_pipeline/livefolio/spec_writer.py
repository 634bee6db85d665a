"""A v0.3 strategy's rules as a v0.4 tree, with the assets and features that it needs."""

from typing import Any, TypeAlias

import msgspec

from parity_pipeline.assets import Allocation, number
from parity_pipeline.io import limits
from parity_pipeline.livefolio.terms import RATES, CalendarField, Comparison, Feature, Operand
from parity_pipeline.livefolio.v03.schema import Strategy

Json: TypeAlias = dict[str, Any]

_TOO_MANY_BYTES = f"{limits.DOCUMENT_BYTES // 2**20} MB"
_LEAST_BYTES_PER_WEIGHT = len('"us:A":1,')


class TooLargeError(Exception):
    """The spec would be past a limit on what is read. The message is that limit."""


class SpecWriter:
    def __init__(self, strategy: Strategy) -> None:
        self._features = strategy.features
        self._allocations = [rule.allocation for rule in strategy.rules]
        self._signals = [list(dict.fromkeys(rule.signals)) for rule in strategy.rules]
        self._rules_with: dict[Comparison, int] = {}  # a bit for each rule
        for index, signals in enumerate(self._signals):
            for signal in signals:
                self._rules_with[signal] = self._rules_with.get(signal, 0) | (1 << index)
        banded = [signal for signal in self._rules_with if signal.band]
        self._band_ids = {signal: f"band{number}" for number, signal in enumerate(banded, 1)}
        # A band's memory moves only when it is visited, so a daily port visits every band first.
        self._visited_first = [signal for signal in banded if signal.remembers and strategy.frequency == "Daily"]
        self._node_count = self._weight_count = 0
        self._feature_ids: dict[Feature, str] = {}
        self._universe: dict[str, dict[str, str]] = {}
        self._synthetics: dict[str, Json] = {}

    def spec(self, frequency: str) -> Json:
        features: dict[str, Json] = {}
        for feature in self._features:
            name = _feature_name(feature)
            name = self._feature_ids[feature] = f"{name}#{len(features)}" if name in features else name
            features[name] = self._feature(name, feature)
        rules = self._node(possible=(1 << len(self._signals)) - 1, tested=frozenset())
        spec = {
            "kind": "tactical/v1",
            "universe": list(self._universe.values()),
            **({"synthetics": list(self._synthetics.values())} if self._synthetics else {}),
            "rebalance": {"frequency": frequency},
            "features": list(features.values()),
            "rules": rules,
        }
        if len(msgspec.json.encode(spec)) >= limits.DOCUMENT_BYTES:
            raise TooLargeError(_TOO_MANY_BYTES)
        return spec

    def _node(self, *, possible: int, tested: frozenset[Comparison]) -> Json:
        """`possible` has a bit for each rule none of whose signals was found false on the way here."""
        self._node_count += 1
        if self._node_count > limits.TREE_NODES or len(tested) >= limits.TREE_DEPTH:
            raise TooLargeError(f"{limits.TREE_NODES:,} nodes or {limits.TREE_DEPTH} levels")
        first_rule = (possible & -possible).bit_length() - 1
        untested = (one for one in (*self._visited_first, *self._signals[first_rule]) if one not in tested)
        if (signal := next(untested, None)) is None:
            return {"op": "allocate", "weights": self._weights(self._allocations[first_rule])}
        tested |= {signal}
        then = self._node(possible=possible, tested=tested)
        otherwise = self._node(possible=possible & ~self._rules_with[signal], tested=tested)
        if then == otherwise and not signal.remembers:
            return then
        return {"op": "if", "cond": self._cond(signal), "then": then, "else": otherwise}

    def _feature(self, name: str, feature: Feature) -> Json:
        asset = self._asset(feature.symbol, 1 if feature.leverage is None else feature.leverage)
        numbers = {key: value for key, value in (("period", feature.period), ("delay", feature.delay)) if value}
        if feature.kind == "return_abs":
            return {"id": name, "kind": "return", "asset": asset, **numbers, "mode": "abs"}
        return {"id": name, "kind": feature.kind, "asset": asset, **numbers}

    def _cond(self, signal: Comparison) -> Json:
        cond: Json = {"op": signal.op, "left": self._operand(signal.left), "right": self._operand(signal.right)}
        if signal.band:
            mode = "relative" if signal.band.relative else "absolute"
            cond |= {"id": self._band_ids[signal], "tolerance": {"value": _plain(signal.band.width), "mode": mode}}
        return cond

    def _operand(self, operand: Operand) -> Json | float:
        assert not isinstance(operand, CalendarField)
        return {"ref": self._feature_ids[operand]} if isinstance(operand, Feature) else _plain(operand)

    def _weights(self, allocation: Allocation) -> dict[str, float]:
        self._weight_count += len(allocation)
        if self._weight_count * _LEAST_BYTES_PER_WEIGHT > limits.DOCUMENT_BYTES:
            raise TooLargeError(_TOO_MANY_BYTES)
        weights = {}
        for name, weight in sorted(allocation, key=lambda held: -held[1]):
            symbol, _, leverage = name.partition("?L=")
            weights[self._asset(symbol, float(leverage or 1))["id"]] = _plain(weight)
        return weights

    def _asset(self, symbol: str, leverage: float) -> dict[str, str]:
        asset = {"id": f"us:{symbol}", "symbol": symbol}
        if symbol in RATES:  # the SDK's feeds serve a rate only as a macro asset
            asset = {"kind": "macro", "id": symbol, "symbol": symbol}
        asset = self._universe.setdefault(asset["id"], asset)
        if leverage == 1:
            return asset
        times = number(leverage)
        synthetic = {"id": f"us:{symbol}_{times}x", "symbol": f"{symbol}{times}X"}
        self._synthetics[synthetic["id"]] = {**synthetic, "underlying": asset, "leverage": _plain(leverage)}
        return self._universe.setdefault(synthetic["id"], synthetic)


def _feature_name(feature: Feature) -> str:
    leverage = "" if feature.leverage is None else f"_{number(feature.leverage)}x"
    delay = f"_delay{feature.delay}" if feature.delay else ""
    return f"{feature.symbol.lower()}{leverage}_{feature.kind}{feature.period or ''}{delay}"


def _plain(value: float) -> float:
    return int(value) if value.is_integer() and abs(value) < 1e15 else value

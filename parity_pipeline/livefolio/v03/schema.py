"""A v0.3 strategy: `v03.json` as users write it, checked and put in the shared terms."""

import re
from functools import lru_cache
from typing import Annotated, Literal, TypeAlias, get_args

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from parity_pipeline.assets import CASH, Allocation, allocation_of, asset_name, parse_asset
from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.documents import Misplaced, decode_json, one_of
from parity_pipeline.io.files import File
from parity_pipeline.livefolio import terms
from parity_pipeline.livefolio.terms import Band, Comparison, Feature, Kind, Operand, Operator

Frequency: TypeAlias = Literal[
    "Daily", "Weekly", "Monthly", "Bi-monthly", "Quarterly", "Every 4 Months", "Semiannually", "Yearly"
]

_KINDS: dict[str, Kind] = {
    "Price": "price",
    "SMA": "sma",
    "EMA": "ema",
    "RSI": "rsi",
    "Return": "return",
    "Volatility": "volatility",
    "Drawdown": "drawdown",
}
_OPERATORS: dict[str, Operator] = {">": "gt", "<": "lt", "=": "eq"}
_UNSUPPORTED = re.compile(r"VIX|VIX3M|T\d+[MY]|Month|Day of (Week|Month|Year)")
_HINTS = {
    "freq": one_of(get_args(Frequency)),
    "comparison": one_of(_OPERATORS),
    "unit": one_of(["%", "bps", "std"]),
    "lookback": terms.PERIOD_HINT,
    "delay": terms.DELAY_HINT,
    "offset": "a whole number of trading days",
    "tolerance": "a number from 0",
    "hold": 'a list of pairs, such as [["SPY", 0.6], ["IEF", 0.4]]',
}

UNSETTLED_DELAY = (
    "an indicator has a `delay`, so `delay_applied` must be true or false: releases of v0.3 differ, and a guess "
    "could pass a wrong port. To find out, save the live strategy's recorded history beside it as v03_history.csv, "
    "or compare that history with `parity targets --engine v03` under each setting"
)


class Rule(Struct, frozen=True, gc=False):
    signals: tuple[Comparison, ...]
    allocation: Allocation


class Strategy(Struct, frozen=True, gc=False):
    frequency: Frequency
    offset: int
    rules: tuple[Rule, ...]
    features: tuple[Feature, ...]
    held: frozenset[str]  # symbols
    has_delay: bool
    delay_applied: bool | None  # None where the file does not say; delays then count

    @property
    def is_unsettled(self) -> bool:
        return self.has_delay and self.delay_applied is None


class _Indicator(Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    type: str
    ticker: str | UnsetType = UNSET
    lookback: terms.Period | UnsetType = UNSET
    leverage: float | UnsetType = UNSET
    delay: terms.Delay | UnsetType = UNSET
    threshold: float | UnsetType = UNSET
    unit: Literal["%", "bps", "std"] | UnsetType = UNSET


class _Signal(Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    indicator1: _Indicator
    comparison: Literal[">", "<", "="]
    indicator2: _Indicator
    tolerance: terms.Width = 0.0


class _Rule(Struct, forbid_unknown_fields=True, gc=False):
    hold: tuple[tuple[str, float], ...]
    when: tuple[_Signal, ...] = ()


class _Document(Struct, forbid_unknown_fields=True, gc=False):
    rules: Annotated[list[_Rule], Meta(min_length=1)]
    freq: Frequency = "Daily"
    offset: Annotated[float, Meta(ge=-limits.PERIOD, le=limits.PERIOD, multiple_of=1)] = 0
    name: str = ""
    delay_applied: bool | UnsetType = UNSET


_DECODER = msgspec.json.Decoder(_Document)


def parse_strategy(file: File, delay_applied: bool | None = None) -> Strategy:
    """`delay_applied`, if given, wins over the file's."""
    document = decode_json(file, _DECODER, _HINTS)
    if delay_applied is None and document.delay_applied is not UNSET:
        delay_applied = document.delay_applied
    rules: list[Rule] = []
    features: dict[Feature, None] = {}
    held: set[str] = set()
    has_delay, signal_count = False, 0
    for index, rule in enumerate(document.rules):
        signals: list[Comparison] = []
        try:
            if bool(rule.when) == (index == len(document.rules) - 1):
                raise Misplaced("when", "every rule but the last needs signals, and the last, the fallback, has none")
            allocation, symbols = _hold(rule.hold)
            for signal in rule.when:
                comparison, read, delayed = _signal(signal, delay_applied is not False, len(signals))
                signals.append(comparison)
                features.update(read)
                has_delay |= delayed
        except Misplaced as fault:
            raise InputError(f"{file.path}: rules[{index}].{fault}") from None
        signal_count += len(signals)
        if signal_count > limits.TREE_NODES:
            raise InputError(f"{file.path}: rules: more signals than the limit of {limits.TREE_NODES:,}")
        held |= symbols
        rules.append(Rule(tuple(signals), allocation))
    return Strategy(
        document.freq, int(document.offset), tuple(rules), tuple(features), frozenset(held), has_delay, delay_applied
    )


@lru_cache(maxsize=16_384)
def _hold(hold: tuple[tuple[str, float], ...]) -> tuple[Allocation, frozenset[str]]:
    weights: dict[str, float] = {}
    symbols = set()
    for index, (text, weight) in enumerate(hold):
        asset = parse_asset(text)
        if asset is None:
            raise Misplaced(f"hold[{index}]", f"{text!r} is not an asset such as SPY or SPY?L=2")
        name = asset_name(*asset)
        if name in weights:
            raise Misplaced(f"hold[{index}]", f"{name} is held twice")
        weights[name] = weight
        symbols.add(asset[0])
    total = sum(weights.values())
    if not abs(total - 1) <= 1e-9:
        raise Misplaced("hold", f"the weights add up to {total:.12g}, not 1; hold the rest as {CASH}")
    return allocation_of(weights), frozenset(symbols - {CASH})


@lru_cache(maxsize=16_384)
def _signal(signal: _Signal, delay_applied: bool, index: int) -> tuple[Comparison, dict[Feature, None], bool]:
    left = _operand(signal.indicator1, delay_applied, f"when[{index}].indicator1")
    right = _operand(signal.indicator2, delay_applied, f"when[{index}].indicator2")
    absolute = isinstance(left, Feature) and left.kind in terms.FRACTIONS
    band = Band(signal.tolerance, relative=not absolute) if signal.tolerance else None
    comparison = Comparison(left, _OPERATORS[signal.comparison], right, band)
    return comparison, dict.fromkeys(comparison.features), bool(signal.indicator1.delay or signal.indicator2.delay)


@lru_cache(maxsize=16_384)
def _operand(indicator: _Indicator, delay_applied: bool, place: str) -> Operand:
    if indicator.type == "Threshold":
        _forbid(indicator, place, "ticker", "lookback", "leverage", "delay")
        if indicator.threshold is UNSET:
            raise Misplaced(place, "missing key `threshold`")
        return indicator.threshold + 0.0  # caches take -0.0 for 0.0, so only one may reach a report
    if indicator.type not in _KINDS:
        problem = "is not supported" if _UNSUPPORTED.fullmatch(indicator.type) else "is unknown"
        raise Misplaced(f"{place}.type", f"{indicator.type!r} {problem}; write {one_of([*_KINDS, 'Threshold'])}")
    _forbid(indicator, place, "threshold", "unit")
    if indicator.ticker is UNSET:
        raise Misplaced(place, "missing key `ticker`")
    if indicator.type == "Price":
        _forbid(indicator, place, "lookback")
    elif indicator.lookback is UNSET:
        raise Misplaced(place, "missing key `lookback`")
    symbol = terms.parse_symbol(indicator.ticker, f"{place}.ticker")
    terms.require_readable(symbol, f"{place}.ticker")
    return Feature(
        _KINDS[indicator.type],
        symbol,
        int(indicator.lookback or 0),
        None if indicator.leverage is UNSET or indicator.leverage == 1 else indicator.leverage,
        delay=int(indicator.delay or 0) if delay_applied else 0,
    )


def _forbid(indicator: _Indicator, place: str, *keys: str) -> None:
    for key in keys:
        if getattr(indicator, key) is not UNSET:
            raise Misplaced(f"{place}.{key}", f"a {indicator.type} has no `{key}`")

"""The parts of a `v03.json` as users write them, and what each means in the shared terms."""

from functools import lru_cache
from typing import Literal, TypeAlias, get_args

from msgspec import UNSET, Struct, UnsetType

from parity_pipeline.assets import CASH, Allocation, allocation_of, asset_name, parse_asset
from parity_pipeline.io.documents import Misplaced, one_of
from parity_pipeline.livefolio import terms
from parity_pipeline.livefolio.terms import Band, CalendarField, Comparison, Feature, Kind, Operand, Operator

Sign: TypeAlias = Literal[">", "<", "="]
Unit: TypeAlias = Literal["%", "$", "bps", "std"]
Hold: TypeAlias = tuple[tuple[str, float], ...]

KINDS: dict[str, Kind] = {
    "Price": "price",
    "SMA": "sma",
    "EMA": "ema",
    "RSI": "rsi",
    "Return": "return",
    "Volatility": "volatility",
    "Drawdown": "drawdown",
}
MACRO_SERIES = {"VIX": "^VIX", "VIX3M": "^VIX3M", "T3M": "DGS3MO", "T6M": "DGS6MO"} | {
    f"T{years}Y": f"DGS{years}" for years in (1, 2, 3, 5, 7, 10, 20, 30)
}
CALENDAR_TYPES: dict[str, CalendarField] = {name: CalendarField(name) for name in get_args(terms.CalendarName)}
ONLY_THE_LAST_HAS_NO_SIGNALS = "every rule but the last needs signals, and the last, the fallback, has none"

_OPERATORS: dict[Sign, Operator] = {">": "gt", "<": "lt", "=": "eq"}
_WITH_ABSOLUTE_BAND = frozenset({"Return", "Volatility", "Drawdown", *MACRO_SERIES})


class IndicatorEntry(Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    type: str
    ticker: str | UnsetType = UNSET
    lookback: terms.Period | UnsetType = UNSET
    leverage: float | UnsetType = UNSET
    delay: terms.Delay | UnsetType = UNSET
    threshold: float | UnsetType = UNSET
    unit: Unit | UnsetType = UNSET


class SignalEntry(Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    indicator1: IndicatorEntry
    comparison: Sign
    indicator2: IndicatorEntry
    tolerance: terms.Width = 0.0


class RuleEntry(Struct, forbid_unknown_fields=True, gc=False):
    hold: Hold
    when: tuple[SignalEntry, ...] = ()


@lru_cache(maxsize=16_384)
def read_hold(hold: Hold, place: str, *, is_list: bool = True) -> tuple[Allocation, frozenset[str]]:
    """The target, and the symbols that it names."""
    weights: dict[str, float] = {}
    symbols = set()
    for index, (text, weight) in enumerate(hold):
        entry = f"{place}[{index}]" if is_list else place
        asset = parse_asset(text)
        if asset is None:
            raise Misplaced(entry, f"{text!r} is not an asset such as SPY or SPY?L=2")
        name = asset_name(*asset)
        if name in weights:
            raise Misplaced(entry, f"{name} is held twice")
        weights[name] = weight
        symbols.add(asset[0])
    total = sum(weights.values())
    if not abs(total - 1) <= 1e-9:
        raise Misplaced(place, f"the weights add up to {total:.12g}, not 1; hold the rest as {CASH}")
    return allocation_of(weights), frozenset(symbols - {CASH})


@lru_cache(maxsize=16_384)
def read_signal(signal: SignalEntry, delay_applied: bool, index: int) -> tuple[Comparison, dict[Feature, None], bool]:
    """The comparison, the features that it reads, and whether it states a delay."""
    left = read_operand(signal.indicator1, delay_applied, f"when[{index}].indicator1")
    right = read_operand(signal.indicator2, delay_applied, f"when[{index}].indicator2")
    is_relative = signal.indicator1.type not in _WITH_ABSOLUTE_BAND
    band = Band(signal.tolerance, relative=is_relative) if signal.tolerance else None
    comparison = Comparison(left, _OPERATORS[signal.comparison], right, band)
    return comparison, dict.fromkeys(comparison.features), bool(signal.indicator1.delay or signal.indicator2.delay)


@lru_cache(maxsize=16_384)
def read_operand(indicator: IndicatorEntry, delay_applied: bool, place: str) -> Operand:
    delay = int(indicator.delay or 0) if delay_applied else 0
    if indicator.type in KINDS:
        return _feature(indicator, delay, place)
    if indicator.type == "Threshold":
        _forbid(indicator, place, "ticker", "lookback", "leverage", "delay")
        if indicator.threshold is UNSET:
            raise Misplaced(place, "missing key `threshold`")
        return indicator.threshold + 0.0  # caches take -0.0 for 0.0, so only one may reach a report
    if indicator.type not in MACRO_SERIES and indicator.type not in CALENDAR_TYPES:
        known = one_of([*KINDS, "Threshold", *MACRO_SERIES, *CALENDAR_TYPES])
        raise Misplaced(f"{place}.type", f"{indicator.type!r} is unknown; write {known}")
    _forbid(indicator, place, "ticker", "lookback", "leverage", "threshold", "unit")
    if indicator.type in MACRO_SERIES:
        return Feature("price", MACRO_SERIES[indicator.type], delay=delay)
    if delay:
        problem = "what v0.3 makes of a delay on a calendar type is not established; it needs `delay_applied` false"
        raise Misplaced(f"{place}.delay", problem)
    return CALENDAR_TYPES[indicator.type]


def _feature(indicator: IndicatorEntry, delay: int, place: str) -> Feature:
    _forbid(indicator, place, "threshold", "unit")
    if indicator.ticker is UNSET:
        raise Misplaced(place, "missing key `ticker`")
    if indicator.type == "Price":
        _forbid(indicator, place, "lookback")
    elif indicator.lookback is UNSET:
        raise Misplaced(place, "missing key `lookback`")
    symbol = terms.parse_symbol(indicator.ticker, f"{place}.ticker")
    terms.require_readable(symbol, f"{place}.ticker")
    kind = KINDS[indicator.type]
    leverage = None if indicator.leverage is UNSET or indicator.leverage == 1 else indicator.leverage
    if symbol in terms.RATES:  # v0.3 ignores leverage on a rate, and takes its return as a difference
        kind, leverage = "return_abs" if kind == "return" else kind, None
    return Feature(kind, symbol, period=int(indicator.lookback or 0), leverage=leverage, delay=delay)


def _forbid(indicator: IndicatorEntry, place: str, *keys: str) -> None:
    for key in keys:
        if getattr(indicator, key) is not UNSET:
            raise Misplaced(f"{place}.{key}", f"a {indicator.type} has no `{key}`")

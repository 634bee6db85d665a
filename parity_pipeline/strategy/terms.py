"""The words that both versions share: features, comparisons and allocations. No decisions."""

import re
from functools import lru_cache
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

from parity_pipeline import limits
from parity_pipeline.documents import Misplaced

Kind: TypeAlias = Literal["price", "sma", "ema", "rsi", "return", "return_abs", "volatility", "drawdown"]
Operator: TypeAlias = Literal["gt", "lt", "gte", "lte", "eq"]
Side: TypeAlias = Literal["v03", "v04"]

# (asset, weight) in the assets' order, without cash or zeros. Empty is all cash.
Allocation: TypeAlias = tuple[tuple[str, float], ...]

# JSON has one kind of number, so 200.0 is as good a period as 200.
Period: TypeAlias = Annotated[float, Meta(ge=1, le=limits.PERIOD, multiple_of=1)]
Delay: TypeAlias = Annotated[float, Meta(ge=0, le=limits.PERIOD, multiple_of=1)]
Width: TypeAlias = Annotated[float, Meta(ge=0)]
PERIOD_HINT = f"a whole number from 1 to {limits.PERIOD:,}"
DELAY_HINT = f"a whole number from 0 to {limits.PERIOD:,}"

CASH = "CASHX"
VERSIONS: dict[Side, str] = {"v03": "v0.3", "v04": "v0.4"}
SIGNS: dict[Operator, str] = {"gt": ">", "lt": "<", "gte": ">=", "lte": "<=", "eq": "="}
MIRRORED: dict[Operator, Operator] = {"gt": "lt", "lt": "gt", "gte": "lte", "lte": "gte", "eq": "eq"}
NEGATED: dict[Operator, Operator] = {"gt": "lte", "lt": "gte", "gte": "lt", "lte": "gt"}
FRACTIONS = frozenset({"return", "volatility", "drawdown"})
LEVELS = frozenset({"price", "sma", "ema", "return_abs"})  # measured in the price's own unit

_TITLES = {"sma": "SMA", "ema": "EMA", "rsi": "RSI", "return_abs": "AbsReturn"}
_INTEREST_RATE = re.compile(r"DTB[36]|DFF|DGS\d.*")
# The first character rules out what a spreadsheet would run as a formula.
_SYMBOL = re.compile(r"[\w^$.]([\w^$.=:/&+\- ]{0,62}[\w^$.+])?")


class Feature(Struct, frozen=True, cache_hash=True, gc=False):
    """An indicator on one symbol's closes, read `delay` bars back. `leverage` is None for the plain closes."""

    kind: Kind
    symbol: str
    period: int = 0
    leverage: float | None = None
    expense: float = 0.0
    delay: int = 0

    @property
    def undelayed(self) -> "Feature":
        return Feature(self.kind, self.symbol, self.period, self.leverage, self.expense) if self.delay else self

    @property
    def warmup(self) -> int:
        """The index of the first bar on which it has a value."""
        return self.period - (self.kind in ("sma", "ema", "drawdown")) + self.delay

    @property
    def series(self) -> str:
        name = self.symbol if self.leverage is None else f"{self.symbol}?L={number(self.leverage)}"
        return f"{name} less {number(self.expense)} a year" if self.expense else name

    def __str__(self) -> str:
        title = f"{_TITLES.get(self.kind, self.kind.title())}{self.period or ''}({self.series})"
        return f"{title} with delay {self.delay}" if self.delay else title


Operand: TypeAlias = Feature | float


class Band(Struct, frozen=True, gc=False):
    width: float
    relative: bool

    def __str__(self) -> str:
        return f"a {number(self.width)}% band" if self.relative else f"an absolute band of {number(self.width)}"


class Comparison(Struct, frozen=True, cache_hash=True, gc=False):
    left: Operand
    op: Operator
    right: Operand
    band: Band | None = None

    @property
    def features(self) -> list[Feature]:
        return [operand for operand in (self.left, self.right) if isinstance(operand, Feature)]

    @property
    def remembers(self) -> bool:
        return self.band is not None and self.op != "eq"

    def __str__(self) -> str:
        plain = f"{describe_operand(self.left)} {SIGNS[self.op]} {describe_operand(self.right)}"
        return f"{plain} within {self.band}" if self.band else plain


def number(value: float) -> str:
    """The shortest text that reads back as the same double: 2, 1.5, -1."""
    return repr(float(value) + 0.0).removesuffix(".0")


def describe_operand(operand: Operand) -> str:
    return str(operand) if isinstance(operand, Feature) else number(operand)


@lru_cache(maxsize=4096)
def describe_allocation(allocation: Allocation) -> str:
    parts = [f"{weight * 100:.10g}% {asset}" for asset, weight in sorted(allocation, key=lambda held: -held[1])]
    return ", ".join(parts) or "all cash"


def asset_name(symbol: str, leverage: float) -> str:
    return symbol if leverage == 1 or symbol == CASH else f"{symbol}?L={number(leverage)}"


def symbol_of(asset: str) -> str:
    return asset.partition("?")[0]


def allocation_of(weights: dict[str, float]) -> Allocation:
    return tuple(sorted([held for held in weights.items() if held[1] and held[0] != CASH]))


@lru_cache(maxsize=4096)
def is_symbol(text: str) -> bool:
    return _SYMBOL.fullmatch(text) is not None


def parse_symbol(text: str, place: str) -> str:
    if not is_symbol(text):
        raise Misplaced(place, f"{text!r} is not a symbol such as SPY, BRK-B or ^VIX")
    return text.upper()


@lru_cache(maxsize=4096)
def parse_asset(text: str) -> tuple[str, float] | None:
    """`SPY?L=2` as its symbol and leverage, or None if it is no asset."""
    symbol, mark, leverage = text.upper().partition("?L=")
    if not is_symbol(symbol) or (mark and not re.fullmatch(r"[+-]?(\d{1,9}\.?\d*|\.\d+)(E-\d+)?", leverage)):
        return None
    return symbol, float(leverage) if mark else 1.0


def is_interest_rate(symbol: str) -> bool:
    return _INTEREST_RATE.fullmatch(symbol) is not None


def require_readable(symbol: str, place: str) -> None:
    if symbol == CASH or is_interest_rate(symbol):
        raise Misplaced(place, f"indicators on cash or an interest rate ({symbol}) are not supported")

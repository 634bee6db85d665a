"""The words that both versions share: features and comparisons. No decisions."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

from parity_pipeline.assets import CASH, is_symbol, number
from parity_pipeline.io import limits
from parity_pipeline.io.documents import Misplaced

Kind: TypeAlias = Literal["price", "sma", "ema", "rsi", "return", "return_abs", "volatility", "drawdown"]
Operator: TypeAlias = Literal["gt", "lt", "gte", "lte", "eq"]
CalendarName: TypeAlias = Literal["Month", "Day of Week", "Day of Month", "Day of Year"]

# JSON has one kind of number, so 200.0 is as good a period as 200.
Period: TypeAlias = Annotated[float, Meta(ge=1, le=limits.PERIOD, multiple_of=1)]
Delay: TypeAlias = Annotated[float, Meta(ge=0, le=limits.PERIOD, multiple_of=1)]
Width: TypeAlias = Annotated[float, Meta(ge=0)]
PERIOD_HINT = f"a whole number from 1 to {limits.PERIOD:,}"
DELAY_HINT = f"a whole number from 0 to {limits.PERIOD:,}"

SIGNS: dict[Operator, str] = {"gt": ">", "lt": "<", "gte": ">=", "lte": "<=", "eq": "="}
MIRRORED: dict[Operator, Operator] = {"gt": "lt", "lt": "gt", "gte": "lte", "lte": "gte", "eq": "eq"}
NEGATED: dict[Operator, Operator] = {"gt": "lte", "lt": "gte", "gte": "lt", "lte": "gt"}
FRACTIONS = frozenset({"return", "volatility", "drawdown"})
LEVELS = frozenset({"price", "sma", "ema", "return_abs"})  # measured in the price's own unit
# The interest rates that livefolio knows. They are in percent, and may be 0 or below.
RATES = frozenset({"DTB3", "DTB6", "DFF", "DGS3MO", "DGS6MO"} | {f"DGS{n}" for n in (1, 2, 3, 5, 7, 10, 20, 30)})

_TITLES = {"sma": "SMA", "ema": "EMA", "rsi": "RSI", "return_abs": "AbsReturn"}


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
    def divides(self) -> bool:
        """Whether it divides by its symbol's closes, which must then be above 0."""
        return self.kind in FRACTIONS or self.leverage is not None

    @property
    def series(self) -> str:
        name = self.symbol if self.leverage is None else f"{self.symbol}?L={number(self.leverage)}"
        return f"{name} less {number(self.expense)} a year" if self.expense else name

    def __str__(self) -> str:
        title = f"{_TITLES.get(self.kind, self.kind.title())}{self.period or ''}({self.series})"
        return f"{title} with delay {self.delay}" if self.delay else title


class CalendarField(Struct, frozen=True, gc=False):
    """A number that v0.3 reads from the date. It needs no prices, and v0.4 has nothing like it."""

    name: CalendarName

    def __str__(self) -> str:
        return self.name


Operand: TypeAlias = Feature | CalendarField | float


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
    def calendar_fields(self) -> list[CalendarField]:
        return [operand for operand in (self.left, self.right) if isinstance(operand, CalendarField)]

    @property
    def remembers(self) -> bool:
        return self.band is not None and self.op != "eq"

    def __str__(self) -> str:
        plain = f"{describe_operand(self.left)} {SIGNS[self.op]} {describe_operand(self.right)}"
        return f"{plain} within {self.band}" if self.band else plain


def describe_operand(operand: Operand) -> str:
    return str(operand) if isinstance(operand, Feature | CalendarField) else number(operand)


def parse_symbol(text: str, place: str) -> str:
    if not is_symbol(text):
        raise Misplaced(place, f"{text!r} is not a symbol such as SPY, BRK-B or ^VIX")
    return text.upper()


def require_readable(symbol: str, place: str) -> None:
    if symbol == CASH:
        raise Misplaced(place, f"what an indicator on cash ({CASH}) gives is not established, so it is refused")

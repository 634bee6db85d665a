"""A `v04.json` as users write it."""

from typing import Literal, TypeAlias, get_args

import msgspec
from msgspec import UNSET, Struct, UnsetType, field

from parity_pipeline.io.documents import decode_json, one_of
from parity_pipeline.io.files import File
from parity_pipeline.livefolio import terms
from parity_pipeline.livefolio.terms import Operator

Frequency: TypeAlias = Literal["Daily", "Weekly", "Monthly", "Quarterly", "Yearly"]
_Kind: TypeAlias = Literal["price", "sma", "ema", "rsi", "return", "volatility", "drawdown"]

_HINTS = {
    "frequency": one_of(get_args(Frequency)),
    "cond.op": one_of(get_args(Operator)),
    "op": one_of(["if", "allocate"]),
    "tolerance.mode": one_of(["absolute", "relative"]),
    "tolerance.value": "a number from 0",
    "mode": one_of(["pct", "abs"]),
    "period": terms.PERIOD_HINT,
    "delay": terms.DELAY_HINT,
    "weights[...]": "each weight as a number, such as 0.6",
}


class AssetEntry(Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    id: str
    symbol: str
    exchange: str | UnsetType = UNSET
    kind: Literal["equity", "macro"] | UnsetType = UNSET


class SyntheticEntry(Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    id: str
    symbol: str
    underlying: AssetEntry
    leverage: float
    expense: float = 0.0
    trade_as: AssetEntry | UnsetType = field(name="tradeAs", default=UNSET)


class FeatureEntry(Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    id: str
    kind: _Kind
    asset: AssetEntry
    period: terms.Period | UnsetType = UNSET
    delay: terms.Delay = 0
    mode: Literal["pct", "abs"] | UnsetType = UNSET


class RefEntry(Struct, forbid_unknown_fields=True, gc=False):
    ref: str


class _Tolerance(Struct, forbid_unknown_fields=True, gc=False):
    value: terms.Width
    mode: Literal["absolute", "relative"]


class CondEntry(Struct, forbid_unknown_fields=True, gc=False):
    op: Operator
    left: float | RefEntry
    right: float | RefEntry
    id: str | UnsetType = UNSET
    tolerance: _Tolerance | UnsetType = UNSET


class AllocateEntry(Struct, tag="allocate", tag_field="op", forbid_unknown_fields=True, gc=False):
    weights: dict[str, float]


class IfEntry(Struct, tag="if", tag_field="op", forbid_unknown_fields=True, gc=False):
    cond: CondEntry
    then: "IfEntry | AllocateEntry"
    otherwise: "IfEntry | AllocateEntry" = field(name="else")


class _Rebalance(Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    frequency: Frequency


class Document(Struct, forbid_unknown_fields=True, gc=False):
    kind: Literal["tactical/v1", "tactical/v0"]
    universe: tuple[AssetEntry, ...]
    features: tuple[FeatureEntry, ...]
    rules: IfEntry | AllocateEntry
    synthetics: tuple[SyntheticEntry, ...] = ()
    rebalance: _Rebalance = _Rebalance("Daily")


_DECODER = msgspec.json.Decoder(Document)


def decode_document(file: File) -> Document:
    return decode_json(file, _DECODER, _HINTS)

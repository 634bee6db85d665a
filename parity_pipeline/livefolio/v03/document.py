"""A `v03.json` in either of its forms: with a list of rules, or with the five lists of v0.3's storage."""

from typing import Annotated, Literal, TypeAlias, get_args

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from parity_pipeline.io import limits
from parity_pipeline.io.documents import decode_json, one_of
from parity_pipeline.io.files import File
from parity_pipeline.livefolio import terms
from parity_pipeline.livefolio.v03.entries import RuleEntry, Sign, Unit

Frequency: TypeAlias = Literal[
    "Daily", "Weekly", "Monthly", "Bi-monthly", "Quarterly", "Every 4 Months", "Semiannually", "Yearly"
]
Id: TypeAlias = int | str

HINTS = {
    "freq": one_of(get_args(Frequency)),
    "comparison": one_of(get_args(Sign)),
    "unit": one_of(get_args(Unit)),
    "lookback": terms.PERIOD_HINT,
    "delay": terms.DELAY_HINT,
    "offset": "a whole number of trading days",
    "tolerance": "a number from 0",
    "hold": 'a list of pairs, such as [["SPY", 0.6], ["IEF", 0.4]]',
    "holdings": 'each asset with its weight, such as {"SPY": 0.6, "IEF": 0.4}',
}


class StoredRule(Struct, forbid_unknown_fields=True, rename="camel", gc=False):
    allocation_id: Id
    signal_ids: tuple[Id, ...] = ()


class StoredEntry(Struct, forbid_unknown_fields=True, rename="camel", gc=False):
    id: Id


class StoredSignal(StoredEntry):
    indicator_id1: Id
    indicator_id2: Id
    comparison: Sign
    tolerance: terms.Width = 0.0


class StoredIndicator(StoredEntry):
    """Which values count, and so which are checked, depends on the type."""

    type: str
    ticker_id: Id | None = None
    lookback: float | None = 0
    delay: float | None = 0
    unit: str | None = None
    threshold: float | None = None


class StoredTicker(StoredEntry):
    symbol: str
    leverage: float = 1.0


class StoredAllocation(StoredEntry):
    holdings: dict[str, float]


class StoredRules(Struct, forbid_unknown_fields=True, gc=False):
    definition: Annotated[list[StoredRule], Meta(min_length=1)]
    allocations: list[StoredAllocation]
    signals: list[StoredSignal] = []
    indicators: list[StoredIndicator] = []
    tickers: list[StoredTicker] = []


class Document(Struct, forbid_unknown_fields=True, gc=False):
    rules: Annotated[list[RuleEntry], Meta(min_length=1)] | StoredRules
    freq: Frequency = "Daily"
    offset: Annotated[float, Meta(ge=-limits.PERIOD, le=limits.PERIOD, multiple_of=1)] = 0
    name: str = ""
    delay_applied: bool | UnsetType = UNSET
    id: Id | UnsetType = UNSET  # only in the stored form


_DECODER = msgspec.json.Decoder(Document)


def decode_document(file: File) -> Document:
    return decode_json(file, _DECODER, HINTS)

"""What a column's name tells: a close of either kind, another field of a bar, or a symbol."""

import re
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from parity_pipeline.errors import InputError
from parity_pipeline.io.tables.header import DATE_NAMES, Column, key_of
from parity_pipeline.settings import CloseKind

# Each list is best first.
_ADJUSTED = (
    *("adjclose", "adjustedclose", "closeadj", "closeadjusted", "adjcloseprice", "adjustedcloseprice"),
    *("adjustedclosingprice", "adjprice", "adjustedprice", "priceadj", "adjprc", "adjusted"),
)
_RAW = ("unadjustedclose", "unadjclose", "closeunadj", "closeunadjusted", "rawclose", "closeraw", "uclose")
_PLAIN = (
    *("close", "closelast", "closeprice", "closingprice", "priceclose", "closing", "closevalue", "closeusd"),
    *("pxlast", "pxclose", "dlyclose", "dlyprc", "prccd", "lastprice", "price", "priceusd", "settlementprice"),
    *("schlusskurs", "schluss", "zuletzt", "kurs", "clôture", "cloture", "dernier", "cierre", "último", "ultimo"),
    *("fechamento", "chiusura", "slotkoers", "zamkniecie", "收盘", "收盘价", "收盤價", "終値", "종가"),
)
# These are tickers or ordinary words too.
_DOUBTFUL = ("last", "settle", "prc", "px", "nav", "c", "mid", "value", "level", "rate", "yield")
_RETURNS = re.compile(r"(daily|log|simple|total|excess|pct|adj)?(returns?|retx?|rets)|(pct|percent)change|changepct")
_OTHER_FIELDS = re.compile(
    r"(adj|adjusted|px|dly|prev|previous)?(open|high|low|volume|vol|bid|ask)(price|adj|lo|hi)?|(prev|previous|pre)close"
    r"|[ohlvn]|vw|vwap|wap|average|barcount|trades|transactions|turnover|amount|change|chg|openint(erest)?|marketcap"
    r"|dividends?|divcash|(stock)?splits?|capitalgains|shrout|cfac(pr|shr)|permno|permco|gvkey|cusip|isin|currency"
    r"|unnamed\d+|year|month|weekday|\w{4,}(start|end|time|date)"
)
WORD_BREAK = "[ ._:]"
# With one of these words, a price is not the close.
_QUALIFIERS = frozenset(
    {"prev", "previous", "pre", "next", "log", "norm", "normalized", "scaled", "avg", "mean", "diff", "pct", "lag"}
    | {"sma", "ema", "ma", "min", "max", "target", "strike", "predicted", "forecast"}
)
_TICKER = re.compile(r"[A-Z0-9^$.][A-Z0-9^.=/:&_-]{0,15}")

# Patterns for a column's key, best first. An identifier serves only where nothing else gives a symbol.
LIKELY_SYMBOL_COLUMNS = (
    r"\w*(symbol|ticker)|ric|tic|sym",
    r"instrument|(ts|stock)?code|stock|security|pair|underlying",
)
ID_COLUMNS = (r"\w*name|company|coin", r"\w*(code|id)|permno|gvkey|isin|cusip")


class Close(Struct, frozen=True):
    column: Column
    has_other_kind: bool = False


@lru_cache(maxsize=4096)
def field_key(name: str) -> str:
    """Without the numbering of `4. close`."""
    return key_of(re.sub(r"^\d+[a-z]?\. ", "", name))


def words_of(name: str) -> set[str]:
    return set(re.split(WORD_BREAK, name.lower()))


def qualifies(word: str) -> bool:
    """`bid` or `prev`, beside `close`."""
    return word.lower() in _QUALIFIERS or (is_field(word) and not is_close(word))


def is_described_close(name: str) -> bool:
    """`daily_close` or `Share Price`, but not `Prev Close`."""
    words = words_of(name)
    return bool(words & {"close", "price"}) and not any(map(qualifies, words))


def is_close(name: str) -> bool:
    return is_sure_close(name) or field_key(name) in _DOUBTFUL


def is_sure_close(name: str) -> bool:
    return field_key(name) in (*_ADJUSTED, *_RAW, *_PLAIN)


def is_return(name: str) -> bool:
    return _RETURNS.fullmatch(field_key(name)) is not None


def is_field(name: str) -> bool:
    key = field_key(name)
    return is_close(name) or is_return(name) or key in DATE_NAMES or _OTHER_FIELDS.fullmatch(key) is not None


def names_a_field(name: str) -> bool:
    """`Volume` or `SPY_return`, but not LOW or BRK.C, which are tickers."""
    words = [name, *re.split(WORD_BREAK, name)]
    return any(is_field(word) and len(word) > (4 if word.isupper() else 3) for word in words)


def looks_like_ticker(text: str) -> bool:
    return _TICKER.fullmatch(text) is not None


def choose_close(columns: Sequence[Column], kind: CloseKind, place: str) -> Close:
    """A plain close is raw beside an adjusted one, and adjusted beside a raw one. Alone, it serves as either."""
    adjusted, raw = _best(columns, _ADJUSTED, place), _best(columns, _RAW, place)
    # Beside a close of a stated kind, a `value` is more likely the value traded.
    plain = _best(columns, _PLAIN, place) or _best(columns, ("prc", "c") if adjusted or raw else _DOUBTFUL, place)
    described = [column for column in columns if is_described_close(column.name)]
    if not (adjusted or raw or plain) and len(described) == 1:
        words = words_of(described[0].name)
        adjusted = described[0] if words & {"adj", "adjusted"} else None
        raw = described[0] if words & {"unadj", "unadjusted", "raw"} else None
        plain = None if adjusted or raw else described[0]
    by_kind = {"adjusted": adjusted or plain, "raw": (plain or raw) if adjusted else (raw or plain)}
    if chosen := by_kind[kind]:
        return Close(chosen, has_other_kind=None not in by_kind.values() and len(set(by_kind.values())) == 2)
    if other := adjusted or raw:
        held = "adjusted" if adjusted else "raw"
        raise InputError(f"{place}: has only {held} closes ({other.name!r}), and `closes` asks for {kind} ones")
    raise no_close(columns, place)


def no_close(columns: Sequence[Column], place: str) -> InputError:
    for column in columns:
        if any(map(is_return, [column.name, *words_of(column.name)])):
            return InputError(f"{place}: the column {column.name!r} holds returns, and no column holds a close")
    names = ", ".join(column.name for column in columns[:12])
    return InputError(f"{place}: no column holds a close (Close, Adj Close, Price); its columns are {names}")


def _best(columns: Sequence[Column], keys: Sequence[str], place: str) -> Column | None:
    found = [column for column in columns if field_key(column.name) in keys]
    best = min(found, key=lambda column: keys.index(field_key(column.name)), default=None)
    if best and (count := sum(field_key(column.name) == field_key(best.name) for column in found)) > 1:
        raise InputError(f"{place}: {count} columns are named {best.name!r}; keep one")
    return best

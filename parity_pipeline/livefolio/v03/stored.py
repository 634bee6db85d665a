"""v0.3's stored form: following its ids, in a strategy and in a live history."""

import codecs
from collections.abc import Sequence
from datetime import date
from typing import Any, Generic, TypeAlias, TypeVar

import msgspec
from msgspec import UNSET, Raw

from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.documents import Misplaced
from parity_pipeline.io.files import File
from parity_pipeline.livefolio import terms
from parity_pipeline.livefolio.v03 import entries
from parity_pipeline.livefolio.v03.document import HINTS, Id, StoredEntry, StoredRules, decode_document
from parity_pipeline.livefolio.v03.entries import Hold, IndicatorEntry, RuleEntry, SignalEntry

Entry = TypeVar("Entry", bound=StoredEntry)

_MOST_HOLDINGS = limits.DOCUMENT_BYTES // 8  # all that a list of rules has room for
_Cell: TypeAlias = Id | float | None  # wider than an id, so that a fault in one is named
_HISTORY_DECODER = msgspec.json.Decoder(dict[str, _Cell | dict[str, _Cell]])


def follow_ids(stored: StoredRules, *, delay_applied: bool) -> list[RuleEntry]:
    """The list of rules that `stored` means. Each part is checked here, where its place in the file is known."""
    if sum(len(rule.signal_ids) for rule in stored.definition) > limits.TREE_NODES:
        raise Misplaced("rules.definition", f"more signals than the limit of {limits.TREE_NODES:,}")
    lists, rules, holdings = _Lists(stored), [], 0
    for index, rule in enumerate(stored.definition):
        place = f"rules.definition[{index}]"
        if bool(rule.signal_ids) == (index == len(stored.definition) - 1):
            raise Misplaced(f"{place}.signalIds", entries.ONLY_THE_LAST_HAS_NO_SIGNALS)
        hold = lists.hold(rule.allocation_id, f"{place}.allocationId")
        holdings += len(hold)
        if holdings > _MOST_HOLDINGS:
            raise Misplaced("rules.definition", f"more holdings than the limit of {_MOST_HOLDINGS:,}")
        signals = [
            lists.signal(signal_id, f"{place}.signalIds[{number}]", delay_applied=delay_applied)
            for number, signal_id in enumerate(rule.signal_ids)
        ]
        rules.append(RuleEntry(hold, tuple(signals)))
    return rules


def expand_history(history: File, strategy: File) -> File:
    """A live history of allocation ids as a JSON recording. A file in any other form comes back as it is."""
    try:
        found = _HISTORY_DECODER.decode(history.data.removeprefix(codecs.BOM_UTF8))
    except (msgspec.DecodeError, UnicodeDecodeError):
        return history
    nested = {key: value for key, value in found.items() if isinstance(value, dict)}
    if not found or 0 < len(nested) < len(found):
        return history
    document = decode_document(strategy)
    is_keyed_by_strategy = str(document.id) in nested or all(key.isdecimal() for key in nested)
    if not (is_keyed_by_strategy if nested else any(map(_is_date, found))):
        return history
    if not isinstance(document.rules, StoredRules):
        raise InputError(f"{history.path}: lists allocation ids, so {strategy.path} must be in v0.3's stored form")
    if nested and str(document.id) not in nested:
        wanted = "has no `id`" if document.id is UNSET else f"has the id {document.id!r}"
        raise InputError(f"{history.path}: holds no history of {strategy.path}, which {wanted}")
    ids: dict[str, Any] = nested[str(document.id)] if nested else found
    try:
        return File(history.path, _recording(ids, _Lists(document.rules), f"{document.id}." if nested else ""))
    except Misplaced as fault:
        at_fault = strategy if str(fault).startswith("rules.") else history
        raise InputError(f"{at_fault.path}: {fault}") from None


def _recording(ids: dict[str, Id], lists: "_Lists", prefix: str) -> bytes:
    weights: dict[Id, bytes] = {}
    recording, size = [], 0
    for day, allocation_id in ids.items():
        if not _is_date(day):
            raise Misplaced(f"{prefix}{day!r}", "not a date such as 2020-06-01")
        if allocation_id not in weights:
            weights[allocation_id] = msgspec.json.encode(dict(lists.hold(allocation_id, prefix + day)))
        size += len(weights[allocation_id])
        if size > limits.TABLE_BYTES:
            raise Misplaced(
                prefix + day, f"the targets so far are past the limit of {limits.TABLE_BYTES // 2**20:,} MB"
            )
        recording.append({"date": day, "weights": Raw(weights[allocation_id])})
    return msgspec.json.encode(recording)


def _is_date(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


class _ById(Generic[Entry]):
    def __init__(self, listed: Sequence[Entry], name: str) -> None:
        self._name = name
        self._entries: dict[str, tuple[Entry, str]] = {}
        for index, entry in enumerate(listed):
            if earlier := self._entries.get(str(entry.id)):
                raise Misplaced(f"{name}[{index}].id", f"{entry.id!r} is the id of {earlier[1]} too")
            self._entries[str(entry.id)] = entry, f"{name}[{index}]"

    def find(self, wanted: Id, used_at: str) -> tuple[Entry, str]:
        """The entry and its place."""
        if str(wanted) not in self._entries:
            raise Misplaced(used_at, f"{wanted!r} is not the id of any entry in the strategy's `{self._name}`")
        return self._entries[str(wanted)]


class _Lists:
    def __init__(self, stored: StoredRules) -> None:
        self._signals = _ById(stored.signals, "rules.signals")
        self._indicators = _ById(stored.indicators, "rules.indicators")
        self._tickers = _ById(stored.tickers, "rules.tickers")
        self._allocations = _ById(stored.allocations, "rules.allocations")

    def hold(self, allocation_id: Id, used_at: str) -> Hold:
        allocation, place = self._allocations.find(allocation_id, used_at)
        hold = tuple(allocation.holdings.items())
        entries.read_hold(hold, f"{place}.holdings", is_list=False)
        return hold

    def signal(self, signal_id: Id, used_at: str, *, delay_applied: bool) -> SignalEntry:
        signal, place = self._signals.find(signal_id, used_at)
        return SignalEntry(
            indicator1=self._indicator(signal.indicator_id1, f"{place}.indicatorId1", delay_applied),
            comparison=signal.comparison,
            indicator2=self._indicator(signal.indicator_id2, f"{place}.indicatorId2", delay_applied),
            tolerance=signal.tolerance,
        )

    def _indicator(self, indicator_id: Id, used_at: str, delay_applied: bool) -> IndicatorEntry:
        stored, place = self._indicators.find(indicator_id, used_at)
        used: dict[str, Any] = {"delay": stored.delay}
        if stored.type == "Threshold":
            used = {"threshold": stored.threshold, "unit": stored.unit}
        elif stored.ticker_id is not None:
            ticker, ticker_place = self._tickers.find(stored.ticker_id, f"{place}.tickerId")
            if stored.type in entries.KINDS:
                symbol = terms.parse_symbol(ticker.symbol, f"{ticker_place}.symbol")
                terms.require_readable(symbol, f"{ticker_place}.symbol")
                lookback = None if stored.type == "Price" else stored.lookback
                used |= {"ticker": symbol, "leverage": ticker.leverage, "lookback": lookback}
            elif ticker.leverage != 1 and stored.type in (*entries.MACRO_SERIES, *entries.CALENDAR_TYPES):
                raise Misplaced(f"{place}.tickerId", f"a {stored.type} cannot have a leveraged ticker ({ticker_place})")
        elif stored.type in entries.KINDS:
            raise Misplaced(f"{place}.tickerId", f"a {stored.type} needs the id of a ticker")
        given = {key: value for key, value in used.items() if value is not None}
        try:
            indicator = msgspec.convert({"type": stored.type, **given}, IndicatorEntry)
        except msgspec.ValidationError as error:
            key = next(key for key in ("lookback", "delay", "unit") if f"`$.{key}`" in str(error))
            raise Misplaced(f"{place}.{key}", f"write {HINTS[key]}") from None
        entries.read_operand(indicator, delay_applied, place)
        return indicator

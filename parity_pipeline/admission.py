"""The market and the range on which a pair is checked, and whether the prices are fit for it."""

from collections.abc import Mapping
from datetime import date, timedelta
from functools import lru_cache

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from parity_pipeline import sample
from parity_pipeline.calendars import Calendar, Dates, Timeline
from parity_pipeline.engines.market import DateRange, Market, OtherCloses
from parity_pipeline.engines.program import ProgramEngine
from parity_pipeline.engines.recording.engine import RecordingEngine
from parity_pipeline.engines.recording.placing import effective_positions, has_daily_rows
from parity_pipeline.errors import InputError
from parity_pipeline.pairs.pair import Pair
from parity_pipeline.prices.messages import describe_faults, refusal, where_to_find
from parity_pipeline.prices.model import Fault, Manifest, Prices
from parity_pipeline.settings import Accepted

# Some rules ask which period the session after the last one falls in, and a holiday can last ten days.
_MARGIN = timedelta(20)
_LONGEST_HOLIDAY = np.timedelta64(12, "D")  # from one session to the next
_OWN_DATES = (
    "Compared on their own dates, as a daily side has rows on days when XNYS was closed. "
    "Name the market's sessions with --calendar, as in --calendar XNYS"
)


class PriceSets(Struct, frozen=True):
    """A run's prices, validated on each calendar that its pairs follow."""

    by_calendar: Mapping[Calendar, Prices] = {}
    other_closes: OtherCloses | None = None  # to try a live history on

    @classmethod
    def of(cls, prices: Prices) -> "PriceSets":
        return cls({prices.calendar: prices})


class Admitted(Struct, frozen=True, gc=False):
    pair: Pair
    market: Market
    date_range: DateRange


class Admission:
    def __init__(self, prices: PriceSets, accept: Accepted) -> None:
        self._prices, self._accept = prices, accept
        self._market = lru_cache(16)(self._build_market)
        self._on_prices = lru_cache(16_384)(self._place_on_prices)

    def admit(self, pair: Pair) -> Admitted:
        recorded = [engine for engine in (pair.old, pair.new) if isinstance(engine, RecordingEngine)]
        if not pair.runs_on_prices:
            return self._on_recordings(pair, recorded)
        prices = self._require_prices(pair)
        first_row = recorded[0].recording.dates[0].item() if recorded else date.max
        # The symbols that programs are given bound the range, unless that would cut a strategy's test short.
        is_bounded = pair.symbols and all(
            isinstance(one, ProgramEngine | RecordingEngine) for one in (pair.old, pair.new)
        )
        market, date_range = self._on_prices(
            pair.calendar, pair.symbols if is_bounded else (), pair.start, pair.end, first_row
        )
        if prices.refused and (faults := faults_touching(pair, prices)):
            raise InputError("the prices are refused:\n" + refusal(faults, self._accept))
        return Admitted(pair, market, date_range)

    def _require_prices(self, pair: Pair) -> Prices:
        prices = self._prices.by_calendar.get(pair.calendar)
        if prices is None:
            raise InputError(f"it follows {pair.calendar.name}, and the prices were loaded for another calendar")
        if prices.manifest.is_fallback and not sample.is_shipped(pair.original_digest or pair.old.digest):
            raise InputError(
                "there are no prices to check it on, and the synthetic sample serves only the shipped strategies. "
                "Run `parity refresh`, or name prices with --prices or in parity.toml"
            )
        for symbol in (*pair.old.symbols, *pair.new.symbols, *pair.symbols):
            if symbol not in prices.series:
                raise InputError(_no_prices(prices, symbol))
        if not prices.series:
            raise InputError(_no_prices(prices, None))
        return prices

    def _place_on_prices(
        self, calendar: Calendar, symbols: tuple[str, ...], start: date | None, end: date | None, first_row: date
    ) -> tuple[Market, DateRange]:
        prices = self._prices.by_calendar[calendar]
        assert prices.first and prices.last
        first = min((prices.series[symbol].dates[0].item() for symbol in symbols), default=prices.first)
        last = max((prices.series[symbol].dates[-1].item() for symbol in symbols), default=prices.last)
        earliest, latest = start or min(first, first_row), end or last
        if earliest > latest:
            raise InputError(
                f"the range is empty: it runs from {earliest} to {latest}, and the prices from {first} to {last}"
            )
        calendar.require_known(earliest, latest)
        market = self._market(calendar, min(earliest, prices.first, first_row).year, max(latest, prices.last).year)
        return market, DateRange(
            start=earliest,
            end=latest,
            sessions=market.timeline.between(earliest, latest),
            priced=market.timeline.between(earliest, min(latest, last)),
            is_start_given=start is not None,
            is_end_given=end is not None,
        )

    def _build_market(self, calendar: Calendar, first_year: int, last_year: int) -> Market:
        sessions = calendar.sessions(date(first_year, 1, 1), date(last_year, 12, 31) + _MARGIN)
        return Market(self._prices.by_calendar[calendar], Timeline(sessions), self._prices.other_closes)

    def _on_recordings(self, pair: Pair, sides: list[RecordingEngine]) -> Admitted:
        sessions_of_pair, are_own = _sessions_of_recordings(pair, sides)
        timeline = Timeline(sessions_of_pair)
        if are_own:
            pair = replace(pair, notes=(*pair.notes, _OWN_DATES))
        rows = np.concatenate([effective_positions(side.recording, timeline, side.options) for side in sides])
        earliest_row = min(side.recording.dates[0] for side in sides).item()
        first, last = timeline[rows.min()], timeline[min(rows.max(), len(timeline) - 1)]
        start, end = pair.start or min(first, earliest_row), pair.end or last
        if not (sessions := timeline.between(start, end)):
            raise InputError(f"the range holds none of the recorded dates, {first} to {last}")
        prices = self._prices.by_calendar.get(pair.calendar)
        if prices is None or prices.manifest.is_fallback:
            prices = Prices({}, Manifest(), pair.calendar)
        date_range = DateRange(
            start=start,
            end=end,
            sessions=sessions,
            priced=sessions,
            is_start_given=pair.start is not None,
            is_end_given=pair.end is not None,
        )
        return Admitted(pair, Market(prices, timeline), date_range)


def faults_touching(pair: Pair, prices: Prices) -> list[Fault]:
    """The refusals that can change either side's targets. A refused last bar is in an open range too."""
    start, end = pair.start or prices.first or date.min, pair.end or date.max
    return list(dict.fromkeys(pair.old.faults(prices, start, end) + pair.new.faults(prices, start, end)))


def _sessions_of_recordings(pair: Pair, sides: list[RecordingEngine]) -> tuple[Dates, bool]:
    """The calendar's. With none named, a daily recording that has rows on its closed days brings its own dates."""
    calendar = pair.calendar
    recorded = [side.recording.dates for side in sides]
    first, last = min(dates[0] for dates in recorded).item(), max(dates[-1] for dates in recorded).item()
    earliest, latest = min(first, pair.start or first), max(last, pair.end or last)
    calendar.require_known(earliest, latest)
    sessions = calendar.sessions(earliest - _MARGIN, latest + _MARGIN)
    options = sides[0].options
    is_foreign = not (options.calendar or options.closed_days_count_before) and any(
        has_daily_rows(dates, calendar) and not calendar.is_session(dates).all() for dates in recorded
    )
    if not is_foreign:
        return sessions, False
    own = np.unique(np.concatenate(recorded))
    # Where neither has a row for longer than any holiday, rows are missing, and the calendar stands in.
    bounds = np.concatenate([[np.datetime64(date.min)], own, [np.datetime64(date.max)]])
    outside = sessions[np.diff(bounds)[own.searchsorted(sessions)] > _LONGEST_HOLIDAY]
    if not np.is_busday(own).all():  # a market that opens at weekends goes on doing so
        outside = np.concatenate([outside, np.arange(own[-1], np.datetime64(latest + _MARGIN))])
    return np.union1d(own, outside), True


def _no_prices(prices: Prices, symbol: str | None) -> str:
    unread = [fault for fault in prices.refused if fault.kind == "unreadable"]
    own = prices.refusals.get(symbol, []) if symbol else []
    found = ", ".join(list(prices.series)[:20]) or "no symbol"
    problem = f"no prices for {symbol}, which it reads" if symbol else "no prices"
    remedy = (
        symbol and where_to_find(symbol, prices.manifest)
    ) or "Run `parity refresh`, or name a file as SYMBOL=path"
    advice = "" if own else f"; the prices have {found}. {remedy}"
    return "\n".join([problem + advice, *describe_faults(own or unread)])

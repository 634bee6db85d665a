"""Seeded price histories for one pair. Each depends only on the seed and its number, so any worker can make it."""

import math
from collections.abc import Callable, Mapping

import numpy as np
from msgspec import Struct
from numpy.random import Generator
from numpy.typing import NDArray

from parity_pipeline.assets import is_interest_rate
from parity_pipeline.calendars import Calendar, Dates
from parity_pipeline.fuzzing import events, paths
from parity_pipeline.fuzzing.history import History, dates_of
from parity_pipeline.fuzzing.paths import Returns, log_uniform
from parity_pipeline.fuzzing.span import Span
from parity_pipeline.prices.model import Bars, Closes
from parity_pipeline.prices.schema import required_sessions

_DIGITS = 7
_WIDEST_SWING = 3.0  # of the log price, either way. Past it, running sums in a right port lose their digits
_LOWEST_LEVEL, _HIGHEST_LEVEL = 1e-4, 1e9
_FEWEST_RESAMPLED = 20


class Universe(Struct, frozen=True, kw_only=True):
    """The symbols to make prices for, and what is known of how the pair reads them."""

    symbols: tuple[str, ...]
    warmup: int = 0
    levels: Mapping[str, tuple[float, ...]] = {}  # numbers that a symbol's price is compared with
    signed: frozenset[str] = frozenset()  # interest rates that may go below 0
    largest_move: float = events.LARGEST_MOVE
    same_closes: tuple[frozenset[str], ...] = ()  # groups that the user says are copies

    def bounded(self, returns: Returns) -> Returns:
        return returns.clip(math.log(1 - self.largest_move), math.log(1 + self.largest_move))


class Kind(Struct, frozen=True):
    """A kind of market. Without `path` it is resampled, where there are prices to resample."""

    name: str
    path: Callable[[Generator, int, int], Returns] | None = None
    event: Callable[[Generator, Returns, int], None] | None = None


LATE, SHORT, TIES, LEVELS = "late listings", "a short history", "ties", "prices far from 100"
# In turns. Those that can make a side raise come last, since a difference in weights says more.
KINDS = (
    Kind("calm and wild spells", paths.spells),
    Kind("resampled history"),
    Kind("crashes", event=events.crash_days),
    Kind("all falling together", event=events.all_fall),
    Kind("sideways prices", paths.sideways),
    Kind("a deep drawdown", event=events.deep_drawdown),
    Kind("one symbol dominating", event=events.one_dominates),
    Kind("trends", paths.trends),
    Kind("very low volatility", event=events.very_calm),
    Kind("very high volatility", event=events.very_wild),
    Kind("all rising together", event=events.all_rise),
    Kind(LEVELS),
    Kind(LATE),
    Kind("flat runs", event=events.flat_runs),
    Kind(TIES),
    Kind(SHORT),
)
_EVENTS = [kind.event for kind in KINDS if kind.event and kind.event is not events.flat_runs]
_LONG_EVERY = 7  # shares no factor with the number of kinds


def kind_of(number: int) -> Kind:
    return KINDS[number % len(KINDS)]


class Markets:
    def __init__(self, universe: Universe, span: Span, calendar: Calendar, seed: int, real: History) -> None:
        """`real` holds the user's prices for any of the symbols."""
        self.universe, self.span, self.calendar, self._seed = universe, span, calendar, seed % 2**64
        self._usual_levels = np.array([real[one].closes[-1] if one in real else 100.0 for one in universe.symbols])
        self._is_rate = np.array([is_interest_rate(symbol) for symbol in universe.symbols])
        self._signed_rows = [row for row, symbol in enumerate(universe.symbols) if symbol in universe.signed]
        self._real_returns = _returns_of(real, universe)

    def history(self, number: int, *, all_listed: bool = False, is_whole: bool = False) -> History:
        """With `all_listed`, the same closes without any late listing. With `is_whole`, on all of the span."""
        random, kind = np.random.default_rng([self._seed, number]), kind_of(number)
        is_long = number % _LONG_EVERY == _LONG_EVERY - 1
        dates = self.span.sessions if is_whole else self.span.stretch(random, is_long=is_long)
        returns = self._returns(random, kind, len(dates), mixed=number >= len(KINDS))
        closes = self._closes(random, kind, returns)
        listings = np.zeros(len(closes), np.intp) if all_listed else self._listings(random, kind, len(dates))
        history = {
            symbol: self._bars(symbol, dates[first:], own[first:])
            for symbol, own, first in zip(self.universe.symbols, closes, listings, strict=True)
        }
        for group in self.universe.same_closes:
            if copies := sorted(group & history.keys()):
                history |= dict.fromkeys(copies, history[copies[0]])
        return history

    def _returns(self, random: Generator, kind: Kind, sessions: int, *, mixed: bool) -> Returns:
        symbols = len(self.universe.symbols)
        if kind.path:
            returns = kind.path(random, symbols, sessions)
        elif self._real_returns is not None and (not kind.event or random.random() < 0.5):
            returns = paths.resampled(random, self._real_returns, sessions)
        else:
            returns = (paths.steady, paths.steady, paths.spells)[random.integers(3)](random, symbols, sessions)
        warmup = min(self.span.warmup, sessions * 7 // 8)
        if mixed and kind.name != TIES and random.random() < 0.3:  # some branches need two things at once
            _EVENTS[random.integers(len(_EVENTS))](random, returns, warmup)
        if kind.event:
            kind.event(random, returns, warmup)
        returns[:, 0] = 0
        return returns

    def _closes(self, random: Generator, kind: Kind, returns: Returns) -> Closes:
        """A row for each symbol."""
        universe = self.universe
        logs = _folded(universe.bounded(returns).cumsum(axis=1))
        levels = self._levels(random, kind)
        closes = _rounded(abs(levels[:, np.newaxis]).clip(_LOWEST_LEVEL) * np.exp(logs))
        if kind.name == TIES:
            _add_ties(random, closes, np.flatnonzero(~self._is_rate), universe.largest_move)
        for row in self._signed_rows:
            closes[row] = rate_path(levels[row], logs[row]).round(2)
        return closes

    def _levels(self, random: Generator, kind: Kind) -> Closes:
        """Each symbol's first close."""
        count = len(self._usual_levels)
        if kind.name == LEVELS:
            levels: Closes = 10 ** (random.choice((-0.3, 4), count) + random.uniform(-1, 1, count))
        else:
            levels = self._usual_levels * 2 ** random.uniform(-1, 1, count)
        if self._is_rate.any():
            levels = np.where(self._is_rate, random.uniform(0.1, 8, count), levels)
        for symbol, thresholds in self.universe.levels.items():
            if kind.name != LEVELS and (threshold := thresholds[random.integers(len(thresholds))]) < _HIGHEST_LEVEL:
                levels[self.universe.symbols.index(symbol)] = threshold
        return levels

    def _listings(self, random: Generator, kind: Kind, sessions: int) -> NDArray[np.intp]:
        """The session of each symbol's first bar."""
        symbols = len(self.universe.symbols)
        listings = np.zeros(symbols, np.intp)
        if kind.name == SHORT:
            longest = min(self.span.warmup + 40, sessions)
            bars = random.uniform(1, longest) if random.random() < 0.6 else log_uniform(random, 1, longest)
            listings[:] = sessions - math.ceil(bars)
        elif kind.name == LATE:
            late = random.permutation(symbols)[: random.integers(1, max(symbols, 2))]
            is_in_time = random.random() < 0.7  # to warm up before the end
            listings[late] = random.integers(1, max(sessions - self.span.warmup * is_in_time, 2), size=len(late))
        return listings

    def _bars(self, symbol: str, dates: Dates, closes: Closes) -> Bars:
        """A rate has no bar on bond holidays."""
        if not is_interest_rate(symbol):
            return Bars(dates, closes)
        has_bar = np.isin(dates, required_sessions(self.calendar, dates[0].item(), dates[-1].item(), is_rate=True))
        return Bars(dates[has_bar], closes[has_bar]) if has_bar.any() else Bars(dates, closes)


def rate_path(level: float, logs: Closes) -> Closes:
    """A rate that may go below 0 moves by points, not by ratios."""
    return level + 4 * logs


def _folded(logs: Closes) -> Closes:
    """A path that would leave the widest swing is mirrored back, which makes no move larger."""
    if abs(logs).max() <= _WIDEST_SWING:
        return logs
    return abs((logs - _WIDEST_SWING) % (4 * _WIDEST_SWING) - 2 * _WIDEST_SWING) - _WIDEST_SWING


def _rounded(closes: Closes) -> Closes:
    scale: Closes = 10 ** (_DIGITS - 1 - np.floor(np.log10(closes.min(axis=1, keepdims=True))))
    return (closes * scale).round() / scale


def _add_ties(random: Generator, closes: Closes, rows: NDArray[np.intp], largest_move: float) -> None:
    """Whole numbers, which equal their averages and each other; or twins, whose returns are equal to the last bit."""
    if len(rows) > 1 and random.random() < 0.5:
        first, *twins = random.permutation(rows)[: random.integers(2, 6)]
        for doublings, row in enumerate(twins, 1):
            closes[row] = closes[first] * 2**doublings  # the same closes would be refused
        return
    for row in rows:
        whole = (closes[row] * random.uniform(20, 60) / closes[row].min()).round()
        if abs(whole[1:] / whole[:-1] - 1).max(initial=0) <= largest_move:
            closes[row] = whole


def _returns_of(real: History, universe: Universe) -> Returns | None:
    """NaN where a symbol has no return, and for rates, whose changes are no returns."""
    if not real or len(dates := dates_of(real)) <= _FEWEST_RESAMPLED:
        return None
    logs = np.full((len(universe.symbols), len(dates)), np.nan)
    for row, symbol in zip(logs, universe.symbols, strict=True):
        if symbol in real and not is_interest_rate(symbol):
            row[dates.searchsorted(real[symbol].dates)] = np.log(real[symbol].closes)
    return np.diff(logs)

"""The formulas that are recognised. Where two give the same values, the earlier is named."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from parity_pipeline.diagnose.formulas.history import (
    Floats,
    History,
    Whole,
    earlier,
    mean,
    over_last,
    variance,
    weighted_mean,
)
from parity_pipeline.diagnose.formulas.smoothing import Smoothing, Start, weighted_variance

Average = Callable[[Floats, Whole], Floats]


@dataclass(frozen=True)
class Family:
    kind: str  # formulas of one kind stand in for each other, as two averages do
    words: str  # with {n} for the period and {symbol}
    value: Callable[[History], Floats]  # on the history's last date, for each of its periods
    core: str = ""  # shared by formulas that differ only in form, as a return and a ratio do
    form: str = "plain"


@dataclass(frozen=True)
class Form:
    """Each function also takes the closes of the same dates."""

    from_plain: Callable[[Floats, Floats], Floats]
    to_plain: Callable[[Floats, Floats], Floats]


FORMS = {
    "plain": Form(lambda plain, _: plain, lambda plain, _: plain),
    "ratio": Form(lambda plain, _: plain + 1, lambda ratio, _: ratio - 1),
    "log": Form(lambda plain, _: np.log1p(plain), lambda log, _: np.expm1(log)),
    "square": Form(lambda plain, _: plain**2, lambda square, _: square**0.5),
    "base": Form(lambda plain, closes: closes / (plain + 1), lambda base, closes: closes / base - 1),
}


_STARTS: dict[Start, str] = {
    "first": "adjust=False, seeded from the first {value}",
    "adjusted": "adjust=True",
    "mean": "seeded from the simple average (SMA) of the first {{n}}",
}
_WINDOWS = {"periods": "{n} bars", "bars_in_days": "{n} calendar days", "bars_in_months": "{n} calendar months"}
_SPREADS = (("deviation", "plain", 0.5), ("variance", "square", 1.0))
_SERIES = {
    "simple_returns": ("{n}-bar", "simple returns"),
    "log_returns": ("{n}-bar", "log returns"),
    "closes": ("{n}-bar", "closes"),
    "monthly_returns": ("{n}-month", "monthly returns"),
}


def _levels() -> Iterator[Family]:
    yield Family("close", "the close of {symbol}", lambda h: np.full(len(h.periods), h.closes[-1]))
    words = "the close of {symbol} {n} bars earlier"
    yield Family("momentum", words, lambda h: earlier(h.closes, h.periods), core="periods", form="base")


def _averages() -> Iterator[Family]:
    def of_closes(average: Average, history: History) -> Floats:
        return average(history.closes, history.periods)

    average = partial(Family, "average")
    yield average("the {n}-bar simple moving average (SMA) of {symbol}", partial(of_closes, mean))
    yield average(
        "the simple moving average of {symbol} over {n} calendar days", lambda h: mean(h.closes, h.bars_in_days)
    )
    yield average(
        "the simple moving average of {symbol}'s last {n} month-ends", lambda h: mean(h.month_ends, h.periods)
    )
    yield average(
        "the simple moving average of {symbol}'s last {n} weekly closes", lambda h: mean(h.week_ends, h.periods)
    )
    yield average("the {n}-bar weighted moving average (WMA) of {symbol}", partial(of_closes, weighted_mean))
    for is_wilder, name in ((False, "exponential average (EMA, span {n})"), (True, "Wilder average (alpha 1/{n})")):
        for start, words in _STARTS.items():
            smoothed = partial(of_closes, Smoothing(is_wilder, start))
            yield average(f"the {{n}}-bar {name} of {{symbol}}, {words.format(value='close')}", smoothed)


def _strengths() -> Iterator[Family]:
    def rsi(average: Average, starts_at_zero: bool, history: History) -> Floats:
        changes = np.append(0.0, history.changes) if starts_at_zero else history.changes
        return 100 * average(np.maximum(changes, 0), history.periods) / average(np.abs(changes), history.periods)

    yield Family("rsi", "RSI({n}) of {symbol} from plain means (Cutler's)", partial(rsi, mean, False))
    for is_wilder, name in ((True, "Wilder's smoothing"), (False, "exponential smoothing (EMA, span {n})")):
        for start, words in _STARTS.items():
            described = f"RSI({{n}}) of {{symbol}} with {name}, {words.format(value='change')}"
            same = " (the same as seeded from zero)" if start == "adjusted" else ""
            yield Family("rsi", described + same, partial(rsi, Smoothing(is_wilder, start), False))
            if start == "mean":  # `where(change > 0, 0)` makes the missing first change a zero
                yield Family(
                    "rsi", f"{described}, counting a zero first", partial(rsi, Smoothing(is_wilder, start), True)
                )
    yield Family("rsi", "RSI({n}) of {symbol} from plain means, counting a zero first", partial(rsi, mean, True))


def _deviations() -> Iterator[Family]:
    def spread(series: str, is_sample: bool, power: float, history: History) -> Floats:
        return variance(getattr(history, series), history.periods, is_sample=is_sample) ** power

    def z_score(is_sample: bool, history: History) -> Floats:
        distance: Floats = history.closes[-1] - mean(history.closes, history.periods)
        return distance / spread("closes", is_sample, 0.5, history)

    def weighted_spread(series: str, power: float, history: History) -> Floats:
        return weighted_variance(getattr(history, series), history.periods) ** power

    for is_sample, which, ddof in ((True, "sample", "ddof=1"), (False, "population", "ddof=0")):
        for series, (length, name) in _SERIES.items():
            for kind, form, power in _SPREADS:
                words = f"the {length} {which} {kind} ({ddof}) of {{symbol}}'s {name}"
                yield Family("deviation", words, partial(spread, series, is_sample, power), f"{which} {series}", form)
        words = f"the {{n}}-bar z-score of {{symbol}}, by the {which} deviation ({ddof})"
        yield Family("z-score", words, partial(z_score, is_sample))
    for series in ("simple_returns", "log_returns"):
        for kind, form, power in _SPREADS:
            words = f"the exponentially weighted {kind} (span {{n}}, adjust=True) of {{symbol}}'s {_SERIES[series][1]}"
            yield Family("deviation", words, partial(weighted_spread, series, power), f"weighted {series}", form)


def _momenta() -> Iterator[Family]:
    def momentum(window: str, form: str, history: History) -> Floats:
        if window == "month_ends":
            before = earlier(history.month_ends, history.periods)
        else:
            before = earlier(history.closes, getattr(history, window))
        return FORMS[form].from_plain(history.closes[-1] / before - 1, history.closes[-1])

    forms = {"simple return": "plain", "price ratio": "ratio", "log return": "log"}
    for window, length in {**_WINDOWS, "month_ends": "{n} months, from a month-end"}.items():
        for name, form in forms.items():
            words = f"the momentum of {{symbol}} as a {name} over {length}"
            yield Family("momentum", words, partial(momentum, window, form), window, form)
    yield Family(
        "momentum",
        "the change in price of {symbol} over {n} bars",
        lambda h: h.closes[-1] - earlier(h.closes, h.periods),
    )
    yield Family(
        "momentum", "the {n}-bar mean of {symbol}'s simple returns", lambda h: mean(h.simple_returns, h.periods)
    )


def _extremes() -> Iterator[Family]:
    def extreme(reduce: np.ufunc, window: str | None, history: History) -> Floats:
        bars = getattr(history, window) if window else np.full(len(history.periods), len(history.closes))
        return over_last(reduce, history.closes, bars)

    def fall(window: str | None, form: str, history: History) -> Floats:
        return FORMS[form].from_plain(history.closes[-1] / extreme(np.maximum, window, history) - 1, history.closes[-1])

    for window, length in ((None, "all its history"), *_WINDOWS.items()):
        yield Family("high", f"the rolling high of {{symbol}} over {length}", partial(extreme, np.maximum, window))
        yield Family("low", f"the rolling low of {{symbol}} over {length}", partial(extreme, np.minimum, window))
        for name, form in (("drawdown of {symbol} from", "plain"), ("ratio of {symbol} to", "ratio")):
            words = f"the {name} its high over {length}"
            yield Family("drawdown", words, partial(fall, window, form), f"drawdown {window}", form)


FAMILIES = (*_levels(), *_averages(), *_momenta(), *_deviations(), *_extremes(), *_strengths())

"""The symbols, dates and real prices from which a pair's histories are made."""

from msgspec.structs import replace

from parity_pipeline import sample
from parity_pipeline.admission import Admission, PriceSets
from parity_pipeline.assets import CASH, symbol_of
from parity_pipeline.engines.program import ProgramEngine
from parity_pipeline.engines.recording.engine import RecordingEngine
from parity_pipeline.errors import InputError
from parity_pipeline.fuzzing.fuzzer import Fuzzer
from parity_pipeline.fuzzing.markets import Markets, Universe
from parity_pipeline.fuzzing.span import span_of
from parity_pipeline.livefolio.conventions import PortConventions
from parity_pipeline.livefolio.sides import StandIn, StrategySide, V03Side, V04Side
from parity_pipeline.livefolio.universe import universe_of
from parity_pipeline.pairs.pair import Pair
from parity_pipeline.prices.model import Prices
from parity_pipeline.settings import Settings
from parity_pipeline.tasks.fuzz.judging import judge_of

_LONGEST_MEASURED_WARMUP = 1600  # a side that first holds something later than that is only cautious


def recording_in(pair: Pair) -> RecordingEngine | None:
    return next((side for side in (pair.old, pair.new) if isinstance(side, RecordingEngine)), None)


def fuzzer_for(pair: Pair, price_sets: PriceSets, settings: Settings, seed: int, warmup: int = 0) -> Fuzzer:
    """`warmup` is what the pilot showed. Raises InputError."""
    if recording := recording_in(pair):
        raise InputError(f"{recording.label} is a recording, which cannot be run on other prices")
    prices = _real_prices(pair, price_sets, settings)
    universe = replace(_universe(pair, prices), same_closes=settings.accept.same_closes)
    real = {symbol: prices.series[symbol] for symbol in universe.symbols if symbol in prices.series} if prices else {}
    used = Prices(real, prices.manifest) if prices and real else None
    # A port's warm-up has allowances of its own, and `warmup_shared` holds it to them for any range.
    is_port = isinstance(pair.conventions, PortConventions)
    sets_dates_aside = bool(pair.waivers) or (pair.start is not None and not is_port)
    span = span_of(
        pair.calendar,
        warmup=max(universe.warmup, min(warmup, _LONGEST_MEASURED_WARMUP)),
        start=pair.start,
        end=pair.end,
        priced=(used.first, used.last) if used and used.first and used.last else None,
        has_waivers=bool(pair.waivers),
    )
    # Faults that cannot touch the pair are no reason to refuse it, but a find must have none.
    is_sound = used is not None and not any(symbol in used.refusals for symbol in real)
    return Fuzzer(
        markets=Markets(universe, span, pair.calendar, seed, real),
        own_prices=real if is_sound else None,
        judge=judge_of(pair, settings),
        judge_from_the_start=judge_of(replace(pair, start=None, waivers=()), settings) if sets_dates_aside else None,
    )


def _real_prices(pair: Pair, price_sets: PriceSets, settings: Settings) -> Prices | None:
    """They must be fit for a check. The synthetic sample has the shipped pairs' symbols, and nobody else's."""
    prices = price_sets.by_calendar.get(pair.calendar)
    if prices and prices.manifest.is_fallback and not sample.is_shipped(pair.old.digest):
        return None
    Admission(price_sets, settings.accept).admit(pair)
    return prices


def _universe(pair: Pair, prices: Prices | None) -> Universe:
    sides = [side.described or side if isinstance(side, StandIn) else side for side in (pair.old, pair.new)]
    strategies = [side for side in sides if isinstance(side, StrategySide)]
    given, has_program = set(pair.symbols), any(isinstance(side, ProgramEngine) for side in sides)
    if not given and has_program:
        if prices is None and not strategies:
            raise InputError(
                "nothing says which symbols to make prices for. Name prices with --prices or in parity.toml, "
                "run `parity refresh`, or list the pair's `symbols`"
            )
        given = set(prices.series) if prices else set()
    if not strategies:
        return Universe(symbols=tuple(sorted(given)))
    held = {symbol for side in strategies for symbol in _held(side)}
    universe = universe_of(
        [feature for side in strategies for feature in side.features],
        [comparison for side in strategies for comparison in side.comparisons()],
        held & given if has_program and given else held,  # a program gets no column that a check would not give it
    )
    return replace(universe, symbols=tuple(sorted(given.union(universe.symbols))) or ("SPY",))


def _held(side: StrategySide) -> set[str]:
    if isinstance(side, V04Side):
        return {symbol_of(asset) for allocation in side.spec.allocations for asset, _ in allocation}
    assert isinstance(side, V03Side)
    if side.strategy.is_unsettled:
        raise InputError(f"{side.file_name} must say `delay_applied`; `parity check` tells which")
    return set(side.strategy.held) - {CASH}

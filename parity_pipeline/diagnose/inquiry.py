"""A compared pair, as the causes that run a side again or look inside it need it."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
from msgspec import Struct
from msgspec.structs import replace

from parity_pipeline import days
from parity_pipeline.compare.explanation import Curve
from parity_pipeline.compare.sides import Sides
from parity_pipeline.compare.window import Window
from parity_pipeline.days import Days
from parity_pipeline.diagnose.programs import Inquiry, Measure, Program
from parity_pipeline.engines.engine import Engine
from parity_pipeline.engines.function.engine import FunctionEngine
from parity_pipeline.engines.market import Market
from parity_pipeline.engines.program import ProgramEngine
from parity_pipeline.targets import Targets, Weights, shared_assets

KnownMeasures: TypeAlias = Callable[[Engine, Market], Sequence[Measure]]


class MeasurePlot(Struct, frozen=True):
    """One side's measure, for the report's chart."""

    title: str
    name: str
    values: Weights  # for each session of the timeline

    def curves(self, market: Market) -> Sequence[Curve]:
        return [Curve(self.name, "value", self.values)]


def plot_of(measure: Measure, label: str, market: Market) -> MeasurePlot:
    name = f"{measure.name} ({measure.place})"
    values = np.asarray(measure.values.reindex(_index(market)), np.float64)
    return MeasurePlot(f"{label}: {measure.formula or name}", name, values)


def inquiry_into(sides: Sides, window: Window, differing: Days, known_measures: KnownMeasures) -> Inquiry:
    """At least one side must be a function or a command."""
    market = sides.market
    programs = [engine for engine in (sides.old_engine, sides.new_engine) if isinstance(engine, ProgramEngine)]
    symbols = tuple(sorted({symbol for program in programs for symbol in program.symbols_given(market.prices)}))
    assets = shared_assets(sides.old.allocations, sides.new.allocations)
    prices = market.closes(symbols, sides.date_range.end)
    return Inquiry(
        old=_program(sides.old_engine, sides, window, prices, known_measures),
        new=_program(sides.new_engine, sides, window, prices, known_measures),
        prices=prices,
        old_targets=_frame(sides.old, market, window, assets),
        new_targets=_frame(sides.new, market, window, assets),
        differing=_index(market)[days.positions(differing)],
        tolerance=sides.tolerance,
    )


def _program(
    engine: Engine, sides: Sides, window: Window, prices: pd.DataFrame, known_measures: KnownMeasures
) -> Program:
    market, date_range = sides.market, sides.date_range
    if isinstance(engine, FunctionEngine):
        symbols = list(engine.symbols_given(market.prices))

        def read(result: pd.DataFrame) -> pd.DataFrame:
            return _frame(engine.read(result, market, date_range), market, window)

        def call(closes: pd.DataFrame) -> pd.DataFrame:
            return read(engine.function.call(closes[symbols]))

        return Program(engine.label, function=engine.function, rerun=call, read=read)
    if isinstance(engine, ProgramEngine):

        def run(closes: pd.DataFrame) -> pd.DataFrame:
            # A command was also handed the prices past the range, so only the same market gives it the same input.
            other = market if closes is prices else market.with_closes(closes)
            listed = tuple(symbol for symbol in engine.symbols if symbol in other.prices.series)
            return _frame(replace(engine, symbols=listed).run(other, date_range), market, window)

        return Program(engine.label, rerun=run)
    return Program(engine.label, measures=known_measures(engine, market))


def _frame(targets: Targets, market: Market, window: Window, assets: tuple[str, ...] | None = None) -> pd.DataFrame:
    dates = _index(market)[days.positions(window.days)]
    return pd.DataFrame(targets.weights(window.days, assets), dates, list(assets or targets.allocations.assets))


def _index(market: Market) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(market.timeline.dates.astype("datetime64[ns]"), name="date")

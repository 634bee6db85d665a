"""What strategy files tell of the prices that are worth generating for them."""

from collections.abc import Collection, Iterable

from parity_pipeline.fuzzing.events import LARGEST_MOVE
from parity_pipeline.fuzzing.markets import Universe
from parity_pipeline.livefolio.terms import RATES, Comparison, Feature


def universe_of(features: Collection[Feature], comparisons: Iterable[Comparison], held: Iterable[str]) -> Universe:
    """The symbols that are read, and then those of `held` that can have prices."""
    read = sorted({feature.symbol for feature in features})
    leverage = max((abs(feature.leverage or 1) for feature in features), default=1)
    return Universe(
        symbols=(*read, *sorted(set(held).difference(read, RATES))),
        warmup=max((feature.warmup for feature in features), default=0),
        levels=_thresholds_on_levels(comparisons),
        signed=RATES.intersection(read) - {feature.symbol for feature in features if feature.divides},
        largest_move=min(LARGEST_MOVE, 0.8 / leverage),  # a leveraged series must not be wiped out
    )


def _thresholds_on_levels(comparisons: Iterable[Comparison]) -> dict[str, tuple[float, ...]]:
    """For each symbol, the numbers that its price or average is compared with. A walk from there crosses them."""
    levels: dict[str, list[float]] = {}
    for comparison in comparisons:
        for one, other in ((comparison.left, comparison.right), (comparison.right, comparison.left)):
            if isinstance(one, Feature) and one.kind in ("price", "sma", "ema") and isinstance(other, float):
                levels.setdefault(one.symbol, []).append(other)
    return {symbol: tuple(numbers) for symbol, numbers in levels.items()}

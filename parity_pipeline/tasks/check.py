"""The gate from end to end, for any number of pairs."""

from collections.abc import Sequence

from msgspec.structs import replace

from parity_pipeline.admission import PriceSets
from parity_pipeline.compare.result import Checked, errored
from parity_pipeline.engines.engine import Engine
from parity_pipeline.pairs.finding import Found, read_pairs
from parity_pipeline.pairs.pair import Pair
from parity_pipeline.pairs.sources import NO_PAIRS, repeated_name
from parity_pipeline.parallel import Runner
from parity_pipeline.pipeline import Gate
from parity_pipeline.report.counterexamples import Counterexamples
from parity_pipeline.report.report import Report
from parity_pipeline.settings import Settings


def episodes_told(pairs: int) -> int:
    """For each pair, besides the first of each cause. `parity explain` tells them all."""
    return 20 if pairs <= 10 else 1


def check_pairs(
    found: Sequence[Found], prices: PriceSets, settings: Settings, runner: Runner, *, tell_all: bool = False
) -> Report:
    gate = Gate(prices, settings, None if tell_all else episodes_told(len(found)))
    return report_of(runner.map(_check, gate, found), found, prices, settings)


def report_of(checked: Sequence[Checked], found: Sequence[Found], prices: PriceSets, settings: Settings) -> Report:
    # A folder's or a line's hash is in its own entry.
    named = [one for one in found if isinstance(one, Pair) and one.sha256 is None]
    sides: list[Engine] = [side for pair in named for side in (pair.old, pair.new)]
    checked = _name_counterexamples(_refuse_repeated_names(checked))
    return Report(checked, settings, prices.by_calendar, sides=sides, error=None if checked else NO_PAIRS)


def _check(gate: Gate, found: Sequence[Found]) -> list[Checked]:
    return gate.check(read_pairs(found, gate.settings))


def _refuse_repeated_names(checked: Sequence[Checked]) -> list[Checked]:
    firsts: dict[str, Checked] = {}
    kept = []
    for one in checked:
        name = one.result.name
        first = firsts.setdefault(name, one)
        kept.append(one if first is one else errored(name, one.origin, repeated_name(name, one.origin, first.origin)))
    return kept


def _name_counterexamples(checked: list[Checked]) -> list[Checked]:
    files = Counterexamples()
    return [
        replace(one, result=replace(one.result, counterexample=files.add(one.result.name, one.counterexample)))
        if one.counterexample
        else one
        for one in checked
    ]

"""The gate's stages, and their order.

Each stage takes frozen values and returns one. One that raises InputError makes an `error` of that pair alone.
The command, the Dagster assets, `explain`, the search for counterexamples and the fuzzer all come through here.
"""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from typing import Protocol, TypeVar

from msgspec import Struct

from parity_pipeline.admission import Admission, Admitted, PriceSets
from parity_pipeline.compare.checks import FurtherChecks, settle
from parity_pipeline.compare.differences import NO_DIFFERENCES, Differences
from parity_pipeline.compare.explanation import NOTHING_TO_EXPLAIN, ProofOutcome
from parity_pipeline.compare.result import Checked, errored
from parity_pipeline.compare.sides import Sides
from parity_pipeline.compare.waivers import Waived, apply_waivers
from parity_pipeline.compare.weights import compare_weights
from parity_pipeline.errors import InputError
from parity_pipeline.judgement import Clipped, Judged, summarise
from parity_pipeline.pairs.pair import BadPair, Pair
from parity_pipeline.prices.model import Prices
from parity_pipeline.settings import Settings
from parity_pipeline.targets import Targets


class _OfPair(Protocol):
    @property
    def pair(self) -> Pair: ...


Given = TypeVar("Given", bound=Pair | _OfPair)
Made = TypeVar("Made")


class SideRun(Struct, frozen=True, gc=False):
    admitted: Admitted
    targets: Targets

    @property
    def pair(self) -> Pair:
        return self.admitted.pair


class Gate:
    """The stages, each for a batch of pairs. Taking a batch through one stage at a time keeps its code in cache."""

    def __init__(self, prices: PriceSets, settings: Settings, episodes_told: int | None = None) -> None:
        """`episodes_told` is for each pair, besides the first of each cause. None tells them all."""
        self.prices, self.settings, self.episodes_told = prices, settings, episodes_told
        self._admission = Admission(prices, settings.accept)

    def __reduce__(self) -> tuple[type["Gate"], tuple[PriceSets, Settings, int | None]]:
        """A worker gets the inputs and fills its own caches."""
        return Gate, (self.prices, self.settings, self.episodes_told)

    def check(self, pairs: Sequence[Pair | BadPair]) -> list[Checked]:
        return self.conclude(self.compare(pairs))

    def compare(self, pairs: Sequence[Pair | BadPair]) -> list[Judged | BadPair]:
        """As far as the verdict."""
        admitted = self.admit(pairs)
        return self.judge(self.clip(self.run_old(admitted), self.run_new(admitted)))

    def admit(self, pairs: Sequence[Pair | BadPair]) -> list[Admitted | BadPair]:
        return _each(self._admission.admit, pairs)

    def run_old(self, admitted: Sequence[Admitted | BadPair]) -> list[SideRun | BadPair]:
        return _each(lambda one: SideRun(one, one.pair.old.run(one.market, one.date_range)), admitted)

    def run_new(self, admitted: Sequence[Admitted | BadPair]) -> list[SideRun | BadPair]:
        return _each(lambda one: SideRun(one, one.pair.new.run(one.market, one.date_range)), admitted)

    def clip(self, old: Sequence[SideRun | BadPair], new: Sequence[SideRun | BadPair]) -> list[Clipped | BadPair]:
        return _each(_clip, [_join(before, after) for before, after in zip(old, new, strict=True)])

    def judge(self, clipped: Sequence[Clipped | BadPair]) -> list[Judged | BadPair]:
        return _each(partial(_judge, as_of=self.settings.as_of or self.settings.today), clipped)

    def conclude(self, judged: Sequence[Judged | BadPair]) -> list[Checked]:
        """Explain, weigh and prove. Nothing here changes a verdict."""
        concluded = _each(self._conclude, judged)
        return [errored(one.name, one.origin, one.error) if isinstance(one, BadPair) else one for one in concluded]

    def _conclude(self, judged: Judged) -> Checked:
        pair, sides, window, standing = judged.pair, judged.sides, judged.window, judged.waived.standing
        conventions = pair.conventions
        is_worth_proving = self.settings.prove and judged.outcome.verdict == "pass"
        return summarise(
            judged,
            conventions.explain(sides, window, standing, self.episodes_told) if standing else NOTHING_TO_EXPLAIN,
            conventions.strength(sides, window),
            prove_pair(pair, self.settings, seed=0) if is_worth_proving else None,
            self.settings.tolerance,
        )


def judge_on(pair: Pair, prices: Prices, settings: Settings) -> Judged | BadPair:
    """One pair on other prices, as far as the verdict."""
    return Gate(PriceSets.of(prices), settings).compare([pair])[0]


def prove_pair(pair: Pair, settings: Settings, seed: int) -> ProofOutcome:
    """Prove a pair for all prices, or search for prices on which the gate fails it."""

    def fails(prices: Prices) -> bool:
        judged = judge_on(pair, prices, settings)
        return isinstance(judged, Judged) and not {*judged.outcome.failed} <= {"not_vacuous", "history_agrees"}

    return pair.conventions.prove(tolerance=pair.tolerance, start=pair.start, end=pair.end, fails=fails, seed=seed)


class _BothRun(Struct, frozen=True, gc=False):
    pair: Pair
    sides: Sides


def _join(old: SideRun | BadPair, new: SideRun | BadPair) -> _BothRun | BadPair:
    if isinstance(old, BadPair):
        return old
    if isinstance(new, BadPair):
        return new
    pair = old.admitted.pair
    sides = Sides(
        old_engine=pair.old,
        new_engine=pair.new,
        old=old.targets,
        new=new.targets,
        market=old.admitted.market,
        date_range=old.admitted.date_range,
        tolerance=pair.tolerance,
        finished=pair.finished,
    )
    return _BothRun(pair, sides)


def _clip(both: _BothRun) -> Clipped:
    return Clipped(both.pair, both.sides, both.pair.conventions.window(both.sides))


def _judge(clipped: Clipped, as_of: date) -> Judged:
    pair, sides, window = clipped.pair, clipped.sides, clipped.window
    weights = compare_weights(sides.old, sides.new, window.compared, sides.tolerance, sides.market)
    dates = pair.conventions.differing_dates(sides, window)
    further: FurtherChecks = pair.conventions.further_checks(sides)
    differences = Differences(cells=weights.mismatched, dates=dates or 0, late_start=further.late_start or 0)
    if pair.waivers:
        causes = pair.conventions.causes(sides, window, differences)
        waived = apply_waivers(pair.waivers, differences, causes, sides.market.timeline, as_of)
    else:
        waived = Waived(standing=differences, excused=NO_DIFFERENCES, uses=())
    outcome = settle(waived.standing, weights, further, were_dates_compared=dates is not None)
    return Judged(pair, sides, window, weights, further, waived, outcome)


def _each(stage: Callable[[Given], Made], given: Sequence[Given | BadPair]) -> list[Made | BadPair]:
    """A pair that an earlier stage has refused is passed on as it is."""
    results: list[Made | BadPair] = []
    for one in given:
        try:
            results.append(one if isinstance(one, BadPair) else stage(one))
        except InputError as error:
            assert not isinstance(one, BadPair)
            results.append(_refused(one if isinstance(one, Pair) else one.pair, str(error)))
    return results


def _refused(pair: Pair, message: str) -> BadPair:
    is_placed = not pair.origin or message.startswith(pair.origin)
    return BadPair(pair.name, pair.origin, message if is_placed else f"{pair.origin}: {message}")

"""The gate on generated prices, and what counts as a difference there."""

from functools import partial

import pandas as pd
from msgspec import Struct
from msgspec.structs import replace

from parity_pipeline import days
from parity_pipeline.admission import PriceSets
from parity_pipeline.compare.checks import Check
from parity_pipeline.compare.result import PairResult
from parity_pipeline.engines.program import ProgramEngine
from parity_pipeline.fuzzing.history import History
from parity_pipeline.fuzzing.trial import Trial
from parity_pipeline.judgement import Judged
from parity_pipeline.options import Role
from parity_pipeline.pairs.pair import BadPair, Pair
from parity_pipeline.pipeline import Gate, SideRun
from parity_pipeline.prices.model import Manifest, Prices
from parity_pipeline.settings import Settings
from parity_pipeline.targets import Targets, shared_assets

_FEWEST_ROWS = 5  # with fewer, a daily side cannot be told from a schedule
_NO_TARGETS = ": lists no targets"
_NOTHING_COMPARED = "neither side held anything in the range, so nothing was compared"


class GateJudge(Struct, frozen=True):
    pair: Pair
    settings: Settings

    def __call__(self, history: History) -> Trial:
        gate = self._gate(history)
        admitted = gate.admit([self.pair])
        [old], [new] = gate.run_old(admitted), gate.run_new(admitted)
        if isinstance(old, BadPair) and isinstance(new, SideRun):
            return _one_sided("old", self._error(old), new.targets)
        if isinstance(new, BadPair) and isinstance(old, SideRun):
            return _one_sided("new", self._error(new), old.targets)
        [judged] = gate.judge(gate.clip([old], [new]))
        return Trial(outcome="untested", reason=self._error(judged)) if isinstance(judged, BadPair) else _trial(judged)

    def explain(self, history: History) -> PairResult:
        return self._gate(history).check([self.pair])[0].result

    def _gate(self, history: History) -> Gate:
        prices = Prices(history, Manifest(), self.pair.calendar)
        return Gate(PriceSets.of(prices), self.settings, episodes_told=1)

    def _error(self, refused: BadPair) -> str:
        return refused.error.removeprefix(f"{self.pair.origin}: ")


def judge_of(pair: Pair, settings: Settings) -> GateJudge:
    return GateJudge(pair, replace(settings, prove=False))


def counted_checks(failed: list[Check]) -> list[Check]:
    """A live history matches only the real prices."""
    return [check for check in failed if check not in ("not_vacuous", "history_agrees")]


def _one_sided(side: Role, error: str, other: Targets) -> Trial:
    """A side with no targets holds nothing, so it differs only from one that holds something."""
    is_empty = _NO_TARGETS in error.partition("\n")[0] and "\n" not in error
    if other.holdings.invested & other.present or (not is_empty and other.stated.bit_count() >= _FEWEST_ROWS):
        return Trial(outcome="empty" if is_empty else "raised", reason=error, side=side)
    return Trial(outcome="untested", reason=error)


def _trial(judged: Judged) -> Trial:
    old, new, market = judged.sides.old, judged.sides.new, judged.sides.market
    failed, standing = counted_checks(judged.outcome.failed), judged.waived.standing
    faults = standing.sessions
    # Two strategies say when they rebalance. A program's schedule is read from its rows.
    has_program = any(isinstance(side, ProgramEngine) for side in (judged.pair.old, judged.pair.new))
    if has_program and min(old.stated.bit_count(), new.stated.bit_count()) < _FEWEST_ROWS:
        failed, faults = [check for check in failed if check in ("weights_agree", "tradable")], standing.divergent
    if failed:
        dates = market.timeline.dates[days.positions(faults)]
        return Trial(outcome="failed", faults=dates, gaps=partial(_gaps, judged), warmup=_warmup(judged))
    if "not_vacuous" in judged.outcome.failed:
        reason = "the waivers excuse all that was compared" if judged.waived.excused else _NOTHING_COMPARED
        return Trial(outcome="untested", reason=reason)
    return Trial(outcome="agreed", warmup=_warmup(judged), is_waived=bool(judged.waived.excused))


def _warmup(judged: Judged) -> int:
    market = judged.sides.market
    assert market.prices.first and market.prices.last
    priced = market.timeline.between(market.prices.first, market.prices.last)
    invested = judged.sides.old.holdings.invested & judged.sides.new.holdings.invested
    return (priced & days.before(days.first(invested))).bit_count() if invested else 0


def _gaps(judged: Judged) -> pd.DataFrame:
    old, new, divergent = judged.sides.old, judged.sides.new, judged.waived.standing.divergent
    assets = shared_assets(old.allocations, new.allocations)
    gaps = new.weights(divergent, assets) - old.weights(divergent, assets)
    gaps[abs(gaps) <= judged.sides.tolerance] = 0
    return pd.DataFrame(gaps, old.timeline.dates[days.positions(divergent)], list(assets))

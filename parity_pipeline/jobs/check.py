"""The gate from end to end. `check_source` chains the steps that the Dagster assets run one at a time."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from parity_pipeline.engines.history import History
from parity_pipeline.errors import InputError
from parity_pipeline.explain.story import Narrator, TraceNarrator
from parity_pipeline.explain.strength import closest_call
from parity_pipeline.gate.stages import Course, Gate
from parity_pipeline.gate.window import Window
from parity_pipeline.jobs.spread import Spread
from parity_pipeline.prices.ingest import find_prices, ingest
from parity_pipeline.prices.model import Prices
from parity_pipeline.prices.validation import validate
from parity_pipeline.report.pair_result import Checked, add_episodes, errored, summarise
from parity_pipeline.report.result import Report
from parity_pipeline.settings import Settings
from parity_pipeline.strategy.pair import BadPair, Pair, read_pair
from parity_pipeline.strategy.sources import Source


def episodes_told(pairs: int) -> int:
    """For each pair, besides the first of each cause. `parity explain` tells them all."""
    return 20 if pairs <= 10 else 1


def load_prices(settings: Settings) -> Prices:
    return validate(ingest(find_prices(settings)), settings.accept)


def check_fleet(
    sources: Sequence[Source], prices: Prices, settings: Settings, spread: Spread, *, tell_all: bool = False
) -> Report:
    told = None if tell_all else episodes_told(len(sources))
    return Report(spread.map(partial(check_source, told=told), Gate(prices, settings), sources), settings, prices)


def check_source(gate: Gate, source: Source, told: int | None) -> Checked:
    pair = read_pair(source, gate.settings)
    if isinstance(pair, BadPair):
        return errored(pair.name, pair.origin, pair.error)
    try:
        course = gate.admit(pair)
        old, new = gate.v03_targets(pair, course), gate.v04_targets(pair, course)
        return conclude(gate, pair, course, old, new, gate.window(pair, course, old, new), told)
    except InputError as error:
        return errored(pair.name, pair.origin, str(error))


def conclude(
    gate: Gate, pair: Pair, course: Course, old: History, new: History, window: Window, told: int | None
) -> Checked:
    """Judge, explain and weigh."""
    judgement = gate.judge(pair, course, old, new, window)
    live = None
    if pair.live_history:
        settled, live = gate.live_check(pair, course)
        pair = replace(pair, strategy=settled)
        judgement.failed += [] if live.agrees else ["history_agrees"]
    checked = summarise(pair.name, pair.origin, course.timeline, old, new, judgement)
    result = checked.result
    result.about, result.sha256, result.live_history = pair.about, pair.sha256, live
    result.not_compared = pair.spec.unchecked if pair.spec else ()
    if checked.evidence and (closest := closest_call(old, new, course, window.days)):
        result.closest_call, checked.evidence.deciding = closest
    if judgement.faults and old.trace and new.trace:
        add_episodes(checked, TraceNarrator(pair, course, old, new, judgement, gate.settings.tolerance), told)
    elif judgement.faults:
        add_episodes(checked, Narrator(old, new, judgement, course.timeline, ("v0.3", "v0.4")), told)
    if gate.settings.prove and result.verdict == "pass":
        from parity_pipeline.proof.verdicts import prove_pair  # loads the solver

        proof = prove_pair(pair, gate.settings, seed=None)[0]
        result.proof, result.proof_reason = "proved" if proof.proof == "proved" else "unknown", proof.reason
    return checked

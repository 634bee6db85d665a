"""The gate from end to end. `_check` chains the stages that the Dagster assets run one at a time."""

from collections.abc import Sequence
from functools import partial

from parity_pipeline.gate.batch import Batch
from parity_pipeline.gate.checks import Judgement
from parity_pipeline.gate.stages import Course, Gate
from parity_pipeline.gate.window import Window
from parity_pipeline.livefolio.decisions import Decisions
from parity_pipeline.livefolio.explain.story import Narrator, TraceNarrator
from parity_pipeline.livefolio.explain.strength import closest_call
from parity_pipeline.pairs.pair import Pair, read_pair
from parity_pipeline.pairs.sources import Source
from parity_pipeline.parallel import Runner
from parity_pipeline.prices.ingest import find_prices, ingest
from parity_pipeline.prices.model import Prices
from parity_pipeline.prices.validation import validate
from parity_pipeline.report.pair_result import Checked, add_episodes, errored, summarise
from parity_pipeline.report.result import Report
from parity_pipeline.settings import Settings


def episodes_told(pairs: int) -> int:
    """For each pair, besides the first of each cause. `parity explain` tells them all."""
    return 20 if pairs <= 10 else 1


def load_prices(settings: Settings) -> Prices:
    return validate(ingest(find_prices(settings)), settings.accept)


def check_fleet(
    sources: Sequence[Source], prices: Prices, settings: Settings, runner: Runner, *, tell_all: bool = False
) -> Report:
    told = None if tell_all else episodes_told(len(sources))
    return Report(runner.map(partial(_check, told=told), Gate(prices, settings), sources), settings, prices)


def _check(gate: Gate, sources: Sequence[Source], told: int | None) -> list[Checked]:
    batch = Batch([read_pair(source, gate.settings) for source in sources])
    courses = batch.each(gate.admit)
    old, new = batch.each(gate.v03_targets, courses), batch.each(gate.v04_targets, courses)
    return conclude(gate, batch, courses, old, new, batch.each(gate.window, courses, old, new), told=told)


def conclude(
    gate: Gate,
    batch: Batch,
    courses: list[Course],
    old: list[Decisions],
    new: list[Decisions],
    windows: list[Window],
    *,
    told: int | None,
) -> list[Checked]:
    """Judge, weigh, explain and prove."""
    judged = courses, old, new, batch.each(gate.judge, courses, old, new, windows)
    checked = batch.each(partial(_summarise, gate), *judged)
    batch.each(partial(_weigh, gate), *judged, checked)
    batch.each(partial(_explain, gate, told), *judged, checked)
    if gate.settings.prove:
        batch.each(partial(_prove, gate.settings), checked)
    return [
        one if error is None else errored(pair.name, pair.origin, error)
        for pair, one, error in zip(batch.pairs, checked, batch.errors, strict=True)
    ]


def _summarise(gate: Gate, pair: Pair, course: Course, old: Decisions, new: Decisions, judgement: Judgement) -> Checked:
    live = None
    if pair.live_history:
        pair.strategy, live = gate.live_check(pair, course)
        judgement.failed += [] if live.agrees else ["history_agrees"]
    checked = summarise(pair.name, pair.origin, course.timeline, old, new, judgement)
    result = checked.result
    result.about, result.sha256, result.live_history = pair.about, pair.sha256, live
    result.not_compared = pair.spec.unchecked if pair.spec else ()
    return checked


def _weigh(
    gate: Gate, _: Pair, course: Course, old: Decisions, new: Decisions, judgement: Judgement, checked: Checked
) -> None:
    if checked.evidence and (closest := closest_call(gate, course, old, new, judgement.window.days)):
        checked.result.closest_call, checked.evidence.deciding = closest


def _explain(
    gate: Gate,
    told: int | None,
    pair: Pair,
    course: Course,
    old: Decisions,
    new: Decisions,
    judgement: Judgement,
    checked: Checked,
) -> None:
    if judgement.faults and old.trace and new.trace:
        add_episodes(checked, TraceNarrator(pair, course, old, new, judgement, gate.settings.tolerance), told)
    elif judgement.faults:
        add_episodes(checked, Narrator(old, new, judgement, course.timeline, ("v0.3", "v0.4")), told)


def _prove(settings: Settings, pair: Pair, checked: Checked) -> None:
    if (result := checked.result).verdict == "pass":
        from parity_pipeline.tasks.prove import prove_pair  # loads the solver

        proof = prove_pair(pair, settings, seed=0)[0]
        result.proof, result.proof_reason = "proved" if proof.proof == "proved" else "unknown", proof.reason

"""A pair on its way through the gate, and its entry in the report at the end."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from parity_pipeline.calendars import XNYS
from parity_pipeline.compare.checks import FurtherChecks, Outcome
from parity_pipeline.compare.episodes import count_runs
from parity_pipeline.compare.explanation import Explanation, ProofOutcome, Strength
from parity_pipeline.compare.impact import cutover_of, impact_of
from parity_pipeline.compare.result import Checked, Evidence, PairResult, Removed, causeless_findings
from parity_pipeline.compare.sides import Sides
from parity_pipeline.compare.waivers import Waived
from parity_pipeline.compare.weights import WeightComparison, count_cells, largest_gap
from parity_pipeline.compare.window import Window
from parity_pipeline.pairs.pair import Pair
from parity_pipeline.targets import NO_REMARKS


class Clipped(Struct, frozen=True, gc=False):
    pair: Pair
    sides: Sides
    window: Window


class Judged(Clipped, frozen=True, gc=False):
    weights: WeightComparison
    further: FurtherChecks
    waived: Waived
    outcome: Outcome


def summarise(
    judged: Judged, explanation: Explanation, strength: Strength, proof: ProofOutcome | None, usual_tolerance: float
) -> Checked:
    result = _what_was_compared(judged, strength, usual_tolerance)
    if judged.outcome.failed or judged.waived.excused:
        result = _with_differences(result, judged, explanation)
    if proof:
        result = replace(result, proof=proof.proof, proof_reason=proof.reason, condition=proof.condition)
    sides = judged.sides
    evidence = Evidence(
        calendar=judged.pair.calendar,
        used_prices=judged.pair.runs_on_prices or result.impact is not None,
        old=replace(sides.old, trace=None),
        new=replace(sides.new, trace=None),
        window=judged.window,
        standing=judged.waived.standing,
        excused=judged.waived.excused,
        faults=explanation.faults,
        plots=explanation.plots if explanation.faults else strength.plots,
    )
    return Checked(judged.pair.origin, result, evidence, proof.counterexample if proof else None)


def _what_was_compared(judged: Judged, strength: Strength, usual_tolerance: float) -> PairResult:
    pair, window, further = judged.pair, judged.window, judged.further
    old, new, timeline = judged.sides.old, judged.sides.new, judged.sides.market.timeline
    rebalances = None
    if old.rebalances is not None and new.rebalances is not None:
        rebalances = (old.rebalances & new.rebalances & window.days).bit_count()
    has_remarks = old.remarks is not NO_REMARKS or new.remarks is not NO_REMARKS
    return PairResult(
        name=pair.name,
        verdict=judged.outcome.verdict,
        failed_checks=judged.outcome.failed,
        compare_from=timeline.first(window.days),
        compare_to=timeline.last(window.days),
        sessions=window.compared.bit_count(),
        rebalances=rebalances,
        matched_cells=judged.weights.matched,
        mismatched_cells=0,
        divergent_sessions=0,
        first_divergence=None,
        cause=None,
        finding=None,
        largest_gap=None,
        waived_cells=0,
        removed=Removed(window.warmup.bit_count(), window.last_bar.bit_count(), window.unfinished.bit_count()),
        switches=(old.holdings.switches & window.days & window.days << 1).bit_count(),
        unreached=strength.unreached,
        closest_call=strength.closest_call,
        sides=judged.sides.labels,
        about=pair.about,
        sha256=pair.sha256,
        calendar=None if pair.calendar == XNYS else pair.calendar.name,
        tolerance=None if pair.tolerance == usual_tolerance else pair.tolerance,
        not_run=judged.outcome.not_run,
        waivers=judged.waived.uses,
        untradable=further.untradable or (),
        live_history=further.live_history,
        not_compared=further.not_compared,
        clipped_sessions=window.clipped.bit_count(),
        skipped_sessions=window.shared_holes.bit_count(),
        unused_rows=old.remarks.unused_rows + new.remarks.unused_rows,
        notes=(*pair.notes, *_remarks(judged.sides, window)) if has_remarks else pair.notes,
    )


def _with_differences(result: PairResult, judged: Judged, explanation: Explanation) -> PairResult:
    sides, standing, excused = judged.sides, judged.waived.standing, judged.waived.excused
    timeline, live, divergent = sides.market.timeline, judged.further.live_history, standing.divergent
    return replace(
        result,
        mismatched_cells=count_cells(standing.cells),
        divergent_sessions=divergent.bit_count(),
        first_divergence=timeline.first(divergent),
        first_fault=timeline.first(standing.sessions) or (live.first_divergence if live else None),
        cause=explanation.cause or (live.cause if live else None),
        finding=explanation.finding or " ".join(causeless_findings(result)) or None,
        largest_gap=largest_gap(sides.old, sides.new, standing.cells, judged.weights),
        episode_count=count_runs(explanation.faults),
        episodes=explanation.episodes,
        impact=impact_of(sides, judged.window.days),
        cutover=cutover_of(sides, judged.window.days),
        waived_cells=count_cells(excused.cells),
        waived_dates=excused.dates.bit_count(),
    )


def _remarks(sides: Sides, window: Window) -> Iterator[str]:
    for label, side in zip(sides.labels, (sides.old, sides.new), strict=True):
        remarks = side.remarks
        if remarks.ignored_columns:
            yield f"{label}: set aside by your setting, and not compared: {', '.join(remarks.ignored_columns)}"
        if moved := remarks.closed_days & window.days:
            first = side.timeline.first(moved)
            yield f"{label}: rows dated on closed days count for {moved.bit_count():,} of the sessions, first {first}"
        if remarks.unused_rows:
            why = "are after the last price, or are replaced before their session"
            yield f"{label}: {remarks.unused_rows:,} of its rows never take effect: they {why}"
        yield from (f"{label}: {note}" for note in remarks.notes)

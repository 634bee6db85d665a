"""What can be done for one pair. Every port that is tried goes through the gate as it would be written."""

import json
from collections.abc import Iterator
from datetime import date
from typing import Any, Literal, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from parity_pipeline.compare.checks import Verdict
from parity_pipeline.compare.explanation import ProofKind
from parity_pipeline.errors import InputError
from parity_pipeline.judgement import Judged
from parity_pipeline.livefolio.fix.applying import apply_plan
from parity_pipeline.livefolio.fix.planning import Plan, plan_edits
from parity_pipeline.livefolio.fix.waivers import Consent, narrowest_waivers
from parity_pipeline.livefolio.port import port_strategy
from parity_pipeline.livefolio.proof.equivalence import Equivalence
from parity_pipeline.livefolio.sides import V03Side, V04Side
from parity_pipeline.pairs.editing import diff_of, with_port, with_waivers
from parity_pipeline.pairs.livefolio_pairs import PairFiles, PairReader, read_files
from parity_pipeline.pairs.pair import BadPair, Pair
from parity_pipeline.pairs.sources import Source
from parity_pipeline.pipeline import Gate, prove_pair
from parity_pipeline.waiver import Waiver

Outcome: TypeAlias = Literal["right", "mended", "replaced", "nearest", "offered", "left", "error"]

_MOST_EDITS_QUESTIONED = 40  # each takes a proof
_OWN_PORT = "replace the port with that of `parity port`"
_ON_TRIAL = Consent("to see what waivers would cover", date.max)


class Fix(Struct, frozen=True, kw_only=True):
    """What was done for one pair, or would be."""

    name: str
    origin: str
    outcome: Outcome
    verdict: Verdict  # once the change, if any, is written
    proof: ProofKind | None = None  # of a changed port that is exact
    edits: tuple[str, ...] = ()
    waivers: tuple[Waiver, ...] = ()  # those added
    notes: tuple[str, ...] = ()  # why it is left or only near, or the error
    diff: str = ""
    edited: Source | None = None  # what to write

    @property
    def port(self) -> dict[str, Any] | None:
        """The `TacticalSpec` of a pair that is changed."""
        files = read_files(self.edited) if self.edited else None
        return json.loads(files.v04.text()) if isinstance(files, PairFiles) else None


class _Candidate(Struct, frozen=True):
    source: Source
    judged: Judged
    plan: Plan | None  # None for the product's own port

    @property
    def passes(self) -> bool:
        return self.judged.outcome.verdict == "pass"

    @property
    def edits(self) -> tuple[str, ...]:
        return tuple(map(str, self.plan.edits)) if self.plan else (_OWN_PORT,)


def refused(name: str, origin: str, error: str) -> Fix:
    return Fix(name=name, origin=origin, outcome="error", verdict="error", notes=(error,))


def fix_pair(source: Source, judged: Judged | BadPair, gate: Gate, consent: Consent | None) -> Fix:
    if isinstance(judged, BadPair):
        return refused(judged.name, judged.origin, judged.error)
    found = Fix(name=judged.pair.name, origin=source.origin, outcome="left", verdict=judged.outcome.verdict)
    if found.verdict == "pass" and _is_provable(judged.pair):
        return replace(found, outcome="right")
    if found.verdict == "pass" and judged.waived.excused:
        return replace(found, notes=("it passes through its waivers, so its differences are taken as wanted",))
    try:
        return _Mender(source, judged, gate, found).fix(consent)
    except InputError as error:
        return refused(found.name, found.origin, str(error))


class _Mender:
    def __init__(self, source: Source, judged: Judged, gate: Gate, found: Fix) -> None:
        self._source, self._judged, self._gate, self._found = source, judged, gate, found
        self._original, self._port = _sides(judged.pair)
        self._reader = PairReader(gate.settings)
        self._own_port = port_strategy(self._original.strategy)
        self._last_refusal = "no port was found that passes and can be proved"

    def fix(self, consent: Consent | None) -> Fix:
        if self._original.strategy.is_unsettled:
            return self._left("no port can be proved until v03.json says `delay_applied`; `parity check` tells which")
        near = []
        for candidate in self._candidates():
            if candidate.passes and _is_provable(candidate.judged.pair):
                return self._exact(self._without_needless_edits(candidate))
            if (self._own_port.spec and self._own_port.obstacles) or _is_provable(candidate.judged.pair):
                near.append(candidate)
        for candidate in near:
            if fix := self._nearest(candidate, consent):
                return fix
        return self._left(*self._obstacles(), *(_why_it_fails(near[-1].judged) if near else [self._last_refusal]))

    def _candidates(self) -> Iterator[_Candidate]:
        plan = plan_edits(self._original.strategy, self._port, self._judged.pair.tolerance)
        if plan and (candidate := self._try(plan)):
            yield candidate
        if self._own_port.spec and (candidate := self._try(None)):
            yield candidate

    def _try(self, plan: Plan | None) -> _Candidate | None:
        def change(document: Any) -> Any:
            if plan is None:
                return self._own_port.spec
            apply_plan(plan, document, self._original, self._port, self._judged.pair.tolerance)
            return document

        try:
            source = with_port(self._source, change)
            return _Candidate(source, self._judge(source), plan)
        except InputError as error:
            self._last_refusal = f"the right port cannot be checked: {error}"
            return None

    def _judge(self, source: Source) -> Judged:
        judged = self._gate.compare([self._reader.read(source)])[0]
        if isinstance(judged, BadPair):
            raise InputError(judged.error)
        return judged

    def _without_needless_edits(self, best: _Candidate) -> _Candidate:
        if best.plan is None or not 1 < len(best.plan.edits) <= _MOST_EDITS_QUESTIONED:
            return best
        plan = best.plan
        for edit in reversed(plan.edits):
            fewer = replace(plan, edits=tuple(other for other in plan.edits if other is not edit))
            if (candidate := self._try(fewer)) and candidate.passes and _is_provable(candidate.judged.pair):
                best, plan = candidate, fewer
        return best

    def _exact(self, candidate: _Candidate) -> Fix:
        # A port that passes may be right for a reason that the solver is not told, so it takes a counterexample.
        if self._found.verdict == "pass" and self._prove(self._judged.pair) != "refuted":
            doubt = "its proof is unknown: no prices were found on which it fails"
            return self._left(doubt, f"to have it proved, {'; '.join(candidate.edits[:_MOST_EDITS_QUESTIONED])}")
        proof = self._prove(candidate.judged.pair)
        outcome: Outcome = "mended" if candidate.plan else "replaced"
        return replace(self._written(candidate, candidate.source), outcome=outcome, proof=proof)

    def _nearest(self, candidate: _Candidate, consent: Consent | None) -> Fix | None:
        """None if no waivers that we may write would make it pass."""
        judged = candidate.judged
        if self._found.verdict == "pass" and not (candidate.plan and candidate.plan.edits):  # no mistake was found
            return self._left(*self._obstacles())
        differences, sides = judged.waived.standing, judged.sides
        causes = judged.pair.conventions.causes(sides, judged.window, differences)
        waivers = narrowest_waivers(differences, causes, sides.market.timeline, consent or _ON_TRIAL)
        source = with_waivers(candidate.source, waivers)
        if self._judge(source).outcome.verdict != "pass":
            return None
        notes = self._obstacles() or ("the port is right, and no edit avoids its differences on these prices",)
        if consent:
            return replace(self._written(candidate, source, *notes), outcome="nearest", waivers=tuple(waivers))
        causes_named = ", ".join(dict.fromkeys(str(waiver.cause) for waiver in waivers))
        offer = f"the nearest port needs waivers for {causes_named}" if waivers else "the nearest port needs no waiver"
        diff = diff_of(self._source, candidate.source)
        return replace(self._found, outcome="offered", edits=candidate.edits, diff=diff, notes=(*notes, offer))

    def _written(self, candidate: _Candidate, source: Source, *notes: str) -> Fix:
        if idle := sum(use.status == "unused" for use in candidate.judged.waived.uses):
            notes += (f"{idle:,} of its waivers now excuse nothing, and can be removed",)
        diff = diff_of(self._source, source)
        return replace(self._found, verdict="pass", edits=candidate.edits, notes=notes, diff=diff, edited=source)

    def _left(self, *notes: str) -> Fix:
        return replace(self._found, notes=notes)

    def _obstacles(self) -> tuple[str, ...]:
        obstacles = self._own_port.obstacles
        more = f" (and {len(obstacles) - 1:,} more)" if obstacles[1:] else ""
        return tuple(f"no exact port: {obstacle}{more}" for obstacle in obstacles[:1])

    def _prove(self, pair: Pair) -> ProofKind:
        return prove_pair(pair, self._gate.settings, seed=0).proof


def _sides(pair: Pair) -> tuple[V03Side, V04Side]:
    assert isinstance(pair.old, V03Side) and isinstance(pair.new, V04Side)
    return pair.old, pair.new


def _is_provable(pair: Pair) -> bool:
    """Proved or conditional. Unlike `prove_pair`, it spends nothing on a counterexample."""
    original, port = _sides(pair)
    if original.strategy.is_unsettled or port.spec.untradable:
        return False
    return not Equivalence(original.strategy, port.spec, pair.tolerance).decide().why_unproved


def _why_it_fails(judged: Judged) -> list[str]:
    failed = judged.outcome.failed
    reasons = {
        "not_vacuous": "on these prices it holds only cash, or has no window, so no port can pass not_vacuous",
        "tradable": "the nearest port fails tradable, which cannot be waived",
        "history_agrees": "v03.json does not match the live history, which no port changes",
    }
    own = [reason for check, reason in reasons.items() if check in failed]
    return own or [f"the nearest port fails {', '.join(failed)} in a way that no narrow waiver covers"]

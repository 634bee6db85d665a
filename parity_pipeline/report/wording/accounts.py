"""All that there is to say of one pair."""

from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from parity_pipeline.compare.episodes import Episode
from parity_pipeline.compare.result import Evidence, PairResult, Removed, causeless_findings
from parity_pipeline.report.wording import waivers
from parity_pipeline.report.wording.changes import changes, largest_gap
from parity_pipeline.report.wording.doubts import cautions
from parity_pipeline.report.wording.phrases import counted, day, episode_title, share

_MOST_WAIVED_EPISODES = 5
_LONGEST_LINE = 600
_PROOFS = {
    "proved": "proved for all prices",
    "conditional": "proved but for a band's first state",
    "refuted": "refuted on other prices",
    "unknown": "agrees on this history only",
}


class Passage(Struct, frozen=True, gc=False):
    title: str
    lines: Sequence[str]


class Account(Struct, frozen=True, gc=False, kw_only=True):
    outcome: str
    finding: Sequence[str]  # why it fails, less what its first episode tells; or why it could not be checked
    facts: Sequence[str] = ()  # what was compared, and how much that is worth
    changes: Sequence[str] = ()
    waivers: Sequence[Passage] = ()
    episodes: Sequence[Passage] = ()
    untold: int = 0  # episodes
    cautions: Sequence[str] = ()

    def lines(self) -> list[str]:
        """As plain text, without the cautions. A line is cut short here; the page and `report.json` have it whole."""
        lines = [*self.finding, *self.facts, *self.changes]
        for passage in (*self.waivers, *self.episodes):
            lines.append(passage.title)
            lines += [f"  {line}" for line in passage.lines]
        if self.untold:
            lines.append(f"{counted(self.untold, 'more episode')}; `parity explain` tells them all.")
        return [line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]} …" for line in lines]


def account(pair: PairResult, evidence: Evidence | None = None, *, everything: bool = False) -> Account:
    """Unless `everything` is wanted, episodes that repeat an earlier one are left out, and most waived ones."""
    if pair.error:
        return Account(outcome=outcome(pair), finding=pair.error.splitlines())
    if pair.verdict == "pass" and not pair.waivers:
        return Account(outcome=outcome(pair), finding=(), facts=_facts(pair), cautions=cautions(pair))
    told = pair.episodes if everything else distinct_episodes(pair)
    return Account(
        outcome=outcome(pair),
        finding=_finding(pair),
        facts=_facts(pair),
        changes=changes(pair),
        waivers=waiver_passages(pair, evidence, None if everything else _MOST_WAIVED_EPISODES),
        episodes=[episode_passage(episode) for episode in told],
        untold=pair.episode_count - len(told),
        cautions=cautions(pair),
    )


def details(pair: PairResult) -> list[str]:
    return account(pair).lines()


def outcome(pair: PairResult) -> str:
    if pair.verdict == "fail":
        return f"fails {', '.join(pair.failed_checks)}" + (f" (cause: {pair.cause})" if pair.cause else "")
    if pair.verdict == "error":
        return "could not be checked"
    waived = [f"{share(pair.waived_cells, waivers.all_cells(pair))} of its cells"] if pair.waived_cells else []
    waived += [counted(pair.waived_dates, "rebalance date")] if pair.waived_dates else []
    passes = f"passes with {' and '.join(waived)} waived" if waived else "passes"
    return f"{passes}, {_PROOFS[pair.proof]}" if pair.proof else passes


def distinct_episodes(pair: PairResult) -> list[Episode]:
    """Those that do not merely repeat an earlier one's cause and edit."""
    firsts: dict[object, Episode] = {}
    return [one for one in pair.episodes if firsts.setdefault((one.cause, one.edit), one) is one]


def episode_passage(episode: Episode) -> Passage:
    return Passage(
        episode_title(episode), (*episode.explanation, episode.edit) if episode.edit else episode.explanation
    )


def waiver_passages(pair: PairResult, evidence: Evidence | None, most: int | None) -> list[Passage]:
    """One for each waiver that excused something, with `most` of its episodes."""
    passages = []
    for use in pair.waivers:
        if use.status == "applied":
            episodes = [f"  {title}" for title in waivers.excused_episodes(use, most, evidence)]
            passages.append(
                Passage(waivers.waiver_title(use, pair), waivers.waiver_terms(use, pair, evidence) + episodes)
            )
    return passages


def _finding(pair: PairResult) -> list[str]:
    causeless = causeless_findings(pair)
    if not pair.finding or pair.finding == " ".join(causeless):
        return causeless
    lines = pair.finding.splitlines()
    is_told = pair.episodes and {*lines} <= {*pair.episodes[0].explanation, pair.episodes[0].edit}
    return causeless if is_told else lines + causeless


def _facts(pair: PairResult) -> list[str]:
    start, end = pair.compare_from, pair.compare_to
    facts = [f"{day(start)} to {day(end)}{_counts(pair)}"] if start and end else []
    facts.append(_removed(pair.removed))
    switches = counted(pair.switches, "switch", "switches")
    if call := pair.closest_call:
        switches += f"; closest call on {day(call.date)}: {call.comparison}, by {call.margin * 100:.2g}%"
    facts.append(switches)
    if pair.first_divergence and pair.first_fault != pair.first_divergence:
        facts.append(f"First fault on {pair.first_fault}; first differing weight on {pair.first_divergence}")
    if pair.largest_gap:
        facts.append(largest_gap(pair))
    if pair.rebalances is None:
        facts.append("Rebalance dates were not compared, as a side does not give them")
    if pair.live_history and pair.live_history.agrees:
        facts.append(pair.live_history.summary)
    if pair.not_compared:
        facts.append(f"Not compared, as targets do not show them: {'; '.join(pair.not_compared)}")
    facts += pair.notes
    if pair.condition:
        facts.append(f"The proof's condition: {pair.condition}")
    elif pair.proof_reason:
        facts.append(f"{'Refuted' if pair.proof == 'refuted' else 'Not proved'}: {pair.proof_reason}")
    if pair.counterexample:
        facts.append(f"It fails on the prices in {pair.counterexample}, in the folder of the reports")
    return facts


@lru_cache(4096)
def _removed(removed: Removed) -> str:
    ends = f"{removed.last_bar:,} last bar, {removed.unfinished:,} unfinished"
    return f"Sessions removed: {removed.warmup:,} warm-up, {ends}"


def _counts(pair: PairResult) -> str:
    text = f" on {pair.calendar}" if pair.calendar else ""
    text += "" if pair.tolerance is None else f", to within {pair.tolerance:g}"
    text += f": {counted(pair.sessions, 'session')}"
    text += "" if pair.rebalances is None else f", {counted(pair.rebalances, 'rebalance')}"
    text += f", {counted(pair.matched_cells, 'matched cell')}"
    text += f", {pair.mismatched_cells:,} mismatched" if pair.mismatched_cells else ""
    return text + (f", {pair.waived_cells:,} waived" if pair.waived_cells else "")

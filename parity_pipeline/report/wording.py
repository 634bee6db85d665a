"""The sentences that every format shares. They are plain text; each format escapes them its own way."""

from collections import Counter
from collections.abc import Iterator

from parity_pipeline.assets import MOST_NAMED
from parity_pipeline.compare.episodes import Episode
from parity_pipeline.compare.result import Checked, PairResult, causeless_findings
from parity_pipeline.compare.waivers import WaiverUse
from parity_pipeline.report.result import Result

FEW_REBALANCES = 12
_FEW_PAST_LAST_BAR = 5  # sessions: a range that ends this week is no news
_MOST_BRANCHES = 4
_MOST_WAIVED_EPISODES = 5
_PROOFS = {
    "proved": "proved for all prices",
    "conditional": "proved but for a band's first state",
    "refuted": "refuted on other prices",
    "unknown": "agrees on this history only",
}


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def headline(report: Result) -> str:
    if not report.pairs:
        return "ERROR: nothing was checked"
    parts = [f"{report.counts['pass']:,} of {counted(len(report.pairs), 'pair')} passed"]
    parts += [f"{report.counts['fail']:,} failed"] if report.counts["fail"] else []
    parts += [f"{report.counts['error']:,} could not be checked"] if report.counts["error"] else []
    parts += _reservations(report.pairs)
    parts += ["on SYNTHETIC SAMPLE PRICES"] if report.is_on_sample else []
    return f"{report.verdict.upper()}: {', '.join(parts)}"


def totals_by_cause(report: Result) -> str:
    return "Causes: " + ", ".join(f"{cause} {count:,}" for cause, count in report.causes.items())


def totals_by_proof(report: Result) -> str:
    counts = Counter(pair.proof for pair in report.pairs)
    totals = (f"{counts[kind]:,} {words.replace('agrees', 'agree')}" for kind, words in _PROOFS.items())  # type: ignore[index]
    return "Passing pairs: " + ", ".join(totals)


def impact_size(pair: PairResult) -> float:
    return abs(pair.impact.annual_return_new - pair.impact.annual_return_old) if pair.impact else -1.0


def needing_attention(report: Result) -> list[Checked]:
    """Failures, then errors, then passes; each by the change in return, so that the owners who would notice lead."""
    order = {"fail": 0, "error": 1, "pass": 2}
    return sorted(report.checked, key=lambda one: (order[one.result.verdict], -impact_size(one.result)))


def outcome(pair: PairResult) -> str:
    if pair.verdict == "fail":
        return f"fails {', '.join(pair.failed_checks)}" + (f" (cause: {pair.cause})" if pair.cause else "")
    if pair.verdict == "error":
        return "could not be checked"
    waived = f" with {_share(pair.waived_cells, pair)} of its cells waived" if pair.waived_cells else ""
    return f"passes{waived}" + (f", {_PROOFS[pair.proof]}" if pair.proof else "")


def finding(pair: PairResult) -> list[str]:
    """Why it fails, less what its first episode tells."""
    causeless = causeless_findings(pair)
    lines = pair.finding.splitlines() if pair.finding and pair.episodes else []
    is_told = pair.episodes and lines[:1] == [*pair.episodes[0].explanation[:1]]
    return causeless if is_told else lines + causeless


def facts(pair: PairResult) -> Iterator[str]:
    """What was compared, and how much that is worth."""
    if pair.verdict == "error":
        return
    if pair.compare_from:
        yield f"{pair.compare_from} to {pair.compare_to}{_terms(pair)}: {', '.join(_counts(pair))}"
    removed = pair.removed
    ends = f"{removed.last_bar:,} last bar, {removed.unfinished:,} unfinished"
    yield f"Sessions removed: {removed.warmup:,} warm-up, {ends}"
    switches = counted(pair.switches, "switch", "switches")
    if call := pair.closest_call:
        yield f"{switches}; closest call on {call.date}: {call.comparison}, by {call.margin * 100:.2g}%"
    else:
        yield switches
    yield from consequences(pair)
    if pair.rebalances is None:
        yield "Rebalance dates were not compared, as a side does not give them"
    if pair.live_history and pair.live_history.agrees:
        yield pair.live_history.summary
    if pair.not_compared:
        yield f"Not compared, as targets do not show them: {'; '.join(pair.not_compared)}"
    yield from pair.notes
    yield from _proof(pair)
    for use in pair.waivers:
        yield from waiver_lines(use, pair) if use.status == "applied" else ()


def consequences(pair: PairResult) -> Iterator[str]:
    """How large the difference is, and what it means to the strategy's owner."""
    old, new = pair.sides or ("old", "new")
    if gap := pair.largest_gap:
        points = f"{abs(gap.new - gap.old) * 100:.3g} points of {gap.asset} on {gap.date}"
        yield f"Largest gap: {points} ({gap.old:.10g} in {old}, {gap.new:.10g} in {new})"
    if impact := pair.impact:
        before, after = impact.annual_return_old, impact.annual_return_new
        change = f"{(after - before) * 100:+.2f} points"
        yield f"Return a year, before costs: {before:.2%} for {old}, {after:.2%} for {new} ({change})"
    if pair.cutover:
        trades = sorted(pair.cutover.items(), key=lambda trade: -abs(trade[1]))
        listed = ", ".join(f"{weight * 100:+.3g} points of {asset}" for asset, weight in trades[:MOST_NAMED])
        more = f" and {len(trades) - MOST_NAMED:,} more" if len(trades) > MOST_NAMED else ""
        yield f"Switching on {pair.compare_to} would trade {listed}{more}"
    elif pair.cutover is not None and (pair.mismatched_cells or pair.waived_cells):
        yield f"They agree on {pair.compare_to}, so switching then would trade nothing"


def is_weak(pair: PairResult) -> bool:
    return bool(pair.compare_from and (pair.unreached or _has_few_rebalances(pair)))


def weaknesses(pair: PairResult) -> Iterator[str]:
    """Why this history is a weak test of the pair."""
    if not is_weak(pair):
        return
    if pair.unreached and pair.sides:
        labels = dict(zip(("v03", "v04"), pair.sides, strict=True))
        listed = [f"{labels[one.side]} {one.place} ({one.target})" for one in pair.unreached[:_MOST_BRANCHES]]
        more = len(pair.unreached) - len(listed)
        yield f"history never reached {', '.join(listed)}" + (f" and {more:,} more" if more else "")
    if _has_few_rebalances(pair):
        yield f"the window has only {counted(pair.rebalances or 0, 'rebalance')}"


def cautions(pair: PairResult) -> list[str]:
    return [*weaknesses(pair), *(_idle_waiver(use) for use in pair.waivers if use.status != "applied")]


def waiver_lines(use: WaiverUse, pair: PairResult, most: int | None = _MOST_WAIVED_EPISODES) -> Iterator[str]:
    """All that an applied waiver says, and all that it excused."""
    waiver = use.waiver
    dates = f" and {counted(use.dates, 'rebalance date')}" if use.dates else ""
    yield f'Waived: {counted(use.cells, "cell")} ({_share(use.cells, pair)} of all){dates}, because "{waiver.reason}"'
    cause = f"the cause {waiver.cause}" if waiver.cause else "any cause"
    assets = ", ".join(waiver.assets) if waiver.assets else "any asset"
    yield f"  It covers {waiver.start} to {waiver.end}, {cause}, {assets}. It must be renewed after {waiver.expires}."
    causes = ", ".join(f"{cause} on {counted(sessions, 'session')}" for cause, sessions in use.causes.items())
    yield f"  It excused {counted(use.episode_count, 'episode')}, with the real causes: {causes}"
    shown = use.episodes[:most]
    yield from (f"    {episode_title(episode)}" for episode in shown)
    if use.episode_count > len(shown):
        yield f"    and {use.episode_count - len(shown):,} more"


def episode_title(episode: Episode) -> str:
    dates = f"{episode.start} to {episode.end}" if episode.sessions > 1 else str(episode.start)
    return f"{dates} ({counted(episode.sessions, 'session')}): {episode.cause}"


def distinct_episodes(pair: PairResult) -> list[Episode]:
    """Those that do not merely repeat an earlier one's cause and edit."""
    firsts: dict[object, Episode] = {}
    return [one for one in pair.episodes if firsts.setdefault((one.cause, one.edit), one) is one]


def untold(pair: PairResult, told: int) -> str:
    return f"{counted(pair.episode_count - told, 'more episode')}; `parity explain` tells them all."


def details(pair: PairResult, *, repeats: bool = False) -> list[str]:
    """All that there is to say of a pair, but its cautions."""
    if pair.error:
        return pair.error.splitlines()
    lines, told = [*finding(pair), *facts(pair)], pair.episodes if repeats else distinct_episodes(pair)
    for episode in told:
        lines.append(episode_title(episode))
        lines += (f"  {line}" for line in (*episode.explanation, episode.edit) if line)
    return [*lines, untold(pair, len(told))] if pair.episode_count > len(told) else lines


def _reservations(pairs: list[PairResult]) -> Iterator[str]:
    """What a reader of the headline alone must know."""
    if refuted := sum(pair.proof == "refuted" for pair in pairs):
        yield f"{refuted:,} refuted on other prices"
    for field, noun, fate in (
        ("waived_cells", "cell", "waived"),
        ("waived_dates", "rebalance date", "waived"),
        ("clipped_sessions", "one-sided session", "left out as warm-up"),
        ("skipped_sessions", "session", "missing from both sides"),
        ("unused_rows", "row", "never in effect"),
    ):
        if total := sum([getattr(pair, field) for pair in pairs]):
            yield f"{counted(total, noun)} {fate}"
    if short := [pair.removed.last_bar for pair in pairs if pair.removed.last_bar > _FEW_PAST_LAST_BAR]:
        which = "the range" if len(pairs) == 1 else f"the range of {counted(len(short), 'pair')}"
        yield f"prices end {'up to ' if len(set(short)) > 1 else ''}{max(short):,} sessions short of {which}"


def _terms(pair: PairResult) -> str:
    calendar = f" on {pair.calendar}" if pair.calendar else ""
    return calendar + ("" if pair.tolerance is None else f", to within {pair.tolerance:g}")


def _counts(pair: PairResult) -> Iterator[str]:
    yield counted(pair.sessions, "session")
    if pair.rebalances is not None:
        yield counted(pair.rebalances, "rebalance")
    yield counted(pair.matched_cells, "matched cell")
    if pair.mismatched_cells:
        yield f"{pair.mismatched_cells:,} mismatched"
    if pair.waived_cells:
        yield f"{pair.waived_cells:,} waived"


def _proof(pair: PairResult) -> Iterator[str]:
    if pair.condition:
        yield f"The proof's condition: {pair.condition}"
    elif pair.proof_reason:
        yield f"{'Refuted' if pair.proof == 'refuted' else 'Not proved'}: {pair.proof_reason}"
    if pair.counterexample:
        yield f"It fails on the prices in {pair.counterexample}, in the folder of the reports"


def _share(cells: int, pair: PairResult) -> str:
    share = cells / max(pair.matched_cells + pair.mismatched_cells + pair.waived_cells, 1)
    return f"{share:.0%}" if share >= 0.01 or not share else "under 1%"


def _has_few_rebalances(pair: PairResult) -> bool:
    return pair.rebalances is not None and pair.rebalances < FEW_REBALANCES


def _idle_waiver(use: WaiverUse) -> str:
    waiver = use.waiver
    if use.status == "expired":
        return f'the waiver "{waiver.reason}" expired on {waiver.expires} and excuses nothing'
    return f'the waiver "{waiver.reason}" matches nothing'

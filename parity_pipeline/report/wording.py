"""The sentences that every format shares. They are plain text; each format escapes them its own way."""

from collections.abc import Iterator

from parity_pipeline.gate.waiving import WaiverUse
from parity_pipeline.livefolio.explain.episodes import Episode
from parity_pipeline.livefolio.explain.strength import FEW_REBALANCES
from parity_pipeline.livefolio.terms import VERSIONS
from parity_pipeline.report.pair_result import Checked, PairResult
from parity_pipeline.report.result import Report

_MOST_BRANCHES = 4


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def headline(report: Report) -> str:
    if not report.pairs:
        return "ERROR: nothing was checked"
    parts = [f"{report.counts['pass']:,} of {counted(len(report.pairs), 'pair')} passed"]
    parts += [f"{report.counts['fail']:,} failed"] if report.counts["fail"] else []
    parts += [f"{report.counts['error']:,} could not be checked"] if report.counts["error"] else []
    for field, noun, fate in (
        ("waived_cells", "cell", "waived"),
        ("waived_dates", "rebalance date", "waived"),
        ("clipped_sessions", "one-sided session", "clipped"),
    ):
        if total := sum(getattr(pair, field) for pair in report.pairs):
            parts.append(f"{counted(total, noun)} {fate}")
    on_sample = report.prices and report.prices.manifest.is_sample and report.counts["error"] < len(report.pairs)
    return f"{report.verdict.upper()}: {', '.join(parts)}{', on SYNTHETIC SAMPLE PRICES' if on_sample else ''}"


def totals_by_cause(report: Report) -> str:
    return "Causes: " + ", ".join(f"{cause} {count:,}" for cause, count in report.causes.items())


def needing_attention(report: Report) -> list[Checked]:
    """Failures, then errors, then passes; each in input order."""
    return sorted(report.checked, key=lambda one: ("fail", "error", "pass").index(one.result.verdict))


def outcome(pair: PairResult) -> str:
    if pair.verdict == "fail":
        return f"fails {', '.join(pair.failed_checks)}" + (f" (cause: {pair.cause})" if pair.cause else "")
    if pair.verdict == "error":
        return "could not be checked"
    proofs = {"proved": ", proved for all prices", "unknown": ", agrees on this history only", None: ""}
    return "passes" + proofs[pair.proof]


def facts(pair: PairResult) -> Iterator[str]:
    """What was compared, and how much that is worth."""
    if pair.verdict == "error":
        return
    if pair.compare_from:
        counts = [counted(pair.sessions, "session")]
        counts += [] if pair.rebalances is None else [counted(pair.rebalances, "rebalance")]
        counts += [counted(pair.matched_cells, "matched cell")]
        counts += [f"{pair.mismatched_cells:,} mismatched"] if pair.mismatched_cells else []
        counts += [f"{pair.waived_cells:,} waived"] if pair.waived_cells else []
        yield f"{pair.compare_from} to {pair.compare_to}: {', '.join(counts)}"
    if "not_vacuous" in pair.failed_checks and not pair.mismatched_cells:
        why = "no weight was left to compare" if pair.compare_from else "the sides never both have a target"
        yield f"Nothing matched: {why}, so a pass would mean nothing."
    removed = pair.removed
    ends = f"{removed.last_bar:,} last bar, {removed.unfinished:,} unfinished"
    yield f"Sessions removed: {removed.warmup:,} warm-up, {ends}"
    switches = counted(pair.switches, "switch", "switches")
    if call := pair.closest_call:
        yield f"{switches}; closest call on {call.date}: {call.comparison}, by {call.margin * 100:.2g}%"
    else:
        yield switches
    if pair.not_run:
        yield f"Not run, as a recording lacks what they need: {', '.join(pair.not_run)}"
    if pair.live_history:
        yield pair.live_history.summary
    if pair.not_compared:
        yield f"Not compared, as targets do not show them: {'; '.join(pair.not_compared)}"
    if pair.proof_reason:
        yield f"Not proved: {pair.proof_reason}"
    yield from (_waiver(use) for use in pair.waivers if use.status == "applied")


def is_weak(pair: PairResult) -> bool:
    return bool(pair.compare_from and (pair.unreached or _has_few_rebalances(pair)))


def weaknesses(pair: PairResult) -> Iterator[str]:
    """Why this history is a weak test of the pair."""
    if not is_weak(pair):
        return
    if pair.unreached:
        listed = [f"{VERSIONS[one.side]} {one.place} ({one.target})" for one in pair.unreached[:_MOST_BRANCHES]]
        more = len(pair.unreached) - len(listed)
        yield f"history never reached {', '.join(listed)}" + (f" and {more:,} more" if more else "")
    if _has_few_rebalances(pair):
        yield f"the window has only {counted(pair.rebalances or 0, 'rebalance')}"


def cautions(pair: PairResult) -> list[str]:
    return [*weaknesses(pair), *(_waiver(use) for use in pair.waivers if use.status != "applied")]


def episode_title(episode: Episode) -> str:
    dates = f"{episode.start} to {episode.end}" if episode.sessions > 1 else str(episode.start)
    return f"{dates} ({counted(episode.sessions, 'session')}): {episode.cause}"


def distinct_episodes(pair: PairResult) -> list[Episode]:
    """Those that do not merely repeat an earlier one's cause and edit."""
    firsts: dict[object, Episode] = {}
    return [one for one in pair.episodes if firsts.setdefault((one.cause, one.edit), one) is one]


def untold(pair: PairResult, told: int) -> str:
    is_diff = pair.sha256 is None
    where = "--mismatches writes every cell" if is_diff else "`parity explain` tells them all"
    return f"{counted(pair.episode_count - told, 'more episode')}; {where}."


def details(pair: PairResult, *, repeats: bool = False) -> list[str]:
    """All that there is to say of a pair, but its cautions."""
    if pair.error:
        return pair.error.splitlines()
    lines, told = list(facts(pair)), pair.episodes if repeats else distinct_episodes(pair)
    for episode in told:
        lines.append(episode_title(episode))
        lines += (f"  {line}" for line in (*episode.explanation, episode.edit) if line)
    return [*lines, untold(pair, len(told))] if pair.episode_count > len(told) else lines


def _has_few_rebalances(pair: PairResult) -> bool:
    return pair.rebalances is not None and pair.rebalances < FEW_REBALANCES


def _waiver(use: WaiverUse) -> str:
    waiver = use.waiver
    if use.status == "expired":
        return f'the waiver "{waiver.reason}" expired on {waiver.expires} and excuses nothing'
    if use.status == "unused":
        return f'the waiver "{waiver.reason}" matches nothing'
    dates = f" and {counted(use.dates, 'rebalance date')}" if use.dates else ""
    return f'Waived until {waiver.expires}: {counted(use.cells, "cell")}{dates}, because "{waiver.reason}"'

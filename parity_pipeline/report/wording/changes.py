"""How large a difference is, and what it means to the strategy's owner."""

from parity_pipeline.compare.impact import SESSIONS_A_YEAR, Impact
from parity_pipeline.compare.result import PairResult
from parity_pipeline.report.wording.glossary import CAUSES
from parity_pipeline.report.wording.phrases import counted, day, listed, one_line, share

_STAKE = 10_000


def differs(pair: PairResult) -> bool:
    """Whether the sides differ at all, waived or not."""
    return bool(pair.episode_count or pair.waived_cells or pair.waived_dates)


def largest_gap(pair: PairResult) -> str:
    assert pair.largest_gap and pair.sides
    gap, (old, new) = pair.largest_gap, pair.sides
    points = f"{abs(gap.new - gap.old) * 100:.3g} points of {gap.asset} on {day(gap.date)}"
    return f"Largest gap: {points} ({gap.old:.10g} in {old}, {gap.new:.10g} in {new})"


def changes(pair: PairResult) -> list[str]:
    old, new = pair.sides or ("old", "new")
    lines = []
    if impact := pair.impact:
        before, after = impact.annual_return_old, impact.annual_return_new
        lines.append(f"Return a year, before costs: {before:.2%} for {old}, {after:.2%} for {new} ({_change(impact)})")
    if pair.cutover:
        lines.append(f"Switching on {day(pair.compare_to)} would trade {listed(_trades(pair.cutover, '+', '-'))}")
    elif pair.compare_to and differs(pair):
        lines.append(f"They agree on {day(pair.compare_to)}, so switching then would trade nothing")
    return lines


def for_the_owner(pair: PairResult) -> list[tuple[str, str]]:
    """Questions and answers in plain words, for a pair whose sides differ."""
    answers = [("When do they differ?", _when(pair)), ("Why?", _why(pair))]
    if pair.compare_to:
        answers += [("What would it have cost?", _cost(pair)), ("Do they agree today?", _today(pair))]
    return answers


def _when(pair: PairResult) -> str:
    sentences = []
    if pair.episode_count and pair.first_fault:
        sentences.append(f"In {counted(pair.episode_count, 'episode')}, starting on {day(pair.first_fault)}.")
        if pair.first_divergence:
            sessions = f"{pair.divergent_sessions:,} of the {counted(pair.sessions, 'trading day')} compared"
            first = "" if pair.first_divergence == pair.first_fault else f", first on {day(pair.first_divergence)}"
            sentences.append(
                f"The weights differ on {sessions} ({share(pair.divergent_sessions, pair.sessions)}){first}."
            )
        elif not pair.waived_cells:
            sentences.append("The weights are the same on every trading day compared.")
    for use in pair.waivers:
        if use.episodes:
            episodes = f"{counted(use.episode_count, 'episode')} ({counted(sum(use.causes.values()), 'trading day')})"
            sentences.append(f"In {episodes} that a waiver excuses, starting on {day(use.episodes[0].start)}.")
    return " ".join(sentences)


def _why(pair: PairResult) -> str:
    causes: list[str] = [episode.cause for episode in pair.episodes]
    causes += [cause for use in pair.waivers for cause in use.causes]
    sentences = [f"{CAUSES[cause]} ({cause})." for cause in dict.fromkeys(causes)]
    sentences += [
        f'The reason given for the waiver: "{one_line(use.waiver.reason)}".' for use in pair.waivers if use.episodes
    ]
    return " ".join(sentences)


def _cost(pair: PairResult) -> str:
    if not (impact := pair.impact):
        return "That is not known: it takes sound prices for all that either side holds, over two days or more."
    old, new = pair.sides or ("old", "new")
    before, after = impact.annual_return_old, impact.annual_return_new
    years = (pair.sessions + pair.skipped_sessions - 1) / SESSIONS_A_YEAR
    return (
        f"{old} would have returned {before:.2%} a year, and {new} {after:.2%} ({_change(impact)}). "
        f"From {day(pair.compare_from)} to {day(pair.compare_to)}, {_STAKE:,} would have become "
        f"{_STAKE * (1 + before) ** years:,.0f} with {old} and {_STAKE * (1 + after) ** years:,.0f} with {new}, "
        "before trading costs and with no interest on cash."
    )


def _today(pair: PairResult) -> str:
    when = f"On {day(pair.compare_to)}, the last day compared,"
    if not pair.cutover:
        return f"Yes. {when} they ask for the same weights, so switching would trade nothing."
    trades = listed(_trades(pair.cutover, "buy ", "sell "))
    return f"No. {when} switching would {trades}. A point is 1% of the portfolio."


def _change(impact: Impact) -> str:
    return f"{(impact.annual_return_new - impact.annual_return_old) * 100:+z.2f} points"


def _trades(cutover: dict[str, float], buy: str, sell: str) -> list[str]:
    """The largest first."""
    trades = sorted(cutover.items(), key=lambda trade: -abs(trade[1]))
    return [f"{buy if weight > 0 else sell}{abs(weight) * 100:.4g} points of {asset}" for asset, weight in trades]

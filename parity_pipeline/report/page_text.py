"""What the page says of each pair: its row in the table, and its section."""

from collections.abc import Sequence
from datetime import date
from typing import TypeAlias

from msgspec import Struct

from parity_pipeline.compare.episodes import Episode
from parity_pipeline.compare.result import Checked, PairResult
from parity_pipeline.report import wording
from parity_pipeline.report.wording import accounts
from parity_pipeline.report.wording.changes import differs, for_the_owner
from parity_pipeline.report.wording.phrases import share
from parity_pipeline.report.wording.waivers import all_cells

Block: TypeAlias = tuple[str, str, Sequence[str]]  # its style, its title and its lines

_LONGEST_REASON = 300


class Row(Struct, frozen=True, gc=False, omit_defaults=True, rename="camel"):
    name: str
    verdict: str
    marks: list[str]
    cause: str | None = None
    failed: Sequence[str] = ()
    reason: str | None = None  # why it could not be checked
    change: float | None = None  # in the return a year, in points
    first_fault: date | None = None
    first_weight: date | None = None
    mismatched: int = 0
    waived: int = 0
    waived_share: str | None = None


class Section(Struct, frozen=True, gc=False, array_like=True):
    outcome: str
    above: list[Block]  # the charts
    below: list[Block]
    repeats: list[Block]  # episodes that repeat an earlier one's cause and edit
    subject: str | None  # of its `parity explain` command


def row(pair: PairResult) -> Row:
    if pair.error:
        reason = pair.error if len(pair.error) <= _LONGEST_REASON else f"{pair.error[:_LONGEST_REASON]} …"
        return Row(pair.name, pair.verdict, [], reason=reason)
    if pair.verdict == "pass" and not pair.waivers:
        return Row(pair.name, pair.verdict, wording.marks(pair))
    impact = pair.impact
    return Row(
        name=pair.name,
        verdict=pair.verdict,
        marks=wording.marks(pair),
        cause=pair.cause,
        failed=pair.failed_checks,
        change=round((impact.annual_return_new - impact.annual_return_old) * 100, 2) if impact else None,
        first_fault=pair.first_fault,
        first_weight=pair.first_divergence,
        mismatched=pair.mismatched_cells,
        waived=pair.waived_cells,
        waived_share=share(pair.waived_cells, all_cells(pair)) if pair.waived_cells else None,
    )


def section(checked: Checked, account: wording.Account, subject: str | None) -> Section:
    pair = checked.result
    above: list[Block] = [("faint", "", [pair.about])] if pair.about else []
    below: list[Block] = []
    repeats: list[Block] = []
    if differs(pair):
        above += [("answer", question, [answer]) for question, answer in for_the_owner(pair)]
    if account.finding:
        above.append(("card", "" if pair.error else "The finding", account.finding))
    if pair.episodes:
        distinct = accounts.distinct_episodes(pair)
        above += [_episode(one) for one in distinct if one.explanation]
        repeats = [_episode(one) for one in pair.episodes if one.explanation and one not in distinct]
    if account.waivers:
        below += [
            ("card waiver", one.title, one.lines) for one in accounts.waiver_passages(pair, checked.evidence, None)
        ]
    if account.cautions:
        above.append(("caution", "", [f"Warning: {caution}" for caution in account.cautions]))
    if account.facts:
        below.append(("facts", "What was compared", account.facts))
    return Section(account.outcome, above, below, repeats, subject)


def _episode(episode: Episode) -> Block:
    passage = accounts.episode_passage(episode)
    return "card mended" if episode.edit else "card", passage.title, passage.lines

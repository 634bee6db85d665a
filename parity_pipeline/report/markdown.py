"""Markdown, for a pull request, a job summary or Dagster's metadata."""

import re
from collections.abc import Iterable, Sequence

from parity_pipeline.compare.result import Evidence, PairResult
from parity_pipeline.io.text import printable
from parity_pipeline.report import ranking, wording
from parity_pipeline.report.overview import Overview, overview_of
from parity_pipeline.report.result import Result

# A comment on a pull request holds 65,536 characters.
_MOST_ROWS, _MOST_TOLD, _MOST_TOLD_LENGTH = 50, 10, 3500
_HEADER = ("Pair", "Result", "Return a year", "Sessions", "Matched", "Mismatched", "Waived")


def render_markdown(report: Result, overview: Overview | None = None) -> str:
    overview = overview or overview_of(report)
    in_order = overview.ranked
    summary = [line for line in (overview.prices, *overview.totals, report.error) if line]
    blocks = [f"## {overview.headline}"]
    blocks += [code_block(summary)] if summary else []
    if rows := [_row(one.result) for one in ranking.leading(in_order, _MOST_ROWS)]:
        blocks.append(table(_HEADER, rows))
    if len(in_order) > len(rows):
        blocks.append(f"{wording.counted(len(in_order) - len(rows), 'more pair')} in the HTML report.")
    blocks += [pair_section(one.result, one.evidence) for one in ranking.leading(in_order, _MOST_TOLD)]
    untold = in_order[_MOST_TOLD:] if report.counts["error"] else []
    if errors := [f"{one.result.name}: {one.result.error}" for one in untold if one.result.error]:
        blocks += ["### Could not be checked", code_block(errors[:_MOST_TOLD])]
    blocks += ["### Price warnings", code_block(report.price_warnings[:20])] if report.price_warnings else []
    return "\n\n".join(blocks) + "\n"


def pair_section(pair: PairResult, evidence: Evidence | None = None) -> str:
    account = wording.account(pair, evidence)
    lines = [*account.lines(), *(f"warning: {caution}" for caution in account.cautions)]
    return f"### {code(pair.name)} {account.outcome}\n\n{code_block(lines)}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[_cell(value) for value in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *cells))


def code(text: str) -> str:
    """In a code span nothing is markup, a link or a mention."""
    text = printable(" ".join(text.split()))
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"


def code_block(lines: Iterable[str]) -> str:
    text = printable("\n".join(lines))
    text = text if len(text) <= _MOST_TOLD_LENGTH else text[:_MOST_TOLD_LENGTH] + " …"
    return f"{_fence(text, 3)}text\n{text}\n{_fence(text, 3)}"


def _row(pair: PairResult) -> tuple[object, ...]:
    counts = (
        (None,) * 4 if pair.error else (pair.sessions, pair.matched_cells, pair.mismatched_cells, pair.waived_cells)
    )
    impact = pair.impact
    returns = f"{impact.annual_return_old:.2%} to {impact.annual_return_new:.2%}" if impact else None
    return pair.name, wording.outcome(pair), returns, *counts


def _cell(value: object) -> str:
    return code(value).replace("|", "\\|") if isinstance(value, str) else "" if value is None else str(value)


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])

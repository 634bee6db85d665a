"""Markdown, for a pull request, a job summary or Dagster's metadata."""

import re
from collections.abc import Iterable, Sequence

from parity_pipeline.compare.result import PairResult
from parity_pipeline.io.text import printable
from parity_pipeline.report import wording
from parity_pipeline.report.result import Result

# A comment on a pull request holds 65,536 characters.
_MOST_ROWS, _MOST_TOLD, _MOST_TOLD_LENGTH = 50, 10, 4000


def render_markdown(report: Result) -> str:
    pairs = [one.result for one in wording.needing_attention(report)]
    blocks = [f"## {wording.headline(report)}"]
    blocks += [code_block([report.error])] if report.error else []
    blocks += [code_block([wording.totals_by_cause(report)])] if report.causes else []
    if pairs:
        rows = [
            (
                pair.name,
                wording.outcome(pair),
                pair.sessions,
                pair.matched_cells,
                pair.mismatched_cells,
                pair.waived_cells,
            )
            for pair in pairs[:_MOST_ROWS]
        ]
        blocks.append(table(("Pair", "Result", "Sessions", "Matched", "Mismatched", "Waived"), rows))
    if len(pairs) > _MOST_ROWS:
        blocks.append(f"{wording.counted(len(pairs) - _MOST_ROWS, 'more pair')} in the HTML report.")
    blocks += map(pair_section, pairs[:_MOST_TOLD])
    blocks += ["### Price warnings", code_block(report.price_warnings[:20])] if report.price_warnings else []
    return "\n\n".join(blocks) + "\n"


def pair_section(pair: PairResult) -> str:
    lines = [*wording.details(pair), *(f"warning: {caution}" for caution in wording.cautions(pair))]
    return f"### {code(pair.name)}: {pair.verdict}\n\n{code_block(lines)}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[code(cell).replace("|", "\\|") if isinstance(cell, str) else str(cell) for cell in row] for row in rows]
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


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])

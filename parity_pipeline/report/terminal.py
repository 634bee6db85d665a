"""The verdict first, then only what needs attention."""

from collections.abc import Iterator
from typing import Literal, TypeAlias

from parity_pipeline.io.text import printable
from parity_pipeline.report import wording
from parity_pipeline.report.result import Result

# `warning` and `error` lines belong on stderr.
Tone: TypeAlias = Literal["pass", "fail", "plain", "warning", "error"]

_FEW_PAIRS = 5  # up to here, passing pairs are shown too
_MOST_SHOWN = 20


def lines(report: Result, *, everything: bool = False) -> Iterator[tuple[Tone, str]]:
    yield "pass" if report else "fail", wording.headline(report)
    if report.counts["fail"] > 1 and report.causes:
        yield "plain", wording.totals_by_cause(report)
    is_small = everything or len(report.pairs) <= _FEW_PAIRS
    most = None if everything else _MOST_SHOWN
    for verdict in ("fail", "pass") if is_small else ("fail",):
        for pair in [pair for pair in report.pairs if pair.verdict == verdict][:most]:
            yield "plain", ""
            yield "pass" if verdict == "pass" else "fail", f"{_name(pair.name)} {wording.outcome(pair)}"
            yield from (("plain", f"  {line}") for line in wording.details(pair, repeats=everything))
    if most and report.counts["fail"] > most:
        yield "plain", f"\n{wording.counted(report.counts['fail'] - most, 'more pair')} failed; --out writes them all."
    refuted = [] if is_small else [pair for pair in report.pairs if pair.proof == "refuted"]
    for pair in refuted[:most]:
        yield "plain", f"{_name(pair.name)} {wording.outcome(pair)}: see {pair.counterexample}"
    if not is_small and report.settings.prove:
        yield "plain", wording.totals_by_proof(report)
    yield from _capped("warning", report.price_warnings, most)
    yield from _capped("warning", _cautions(report, is_small), most)
    errors = [f"{_name(pair.name)}: {pair.error}" for pair in report.pairs if pair.error]
    yield from _capped("error", [report.error] if report.error else errors, most)


def plain_text(report: Result) -> str:
    return "\n".join(printable(text) for _, text in lines(report))


def _cautions(report: Result, is_small: bool) -> list[str]:
    each = [pair for pair in report.pairs if is_small or pair.waivers]
    found = [f"{_name(pair.name)}: {caution}" for pair in each for caution in wording.cautions(pair)]
    weak = 0 if is_small else sum(pair.verdict == "pass" and wording.is_weak(pair) for pair in report.pairs)
    summary = f"{wording.counted(weak, 'passing pair')} had a branch that history never reached, or few rebalances"
    return [summary, *found] if weak else found


def _capped(tone: Tone, texts: list[str], most: int | None) -> Iterator[tuple[Tone, str]]:
    yield from ((tone, f"{tone}: {text}") for text in texts[:most])
    if most and len(texts) > most:
        yield tone, f"{tone}: and {len(texts) - most:,} more; --out writes them all"


def _name(name: str) -> str:
    """On one line, so that it cannot pose as a verdict."""
    return name.replace("\n", "\\n")

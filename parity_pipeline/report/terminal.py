"""The verdict first, then only what needs attention."""

from collections.abc import Iterator
from typing import Literal, TypeAlias

from parity_pipeline.io.text import printable
from parity_pipeline.report import ranking, wording
from parity_pipeline.report.result import Result
from parity_pipeline.report.wording import counted, one_line

# `warning` and `error` lines belong on stderr.
Tone: TypeAlias = Literal["pass", "fail", "plain", "warning", "error"]

_FEW_PAIRS = 5  # up to here, passing pairs are shown too
_MOST_SHOWN = 20


def lines(report: Result, *, everything: bool = False) -> Iterator[tuple[Tone, str]]:
    is_small = everything or len(report.pairs) <= _FEW_PAIRS
    most = None if everything else _MOST_SHOWN
    yield "pass" if report else "fail", wording.headline(report)
    if prices := wording.prices_used(report):
        yield "plain", prices
    if not is_small or report.counts["fail"] > 1:
        yield from (("plain", line) for line in wording.totals(report))
    yield from _pairs(report, is_small, everything)
    if not is_small:
        doubted = [pair for pair in report.pairs if pair.proof == "refuted"]
        named = [f"{one_line(pair.name)} {wording.outcome(pair)}: see {pair.counterexample}" for pair in doubted]
        yield from _capped("plain", named, most)
    yield from _capped("warning", report.price_warnings, most)
    yield from _capped("warning", _cautions(report, is_small), most)
    errors = [f"{one_line(pair.name)}: {pair.error}" for pair in report.pairs if pair.error]
    yield from _capped("error", [report.error] if report.error else errors, most)


def plain_text(report: Result) -> str:
    return "\n".join(printable(text) for _, text in lines(report))


def _pairs(report: Result, is_small: bool, everything: bool) -> Iterator[tuple[Tone, str]]:
    worth_telling = [one for one in report.checked if one.evidence and (is_small or ranking.has_changed(one.result))]
    in_order = [worth_telling[place] for place in ranking.places([one.result for one in worth_telling])]
    shown = in_order if everything else ranking.leading(in_order, _MOST_SHOWN)
    for one in shown:
        account = wording.account(one.result, one.evidence, everything=everything)
        yield "plain", ""
        yield "pass" if one.result.verdict == "pass" else "fail", f"{one_line(one.result.name)} {account.outcome}"
        yield from (("plain", f"  {line}") for line in account.lines())
    if hidden := len(in_order) - len(shown):
        failed = report.counts["fail"] - sum(one.result.verdict == "fail" for one in shown)
        fates = {"failed": failed, "passed by a waiver": hidden - failed}
        rest = " and ".join(f"{counted(count, 'more pair')} {fate}" for fate, count in fates.items() if count)
        yield "plain", f"\n{rest}; --out writes them all."


def _cautions(report: Result, is_small: bool) -> list[str]:
    each = [pair for pair in report.pairs if is_small or pair.waivers]
    found = [f"{one_line(pair.name)}: {caution}" for pair in each for caution in wording.cautions(pair)]
    weak = 0 if is_small else sum(pair.verdict == "pass" and wording.is_weak(pair) for pair in report.pairs)
    summary = f"{counted(weak, 'passing pair')} had a branch that history never reached, or few rebalances"
    return [summary, *found] if weak else found


def _capped(tone: Tone, texts: list[str], most: int | None) -> Iterator[tuple[Tone, str]]:
    prefix = "" if tone == "plain" else f"{tone}: "
    yield from ((tone, prefix + text) for text in texts[:most])
    if most and len(texts) > most:
        yield tone, f"{prefix}and {len(texts) - most:,} more; --out writes them all"

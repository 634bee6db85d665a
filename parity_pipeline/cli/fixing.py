"""The command that mends ports."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from parity_pipeline.cli import options
from parity_pipeline.cli.console import progress_bar, say, say_all
from parity_pipeline.settings import load_settings

if TYPE_CHECKING:
    from parity_pipeline.tasks.fix import Fixes
    from parity_pipeline.tasks.mending import Fix

_MOST_LISTED = 30  # of the pairs that pass as they are, and of one pair's edits


def fix(
    pairs: options.Pairs = None,
    prices: options.Prices = None,
    write: Annotated[bool, typer.Option("--write", help="Write the changes. Without it, they are only shown.")] = False,
    reason: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Where no port is exact, take the nearest, with waivers for this reason."),
    ] = None,
    expires: Annotated[str | None, typer.Option(metavar="DATE", help="The last day of those waivers.")] = None,
    start: options.Start = None,
    end: options.End = None,
    tolerance: options.Tolerance = None,
    config: options.Config = None,
    as_of: options.AsOf = None,
    closes: options.Closes = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
) -> None:
    """Mend the ports that fail or are refuted, each by the smallest edit.

    Exit status: 0 every pair passes once the changes are written, 1 one still fails, 2 one could not be checked.
    """
    from parity_pipeline.pairs.finding import find_pairs
    from parity_pipeline.parallel import running_on
    from parity_pipeline.tasks.fix import Fixes, consent_of, describe_left_out, fix_pairs, sources_to_fix
    from parity_pipeline.tasks.price_sets import load_price_sets

    settings = load_settings(
        config, pairs=pairs, prices=prices, tolerance=tolerance, start=start, end=end, as_of=as_of, closes=closes
    )
    consent = consent_of(reason, expires, settings)
    sources, left_out = sources_to_fix(find_pairs(settings), settings)
    price_sets = load_price_sets(settings, sources)
    with progress_bar("Fixing") as progress, running_on(workers, cluster, progress) as runner:
        fixed = fix_pairs(sources, price_sets, settings, runner, consent=consent, write=write)
    fixes = Fixes(fixed, left_out, is_written=write)
    say_all(_lines(fixes))
    if left_out:
        say("note", describe_left_out(left_out))
    raise typer.Exit(fixes.exit_status)


def _lines(fixes: "Fixes") -> Iterator[tuple[str, str]]:
    kept = [fix for fix in fixes.pairs if fix.outcome == "left" and fix.verdict == "pass"]
    for fix in kept[:_MOST_LISTED]:
        yield "plain", _account(fix)
    if len(kept) > _MOST_LISTED:
        yield "plain", f"and {len(kept) - _MOST_LISTED:,} more that pass without a proof, and are left"
    for fix in fixes.pairs:
        if fix.outcome == "error":
            yield "error", f"error: {fix.name}: {fix.notes[0]}"
        elif fix.edited or fix.outcome == "offered" or fix.verdict == "fail":
            yield "plain", _account(fix) + (f"\n{fix.diff}" if fix.diff and not fixes.is_written else "")
    yield "pass" if fixes else "fail", _count(fixes)
    if fixes.changed and not fixes.is_written:
        yield "note", "Nothing was written; add --write to make these changes."
    if any(fix.outcome == "offered" for fix in fixes.pairs):
        yield "note", "To take the nearest ports, with the waivers that they need, add --reason TEXT --expires DATE."


def _account(fix: "Fix") -> str:
    headings = {
        "mended": f"mended, and {fix.proof}",
        "replaced": f"replaced, and {fix.proof}",
        "nearest": "the nearest port, which passes" + (" with waivers" if fix.waivers else ""),
    }
    state = "left failing" if fix.verdict == "fail" else "left as it is"
    offer = "; the nearest port is offered" if fix.outcome == "offered" else ""
    lines = [f"{fix.name}: {headings.get(fix.outcome, state + offer)}", *fix.notes, *fix.edits[:_MOST_LISTED]]
    if len(fix.edits) > _MOST_LISTED:
        lines.append(f"and {len(fix.edits) - _MOST_LISTED:,} more edits")
    for cause in dict.fromkeys(waiver.cause for waiver in fix.waivers):
        own = [waiver for waiver in fix.waivers if waiver.cause == cause]
        periods = f"in {len(own)} periods " if own[1:] else ""
        lines.append(f"waive {cause} {periods}from {own[0].start} to {own[-1].end}")
    return "\n  ".join(lines)


def _count(fixes: "Fixes") -> str:
    outcomes, verdicts = Counter(fix.outcome for fix in fixes.pairs), Counter(fix.verdict for fix in fixes.pairs)
    kinds = {"mended": outcomes["mended"], "replaced": outcomes["replaced"], "nearest": outcomes["nearest"]}
    detail = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
    total = f"{len(fixes.pairs):,} pair{'s' if fixes.pairs[1:] else ''}"
    parts = [f"{len(fixes.changed):,} of {total}" + (f" ({detail})" if detail else "")]
    parts.append(f"{verdicts['fail']:,} left failing")
    if verdicts["error"]:
        parts.append(f"{verdicts['error']:,} could not be checked or written")
    return f"{'CHANGED' if fixes.is_written else 'WOULD CHANGE'}: {', '.join(parts)}"

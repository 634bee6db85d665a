"""The order in which a fleet's pairs deserve attention."""

from collections.abc import Sequence
from itertools import islice

from parity_pipeline.compare.result import Checked, PairResult

_PROOF_ORDER = {"refuted": 2, "conditional": 3}
_LEAST_FAILURES = 3


def has_changed(pair: PairResult) -> bool:
    """Whether it fails, or passes only by a waiver."""
    return pair.verdict == "fail" or bool(pair.waived_cells or pair.waived_dates)


def needs_attention(pair: PairResult) -> bool:
    return has_changed(pair) or pair.verdict == "error" or pair.proof in _PROOF_ORDER


def places(pairs: Sequence[PairResult]) -> list[int]:
    """Failed and waived pairs by impact, so that the owners who would notice lead. Then errors, then other passes."""
    return sorted(range(len(pairs)), key=[_rank(pair) for pair in pairs].__getitem__)


def _rank(pair: PairResult) -> tuple[float, ...]:
    """The change in return decides, and then what switching would trade. An unknown return counts as no change."""
    if not has_changed(pair):
        return (1 if pair.error else _PROOF_ORDER.get(pair.proof or "", 4),)
    change = abs(pair.impact.annual_return_new - pair.impact.annual_return_old) if pair.impact else 0.0
    return 0, -change, -sum(map(abs, (pair.cutover or {}).values())), -pair.divergent_sessions


def leading(in_order: Sequence[Checked], most: int) -> list[Checked]:
    """The first `most`, and the first few failures too: waived passes must not crowd out what fails the run."""
    failures = islice((place for place, one in enumerate(in_order) if one.result.verdict == "fail"), _LEAST_FAILURES)
    return [*in_order[:most], *(in_order[place] for place in failures if place >= most)]

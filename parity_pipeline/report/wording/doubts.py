"""What a verdict alone does not say: a weak history, a waiver that does nothing, a proof that failed."""

from parity_pipeline.compare.result import PairResult
from parity_pipeline.report.wording.phrases import counted, listed
from parity_pipeline.report.wording.waivers import idle_waiver

FEW_REBALANCES = 12
_MOST_BRANCHES = 4


def is_weak(pair: PairResult) -> bool:
    """Whether this history is a weak test of the pair."""
    return bool(pair.compare_from and (pair.unreached or _has_few_rebalances(pair)))


def cautions(pair: PairResult) -> list[str]:
    found = []
    if pair.compare_from and pair.unreached and pair.sides:
        labels = {"v03": pair.sides[0], "v04": pair.sides[1]}
        branches = [f"{labels[one.side]} {one.place} ({one.target})" for one in pair.unreached]
        found.append(f"history never reached {listed(branches, _MOST_BRANCHES)}")
    if pair.compare_from and _has_few_rebalances(pair):
        found.append(f"the window has only {counted(pair.rebalances or 0, 'rebalance')}")
    if pair.waivers:
        found += [idle_waiver(use) for use in pair.waivers if use.status != "applied"]
    return found


def marks(pair: PairResult) -> list[str]:
    """The groups that a pair is counted and filtered in, besides its verdict and its cause."""
    found = []
    if pair.cutover:
        found.append("differs today")
    if pair.verdict == "fail" and not pair.cause:
        found.append("no cause")
    if pair.verdict == "pass" and is_weak(pair):
        found.append("weak pass")
    if pair.waivers:
        statuses = {use.status for use in pair.waivers}
        names = {"applied": "waived", "expired": "expired waiver", "unused": "unused waiver"}
        found += [name for status, name in names.items() if status in statuses]
    if pair.proof:
        found.append("not proved" if pair.proof == "unknown" else pair.proof)
    return found


def _has_few_rebalances(pair: PairResult) -> bool:
    return pair.rebalances is not None and pair.rebalances < FEW_REBALANCES

"""Whether a port is right for all prices: proved, conditional, refuted with a price file, or unknown."""

from collections.abc import Callable
from datetime import date

from parity_pipeline.compare.explanation import ProofOutcome
from parity_pipeline.livefolio.proof.equivalence import UNDECIDED, Equivalence
from parity_pipeline.livefolio.v03.schema import Strategy
from parity_pipeline.livefolio.v04.schema import Spec, forks
from parity_pipeline.prices.model import Prices


def prove_port(
    strategy: Strategy,
    spec: Spec,
    *,
    tolerance: float,
    start: date | None,
    end: date | None,
    fails: Callable[[Prices], bool],
    seed: int,
) -> ProofOutcome:
    """Prove that `spec` ports `strategy`, or search for prices that show that it does not.

    A proof holds for every range. `start` and `end` are the pair's own, and only place a counterexample.
    `fails` runs the gate on the pair over that range, with its waivers. It is true if a check fails other than
    `not_vacuous` and `history_agrees`, and false if the pair is an error on those prices.
    """
    if strategy.is_unsettled:
        return ProofOutcome("unknown", "v03.json must say `delay_applied`; `parity check` tells which")
    equivalence = Equivalence(strategy, spec, tolerance)
    if spec.untradable:
        reason = f"the SDK would not trade it: {spec.untradable[0]}"
    elif (finding := equivalence.decide()).why_unproved:
        reason = finding.why_unproved
    else:
        return ProofOutcome("conditional", condition=finding.condition) if finding.condition else ProofOutcome("proved")
    # These bring Pandera, which a proof does not need.
    from parity_pipeline.livefolio.proof.layout import Layout
    from parity_pipeline.livefolio.proof.search import find_counterexample

    counterexample = find_counterexample(
        Layout(strategy, spec, start=start, end=end, seed=seed),
        equivalence.scenarios(),
        comparisons=sum(len(rule.signals) for rule in strategy.rules) + len(list(forks(spec.root))),
        fails=fails,
        seed=seed,
    )
    if counterexample:
        reason = "the targets differ on some prices" if reason == UNDECIDED else reason
        return ProofOutcome("refuted", reason, counterexample=counterexample)
    return ProofOutcome("unknown", f"{reason}, but the search found no prices on which the gate fails")

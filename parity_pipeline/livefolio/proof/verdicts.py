"""Whether a port is right for all prices: proved, conditional, refuted with a price file, or unknown."""

from collections.abc import Callable
from datetime import date
from typing import Literal, TypeAlias

from msgspec import Struct

from parity_pipeline.livefolio.proof.solver import Argument
from parity_pipeline.livefolio.v03.schema import Strategy
from parity_pipeline.livefolio.v04.schema import Spec
from parity_pipeline.prices.model import Prices

ProofKind: TypeAlias = Literal["proved", "conditional", "refuted", "unknown"]


class Outcome(Struct, frozen=True):
    proof: ProofKind
    reason: str | None = None  # why it is refuted or unknown
    condition: str | None = None  # what a conditional proof leaves out
    counterexample: bytes | None = None  # a CSV of prices


def prove_port(
    strategy: Strategy,
    spec: Spec,
    *,
    tolerance: float,
    start: date | None,
    end: date | None,
    fails: Callable[[Prices], bool],
    seed: int,
) -> Outcome:
    """Prove that `spec` ports `strategy`, or search for prices that show that it does not.

    A proof holds for every range. `start` and `end` are the pair's own, and only place a counterexample.
    `fails` runs the gate on the pair over that range, with its waivers. It is true if a check fails other than
    `not_vacuous` and `history_agrees`, and false if the pair is an error on those prices.
    """
    if strategy.is_unsettled:
        return Outcome("unknown", "v03.json must say `delay_applied`; `parity check` tells which")
    argument = Argument(strategy, spec, tolerance, starts_with_prices=False)
    reason = f"the SDK would not trade it: {spec.untradable[0]}" if spec.untradable else argument.doubt()
    if reason is None:
        return Outcome("proved")
    from parity_pipeline.livefolio.proof.search import Search  # brings Pandera, which a proof does not need

    if prices := Search(strategy, spec, argument, start=start, end=end, fails=fails, seed=seed).counterexample():
        return Outcome("refuted", reason, counterexample=prices)
    return Outcome("unknown", f"{reason}, but the search found no prices on which the gate fails")

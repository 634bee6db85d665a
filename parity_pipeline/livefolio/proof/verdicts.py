"""A pair's proof: proved, refuted with a price file, or unknown with the reason."""

from typing import Literal

from msgspec import Struct

from parity_pipeline.livefolio.proof.solver import Argument
from parity_pipeline.pairs.pair import BadPair, Pair
from parity_pipeline.settings import Settings


class Proof(Struct, omit_defaults=True):
    name: str
    proof: Literal["proved", "refuted", "unknown"]
    reason: str | None = None
    counterexample: str | None = None  # a path, relative to the folder that holds `proof.json`
    error: str | None = None


def prove_pair(pair: Pair | BadPair, settings: Settings, seed: int | None) -> tuple[Proof, bytes | None]:
    """The proof, and the counterexample's bytes. Without a seed there is no search for one."""
    if isinstance(pair, BadPair):
        return Proof(pair.name, "unknown", "the pair could not be read", error=pair.error), None
    if settings.engines.v03 or settings.engines.v04 or not (pair.strategy and pair.spec):
        return Proof(pair.name, "unknown", "an external engine runs one side, and nothing is known of its logic"), None
    if pair.strategy.is_unsettled:
        return Proof(pair.name, "unknown", "v03.json must say `delay_applied`; `parity check` tells which"), None
    argument = Argument(pair.strategy, pair.spec, settings.tolerance, starts_with_prices=pair.start is None)
    if (doubt := argument.doubt()) is None:
        return Proof(pair.name, "proved"), None
    if seed is None:
        return Proof(pair.name, "unknown", doubt), None
    from parity_pipeline.livefolio.proof.search import Search  # brings Pandera, which a proof does not need

    if prices := Search(pair, argument, settings, seed).counterexample():
        return Proof(pair.name, "refuted", doubt), prices
    return Proof(pair.name, "unknown", f"{doubt}, but the search found no prices on which the gate fails"), None

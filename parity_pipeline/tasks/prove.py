"""Proving a fleet, and writing the proofs with their counterexamples."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from parity_pipeline.errors import InputError
from parity_pipeline.gate.stages import Gate
from parity_pipeline.io import outputs
from parity_pipeline.livefolio.proof.verdicts import ProofKind, prove_port
from parity_pipeline.pairs.pair import BadPair, Pair, read_pair
from parity_pipeline.pairs.sources import NO_PAIRS, Source, repeated_name
from parity_pipeline.parallel import Runner
from parity_pipeline.prices.model import Prices
from parity_pipeline.settings import Settings
from parity_pipeline.tasks.counterexamples import Counterexamples, counterexamples_named_in

_LISTING = "proof.json"


class Proof(Struct, omit_defaults=True):
    name: str
    proof: ProofKind
    reason: str | None = None
    condition: str | None = None
    counterexample: str | None = None  # a path, relative to the folder that holds `proof.json`
    error: str | None = None


class Proofs(Struct, frozen=True):
    """True only when every pair is proved, or with `accept_conditional` proved or conditional.

    `counterexamples` holds each price file's bytes by its path.
    """

    pairs: list[Proof]
    counterexamples: dict[str, bytes]
    accept_conditional: bool = False

    def __bool__(self) -> bool:
        accepted = ("proved", "conditional") if self.accept_conditional else ("proved",)
        return all(proof.proof in accepted for proof in self.pairs)

    @property
    def exit_status(self) -> int:
        if any(proof.error for proof in self.pairs):
            return 2
        return 0 if self else 1

    def write(self, folder: Path) -> None:
        clear_proofs(folder)
        listing = msgspec.json.format(msgspec.json.encode({"pairs": self.pairs})) + b"\n"
        files = {_LISTING: listing, **self.counterexamples}
        outputs.publish(folder, files, list(files))


def clear_proofs(folder: Path | None) -> None:
    """Remove an earlier run's `proof.json` and its counterexamples, but none that a report there still names."""
    if folder is None:
        return
    own = set(counterexamples_named_in(folder / _LISTING))
    if own:
        own.difference_update(counterexamples_named_in(folder / outputs.REPORTS[0]))
    outputs.clear(folder, [_LISTING, *sorted(own)])


def prove_fleet(
    sources: Sequence[Source], settings: Settings, runner: Runner, seed: int, *, accept_conditional: bool = False
) -> Proofs:
    if not sources:
        raise InputError(NO_PAIRS)
    proofs, counterexamples = [], Counterexamples()
    firsts: dict[str, Source] = {}
    for source, (proof, prices) in zip(sources, runner.map(partial(_prove, seed=seed), settings, sources), strict=True):
        if (first := firsts.setdefault(proof.name, source)) is not source:
            repeated = BadPair(proof.name, source.origin, repeated_name(proof.name, source.origin, first.origin))
            proof, prices = prove_pair(repeated, settings, seed)
        if prices:
            proof.counterexample = counterexamples.add(proof.name, prices)
        proofs.append(proof)
    return Proofs(proofs, counterexamples.files, accept_conditional)


def prove_pair(pair: Pair | BadPair, settings: Settings, seed: int) -> tuple[Proof, bytes | None]:
    """The proof, and the counterexample's bytes."""
    if isinstance(pair, BadPair):
        return Proof(pair.name, "unknown", "the pair could not be read", error=pair.error), None
    if settings.engines.v03 or settings.engines.v04 or not (pair.strategy and pair.spec):
        return Proof(pair.name, "unknown", "an external engine runs one side, and nothing is known of its logic"), None
    outcome = prove_port(
        pair.strategy,
        pair.spec,
        tolerance=settings.tolerance,
        start=pair.start,
        end=pair.end,
        fails=partial(_fails, pair, settings),
        seed=seed,
    )
    return Proof(pair.name, outcome.proof, outcome.reason, outcome.condition), outcome.counterexample


def _fails(pair: Pair, settings: Settings, prices: Prices) -> bool:
    gate = Gate(prices, settings)
    try:
        course = gate.admit(pair)
        old, new = gate.v03_targets(pair, course), gate.v04_targets(pair, course)
        judgement = gate.judge(pair, course, old, new, gate.window(pair, course, old, new))
    except InputError:
        return False
    return bool(pair.spec and pair.spec.untradable) or any(check != "not_vacuous" for check in judgement.failed)


def _prove(settings: Settings, sources: Sequence[Source], seed: int) -> list[tuple[Proof, bytes | None]]:
    return [prove_pair(read_pair(source, settings), settings, seed) for source in sources]

"""Proving a fleet, and writing the proofs with their counterexamples."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from parity_pipeline.compare.explanation import ProofKind
from parity_pipeline.engines.function.engine import FunctionEngine
from parity_pipeline.errors import InputError
from parity_pipeline.io import outputs
from parity_pipeline.pairs.finding import Found, read_pairs
from parity_pipeline.pairs.pair import BadPair, Pair
from parity_pipeline.pairs.sources import NO_PAIRS, repeated_name
from parity_pipeline.parallel import Runner
from parity_pipeline.pipeline import prove_pair
from parity_pipeline.report.counterexamples import Counterexamples, clear_proofs
from parity_pipeline.settings import Settings


class Proof(Struct, frozen=True, omit_defaults=True):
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
    left_out: list[str] = []  # the pairs with a function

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
        files = {outputs.PROOFS[0]: listing, **self.counterexamples}
        outputs.publish(folder, files, list(files))


def prove_pairs(
    found: Sequence[Found],
    settings: Settings,
    runner: Runner,
    seed: int,
    *,
    accept_conditional: bool = False,
    leave_out_functions: bool = False,
) -> Proofs:
    left_out = [one.name for one in found if leave_out_functions and _has_function(one)]
    found = [one for one in found if not (leave_out_functions and _has_function(one))]
    if not found:
        raise InputError(
            "every pair has a function, which cannot be proved; try `parity fuzz`" if left_out else NO_PAIRS
        )
    proofs, counterexamples = [], Counterexamples()
    origins: dict[str, str] = {}
    for one, (proof, prices) in zip(found, runner.map(partial(_prove, seed=seed), settings, found), strict=True):
        if proof.name in origins:
            proof = _unread(proof.name, repeated_name(proof.name, one.origin, origins[proof.name]))
        elif prices:
            proof = replace(proof, counterexample=counterexamples.add(proof.name, prices))
        origins.setdefault(proof.name, one.origin)
        proofs.append(proof)
    return Proofs(proofs, counterexamples.files, accept_conditional, left_out)


def _prove(settings: Settings, found: Sequence[Found], seed: int) -> list[tuple[Proof, bytes | None]]:
    """Each proof, and its counterexample's bytes."""
    results: list[tuple[Proof, bytes | None]] = []
    for pair in read_pairs(found, settings):
        if isinstance(pair, BadPair):
            results.append((_unread(pair.name, pair.error), None))
        else:
            outcome = prove_pair(pair, settings, seed)
            results.append((Proof(pair.name, outcome.proof, outcome.reason, outcome.condition), outcome.counterexample))
    return results


def _unread(name: str, error: str) -> Proof:
    return Proof(name, "unknown", "the pair could not be read", error=error)


def _has_function(found: Found) -> bool:
    return isinstance(found, Pair) and any(isinstance(side, FunctionEngine) for side in (found.old, found.new))

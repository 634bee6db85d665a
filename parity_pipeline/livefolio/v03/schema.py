"""A v0.3 strategy: `v03.json` in either form, checked and put in the shared terms."""

from msgspec import UNSET, Struct

from parity_pipeline.assets import Allocation
from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.documents import Misplaced
from parity_pipeline.io.files import File
from parity_pipeline.livefolio.terms import Comparison, Feature
from parity_pipeline.livefolio.v03.document import Document, StoredRules, decode_document
from parity_pipeline.livefolio.v03.document import Frequency as Frequency
from parity_pipeline.livefolio.v03.entries import ONLY_THE_LAST_HAS_NO_SIGNALS, read_hold, read_signal
from parity_pipeline.livefolio.v03.stored import follow_ids

UNSETTLED_DELAY = (
    "an indicator has a `delay`, so `delay_applied` must be true or false: releases of v0.3 differ, and a guess "
    "could pass a wrong port. To find out, save the live strategy's recorded history beside it as v03_history.csv, "
    "or compare that history with `parity targets --engine v03` under each setting"
)


class Rule(Struct, frozen=True, gc=False):
    signals: tuple[Comparison, ...]
    allocation: Allocation


class Strategy(Struct, frozen=True, gc=False):
    frequency: Frequency
    offset: int
    rules: tuple[Rule, ...]
    features: tuple[Feature, ...]  # the series that need prices
    held: frozenset[str]  # symbols
    has_delay: bool
    delay_applied: bool | None  # None where the file does not say; delays then count
    is_stored: bool = False  # whether the file is in the stored form

    @property
    def is_unsettled(self) -> bool:
        return self.has_delay and self.delay_applied is None

    def rule_place(self, rule: int) -> str:
        return rule_place(rule, is_stored=self.is_stored)

    def signal_place(self, rule: int, signal: int) -> str:
        return signal_place(rule, signal, is_stored=self.is_stored)


def rule_place(rule: int, *, is_stored: bool) -> str:
    return f"rules.definition[{rule}]" if is_stored else f"rules[{rule}]"


def signal_place(rule: int, signal: int, *, is_stored: bool) -> str:
    """Its rule's place, a dot, and one more step."""
    return f"rules.definition[{rule}].signalIds[{signal}]" if is_stored else f"rules[{rule}].when[{signal}]"


def parse_strategy(file: File, delay_applied: bool | None = None) -> Strategy:
    """`delay_applied`, if given, wins over the file's."""
    document = decode_document(file)
    if delay_applied is None and document.delay_applied is not UNSET:
        delay_applied = document.delay_applied
    try:
        return _strategy(document, delay_applied)
    except Misplaced as fault:
        raise InputError(f"{file.path}: {fault}") from None


def _strategy(document: Document, delay_applied: bool | None) -> Strategy:
    delays_count = delay_applied is not False
    if isinstance(document.rules, StoredRules):
        entries = follow_ids(document.rules, delay_applied=delays_count)
    elif document.id is UNSET:
        entries = document.rules
    else:
        raise Misplaced("id", "unknown key `id`; only the stored form has one")
    rules: list[Rule] = []
    features: dict[Feature, None] = {}
    held: set[str] = set()
    has_delay, signal_count = False, 0
    for index, entry in enumerate(entries):
        signal_count += len(entry.when)
        if signal_count > limits.TREE_NODES:
            raise Misplaced("rules", f"more signals than the limit of {limits.TREE_NODES:,}")
        signals: list[Comparison] = []
        try:
            if bool(entry.when) == (index == len(entries) - 1):
                raise Misplaced("when", ONLY_THE_LAST_HAS_NO_SIGNALS)
            allocation, symbols = read_hold(entry.hold, "hold")
            for signal in entry.when:
                comparison, read, is_delayed = read_signal(signal, delays_count, len(signals))
                signals.append(comparison)
                features.update(read)
                has_delay |= is_delayed
        except Misplaced as fault:
            place, _, problem = str(fault).partition(": ")
            raise Misplaced(f"rules[{index}].{place}", problem) from None
        held |= symbols
        rules.append(Rule(tuple(signals), allocation))
    return Strategy(
        frequency=document.freq,
        offset=int(document.offset),
        rules=tuple(rules),
        features=tuple(features),
        held=frozenset(held),
        has_delay=has_delay,
        delay_applied=delay_applied,
        is_stored=entries is not document.rules,
    )

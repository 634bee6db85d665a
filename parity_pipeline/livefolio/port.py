"""Writing the `TacticalSpec` for a v0.3 strategy."""

import json
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from parity_pipeline.assets import is_interest_rate, symbol_of
from parity_pipeline.io import limits
from parity_pipeline.livefolio.proof.warmup import first_state_condition, memories_start_together, warmups
from parity_pipeline.livefolio.spec_writer import SpecWriter, TooLargeError
from parity_pipeline.livefolio.terms import Comparison
from parity_pipeline.livefolio.v03.schema import Strategy

_NEAREST_FREQUENCY = {"Bi-monthly": "Monthly", "Every 4 Months": "Quarterly", "Semiannually": "Quarterly"}
_LINE_WIDTH = 110
_MOST_LAID_OUT = 2**19  # bytes without white space; nobody reads a larger spec


class Port(Struct, frozen=True):
    """With `obstacles`, `spec` is only the nearest port, or None if there is not even that.

    With a `condition` and no obstacles, it is right but for a band's first state, which no port can mend.
    """

    spec: dict[str, Any] | None
    obstacles: list[str]
    condition: str | None = None

    @property
    def is_exact(self) -> bool:
        return not self.obstacles and not self.condition

    def to_json(self) -> str:
        """Laid out for reading, unless that would take it past the size that `check` reads."""
        if self.spec is None:
            return ""
        compact = msgspec.json.encode(self.spec)
        if len(compact) <= _MOST_LAID_OUT and len((text := _layout(self.spec, "")).encode()) < limits.DOCUMENT_BYTES:
            return text + "\n"
        return compact.decode() + "\n"


def nearest_frequency(strategy: Strategy) -> str:
    return _NEAREST_FREQUENCY.get(strategy.frequency, strategy.frequency)


def port_strategy(strategy: Strategy) -> Port:
    if calendar := [(place, field) for place, signal in _signals(strategy) for field in signal.calendar_fields]:
        return Port(None, [f"{place}: v0.4 has no {field}, and no port comes near" for place, field in calendar])
    try:
        spec = SpecWriter(strategy).spec(nearest_frequency(strategy))
    except TooLargeError as limit:
        return Port(None, [f"rules: v0.4 has no AND, and copying the branches would take more than {limit}"])
    if obstacles := [*_schedule_obstacles(strategy), *_signal_obstacles(strategy), *_holding_obstacles(strategy)]:
        return Port(spec, obstacles)
    waits = warmups(strategy.features)
    older = [band for _, band in _signals(strategy) if band.remembers and not memories_start_together(band, waits)]
    return Port(spec, [], condition=first_state_condition(older) if older else None)


def _signals(strategy: Strategy) -> Iterator[tuple[str, Comparison]]:
    for index, rule in enumerate(strategy.rules):
        for number, signal in enumerate(rule.signals):
            yield strategy.signal_place(index, number), signal


def _schedule_obstacles(strategy: Strategy) -> Iterator[str]:
    if strategy.frequency in _NEAREST_FREQUENCY:
        yield f"freq: v0.4 has no {strategy.frequency} frequency"
    if strategy.offset and strategy.frequency != "Daily":
        yield f"offset: v0.4 has no offset; it rebalances on a period's last session, and this is {strategy.offset} off"


def _signal_obstacles(strategy: Strategy) -> Iterator[str]:
    for place, signal in _signals(strategy):
        if signal.remembers and strategy.frequency != "Daily":
            band = place if strategy.is_stored else f"{place}.tolerance"
            yield f"{band}: v0.3 moves a band's memory every day, and v0.4 only on rebalance dates"
        rates = [feature.symbol for feature in signal.features if is_interest_rate(feature.symbol)]
        if rates and strategy.frequency in ("Daily", "Weekly"):
            yield (
                f"{place}: {rates[0]} has no bar on a bond holiday, when v0.3 reads this signal as false "
                "and v0.4 uses the bar before"
            )


def _holding_obstacles(strategy: Strategy) -> Iterator[str]:
    for index, rule in enumerate(strategy.rules):
        for asset, weight in rule.allocation:
            if is_interest_rate(symbol_of(asset)):
                problem = "v0.3 takes it for cash that earns or pays interest, and v0.4 would buy it like a share"
                yield f"{strategy.rule_place(index)}: holds the rate {asset}; {problem}"
            elif weight < 0:
                yield f"{strategy.rule_place(index)}: is short of {asset}, and v0.4 never goes short"


def _layout(value: Any, indent: str) -> str:
    """As a person lays JSON out: whatever fits on a line stays on one."""
    is_tree = isinstance(value, dict) and ("then" in value or "rules" in value)
    if not is_tree:
        flat = json.dumps(value, ensure_ascii=False)
        if not isinstance(value, dict | list) or len(indent + flat) <= _LINE_WIDTH:
            return flat
    inner = indent + "  "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _layout(item, inner) for item in value) + f"\n{indent}]"
    entries = (f"{inner}{json.dumps(key, ensure_ascii=False)}: {_layout(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(entries) + f"\n{indent}}}"

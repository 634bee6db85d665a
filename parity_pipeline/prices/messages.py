"""Price faults in words, one line for each symbol and kind."""

import re
from collections.abc import Iterable
from datetime import date

from parity_pipeline.prices.model import Fault
from parity_pipeline.settings import Accepted

_MOST_LISTED = 20
_MOST_ACCEPTED = 50  # past this the file is of another frequency or exchange, and no list mends it
_PROBLEMS = {
    "gap": "has no close for a session",
    "move": "moves more than 45% in a day, as an unadjusted split or a unit error does",
    "close": "has a close that is not a finite number above 0",
    "conflict": "has two different closes for one date",
}


def describe_faults(faults: Iterable[Fault]) -> list[str]:
    groups: dict[tuple[str | None, str, str], list[Fault]] = {}
    for fault in faults:
        same_text = fault.detail if fault.day is None or fault.kind == "dropped" else ""
        groups.setdefault((fault.symbol, fault.kind, same_text), []).append(fault)
    return list(dict.fromkeys(_describe(group) for group in groups.values()))


def refusal(faults: list[Fault], accept: Accepted) -> str:
    """Every fault, then the lines that would accept those that can be real."""
    lines = describe_faults(faults)
    acceptable: dict[str, set[date]] = {}
    for fault in faults:
        if fault.kind in ("gap", "move") and fault.symbol and fault.day:
            acceptable.setdefault(fault.symbol, set()).add(fault.day)
    entries = [
        # TOML allows a key once, so the line repeats what is accepted already.
        f"  {_toml_key(symbol)} = [{', '.join(map(str, sorted(dates | accept.dates.get(symbol, frozenset()))))}]"
        for symbol, dates in acceptable.items()
        if len(dates) <= _MOST_ACCEPTED
    ]
    if entries:
        lines += ["Mend the prices or, if this really happened, add to parity.toml:", "  [accept]", *entries]
    return "\n".join(lines)


def _describe(group: list[Fault]) -> str:
    fault = group[0]
    if fault.day is None:
        return fault.detail
    detailed = fault.kind != "dropped" and fault.detail
    listed = ", ".join(f"{one.day} ({one.detail})" if detailed else str(one.day) for one in group[:_MOST_LISTED])
    if len(group) > _MOST_LISTED:
        listed += f" and {len(group) - _MOST_LISTED:,} more"
    if fault.kind == "dropped":
        return f"{fault.path}: {fault.symbol}: dropped each row where {fault.detail}: {listed}"
    hint = "; are these daily bars of a US listing?" if fault.kind == "gap" and len(group) > _MOST_LISTED else ""
    return f"{fault.path}: {fault.symbol} {_PROBLEMS[fault.kind]}: {listed}{hint}"


def _toml_key(symbol: str) -> str:
    return symbol if re.fullmatch(r"[A-Z0-9_-]+", symbol) else f'"{symbol}"'

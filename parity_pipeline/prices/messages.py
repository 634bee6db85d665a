"""Price faults in words, one line for each symbol and kind."""

import json
import re
from collections.abc import Iterable
from datetime import date

from parity_pipeline.assets import is_interest_rate
from parity_pipeline.prices.model import Fault, Manifest
from parity_pipeline.prices.symbols import OTHER_NAMES
from parity_pipeline.settings import Accepted

_MOST_LISTED = 20
_MOST_ACCEPTED = 50  # past this the file is of another frequency or exchange, and no list mends it
_PROBLEMS = {
    "gap": "has no close for a session",
    "move": "moves more than 45% in a day",
    "close": "has a close that is not a finite number above 0",
    "conflict": "has two different closes for one date",
}


def describe_faults(faults: Iterable[Fault]) -> list[str]:
    """Refusals come before warnings. Symbols of one file that drop the same rows share a line."""
    groups: dict[tuple[str | None, str, str], list[Fault]] = {}
    for fault in faults:
        same_text = fault.detail if fault.day is None or fault.kind == "dropped" else ""
        groups.setdefault((fault.symbol, fault.kind, same_text), []).append(fault)
    refused: list[str] = []
    notes: list[str] = []
    dropped: dict[tuple[str, str], list[str]] = {}
    for group in groups.values():
        fault = group[0]
        if fault.day is None:
            (notes if fault.kind == "dropped" else refused).append(fault.detail)
        elif fault.kind == "dropped":
            what = f"dropped each row where {fault.detail}: {_listed([str(one.day) for one in group])}{_hint(group)}"
            dropped.setdefault((fault.path, what), []).append(str(fault.symbol))
        else:
            days = _listed([f"{one.day} ({one.detail})" if one.detail else str(one.day) for one in group])
            refused.append(f"{fault.path}: {fault.symbol} {_PROBLEMS[fault.kind]}: {days}{_hint(group)}")
    notes += [f"{path}: {_listed(symbols)}: {what}" for (path, what), symbols in dropped.items()]
    return list(dict.fromkeys(refused + notes))


def refusal(faults: list[Fault], accept: Accepted) -> str:
    """Every fault, then the lines that would accept those that can be real."""
    lines = describe_faults(faults)
    # TOML allows a key once, so each line repeats what is accepted already.
    if entries := _date_entries(faults, accept) + _same_closes_entry(faults, accept):
        lines += ["Mend the prices or, if this really happened, add to parity.toml:", "  [accept]", *entries]
    return "\n".join(lines)


def where_to_find(symbol: str, manifest: Manifest) -> str | None:
    """Advice for a symbol that has no prices, where a refresh is not the answer."""
    if is_interest_rate(symbol):
        return (
            f"{symbol} is an interest rate, which Yahoo does not have. Download it as CSV from "
            f"https://fred.stlouisfed.org/series/{symbol} and name it beside the other prices, as in "
            f'prices = ["fixtures/snapshot.parquet", "{symbol}.csv"]'
        )
    for origin in manifest.origins:
        if symbol in (f"^{origin.symbol}", OTHER_NAMES.get(origin.symbol)):
            return f"If {origin.symbol} is {symbol}, name its file as {symbol}={origin.path}"
    return None


def _listed(items: list[str]) -> str:
    more = f" and {len(items) - _MOST_LISTED:,} more" if len(items) > _MOST_LISTED else ""
    return ", ".join(items[:_MOST_LISTED]) + more


def _hint(group: list[Fault]) -> str:
    return next((f"; {fault.hint}" for fault in group if fault.hint), "")


def _date_entries(faults: list[Fault], accept: Accepted) -> list[str]:
    acceptable: dict[str, set[date]] = {}
    for fault in faults:
        if fault.kind in ("gap", "move") and fault.symbol and fault.day:
            acceptable.setdefault(fault.symbol, set()).add(fault.day)
    return [
        f"  {_toml_key(symbol)} = [{', '.join(map(str, sorted(dates | accept.dates.get(symbol, frozenset()))))}]"
        for symbol, dates in acceptable.items()
        if len(dates) <= _MOST_ACCEPTED
    ]


def _same_closes_entry(faults: list[Fault], accept: Accepted) -> list[str]:
    found = {fault.group for fault in faults if fault.kind == "same_closes"}
    groups = sorted(sorted(group) for group in (*accept.same_closes, *found))
    return [f"  same_closes = {json.dumps(groups, ensure_ascii=False)}"] if found else []


def _toml_key(symbol: str) -> str:
    return symbol if re.fullmatch(r"[A-Z0-9_-]+", symbol) else f'"{symbol}"'

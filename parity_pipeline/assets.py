"""Assets' names, and allocations of them."""

import re
from functools import lru_cache
from typing import TypeAlias

# (asset, weight) in the assets' order, without cash or zeros. Empty is all cash.
Allocation: TypeAlias = tuple[tuple[str, float], ...]

CASH = "CASHX"
MOST_NAMED = 6  # assets in one sentence

_INTEREST_RATE = re.compile(r"DTB[36]|DFF|DGS\d.*")
# The first character rules out what a spreadsheet would run as a formula.
_SYMBOL = re.compile(r"[\w^$.]([\w^$.=:/&+\- ]{0,62}[\w^$.+])?")


def number(value: float) -> str:
    """The shortest text that reads back as the same double: 2, 1.5, -1."""
    return repr(float(value) + 0.0).removesuffix(".0")


@lru_cache(maxsize=4096)
def describe_allocation(allocation: Allocation) -> str:
    """The largest holdings first, and only a few."""
    largest = sorted(allocation, key=lambda held: -held[1])
    text = ", ".join(f"{weight * 100:.10g}% {asset}" for asset, weight in largest[:MOST_NAMED])
    return f"{text} and {len(largest) - MOST_NAMED:,} more" if len(largest) > MOST_NAMED else text or "all cash"


def asset_name(symbol: str, leverage: float) -> str:
    return symbol if leverage == 1 or symbol == CASH else f"{symbol}?L={number(leverage)}"


def symbol_of(asset: str) -> str:
    return asset.partition("?")[0]


def allocation_of(weights: dict[str, float]) -> Allocation:
    return tuple(sorted([held for held in weights.items() if held[1] and held[0] != CASH]))


@lru_cache(maxsize=4096)
def is_symbol(text: str) -> bool:
    return _SYMBOL.fullmatch(text) is not None


@lru_cache(maxsize=4096)
def parse_asset(text: str) -> tuple[str, float] | None:
    """`SPY?L=2` as its symbol and leverage, or None if it is no asset."""
    symbol, mark, leverage = text.upper().partition("?L=")
    if not is_symbol(symbol) or (mark and not re.fullmatch(r"[+-]?(\d{1,9}\.?\d*|\.\d+)(E-\d+)?", leverage)):
        return None
    return symbol, float(leverage) if mark else 1.0


@lru_cache(maxsize=4096)
def is_interest_rate(symbol: str) -> bool:
    return _INTEREST_RATE.fullmatch(symbol) is not None

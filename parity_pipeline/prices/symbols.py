"""What a symbol's name, or a file's, tells."""

import re
from pathlib import PurePath

from parity_pipeline.assets import is_interest_rate

_VENDOR_PREFIX = re.compile(r"(?i)^((daily|adjusted|amex|nyse|nysearca|arca|nasdaq|bats|cboe|tvc|sp)(_dly)?_)+(?=.)")
# A class or quote currency belongs to the symbol (BRK-B, BTC-USD); a year or a word does not (SPY-2020, SPY-daily).
_LEADING_SYMBOL = re.compile(r"\^?[A-Z0-9]+(=[XF]|-([A-Z]|USD|EUR)\b|\.(?!US\b)[A-Z]{1,2}\b)?")
_NO_SYMBOL = re.compile(r"PRICES?|DATA|HISTORY|HISTORICAL\w*|CLOSES?|DOWNLOAD|EXPORT|QUOTES?|TABLE|CHART|BOOK\d*")
_INDICES = frozenset({"VIX", "VIX3M", "VIX9D", "VIX6M", "VVIX", "VXN", "VXV", "RVX", "OVX", "GVZ", "SKEW"})
OTHER_NAMES = {"VIXCLS": "^VIX", "VXVCLS": "^VIX3M"}  # FRED's
_RATES = frozenset({"IRX", "FVX", "TNX", "TYX", "SOFR", "EFFR"})


def symbol_in_name(path: str) -> str | None:
    """SPY for `spy_us_d.csv`, `AMEX_SPY, 1D.csv` or `daily_adjusted_SPY.csv`."""
    found = _LEADING_SYMBOL.match(_VENDOR_PREFIX.sub("", PurePath(path).stem).upper())
    return found[0] if found and not _NO_SYMBOL.fullmatch(found[0]) else None


def may_jump(symbol: str) -> bool:
    """Indices and rates do not split, and some do double in a day."""
    return symbol.startswith(("^", "$", ".")) or symbol in _INDICES or symbol in _RATES or is_interest_rate(symbol)

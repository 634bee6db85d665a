"""What a symbol's name, or a file's, tells."""

import re
from pathlib import PurePath
from urllib.parse import unquote

from parity_pipeline.assets import is_interest_rate

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".parquet", ".pq", ".xlsx", ".gz", ".zip")
OTHER_NAMES = {"VIXCLS": "^VIX", "VXVCLS": "^VIX3M"}  # FRED's

_INDICES = frozenset({"VIX", "VIX1D", "VIX9D", "VIX3M", "VIX6M", "VIX1Y", "VVIX", "SKEW"}) | frozenset(
    {"VXN", "VXV", "VXO", "VXD", "RVX", "OVX", "GVZ"}
)
_RATES = frozenset({"IRX", "FVX", "TNX", "TYX", "SOFR", "EFFR"})

# A class, venue or quote currency belongs to the symbol (BRK-B, BTC-USD); a year or a word does not (SPY-daily).
_WORD = re.compile(
    r"(?i)\^?[^\W_]+(?:&\w+)?(?:=[XF]\b|-(?:[A-Z]|USD[TC]?|EUR|GBP)(?![^\W_])|\.(?!US)[A-Z]{1,2}(?![^\W_]))?"
)
_NOISE = re.compile(
    r"(?i)daily|dly|adj(usted)?|eod|ohlcv?|hist(ory|orical\w*)?|(stock|market|price)?(data(set)?|prices?)|closes?"
    r"|download|export|quotes?|table|chart|(book|sheet)\d*|stocks?|etfs?|index|series|snapshot|sample|output|returns"
    r"|yahoo|yfinance|stooq|tiingo|polygon|alpaca|binance|quandl|wiki|fred|crsp|macrotrends"
    r"|amex|nyse(arca)?|arca|nasdaq|bats|cboe|tvc|x(nas|nys)|arcx|us|usd|\d{1,2}(d|y|yr|day)|(19|20)\d\d(\d{4})?|\d{9,}"
)
# Tickers in capitals, and no more than words otherwise.
_PLAIN_WORDS = frozenset(
    {"all", "my", "new", "old", "raw", "test", "train", "df", "out", "tmp", "temp", "file", "input", "final", "full"}
    | {"clean", "bars", "rates", "fund", "funds", "copy", "of", "the", "wide", "long", "yf"}
)
_VENUES = re.compile(r"(?i)^(sp|cboe)(_dly)?_(?=.)")  # TradingView's, which are tickers too
_IN_SMALL_LETTERS = re.compile(r"(?i).{1,6}|.*([-.=^].+|usd[tc]?)")  # short, or marked as a symbol


def symbol_in_name(path: str) -> str | None:
    """SPY for `spy_us_d.csv`, `AMEX_SPY, 1D.csv` or `daily-SPY.csv.gz`. None where it would be a guess."""
    stem = unquote(PurePath(path).name)
    while (suffix := PurePath(stem).suffix).lower() in (*TABLE_SUFFIXES, ".xls"):
        stem = stem.removesuffix(suffix)
    index, _, rest = stem.upper().partition("_")
    if index in (*_INDICES, "SPX") and rest.startswith("HISTORY"):  # CBOE's downloads
        return f"^{index}"
    if stem == "CBOE":
        return stem
    every: list[str] = _WORD.findall(_VENUES.sub("", stem))
    words = [word for place, word in enumerate(every) if not _is_noise(word, is_first=place == 0)]
    if not words or not re.fullmatch(r"[\^A-Za-z0-9=.-]+", first := words[0]):
        return None
    if first == first.upper():
        return first
    # A word in small letters counts only if no other word has a better claim.
    has_rival = any(word.isupper() for word in words[1:]) or (first != every[0] and len(words) > 1)
    is_name = first.istitle() and len(every) > 1  # as in `Apple Stock Price History`
    return first.upper() if _IN_SMALL_LETTERS.fullmatch(first) and not has_rival and not is_name else None


def may_jump(symbol: str) -> bool:
    """Indices and rates do not split, and some do double in a day."""
    is_index = symbol.startswith(("^", "$", ".")) or symbol.removesuffix("CLS") in _INDICES  # FRED's VIXCLS
    return is_index or symbol in _RATES or is_interest_rate(symbol)


def _is_noise(word: str, *, is_first: bool) -> bool:
    if word.isdigit() and (len(word) < 4 or not is_first):  # 7203 may be a ticker in Tokyo
        return True
    return _NOISE.fullmatch(word) is not None or (word.lower() in _PLAIN_WORDS and not word.isupper())

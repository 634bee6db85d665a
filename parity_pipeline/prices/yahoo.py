"""Whole daily histories from Yahoo, through yfinance."""

import tempfile
import time
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import cache
from typing import Any
from urllib.parse import quote

import yfinance
from yfinance.data import YfData
from yfinance.exceptions import YFException, YFRateLimitError

from parity_pipeline.errors import InputError
from parity_pipeline.io.files import File
from parity_pipeline.io.tables.header import key_of
from parity_pipeline.prices.model import Fault
from parity_pipeline.prices.reader import ADJUSTED_NAMES, Series, read_prices

SOURCE = f"Yahoo Finance, through yfinance {yfinance.__version__}"
BACK_OFF_SECONDS = (2, 4, 8, 16)
_CHART = "https://query2.finance.yahoo.com/v8/finance/chart/"
_YEAR_1900 = -2_208_988_800


def fetch_histories(
    symbols: Iterable[str], now: datetime, session: Any = None, sleep: Callable[[float], None] = time.sleep
) -> list[Series | Fault]:
    """Each symbol's adjusted closes, or why they are refused."""
    # yfinance's client does the cookies and crumbs. Its `history` is not used, because that hands
    # back raw closes under the adjusted name when a reply has no adjusted ones.
    _scratch_cache()
    client = YfData(session=session)
    return [_adjusted(_reply(client, symbol, now, sleep), symbol) for symbol in symbols]


@cache
def _scratch_cache() -> tempfile.TemporaryDirectory[str]:
    """Keeps yfinance's cookie store out of the user's files. It stays open until the process ends."""
    folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    yfinance.set_tz_cache_location(folder.name)
    return folder


def _reply(client: YfData, symbol: str, now: datetime, sleep: Callable[[float], None]) -> File:
    query = {"period1": _YEAR_1900, "period2": int(now.timestamp()), "interval": "1d", "events": "div,splits"}
    for pause in (*BACK_OFF_SECONDS, None):
        try:
            reply = client.get(_CHART + quote(symbol, safe="^="), params=dict(query), timeout=30)
        except YFRateLimitError:
            problem = "is limiting the rate of requests (status 429)"
        except (YFException, OSError) as error:  # both HTTP libraries raise kinds of OSError
            raise InputError(f"{symbol}: Yahoo could not be reached: {error}") from None
        else:
            if reply.status_code in (200, 404):
                return File(f"Yahoo's reply for {symbol}", reply.content)
            problem = f"answered with status {reply.status_code}"
            if reply.status_code < 500:
                break
        if pause is not None:
            sleep(pause)
    raise InputError(f"{symbol}: Yahoo {problem}; try again later")


def _adjusted(reply: File, symbol: str) -> Series | Fault:
    found = read_prices(reply, symbol)[0]
    if isinstance(found, Series) and key_of(found.origin.column) not in ADJUSTED_NAMES:
        return Fault("unreadable", symbol, reply.path, detail=f"{reply.path}: has no adjusted closes")
    return found

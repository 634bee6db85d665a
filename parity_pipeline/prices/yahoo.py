"""Whole daily histories from Yahoo, through yfinance."""

import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, timedelta
from functools import cache
from typing import Any
from urllib.parse import quote

import yfinance
from yfinance.data import YfData
from yfinance.exceptions import YFException, YFRateLimitError

from parity_pipeline.errors import InputError
from parity_pipeline.io.files import File
from parity_pipeline.prices.json_layouts import yahoo_reason

SOURCE = f"Yahoo Finance, through yfinance {yfinance.__version__}"
BACK_OFF_SECONDS = (2, 4, 8, 16)
_CHART = "https://query2.finance.yahoo.com/v8/finance/chart/"
_LONGEST = timedelta(days=99 * 365)  # Yahoo refuses more than 100 years for some symbols


def earliest(now: datetime) -> date:
    """No bar up to this date can be counted on."""
    return (now - _LONGEST).date() + timedelta(days=1)


def fetch_replies(
    symbols: Iterable[str], now: datetime, session: Any = None, sleep: Callable[[float], None] = time.sleep
) -> Iterator[tuple[str, File]]:
    """Each symbol's chart, or Yahoo's reason for having none. Raises `InputError` if Yahoo does not answer."""
    # yfinance's client does the cookies and crumbs. Its `history` is not used, because that hands
    # back raw closes under the adjusted name when a reply has no adjusted ones.
    _scratch_cache()
    client = YfData(session=session)
    for symbol in symbols:
        yield symbol, _reply(client, symbol, now, sleep)


@cache
def _scratch_cache() -> tempfile.TemporaryDirectory[str]:
    """Keeps yfinance's cookie store out of the user's files. It stays open until the process ends."""
    folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    yfinance.set_tz_cache_location(folder.name)
    return folder


def _reply(client: YfData, symbol: str, now: datetime, sleep: Callable[[float], None]) -> File:
    start, end = int((now - _LONGEST).timestamp()), int(now.timestamp())
    query = {"period1": start, "period2": end, "interval": "1d", "events": "div,splits"}
    for pause in (*BACK_OFF_SECONDS, None):
        try:
            reply = client.get(_CHART + quote(symbol, safe="^="), params=dict(query), timeout=30)
        except YFRateLimitError:
            problem = "is limiting the rate of requests (status 429)"
        except (YFException, OSError) as error:  # both HTTP libraries raise kinds of OSError
            raise InputError(f"{symbol}: Yahoo could not be reached: {error}") from None
        else:
            file = File(f"Yahoo's reply for {symbol}", reply.content)
            if reply.status_code in (200, 404):
                return file
            reason = yahoo_reason(file)
            if reason and reply.status_code in (400, 422):  # it concerns this symbol alone
                return file
            problem = f"answered with status {reply.status_code}" + (f" ({reason})" if reason else "")
            if reply.status_code < 500:
                break
        if pause is not None:
            sleep(pause)
    raise InputError(f"{symbol}: Yahoo {problem}; try again later")

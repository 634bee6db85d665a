"""Prices through intake and validation alone."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from parity_pipeline.calendars import XNYS
from parity_pipeline.prices.ingest import find_prices, ingest, ingest_frame
from parity_pipeline.prices.messages import describe_faults
from parity_pipeline.prices.validation import validate
from parity_pipeline.settings import Accepted, PricePath, Settings


def load(*sources, calendar=XNYS, closes="adjusted", accept=None):
    """From paths, or one DataFrame."""
    if isinstance(sources[0], pd.DataFrame):
        raw = ingest_frame(sources[0], calendar, closes)
    else:
        paths = tuple(one if isinstance(one, PricePath) else PricePath(Path(one)) for one in sources)
        raw = ingest(find_prices(Settings(prices=paths)), calendar, closes)
    return validate(raw, accept or Accepted(), calendar)


def said(prices):
    return "\n".join(describe_faults(prices.manifest.faults))


def closes_on(calendar, start, end, name="SPY", seed=0):
    """A random walk with a close on each session."""
    sessions = calendar.sessions(date.fromisoformat(start), date.fromisoformat(end))
    walk = 100 * np.cumprod(1 + np.random.default_rng(seed).normal(0, 0.01, len(sessions)))
    return pd.Series(walk, pd.DatetimeIndex(sessions, name="date"), name=name)

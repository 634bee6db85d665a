"""Which trading date a timestamp with a zone belongs to."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from parity_pipeline.calendars import Calendar, Dates
from parity_pipeline.io.tables.dates import Stamps

_MIDNIGHT = np.timedelta64(0, "us")
_OPEN = np.timedelta64(570, "m")


def clock_in(zone: str, stamps: Stamps) -> NDArray[np.datetime64]:
    """What clocks in `zone` showed. A stamp without a zone stays as it is written."""
    written = stamps.dates if stamps.times is None else stamps.dates + stamps.times
    if stamps.offsets is None:
        return written
    instants = pd.DatetimeIndex(written - stamps.offsets).tz_localize("UTC")
    return np.where(np.isnat(stamps.offsets), written, instants.tz_convert(zone).tz_localize(None).to_numpy())


def bar_dates(stamps: Stamps, calendar: Calendar) -> Dates:
    """Midnight, in UTC or the writer's zone, stands for its date. Any other instant has the exchange's date."""
    if stamps.offsets is None:
        return stamps.dates
    utc, local = clock_in("UTC", stamps), clock_in(calendar.zone, stamps)
    utc_date, local_date = utc.astype("datetime64[D]"), local.astype("datetime64[D]")
    at_the_open = local - local_date == _OPEN  # New York's is midnight in Adelaide
    is_midnight = (stamps.times == _MIDNIGHT) & ~at_the_open
    return np.select([utc == utc_date, is_midnight], [utc_date, stamps.dates], local_date)

"""The date of each row of a recording."""

import numpy as np

from parity_pipeline.calendars import Calendar, Dates
from parity_pipeline.errors import InputError
from parity_pipeline.io.tables.dates import Stamps
from parity_pipeline.io.tables.zones import clock_in

_NEW_YORK = "America/New_York"
_MIDNIGHT = np.timedelta64(0, "us")


def row_dates(stamps: Stamps, calendar: Calendar | None, path: str) -> Dates:
    """A timestamp with a zone has its date in the named calendar's zone. With none named, it must leave no doubt."""
    if stamps.offsets is None or stamps.times is None:
        return stamps.dates
    local_dates = clock_in(calendar.zone if calendar else _NEW_YORK, stamps).astype("datetime64[D]")
    if calendar:
        return local_dates
    in_doubt = (local_dates != stamps.dates) & (stamps.times != _MIDNIGHT)
    if in_doubt.any():
        row = in_doubt.argmax()
        clock = (stamps.dates[row] + stamps.times[row]).item()
        raise InputError(
            f"{path}: the timestamp {clock:%Y-%m-%d %H:%M} is on {local_dates[row]} in New York, so its date is in "
            "doubt; name the market with --calendar, such as --calendar XNYS or --calendar 24/7"
        )
    return stamps.dates

"""Dates and timestamps as tables spell them."""

import numpy as np
import pytest

from parity_pipeline.calendars import XNYS, Calendar
from parity_pipeline.errors import InputError
from parity_pipeline.io.files import File
from parity_pipeline.io.tables.sheet import Rows, read_sheet


def rows_of(*stamps, calendar=XNYS):
    sheet = read_sheet(File("mine.csv", ("date;close\n" + "".join(f"{stamp};1\n" for stamp in stamps)).encode()))
    return Rows(sheet, sheet.columns, calendar)


@pytest.mark.parametrize(
    "stamp",
    [
        "20240220 00:00",
        "20240220",
        "45342.75",
        "1708439400000",
        "2024-02-20T00:00:00.000Z",
        "2024-02-20 00:00:00+11:00",
        "2024-02-21 01:30:00+11:00",
        "2/21/2024 12:30 AM UTC",
        "Wed, 21 Feb 2024 01:00:00 GMT",
    ],
)
def test_spellings(stamp):
    assert rows_of(stamp).dates.astype(str).tolist() == ["2024-02-20"]


def test_a_timestamp_has_the_date_of_the_calendars_zone():
    sydneys_open = "2024-02-19T23:00:00Z"
    assert str(rows_of(sydneys_open).dates[0]) == "2024-02-19"
    assert str(rows_of(sydneys_open, calendar=Calendar("XASX")).dates[0]) == "2024-02-20"


def test_the_calendar_settles_day_and_month():
    assert str(rows_of("04/07/2022").dates[0]) == "2022-04-07"
    with pytest.raises(InputError, match="day-first or month-first"):
        rows_of("04/07/2022", calendar=Calendar("24/7"))


def test_several_times_on_one_date_are_intraday():
    assert rows_of("20240220 16:00", "20240221 13:00", "20240221 13:00").first_intraday_date() is None
    rows = rows_of("20240220 09:30", "20240221 09:30", "20240221 09:31")
    assert str(rows.first_intraday_date()) == "2024-02-21"
    assert rows.first_intraday_date(groups=np.array([0, 0, 1])) is None

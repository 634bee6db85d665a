"""Which sessions two recordings are compared on, and when their dates agree."""

from datetime import date

import pandas as pd
import pytest

from parity_pipeline import check, diff
from parity_pipeline.calendars import XNYS, Calendar
from tests.support.build import case, price_frame

DATES = pd.DatetimeIndex(XNYS.sessions(date(2021, 1, 4), date(2023, 6, 14)))
DAILY = pd.DataFrame({"SPY": 0.6, "IEF": 0.4}, DATES)
MONTHLY = DAILY.groupby(DATES.to_period("M")).tail(1)


def failed(old, new, *prices, **options):
    pair = diff(old, new, *prices, **options)["diff"]
    return pair.error or pair.failed_checks


def test_a_hole_in_both_is_counted_and_in_one_fails():
    holed = DAILY.drop(DATES[110:113])
    report = diff(holed, holed)
    assert (bool(report), report["diff"].sessions) == (True, len(DATES) - 3)
    assert "3 sessions missing from both sides" in repr(report)
    assert failed(DAILY, holed) == failed(holed, DAILY) == ["dates_agree"]
    assert failed(MONTHLY, holed[MONTHLY.index[0] :]) == ["dates_agree"]
    assert failed(DAILY, holed, changes="new") == []


@pytest.mark.parametrize(("rows", "is_daily"), [(90, True), (89, False)])
def test_daily_means_nine_sessions_in_ten(rows, is_daily):
    whole = DAILY[:100]
    assert failed(whole, whole.drop(whole.index[1 : 101 - rows])) == (["dates_agree"] if is_daily else [])


@pytest.mark.parametrize(("rows", "is_daily"), [(5, True), (4, False)])
def test_daily_needs_five_rows(rows, is_daily):
    assert failed(DAILY[:20], DAILY[:rows]) == (["dates_agree"] if is_daily else [])


def test_rows_are_rebalance_dates_from_when_both_have_held_something():
    assert failed(MONTHLY, MONTHLY.drop(MONTHLY.index[5])) == ["dates_agree"]
    warming = pd.concat([DAILY.iloc[[0, 7]] * 0, MONTHLY])
    assert failed(MONTHLY, warming) == []
    assert diff(MONTHLY, warming)["diff"].removed.warmup == DATES.get_loc(MONTHLY.index[0])
    assert failed(MONTHLY, warming[:2]) == ["weights_agree", "not_vacuous"]


def test_a_side_that_does_not_give_its_dates_is_not_said_to_agree_on_them():
    assert diff(MONTHLY, MONTHLY, changes="new")["diff"].not_run[0] == "dates_agree"


@pytest.mark.parametrize(("later", "is_covered"), [(249, True), (250, False)])
def test_a_row_must_lie_in_the_last_250_sessions(later, is_covered):
    once = DAILY[:1]
    assert ("not covered" not in failed(once, once, end=DATES[later])) == is_covered
    assert ("not covered" not in failed(once, once, end=DATES[later], changes="new")) == is_covered
    assert is_covered or "the last before that is on 2021-01-04" in failed(once, once, end=DATES[later])
    assert failed(once, once, end=DATES[later], changes=["old", "new"]) == []


@pytest.mark.parametrize(("first_row", "is_covered"), [(249, True), (250, False)])
def test_and_in_the_first_250_of_a_range_that_was_given(first_row, is_covered):
    late = DAILY[first_row:]
    assert ("not covered" not in failed(late, late, start=DATES[0])) == is_covered


def test_a_row_on_a_closed_day_counts_for_the_next_session_or_on_request_the_one_before():
    by_calendar = MONTHLY[:-1].set_axis(MONTHLY.index[:-1] + pd.offsets.MonthEnd(0))
    assert "dates_agree" in failed(MONTHLY[:-1], by_calendar)
    pair = diff(MONTHLY[:-1], by_calendar, closed_days="previous")["diff"]
    moved = (by_calendar.index != MONTHLY.index[:-1]).sum()
    assert (pair.verdict, pair.notes) == (
        "pass",
        (f"new: rows dated on closed days count for {moved} of the sessions, first 2021-01-29",),
    )


def test_rows_that_never_take_effect_are_counted_unless_the_range_leaves_them_out(prices):
    def weights(closes):
        return pd.DataFrame({"SPY": 1.0}, closes.index.append(pd.to_datetime(["2026-05-04", "2030-05-06"])))

    assert "4 rows never in effect" in repr(diff(weights, weights, prices))
    assert "2 rows never in effect" in repr(diff(weights, weights, prices, end="2026-05-04"))
    assert "never" not in repr(diff(lambda closes: closes * 0 + 0.1, price_frame() * 0 + 0.1, prices, end="2025-01-02"))
    replaced = pd.concat([DAILY, pd.DataFrame({"SPY": 1.0, "IEF": 0.0}, pd.to_datetime(["2021-01-09"]))]).sort_index()
    assert "1 row never in effect" in repr(diff(DAILY, replaced, calendar="XNYS"))
    assert "1 row never" in repr(diff(DAILY, replaced, calendar="XNYS", start="2021-01-11"))
    assert "never" not in repr(diff(DAILY, replaced, calendar="XNYS", start="2021-01-12"))


@pytest.mark.parametrize(("period", "last"), [("week", "2023-06-09"), ("month", "2023-05-31")])
def test_the_window_can_end_with_the_last_finished_period(period, last):
    other = DAILY.copy()
    other.iloc[-1] = 0.5
    pair = diff(DAILY, other, finished=period)["diff"]
    assert (pair.verdict, str(pair.compare_to), pair.removed.unfinished > 0) == ("pass", last, True)


def test_every_day_of_a_market_that_never_closes_is_compared():
    days = pd.DataFrame({"BTC-USD": 1.0}, pd.date_range("2023-01-01", "2024-12-31"))
    sunday = days.copy()
    sunday.loc["2023-03-05"] = 0.5
    for options in ({}, {"calendar": "24/7"}):
        assert diff(days, days, **options)["diff"].sessions == 731
        assert failed(days, sunday, **options) == ["weights_agree"]
    assert failed(days, days[days.index.isin(XNYS.sessions(date(2023, 1, 1), date(2025, 1, 1)))][:-1])


def test_a_week_from_sunday_to_thursday_keeps_its_own_dates():
    days = pd.DataFrame({"TEVA": 1.0}, pd.DatetimeIndex(Calendar("XTAE").sessions(date(2023, 1, 1), date(2023, 3, 1))))
    other = days.copy()
    other.loc["2023-01-15"] = 0.5
    assert failed(days, other) == ["weights_agree"]


@pytest.mark.parametrize(("missing", "is_said"), [(5, False), (6, True), (188, True)])
def test_the_headline_says_when_prices_end_well_before_the_range(missing, is_said):
    def weights(closes):
        return closes * 0 + 0.1

    short = price_frame()[:-missing]
    for report in (check(case("daily"), short, end="2026-05-01"), diff(weights, weights, short, end="2026-05-01")):
        assert (bool(report), f"prices end {missing} sessions short" in repr(report)) == (True, is_said)


def test_own_dates_are_named_and_a_long_gap_in_them_is_counted():
    weekdays = DAILY.asfreq("B").ffill()
    gapped = weekdays.drop(weekdays["2022-03-01":"2022-03-31"].index)
    pair = diff(gapped, gapped)["diff"]
    assert (pair.skipped_sessions, "--calendar XNYS" in pair.notes[0]) == (23, True)
    assert failed(DAILY, weekdays) == ["dates_agree"]
    assert failed(DAILY, weekdays, calendar="XNYS") == failed(DAILY, weekdays, closed_days="previous") == []


def test_a_programs_targets_from_before_the_prices_are_not_passed_over(prices):
    def monthly(early):
        return lambda _: pd.DataFrame({"SPY": 1.0}, pd.bdate_range("2019-01-01", "2026-05-01", freq="BME")).mul(
            [early] * 6 + [1] * 82, axis=0
        )

    assert "before the first price" in failed(monthly(1), monthly(0.5), prices)
    assert failed(monthly(1), monthly(0.5), prices, start="2019-01-31") == ["weights_agree"]
    assert failed(monthly(1), monthly(0.5), prices, start="2020-01-02") == []

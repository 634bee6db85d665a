"""The refresh after each session of the project's calendar."""

from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import dagster as dg

from parity_pipeline.calendars import Calendar
from parity_pipeline.errors import InputError
from parity_pipeline.pairs.terms import calendar_of
from parity_pipeline.settings import load_settings

_AFTER_FINAL_PRICES = timedelta(minutes=75)  # an hour and a half after the close
_RECENT_SESSIONS = 30


def build_schedule(job: dg.JobDefinition, calendar: Calendar) -> dg.ScheduleDefinition:
    """Its time of day is fixed when the code loads. Whether there was a session is asked at each tick."""
    today, zone = date.today(), ZoneInfo(calendar.zone)
    recent = calendar.sessions(date(2000, 1, 1), today)[-_RECENT_SESSIONS:].tolist()
    due = [(calendar.closing_time(session) + _AFTER_FINAL_PRICES).astimezone(zone) for session in recent]
    time = max(moment.time() for moment in due)  # and not that of an early close
    weekdays = sorted({moment.isoweekday() % 7 for moment in due})
    is_unbroken = weekdays == list(range(weekdays[0], weekdays[-1] + 1))
    days = f"{weekdays[0]}-{weekdays[-1]}" if is_unbroken else ",".join(map(str, weekdays))

    @dg.schedule(
        job=job,
        cron_schedule=f"{time.minute} {time.hour} * * {days}",
        execution_timezone=calendar.zone,
        description=f"Refresh the prices from Yahoo and run the gate, at {time:%H:%M} ({calendar.zone}) "
        f"after each {calendar.name} session.",
    )
    def refresh_after_the_close(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        try:
            return _tick(calendar_of(load_settings().calendar), context.scheduled_execution_time)
        except InputError:  # the run will say what is wrong
            return _tick(calendar, context.scheduled_execution_time)

    return refresh_after_the_close


def _tick(calendar: Calendar, now: datetime) -> dg.RunRequest | dg.SkipReason:
    session = calendar.last_closed_session(now)
    if now - calendar.closing_time(session) >= timedelta(days=1):
        return dg.SkipReason(f"{calendar.name} has had no session since {session}.")
    return dg.RunRequest(run_key=str(session))

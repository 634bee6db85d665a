"""The user's options, as the engines take them."""

from msgspec.structs import replace

from parity_pipeline.calendars import XNYS, Calendar, calendar_named
from parity_pipeline.engines.recording.options import ReadingOptions
from parity_pipeline.errors import InputError
from parity_pipeline.options import Role, SideOptions
from parity_pipeline.settings import Settings

_MOST_RENAMINGS = 20


def calendar_of(name: str | None) -> Calendar:
    return calendar_named(name) if name else XNYS


def reading_options(options: SideOptions, role: Role) -> ReadingOptions:
    return ReadingOptions(
        calendar=calendar_named(options.calendar) if options.calendar else None,
        rename=options.renamed(),
        ignore=options.ignored(),
        blanks=options.blanks,
        lists_changes=options.lists_changes(role),
        closed_days_count_before=options.closed_days == "previous",
    )


def on_xnys(
    options: SideOptions, settings: Settings, own_calendar: str | None = None
) -> tuple[SideOptions, tuple[str, ...]]:
    """The options for a pair with a livefolio side, and a note if they depart from the project's calendar."""
    if (calendar := calendar_of(options.calendar)) == XNYS:
        return options, ()
    if settings.options.calendar or own_calendar:
        raise InputError(f"calendar: the livefolio engines run on XNYS only, so this cannot follow {calendar.name}")
    note = f"Checked on XNYS and not on the project's {calendar.name}: the livefolio engines run on XNYS only"
    return replace(options, calendar=None), (note,)


def renaming_notes(options: SideOptions) -> tuple[str, ...]:
    """A renaming can hide a difference, or make cash of an asset, so reports name it."""
    renamed = [f"{name} as {asset}" for name, asset in options.renamed()]
    more = f" and {len(renamed) - _MOST_RENAMINGS:,} more" if len(renamed) > _MOST_RENAMINGS else ""
    return (f"Read by your setting: {', '.join(renamed[:_MOST_RENAMINGS])}{more}",) if renamed else ()

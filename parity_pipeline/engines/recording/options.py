"""What the user has said about how to read a recording."""

from typing import Literal, TypeAlias

from msgspec import Struct

from parity_pipeline.calendars import Calendar

Blanks: TypeAlias = Literal["zero", "keep"]


class ReadingOptions(Struct, frozen=True, kw_only=True):
    calendar: Calendar | None = None  # None where the user named none
    rename: tuple[tuple[str, str], ...] = ()  # as the user wrote them: (a name, the asset that it stands for)
    ignore: tuple[str, ...] = ()  # columns that are not assets
    blanks: Blanks | None = None
    lists_changes: bool = False  # its rows say nothing about its schedule
    closed_days_count_before: bool = False  # a row on a closed day counts for the session before

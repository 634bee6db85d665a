"""Counts, lists and dates in words."""

from collections.abc import Sequence
from datetime import date
from functools import lru_cache

from parity_pipeline.assets import MOST_NAMED
from parity_pipeline.compare.episodes import Episode

day = lru_cache(16_384)(str)  # a fleet names the same dates and counts many times


@lru_cache(16_384)
def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = MOST_NAMED) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def share(part: int, whole: int) -> str:
    """Never rounded to none or to all."""
    fraction = part / max(whole, 1)
    return "under 1%" if 0 < fraction < 0.01 else "over 99%" if 0.99 < fraction < 1 else f"{fraction:.0%}"


def one_line(text: str) -> str:
    """So that a user's text cannot pose as a line of the report."""
    return text.replace("\n", "\\n")


def period(start: date, end: date, sessions: int) -> str:
    return f"{day(start)} to {day(end)} ({sessions:,} sessions)" if sessions > 1 else f"{day(start)} (1 session)"


def episode_title(episode: Episode) -> str:
    return f"{period(episode.start, episode.end, episode.sessions)}: {episode.cause}"

"""Trying histories in order until one shows a difference. The answer does not depend on where they are tried."""

from collections.abc import Callable, Iterable
from typing import Literal, TypeAlias

from msgspec import Struct

from parity_pipeline.calendars import Calendar
from parity_pipeline.fuzzing.history import History, read_back, to_csv
from parity_pipeline.fuzzing.trial import Outcome
from parity_pipeline.prices.model import Manifest, Prices
from parity_pipeline.settings import Accepted

_PATIENCE = 32  # histories that test nothing: two of each kind
_UNTESTED_FOR_EACH_TRIED = 4

Tie: TypeAlias = Literal["tie"]


class Attempt(Struct, frozen=True, kw_only=True):
    """All that the search keeps of a history. Its number makes it again."""

    number: int
    outcome: Outcome | Tie
    reason: str = ""
    warmup: int = 0
    is_waived: bool = False
    is_set_aside: bool = False  # it was tried without its late listings
    has_timed_out: bool = False


class Search:
    """It takes attempts in the order of their numbers, until it `is_over`.

    A side's error is a find only once the two have been compared on other prices. Until then it may be a misspelt name.
    """

    def __init__(self, histories: int) -> None:
        self._wanted = histories
        self.tried = self.untested = self.waived = self.set_aside = 0
        self.why_untested = ""
        self.tie: Attempt | None = None
        self._firsts: dict[Outcome, Attempt] = {}
        self._is_stuck = False

    @property
    def find(self) -> Attempt | None:
        """The gate refuses a side that has no targets, and cannot explain it, so any other find is better."""
        firsts = self._firsts
        return (firsts.get("failed") or firsts.get("raised") or firsts.get("empty")) if self.tried else None

    @property
    def remaining(self) -> int:
        return self._wanted - self.tried

    @property
    def is_over(self) -> bool:
        if self._is_stuck or self.untested >= _PATIENCE + _UNTESTED_FOR_EACH_TRIED * self.tried:
            return True
        return not self.remaining or (self.find is not None and self.find.outcome != "empty")

    def take(self, attempt: Attempt) -> None:
        if attempt.outcome == "tie":
            self.tie = self.tie or attempt
        else:
            self._firsts.setdefault(attempt.outcome, attempt)
        if attempt.outcome == "untested" or (attempt.outcome in ("raised", "empty") and not self.tried):
            self.untested += 1
            self.why_untested = self.why_untested or attempt.reason
            self._is_stuck = attempt.has_timed_out and not self.tried
        else:
            self.tried += 1
            self.waived += attempt.is_waived
            self.set_aside += attempt.is_set_aside


class Counterexample(Struct, frozen=True):
    history: History
    data: bytes  # its CSV file


def first_counterexample(
    candidates: Iterable[History], fails: Callable[[Prices], bool], calendar: Calendar, accept: Accepted
) -> Counterexample | None:
    """The first candidate that passes validation and fails the pair, as read back from its own bytes."""
    for history in candidates:
        if history and fails(Prices(history, Manifest(), calendar)):
            data = to_csv(history)
            if (prices := read_back(data, calendar, accept)) and fails(prices):
                return Counterexample(history, data)
    return None

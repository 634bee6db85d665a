"""One pair's histories, and what each shows."""

from collections.abc import Sequence

from msgspec import Struct

from parity_pipeline.fuzzing.history import History
from parity_pipeline.fuzzing.markets import LATE, SHORT, Markets, kind_of
from parity_pipeline.fuzzing.search import Attempt
from parity_pipeline.fuzzing.ties import lasting_trial
from parity_pipeline.fuzzing.trial import Judge

PILOT = -1  # the number of the first history, which is long, and shows how much warm-up the others need


class Fuzzer(Struct, frozen=True, kw_only=True):
    """It can be pickled for a worker, if its judges can."""

    markets: Markets
    own_prices: History | None  # the user's, where they can serve as the pilot
    judge: Judge
    judge_from_the_start: Judge | None  # without the pair's `from` and its waivers, if it has either

    def history(self, number: int, *, all_listed: bool = False) -> History:
        if number == PILOT:
            return self.own_prices or self.markets.history(0, is_whole=True)
        return self.markets.history(number, all_listed=all_listed)

    def describe(self, number: int) -> str:
        if number == PILOT:
            return "the given prices" if self.own_prices else kind_of(0).name
        return kind_of(number).name

    def attempts(self, numbers: Sequence[int]) -> list[Attempt]:
        return [self._attempt(number) for number in numbers]

    def _attempt(self, number: int, *, all_listed: bool = False) -> Attempt:
        history = self.history(number, all_listed=all_listed)
        trial = self.judge(history)
        if trial.differs and not all_listed and self._repeats_the_warmup(number):
            return self._attempt(number, all_listed=True)
        is_tie = trial.differs and lasting_trial(history, trial, self.judge) is None
        return Attempt(
            number=number,
            outcome="tie" if is_tie else trial.outcome,
            reason=trial.reason,
            warmup=trial.warmup,
            is_waived=trial.is_waived,
            is_set_aside=all_listed,
            has_timed_out=trial.has_timed_out,
        )

    def _repeats_the_warmup(self, number: int) -> bool:
        """Whether the user has set aside a difference at the start, which a late listing would only bring back."""
        if self.judge_from_the_start is None or number == PILOT or kind_of(number).name not in (LATE, SHORT):
            return False
        return self.judge_from_the_start(self.history(number, all_listed=True)).differs

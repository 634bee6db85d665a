"""From the history on which two sides differed to a find: its cause, and a small file that replays it."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from parity_pipeline.fuzzing.fuzzer import Fuzzer
from parity_pipeline.fuzzing.history import History, dates_of, to_csv
from parity_pipeline.fuzzing.search import Attempt, first_counterexample
from parity_pipeline.fuzzing.shrinking import shrink
from parity_pipeline.tasks.fuzz.judging import GateJudge, counted_checks
from parity_pipeline.tasks.fuzz.results import Find

_RANGE_ADVICE = re.compile(r"(\n|; )[^\n;]*--(from|to) \d{4}-[^\n]*")
_NOT_REPEATABLE = "The sides differed on these prices and then did not: one of them is not repeatable."


def finds_of(fuzzer: Fuzzer, attempts: Sequence[Attempt]) -> list[Find]:
    return [_find_of(fuzzer, attempt) for attempt in attempts]


def _find_of(fuzzer: Fuzzer, attempt: Attempt) -> Find:
    judge, history = fuzzer.judge, fuzzer.history(attempt.number, all_listed=attempt.is_set_aside)
    assert isinstance(judge, GateJudge)

    def find_on(prices: History) -> Find:
        return Find(market=fuzzer.describe(attempt.number), prices=to_csv(prices), dates=len(dates_of(prices)))

    if attempt.has_timed_out:  # each further run could take the whole timeout
        return replace(find_on(history), finding=f"Only one side gives an error: {attempt.reason}")
    trial = judge(history)
    confirmed = trial.differs and first_counterexample(
        (shrink(history, trial, judge), history),
        lambda prices: judge(prices.series).differs,
        judge.pair.calendar,
        judge.settings.accept,
    )
    if not confirmed:
        return replace(find_on(history), finding=_NOT_REPEATABLE)
    find = find_on(confirmed.history)
    if trial.side:
        return replace(find, finding=f"Only the {trial.side} side gives an error: {trial.reason}")
    result = judge.explain(history)  # not the shrunk one, since one date fits any correction
    checks = tuple(counted_checks(result.failed_checks))
    # Another range would hide the difference on these made-up prices alone.
    finding = _RANGE_ADVICE.sub("", result.finding or result.error or "")
    return replace(find, failed_checks=checks, cause=result.cause, finding=finding)

"""Searching each pair's histories, here or on workers."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from msgspec import Struct

from parity_pipeline.admission import PriceSets
from parity_pipeline.engines.function.engine import FunctionEngine
from parity_pipeline.engines.function.local import LocalFunction
from parity_pipeline.errors import InputError
from parity_pipeline.fuzzing.fuzzer import PILOT, Fuzzer
from parity_pipeline.fuzzing.search import Attempt, Search
from parity_pipeline.pairs.finding import Found, read_pairs
from parity_pipeline.pairs.pair import BadPair, Pair
from parity_pipeline.pairs.sources import NO_PAIRS, repeated_name
from parity_pipeline.parallel import ClusterRunner, Progress, Runner
from parity_pipeline.settings import Settings
from parity_pipeline.tasks.fuzz.finds import finds_of
from parity_pipeline.tasks.fuzz.planning import fuzzer_for, recording_in
from parity_pipeline.tasks.fuzz.results import Find, FuzzedPair

DEFAULT_HISTORIES = 400
MOST_HISTORIES = 10_000_000
_FIRST_WAVE, _LARGEST_WAVE = 16, 1024
_MANY_PAIRS = 16  # from here on, workers take whole pairs


class _Job(Struct, frozen=True, kw_only=True):
    prices: PriceSets
    settings: Settings
    seed: int
    histories: int


def histories_wanted(histories: int | None) -> int:
    if histories is None:
        return DEFAULT_HISTORIES
    if isinstance(histories, bool) or not isinstance(histories, int) or not 1 <= histories <= MOST_HISTORIES:
        raise InputError(f"histories: {histories!r} is not a whole number from 1 to {MOST_HISTORIES:,}")
    return histories


def without_recordings(found: Sequence[Found]) -> tuple[list[Found], list[str]]:
    """The pairs that can be run again, and the names of the others."""
    left_out = [one.name for one in found if isinstance(one, Pair) and recording_in(one)]
    kept = [one for one in found if not (isinstance(one, Pair) and recording_in(one))]
    if left_out and not kept:
        raise InputError("every pair has a recording, which cannot be run on other prices")
    return kept, left_out


def fuzz_pairs(
    found: Sequence[Found],
    prices: PriceSets,
    settings: Settings,
    runner: Runner,
    *,
    seed: int,
    histories: int,
    progress: Progress | None = None,
) -> list[FuzzedPair]:
    """`progress` counts histories, and a pair that is finished has had all of its own."""
    if not found:
        raise InputError(NO_PAIRS)
    job = _Job(prices=prices, settings=settings, seed=seed, histories=histories)
    results: list[FuzzedPair] = []

    def show(tried: int) -> None:
        if progress:
            progress(len(results) * histories + tried, len(found) * histories)

    if isinstance(runner, ClusterRunner) and len(found) >= _MANY_PAIRS:
        for wave in _waves(len(found)):
            results += runner.map(_fuzz_each, job, found[wave.start : wave.stop])
            show(0)
    else:
        for one in found:
            results.append(_fuzz(job, one, runner, show))
            show(0)
    return _refuse_repeated_names(results, found)


def _fuzz_each(job: _Job, found: Sequence[Found]) -> list[FuzzedPair]:
    return [_fuzz(job, one, Runner(), lambda tried: None) for one in found]


def _fuzz(job: _Job, found: Found, runner: Runner, show: Callable[[int], None]) -> FuzzedPair:
    [pair] = read_pairs([found], job.settings)
    if isinstance(pair, BadPair):
        return FuzzedPair(name=pair.name, error=pair.error)
    try:
        return _search(job, pair, runner, show)
    except InputError as error:
        return FuzzedPair(name=pair.name, error=f"{pair.origin}: {error}" if pair.origin else str(error))


def _search(job: _Job, pair: Pair, runner: Runner, show: Callable[[int], None]) -> FuzzedPair:
    plan = partial(fuzzer_for, pair, job.prices, job.settings, job.seed)
    search, pilot = Search(job.histories), plan()
    [first] = runner.map(Fuzzer.attempts, pilot, [PILOT])
    search.take(first)
    fuzzer = plan(warmup=first.warmup)
    attempts = _attempts(fuzzer, runner, search)
    while not search.is_over:
        search.take(next(attempts))
        show(search.tried)
    if not search.tried:
        raise InputError(f"none of {search.untested} histories could be tried: {search.why_untested}")

    def shrunk(attempt: Attempt | None) -> Find | None:
        if attempt is None:
            return None
        # A copy of a callable may have lost its source, which the finding cites.
        place = Runner() if _has_callable(pair) else runner
        return place.map(finds_of, pilot if attempt is first else fuzzer, [attempt])[0]

    return FuzzedPair(
        name=pair.name,
        histories=search.tried,
        find=shrunk(search.find),
        tie=shrunk(search.tie),
        untested=search.untested,
        notes=tuple(_notes(search)),
    )


def _has_callable(pair: Pair) -> bool:
    sides = pair.old, pair.new
    return any(isinstance(side, FunctionEngine) and isinstance(side.function, LocalFunction) for side in sides)


def _attempts(fuzzer: Fuzzer, runner: Runner, search: Search) -> Iterator[Attempt]:
    """In order. Workers take them in waves, and what they try after a find is thrown away."""
    number, wave = 0, _FIRST_WAVE
    while True:
        size = min(wave, search.remaining + _FIRST_WAVE) if isinstance(runner, ClusterRunner) else 1
        yield from runner.map(Fuzzer.attempts, fuzzer, range(number, number + size))
        number, wave = number + size, min(2 * wave, _LARGEST_WAVE)


def _waves(count: int) -> Iterator[range]:
    size = min(max(count // 20, _MANY_PAIRS), _LARGEST_WAVE)
    return (range(start, start + size) for start in range(0, count, size))


def _notes(search: Search) -> Iterator[str]:
    if search.remaining and not search.find:
        yield f"The search gave up, as {search.untested:,} other histories tested nothing: {search.why_untested}"
    if search.waived:
        yield f"Its waivers excused differences on {search.waived:,} of the histories."
    if search.set_aside:
        yield "Late listings were left out: they repeat a difference in warm-up that `from` or a waiver sets aside."


def _refuse_repeated_names(results: Sequence[FuzzedPair], found: Sequence[Found]) -> list[FuzzedPair]:
    origins: dict[str, str] = {}
    kept = []
    for result, one in zip(results, found, strict=True):
        if result.name in origins:
            result = FuzzedPair(name=result.name, error=repeated_name(result.name, one.origin, origins[result.name]))
        origins.setdefault(result.name, one.origin)
        kept.append(result)
    return kept

"""The stages of `jobs.check`, one at a time, each carrying an earlier error forward."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias, TypeVar

from parity_pipeline.defs.tables import Staged
from parity_pipeline.errors import InputError
from parity_pipeline.gate.batch import Batch
from parity_pipeline.gate.stages import Gate
from parity_pipeline.gate.window import Window
from parity_pipeline.livefolio.decisions import Decisions
from parity_pipeline.livefolio.terms import Feature
from parity_pipeline.pairs.pair import BadPair, Pair
from parity_pipeline.prices.model import Closes
from parity_pipeline.report.pair_result import Checked
from parity_pipeline.tasks.check import conclude

T = TypeVar("T")
Rows: TypeAlias = Sequence[tuple[Any, ...]]  # a pair, then its `Staged` from each earlier asset


def needed_features(gate: Gate, pairs: Iterable[Pair | BadPair]) -> dict[Feature, Closes]:
    features: dict[Feature, Closes] = {}
    for feature in dict.fromkeys(one.undelayed for pair in pairs if isinstance(pair, Pair) for one in pair.features):
        if feature.symbol in gate.prices.series:
            with suppress(InputError):  # the pairs that read it get this error when they are admitted
                features[feature] = gate.features.values(feature)
    return features


def v03_step(gate: Gate, rows: Rows) -> list[Staged[Decisions]]:
    return _step(gate.v03_targets, *_resume(gate, rows))


def v04_step(gate: Gate, rows: Rows) -> list[Staged[Decisions]]:
    return _step(gate.v04_targets, *_resume(gate, rows))


def window_step(gate: Gate, rows: Rows) -> list[Staged[Window]]:
    return _step(gate.window, *_resume(gate, rows))


def report_step(gate: Gate, rows: Rows, told: int) -> list[Checked]:
    batch, columns = _resume(gate, rows)
    return conclude(gate, batch, *columns, told=told)


def _resume(gate: Gate, rows: Rows) -> tuple[Batch, list[list[Any]]]:
    """The batch as the earlier assets left it; then its courses, and each of those assets' values."""
    pairs, *earlier = zip(*rows, strict=True)
    batch = Batch(pairs)
    for column in earlier:
        batch.errors = [error or one.error for error, one in zip(batch.errors, column, strict=True)]
    return batch, [batch.each(gate.admit), *([one.value for one in column] for column in earlier)]


def _step(stage: Callable[..., T], batch: Batch, columns: list[list[Any]]) -> list[Staged[T]]:
    values = batch.each(stage, *columns)
    return [
        Staged(pair.name, value, error, course and course.timeline)
        for pair, value, error, course in zip(batch.pairs, values, batch.errors, columns[0], strict=True)
    ]

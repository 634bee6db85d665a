"""The stages of `jobs.check.check_source`, one at a time, each carrying an earlier error forward."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias, TypeVar

from parity_pipeline.defs.tables import Staged
from parity_pipeline.engines.history import History
from parity_pipeline.errors import InputError
from parity_pipeline.gate.stages import Gate
from parity_pipeline.gate.window import Window
from parity_pipeline.jobs.check import conclude
from parity_pipeline.prices.model import Closes
from parity_pipeline.report.pair_result import Checked, errored
from parity_pipeline.strategy.pair import BadPair, Pair
from parity_pipeline.strategy.terms import Feature

T = TypeVar("T")
AnyPair: TypeAlias = Pair | BadPair


def needed_features(gate: Gate, pairs: Iterable[AnyPair]) -> dict[Feature, Closes]:
    features: dict[Feature, Closes] = {}
    for feature in dict.fromkeys(one.undelayed for pair in pairs if isinstance(pair, Pair) for one in pair.features):
        if feature.symbol in gate.prices.series:
            with suppress(InputError):  # the pairs that read it get this error when they are admitted
                features[feature] = gate.features.values(feature)
    return features


def v03_step(gate: Gate, pair: AnyPair) -> Staged[History]:
    return _step(gate, gate.v03_targets, pair)


def v04_step(gate: Gate, pair: AnyPair) -> Staged[History]:
    return _step(gate, gate.v04_targets, pair)


def window_step(gate: Gate, given: tuple[AnyPair, Staged[History], Staged[History]]) -> Staged[Window]:
    return _step(gate, gate.window, *given)


def report_step(
    gate: Gate, given: tuple[AnyPair, Staged[History], Staged[History], Staged[Window]], told: int
) -> Checked:
    staged = _step(gate, partial(conclude, gate, told=told), *given)
    return staged.value or errored(staged.name, given[0].origin, staged.error or "")


def _step(gate: Gate, stage: Callable[..., T], pair: AnyPair, *earlier: Staged[Any]) -> Staged[T]:
    if isinstance(pair, BadPair):
        return Staged(pair.name, error=pair.error)
    for one in earlier:
        if one.error:
            return Staged(pair.name, error=one.error)
    try:
        course = gate.admit(pair)
        return Staged(pair.name, stage(pair, course, *(one.value for one in earlier)), None, course.timeline)
    except InputError as error:
        return Staged(pair.name, error=str(error))

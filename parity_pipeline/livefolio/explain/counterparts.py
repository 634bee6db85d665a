"""How a comparison of the port stands to those of v0.3. The two trees may differ in shape."""

from collections.abc import Collection, Iterator

from msgspec import Struct

from parity_pipeline import days
from parity_pipeline.livefolio.decisions import Step, Trace
from parity_pipeline.livefolio.terms import MIRRORED, NEGATED, Comparison, Feature, Operand

_FEATURE_FIELDS = ("kind", "symbol", "period", "leverage", "expense", "delay")
_TOO_UNLIKE = 5


class Counterpart(Struct, frozen=True):
    """`wanted` is v0.3's `signal`, written the way round that the port has it."""

    signal: Step
    wanted: Comparison
    negated: bool


class Signals:
    """v0.3's signals, in every way that a port may rightly write them."""

    def __init__(self, old: Trace, new: Trace) -> None:
        self._forms: dict[Comparison, list[Counterpart]] = {}
        for signal in old.steps:
            for form, negated in forms_of(signal.comparison):
                self._forms.setdefault(form, []).append(Counterpart(signal, form, negated))
        self.ported = {
            counterpart.signal.comparison for step in new.steps for counterpart in self._forms.get(step.comparison, ())
        }

    def is_exact(self, comparison: Comparison) -> bool:
        return comparison in self._forms

    def counterpart(self, comparison: Comparison, position: int) -> Counterpart | None:
        """The same signal, else the one that it is most likely a miscopy of."""

        def unreached(counterpart: Counterpart) -> bool:
            return not days.has(counterpart.signal.reached, position)

        def cost(counterpart: Counterpart) -> float:
            has_own_port = counterpart.signal.comparison in self.ported
            rewritten = counterpart.wanted != counterpart.signal.comparison
            return (
                distance(comparison, counterpart.wanted)
                + 1.5 * has_own_port
                + unreached(counterpart) / 4
                + rewritten / 8
            )

        if exact := self._forms.get(comparison):
            return min(exact, key=unreached)
        nearest = min((counterpart for forms in self._forms.values() for counterpart in forms), key=cost, default=None)
        return nearest if nearest and cost(nearest) < _TOO_UNLIKE else None


def forms_of(own: Comparison) -> Iterator[tuple[Comparison, bool]]:
    """Each way to write a signal, and whether that negates it."""
    mirrored = Comparison(own.right, MIRRORED[own.op], own.left, own.band)
    # A relative band is measured from the right side, so it has no mirror image.
    for form in (own,) if own.band and own.band.relative else (own, mirrored):
        yield form, False
        if form.op in NEGATED and not form.band:
            yield Comparison(form.left, NEGATED[form.op], form.right), True


def distance(one: Comparison, other: Comparison, at_hand: Collection[Feature] = ()) -> float:
    """About how many values must change. A feature that is `at_hand` takes only a ref."""
    operands = _operand_distance(one.left, other.left, at_hand) + _operand_distance(one.right, other.right, at_hand)
    # On a tie, the signal with the same operands is the likelier original.
    return operands + 0.8 * ((one.op != other.op) + (one.band != other.band))


def _operand_distance(one: Operand, other: Operand, at_hand: Collection[Feature]) -> int:
    if one == other:
        return 0
    if other in at_hand:
        return 1
    if isinstance(one, Feature) and isinstance(other, Feature):
        return sum(getattr(one, field) != getattr(other, field) for field in _FEATURE_FIELDS)
    return 3 if isinstance(one, Feature) or isinstance(other, Feature) else 1

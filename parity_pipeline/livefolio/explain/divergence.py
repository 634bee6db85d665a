"""Where the two engines' decisions on one date parted, read from their traces."""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from parity_pipeline import days
from parity_pipeline.compare.weights import differing_assets
from parity_pipeline.days import Days
from parity_pipeline.io.files import File
from parity_pipeline.livefolio.decisions import Branch, Step, Trace
from parity_pipeline.livefolio.explain.counterparts import Counterpart, Signals
from parity_pipeline.livefolio.explain.edits import Editor, PortDocument, swap
from parity_pipeline.livefolio.explain.trial import Trial, on_every_outcome, on_history
from parity_pipeline.livefolio.fix.edit import Advice, Edit
from parity_pipeline.livefolio.terms import NEGATED, Comparison
from parity_pipeline.livefolio.v04.schema import Spec


class Divergence(Struct):
    """A step is None where that side never made the comparison. `same` ones differ only in their result."""

    old: Step | None
    new: Step | None
    edits: Sequence[Advice]
    same: bool = False


def path_on(trace: Trace, position: int) -> list[Step]:
    return [step for step in trace.steps if days.has(step.reached, position)]


def branch_on(trace: Trace, position: int) -> Branch | None:
    return next((branch for branch in trace.branches if days.has(branch.chosen, position)), None)


class DivergenceFinder:
    def __init__(self, old: Trace, new: Trace, spec: Spec, file: File, judged: Days, tolerance: float) -> None:
        """`judged` are the dates on which an edit to the tree must mend every decision to be offered."""
        self._old, self._new, self._judged, self._tolerance = old, new, judged, tolerance
        self._signals = Signals(old, new)
        right = [step.comparison for step in new.steps if self._signals.is_exact(step.comparison)]
        rightly_used = {feature for comparison in right for feature in comparison.features}
        shared = {spec.features.index(feature) for feature in rightly_used if spec.features.count(feature) == 1}
        self._editor = Editor(PortDocument(spec, file), must_stay=shared)

    def divergence(self, position: int) -> Divergence:
        path = [(step, self._signals.counterpart(step.comparison, position)) for step in path_on(self._new, position)]
        miscopied = [(step, like) for step, like in path if like and like.wanted != step.comparison]
        edits = [edit for step, like in miscopied for edit in self._edits(step, like.wanted)]
        for step, like in path:
            if like and _disagree(step, like, position):
                same = like.wanted == step.comparison
                if not same or days.has(like.signal.reached, position):
                    return Divergence(like.signal, step, list(dict.fromkeys(edits)), same)
        for step, like in miscopied:
            # `<` with its branches swapped is `>=` in all but ties: the results agree and the branches do not.
            if step.comparison.op != like.wanted.op and like.wanted.op in NEGATED and self._swap_mends(step, position):
                wanted = replace(like.wanted, op=NEGATED[like.wanted.op])
                return Divergence(like.signal, step, list(self._edits(step, wanted)))
        found = self._by_shape(path, position)
        found.edits = list(dict.fromkeys([*found.edits, *edits]))
        return found

    def miscopies(self, position: int) -> list[Edit]:
        """Edits for the comparisons, on any path, that are none of v0.3's."""
        steps = [step for step in self._new.steps if not self._signals.is_exact(step.comparison)]
        return list(dict.fromkeys(edit for step in steps[:10] for edit in self.edits_for(step, position)))

    def edits_for(self, step: Step, position: int) -> list[Edit]:
        like = self._signals.counterpart(step.comparison, position)
        return list(self._edits(step, like.wanted)) if like else []

    def _edits(self, step: Step, wanted: Comparison) -> Iterator[Edit]:
        return self._editor.comparison(step.place, step.comparison, wanted)

    def _by_shape(self, path: list[tuple[Step, Counterpart | None]], position: int) -> Divergence:
        """Every comparison that both made came out alike, so the port's tree or its weights are at fault."""
        wanted, leaf = branch_on(self._old, position), branch_on(self._new, position)
        if wanted is None or leaf is None:
            return Divergence(None, None, [])
        reweighed = Divergence(None, None, [self._editor.weights(leaf.place, wanted.allocation)])
        if all(differing_assets(one.allocation, leaf.allocation, self._tolerance) for one in self._old.branches):
            return reweighed

        def mended(trial: Trial) -> Divergence | None:
            for step, like in path:
                if trial.swap_mends(step.place):
                    return Divergence(like.signal if like else None, step, [swap(step.place)])
            return reweighed if trial.weights_mend(leaf, wanted.allocation) else None

        counterpart = partial(self._signals.counterpart, position=position)
        if found := mended(on_every_outcome(self._old, self._new, counterpart, self._tolerance)):
            return found
        unasked = self._unasked({like.signal.comparison for _, like in path if like}, wanted, position)
        if invented := next((step for step, like in path if like is None), None):
            instead = f"test {unasked.comparison} in its place" if unasked else "remove it"
            return Divergence(unasked, invented, [f"{invented.place}.cond is no comparison of v0.3: {instead}"])
        if unasked and unasked.comparison in self._signals.ported:
            why = f"v0.3's {unasked.place.rpartition('.')[0]} is out of order, cut short or left out"
            return Divergence(unasked, None, [f"test {unasked.comparison} before reaching {leaf.place}: {why}"])
        if unasked:
            return Divergence(unasked, None, [f"add the test of {unasked.comparison}, which the port leaves out"])
        return mended(on_history(self._old, self._new, self._judged, self._tolerance)) or Divergence(None, None, [])

    def _unasked(self, asked: set[Comparison], wanted: Branch, position: int) -> Step | None:
        """The first signal that decided for v0.3 and that the port's walk did not make."""
        for rule in self._old.branches:
            signals = [step for step in self._old.steps if step.place.startswith(f"{rule.place}.")]
            if rule is wanted:
                return next((step for step in signals if step.comparison not in asked), None)
            false = [step for step in signals if not days.has(step.true, position)]
            if false and not any(step.comparison in asked for step in false):
                return false[0]
        return None

    def _swap_mends(self, step: Step, position: int) -> bool:
        return on_history(self._old, self._new, 1 << position, self._tolerance).swap_mends(step.place)


def _disagree(step: Step, like: Counterpart, position: int) -> bool:
    return (days.has(step.true, position) != like.negated) != days.has(like.signal.true, position)

"""The edits that make a port right, or as near as v0.4 allows."""

from collections.abc import Iterator
from itertools import count

from msgspec import Struct

from parity_pipeline.assets import describe_allocation
from parity_pipeline.livefolio.explain import edits as telling
from parity_pipeline.livefolio.fix.edit import Edit, Holding, Kept, Listed, NewFork, Subtree
from parity_pipeline.livefolio.fix.search import Change, Replaced, Reweighed, Tested, late_features, tree_changes
from parity_pipeline.livefolio.port import nearest_frequency
from parity_pipeline.livefolio.sides import V04Side
from parity_pipeline.livefolio.terms import Comparison, Feature
from parity_pipeline.livefolio.v03.schema import Strategy
from parity_pipeline.livefolio.v04.schema import forks


class Plan(Struct, frozen=True):
    edits: tuple[Edit, ...]  # in the order in which to apply them
    band_ids: dict[Comparison, str]  # for the forks that they add


def plan_edits(strategy: Strategy, port: V04Side, tolerance: float) -> Plan | None:
    """None where no edits were found. It may hold more than are needed, since the solver knows more of indicators."""
    if any(signal.calendar_fields for rule in strategy.rules for signal in rule.signals):
        return None
    changes = tree_changes(strategy, port.spec, tolerance)
    return None if changes is None else _Planner(strategy, port, changes).plan()


class _Planner:
    def __init__(self, strategy: Strategy, port: V04Side, changes: tuple[Change, ...]) -> None:
        self._strategy, self._spec, self._changes = strategy, port.spec, changes
        self._tested = [change for change in reversed(changes) if isinstance(change, Tested)]
        self._document = telling.PortDocument(port.spec, port.file)
        self._rewritten = self._features_to_rewrite()
        self._editor = telling.Editor(self._document, must_stay=set(range(len(port.features))) - self._rewritten)
        self._band_ids = self._choose_band_ids()

    def plan(self) -> Plan:
        spec, frequency = self._spec, nearest_frequency(self._strategy)
        edits = [telling.set_frequency(spec.frequency, frequency)] if frequency != spec.frequency else []
        edits += self._listings()
        in_tree = dict.fromkeys(edit for change in self._changes for edit in self._edits(change))
        # A ref is found by what its feature reads, so the features come first.
        edits += sorted(in_tree, key=lambda edit: not edit.place.startswith("features"))
        late = late_features(self._strategy, spec)
        unwanted = [index for index, one in enumerate(spec.features) if one in late and index not in self._rewritten]
        return Plan((*edits, *map(telling.remove_feature, reversed(unwanted))), self._band_ids)

    def _features_to_rewrite(self) -> set[int]:
        """Those that are wrong in one and the same way wherever they count. Elsewhere it is the ref that changes."""
        needs: dict[int, set[object]] = {}
        read = set(self._strategy.features)
        for tested in self._tested:
            own, wanted = tested.fork.comparison, tested.wanted
            for key, has, needed in (("left", own.left, wanted.left), ("right", own.right, wanted.right)):
                if isinstance(has, Feature) and (has != needed or (tested.is_reached and has in read)):
                    needs.setdefault(self._document.feature_index(tested.fork.place, key), set()).add(needed)
        agreed = {index: needed for index, (needed, *others) in needs.items() if not others}
        staying = {one for index, one in enumerate(self._spec.features) if agreed.get(index, one) == one}
        return {index for index, needed in agreed.items() if isinstance(needed, Feature) and needed not in staying}

    def _choose_band_ids(self) -> dict[Comparison, str]:
        """One for each band, so that its copies share a memory. The owner's, where it is free."""
        taken = {fork.memory for fork in forks(self._spec.root)}
        chosen: dict[Comparison, str] = {}
        in_use: set[str] = set()
        for tested in sorted(self._tested, key=lambda one: one.wanted != one.fork.comparison):
            own = self._document.cond(tested.fork.place).get("id")
            if tested.wanted.band and tested.wanted not in chosen and own is not None and own not in in_use:
                chosen[tested.wanted] = own
                in_use.add(own)
        taken |= in_use
        fresh = (name for number in count(1) if (name := f"band{number}") not in taken)
        signals = [signal for rule in self._strategy.rules for signal in rule.signals]
        for comparison in (*signals, *(tested.wanted for tested in self._tested)):
            if comparison.band and comparison not in chosen:
                chosen[comparison] = next(fresh)
        return chosen

    def _listings(self) -> Iterator[Edit]:
        listed = {asset["id"] for asset in self._document.at("universe")}
        leaves = [place for place, comparison, _ in self._spec.outline if comparison is None]
        for asset_id in dict.fromkeys(held for place in leaves for held in self._document.at(place)["weights"]):
            if asset_id not in listed:
                yield Edit("universe", Listed(asset_id), f'add "{asset_id}" to universe')

    def _edits(self, change: Change) -> Iterator[Edit]:
        if isinstance(change, Reweighed):
            yield self._editor.weights(change.leaf.place, change.wanted)
        elif isinstance(change, Replaced):
            yield Edit(change.place, change.wanted, _describe_replacement(change))
        else:
            place, wanted = change.fork.place, change.wanted
            yield from self._editor.comparison(place, change.fork.comparison, wanted)
            if wanted.band and (name := self._band_ids[wanted]) != self._document.cond(place).get("id"):
                yield Edit(f"{place}.cond.id", name, f'set {place}.cond.id to "{name}", one id for each band')
            if change.is_swapped:
                yield telling.swap(place)


def _describe_replacement(change: Replaced) -> str:
    place, wanted = change.place, change.wanted
    if isinstance(wanted, Kept):
        return f"remove the test at {place}, and keep {wanted.place}"
    if isinstance(wanted, NewFork) and wanted.comparison.band and wanted.then == wanted.otherwise:
        return f"at {place}, test {wanted.comparison} too, so that its memory moves every day"
    return f"at {place}, {_describe(wanted, levels=2)}"


def _describe(tree: Subtree, levels: int) -> str:
    if isinstance(tree, Holding):
        return f"hold {describe_allocation(tree.allocation)}"
    if isinstance(tree, Kept):
        return "go on as before"
    if not levels:
        return "follow v0.3's other rules"
    then, otherwise = _describe(tree.then, levels - 1), _describe(tree.otherwise, levels - 1)
    return f"if {tree.comparison} then {f'({then})' if isinstance(tree.then, NewFork) else then}, else {otherwise}"

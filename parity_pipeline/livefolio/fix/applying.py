"""Making edits in a port, as its owner would have written them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from parity_pipeline.assets import CASH, Allocation, number
from parity_pipeline.compare.weights import differing_assets
from parity_pipeline.io.json_text import JsonText, Number, rename_key
from parity_pipeline.livefolio.explain.edits import locate
from parity_pipeline.livefolio.fix.declarations import Declarations
from parity_pipeline.livefolio.fix.edit import Edit, Holding, Kept, Listed, NewFork, Subtree, Swapped
from parity_pipeline.livefolio.fix.planning import Plan
from parity_pipeline.livefolio.sides import V03Side, V04Side
from parity_pipeline.livefolio.spec_writer import Json
from parity_pipeline.livefolio.terms import Band, Feature, Operand

_ROLES = {"threshold": "threshold", "tolerance": "width", "hold": "weight", "holdings": "weight"}


def apply_plan(plan: Plan, document: Json, original: V03Side, port: V04Side, tolerance: float) -> None:
    """Edit `document`, which is `port` as its file has it."""
    writer = _Writer(plan, document, original, port, tolerance)
    for edit in plan.edits:
        writer.apply(edit)


class _Writer:
    def __init__(self, plan: Plan, document: Json, original: V03Side, port: V04Side, tolerance: float) -> None:
        self._document, self._original, self._tolerance, self._band_ids = document, original, tolerance, plan.band_ids
        self._declarations = Declarations(document)
        edited = {edit.place for edit in plan.edits}
        places = [place for place, comparison, _ in port.spec.outline if comparison is None]
        self._allocations = dict(zip(places, port.spec.allocations, strict=True))
        self._sound_leaves = {
            self._allocations[place]: self._at(place) for place in places if f"{place}.weights" not in edited
        }

    def apply(self, edit: Edit) -> None:
        if edit.place == "rebalance.frequency":
            self._document.setdefault("rebalance", {})
        (parent, key), content = locate(self._document, edit.place), edit.content
        match content:
            case None:
                del parent[key]
            case Listed():
                self._declarations.list_in_universe(content.asset_id)
            case Swapped():
                fork = parent[key]
                fork["then"], fork["else"] = fork["else"], fork["then"]
            case Holding() | Kept() | NewFork():
                parent[key] = self._subtree(content)
            case tuple():
                self._reweigh(parent[key], self._allocations[edit.place.removesuffix(".weights")], content)
            case Feature() if key == "asset":
                _assign(parent, key, self._declarations.asset_to_read(content))
            case Band():
                parent[key] = self._tolerance_entry(content)
            case float() if key == "value":
                parent[key] = self._spelled(content, "width")
            case Feature() | float():
                _assign(parent, key, self._operand(content))
            case _:
                parent[key] = content

    def _at(self, place: str) -> Any:
        parent, key = locate(self._document, place)
        return parent[key]

    def _subtree(self, tree: Subtree) -> Any:
        if isinstance(tree, Kept):
            return self._at(tree.place)
        if isinstance(tree, Holding):
            if tree.allocation in self._sound_leaves:
                return self._sound_leaves[tree.allocation]
            weights: dict[str, Any] = {}
            self._reweigh(weights, (), tree.allocation)
            return {"op": "allocate", "weights": weights}
        test = tree.comparison
        cond = {"op": test.op, "left": self._operand(test.left), "right": self._operand(test.right)}
        if test.band:
            cond |= {"id": self._band_ids[test], "tolerance": self._tolerance_entry(test.band)}
        return {"op": "if", "cond": cond, "then": self._subtree(tree.then), "else": self._subtree(tree.otherwise)}

    def _reweigh(self, weights: dict[str, Any], has: Allocation, needs: Allocation) -> None:
        """An asset that should not be held gives its place to one that is missing."""
        wanted, differing = dict(needs), set(differing_assets(has, needs, self._tolerance))
        missing = sorted(differing & wanted.keys(), key=lambda asset: (-wanted[asset], asset))
        spare = []
        for asset_id in list(weights):
            asset = self._declarations.name_of(asset_id)
            if asset in missing:
                weights[asset_id] = self._spelled(wanted[asset], "weight")
                missing.remove(asset)
            elif asset in differing:
                spare.append(asset_id)
        for asset in missing:
            asset_id = self._declarations.id_to_hold(asset)
            if spare:
                closest = min(spare, key=lambda one: abs(weights[one] - wanted[asset]))
                spare.remove(closest)
                rename_key(weights, closest, asset_id)
            if weights.get(asset_id) != wanted[asset]:
                weights[asset_id] = self._spelled(wanted[asset], "weight")
        for asset_id in spare:
            del weights[asset_id]
        self._balance_cash(weights)

    def _balance_cash(self, weights: dict[str, Any]) -> None:
        """Where the owner writes cash out, it is what the rest leaves over."""
        cash = [asset_id for asset_id in weights if self._declarations.name_of(asset_id) == CASH]
        if cash and abs(excess := sum(weights.values()) - 1) > 1e-9:
            weights[cash[0]] = self._spelled(max(round(weights[cash[0]] - excess, 12), 0), "weight")

    def _operand(self, operand: Operand) -> Any:
        if isinstance(operand, Feature):
            return {"ref": self._declarations.ref(operand)}
        assert isinstance(operand, float)
        return self._spelled(operand, "threshold")

    def _tolerance_entry(self, band: Band) -> Json:
        return {"value": self._spelled(band.width, "width"), "mode": "relative" if band.relative else "absolute"}

    def _spelled(self, value: float, role: str) -> Number:
        """As v03.json spells it."""
        return self._spellings.get((role, value), Number(number(value)))

    @cached_property
    def _spellings(self) -> dict[tuple[str, float], Number]:
        numbers = list(_numbers(JsonText(self._original.file.data).value, ""))
        return {(role, value): value for role, value in reversed(numbers)}


def _numbers(value: Any, role: str) -> Iterator[tuple[str, Number]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _numbers(item, role or _ROLES.get(key, ""))
    elif isinstance(value, Sequence) and not isinstance(value, str):
        for item in value:
            yield from _numbers(item, role)
    elif isinstance(value, Number):
        yield role, value


def _assign(parent: Json, key: Any, value: Any) -> None:
    """An object takes the new entries into its own layout."""
    if not (isinstance(own := parent[key], dict) and isinstance(value, dict)):
        parent[key] = value
        return
    for name in own.keys() - value.keys():
        del own[name]
    own.update(value)

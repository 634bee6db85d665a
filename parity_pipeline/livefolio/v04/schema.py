"""A v0.4 `TacticalSpec`: `v04.json` as users write it, checked and put in the shared terms."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TypeAlias

from msgspec import UNSET, Struct

from parity_pipeline.assets import Allocation, allocation_of, asset_name, is_interest_rate, number, symbol_of
from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.documents import Misplaced
from parity_pipeline.io.files import File
from parity_pipeline.livefolio import terms
from parity_pipeline.livefolio.terms import Band, Comparison, Feature, Operand
from parity_pipeline.livefolio.v04.document import (
    AllocateEntry,
    AssetEntry,
    CondEntry,
    FeatureEntry,
    IfEntry,
    RefEntry,
    SyntheticEntry,
    decode_document,
)
from parity_pipeline.livefolio.v04.document import Frequency as Frequency


class Leaf(Struct, frozen=True, gc=False):
    place: str
    allocation: Allocation


class Fork(Struct, frozen=True, gc=False):
    place: str
    comparison: Comparison
    memory: str | None  # the `cond.id`, where it has a tolerance
    then: "Node"
    otherwise: "Node"


Node: TypeAlias = Leaf | Fork
# A tree less its weights, each fork before its `then` and its `else`: a place and, for a fork, its condition.
Outline: TypeAlias = tuple[tuple[str, Comparison | None, str | None], ...]


class Spec(Struct, frozen=True, gc=False):
    frequency: Frequency
    feature_ids: tuple[str, ...]
    features: tuple[Feature, ...]
    root: Node
    outline: Outline
    allocations: tuple[Allocation, ...]  # of the leaves, in the outline's order
    assets: dict[str, str]  # id → name
    unchecked: tuple[str, ...]  # what a held synthetic says that targets do not show
    untradable: tuple[str, ...] = ()  # each target that the SDK would not place, with its place and the reason


def forks(node: Node) -> Iterator[Fork]:
    pending = [node]
    while pending:
        if isinstance(node := pending.pop(), Fork):
            yield node
            pending += (node.otherwise, node.then)


def parse_spec(file: File) -> Spec:
    document = decode_document(file)
    try:
        assets = _assets(document.universe, document.synthetics)
        features: dict[str, Feature] = {}
        undeclared: dict[str, str] = {}
        for index, raw in enumerate(document.features):
            if raw.id in features:
                raise Misplaced(f"features[{index}].id", f"{raw.id!r} is the id of an earlier feature too")
            if raw.asset.id not in assets.symbols:
                _declare(undeclared, raw.asset, f"features[{index}].asset")
            features[raw.id] = _feature(raw, index, assets)
        tree = _Tree(features, assets)
        root = tree.node(document.rules, "rules", 1)
    except Misplaced as fault:
        raise InputError(f"{file.path}: {fault}") from None
    return Spec(
        frequency=document.rebalance.frequency,
        feature_ids=tuple(features),
        features=tuple(features.values()),
        root=root,
        outline=tuple(tree.outline),
        allocations=tuple(tree.allocations),
        assets=assets.names,
        unchecked=tuple(tree.unchecked),
        untradable=tuple(tree.untradable),
    )


class _Assets:
    """What each id stands for."""

    def __init__(self, universe: tuple[AssetEntry, ...], synthetics: tuple[SyntheticEntry, ...]) -> None:
        self.symbols: dict[str, str] = {}
        for index, asset in enumerate(universe):
            _declare(self.symbols, asset, f"universe[{index}]")
        self.names = dict(self.symbols)
        self.synthetics: dict[str, SyntheticEntry] = {}
        self.unchecked: dict[str, str] = {}
        self.universe = frozenset(self.symbols)
        synthetic_ids = {synthetic.id for synthetic in synthetics}
        for index, synthetic in enumerate(synthetics):
            place = f"synthetics[{index}]"
            if synthetic.id in self.synthetics:
                raise Misplaced(f"{place}.id", f"{synthetic.id!r} is the id of an earlier synthetic too")
            if synthetic.underlying.id in synthetic_ids:
                raise Misplaced(f"{place}.underlying", "a synthetic's underlying may not be a synthetic")
            if synthetic.id in self.universe and synthetic.underlying.id not in self.universe:
                raise Misplaced(f"{place}.underlying", "must be in `universe`, because its synthetic is")
            _declare(self.symbols, synthetic, place)
            underlying = _declare(self.symbols, synthetic.underlying, f"{place}.underlying")
            self.synthetics[synthetic.id] = synthetic
            name = self.names[synthetic.id] = asset_name(underlying, synthetic.leverage)
            keys = [key for key, value in (("tradeAs", synthetic.trade_as), ("expense", synthetic.expense)) if value]
            if keys:
                self.unchecked[synthetic.id] = f"the {' and '.join(keys)} of {name} ({place})"


_assets = lru_cache(maxsize=4096)(_Assets)


def _declare(symbols: dict[str, str], asset: AssetEntry | SyntheticEntry, place: str) -> str:
    # A macro asset's id names its series, and its symbol is only a label.
    key = "id" if isinstance(asset, AssetEntry) and asset.kind == "macro" else "symbol"
    symbol = terms.parse_symbol(getattr(asset, key), f"{place}.{key}")
    if symbols.setdefault(asset.id, symbol) != symbol:
        raise Misplaced(f"{place}.{key}", f"the id {asset.id!r} is {symbols[asset.id]} elsewhere, and {symbol} here")
    return symbol


@lru_cache(maxsize=32_768)
def _feature(raw: FeatureEntry, index: int, assets: _Assets) -> Feature:
    place = f"features[{index}]"
    if raw.kind == "price" and raw.period is not UNSET:
        raise Misplaced(f"{place}.period", "a price has no `period`")
    if raw.kind != "price" and raw.period is UNSET:
        raise Misplaced(place, "missing key `period`")
    if raw.kind != "return" and raw.mode is not UNSET:
        raise Misplaced(f"{place}.mode", "only a return has a `mode`")
    known = {raw.asset.id: assets.symbols[raw.asset.id]} if raw.asset.id in assets.symbols else {}
    symbol = _declare(known, raw.asset, f"{place}.asset")
    leverage, expense = None, 0.0
    if synthetic := assets.synthetics.get(raw.asset.id):
        symbol, leverage, expense = assets.symbols[synthetic.underlying.id], synthetic.leverage, synthetic.expense
    terms.require_readable(symbol, f"{place}.asset")
    kind: terms.Kind = "return_abs" if raw.mode == "abs" else raw.kind
    return Feature(kind, symbol, int(raw.period or 0), leverage, expense, int(raw.delay))


@lru_cache(maxsize=16_384)
def _allocation(weights: tuple[tuple[str, float], ...], assets: _Assets) -> tuple[Allocation, list[str]]:
    """The target, and each reason why the SDK would not place it."""
    totals: dict[str, float] = {}
    untradable = []
    for asset_id, weight in weights:
        name = assets.names[asset_id]
        totals[name] = totals.get(name, 0.0) + weight
        if weight < 0:
            untradable.append(f"{asset_id!r} has the weight {number(weight)}, and v0.4 never goes short")
        if asset_id not in assets.universe:
            untradable.append(f"{asset_id!r} is not in `universe`, so v0.4 would place no order at all")
        if weight and is_interest_rate(symbol_of(name)):
            untradable.append(f"{asset_id!r} is an interest rate, which v0.4 would buy like a share")
    return allocation_of(totals), untradable


class _Tree:
    def __init__(self, features: dict[str, Feature], assets: _Assets) -> None:
        self._features, self._assets = features, assets
        self._bands: dict[str, tuple[Comparison, str]] = {}
        self.outline: list[tuple[str, Comparison | None, str | None]] = []
        self.allocations: list[Allocation] = []
        self.unchecked: dict[str, None] = {}
        self.untradable: list[str] = []

    def node(self, raw: IfEntry | AllocateEntry, place: str, depth: int) -> Node:
        if depth > limits.TREE_DEPTH:
            raise Misplaced("rules", f"nested deeper than the limit of {limits.TREE_DEPTH}")
        if len(self.outline) >= limits.TREE_NODES:
            raise Misplaced("rules", f"more nodes than the limit of {limits.TREE_NODES:,}")
        if isinstance(raw, AllocateEntry):
            return self._leaf(raw.weights, place)
        cond = raw.cond
        left, right = self._operand(cond.left, place, "left"), self._operand(cond.right, place, "right")
        comparison, memory = Comparison(left, cond.op, right), None
        if cond.tolerance is not UNSET:
            comparison = Comparison(left, cond.op, right, Band(cond.tolerance.value, cond.tolerance.mode == "relative"))
            memory = self._memory(cond, comparison, f"{place}.cond")
        self.outline.append((place, comparison, memory))
        then = self.node(raw.then, f"{place}.then", depth + 1)
        return Fork(place, comparison, memory, then, self.node(raw.otherwise, f"{place}.else", depth + 1))

    def _leaf(self, weights: dict[str, float], place: str) -> Leaf:
        try:
            allocation, untradable = _allocation(tuple(weights.items()), self._assets)
        except KeyError as asset_id:
            raise Misplaced(f"{place}.weights", f"{asset_id} is in neither `universe` nor `synthetics`") from None
        for reason in untradable:
            self.untradable.append(f"{place}.weights: {reason}")
        for held, note in self._assets.unchecked.items():
            if weights.get(held):
                self.unchecked[note] = None
        self.outline.append((place, None, None))
        self.allocations.append(allocation)
        return Leaf(place, allocation)

    def _operand(self, raw: float | RefEntry, place: str, key: str) -> Operand:
        if not isinstance(raw, RefEntry):
            return raw + 0.0  # no -0.0, as in v0.3
        if raw.ref not in self._features:
            raise Misplaced(f"{place}.cond.{key}.ref", f"{raw.ref!r} is not the id of any feature")
        return self._features[raw.ref]

    def _memory(self, cond: CondEntry, comparison: Comparison, place: str) -> str:
        if cond.op in ("gte", "lte"):
            raise Misplaced(f"{place}.tolerance", f"not allowed with `{cond.op}`")
        if cond.id is UNSET:
            raise Misplaced(place, "a `tolerance` needs an `id`, under which the last result is remembered")
        earlier, earlier_place = self._bands.setdefault(cond.id, (comparison, place))
        if earlier != comparison:
            raise Misplaced(f"{place}.id", f"{cond.id!r} is also the id of {earlier_place}, a different condition")
        return cond.id

"""The edit to `v04.json` that would mend a difference, in the file's own keys."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import msgspec

from parity_pipeline.assets import Allocation, number
from parity_pipeline.io.files import File
from parity_pipeline.livefolio.decisions import Branch, Step
from parity_pipeline.livefolio.terms import Band, Comparison, Feature, describe_operand
from parity_pipeline.livefolio.v04.schema import Spec


class Editor:
    def __init__(self, spec: Spec, file: File, rightly_used: set[Feature]) -> None:
        """`rightly_used` features serve a comparison that is ported well, so they must stay as they are."""
        self._spec, self._file, self._rightly_used = spec, file, rightly_used

    def comparison(self, step: Step, wanted: Comparison) -> Iterator[str]:
        own, cond = step.comparison, f"{step.place}.cond"
        for key, has, needs in (("left", own.left, wanted.left), ("right", own.right, wanted.right)):
            if has == needs:
                continue
            if isinstance(has, Feature) and isinstance(needs, Feature) and not self._is_shared(has):
                index = self._spec.feature_ids.index(self._node(step.place)["cond"][key]["ref"])
                yield from _feature_edits(f"features[{index}]", has, needs)
            else:
                value = f"a ref to {needs}" if isinstance(needs, Feature) else describe_operand(needs)
                yield f"set {cond}.{key} to {value} (it is {describe_operand(has)})"
        if own.op != wanted.op:
            yield f'set {cond}.op to "{wanted.op}" (it is "{own.op}")'
        if own.band != wanted.band:
            yield from _band_edits(f"{cond}.tolerance", own.band, wanted.band)

    def weights(self, leaf: Branch, wanted: Allocation) -> str:
        ids = {name: asset_id for asset_id, name in reversed(self._spec.assets.items())}
        entries = ", ".join(f'"{ids.get(asset, f"<id of {asset}>")}": {number(weight)}' for asset, weight in wanted)
        missing = [asset for asset, _ in wanted if asset not in ids]
        return f"set {leaf.place}.weights to {{{entries}}}" + (f", and declare {', '.join(missing)}" if missing else "")

    def _is_shared(self, feature: Feature) -> bool:
        return feature in self._rightly_used and self._spec.features.count(feature) == 1

    @cached_property
    def _document(self) -> Any:
        return msgspec.json.decode(self._file.text())

    def _node(self, place: str) -> Any:
        node = self._document
        for key in place.split("."):
            node = node[key]
        return node


def _feature_edits(place: str, has: Feature, needs: Feature) -> Iterator[str]:
    own_kind, wanted_kind = has.kind.removesuffix("_abs"), needs.kind.removesuffix("_abs")
    if own_kind != wanted_kind:
        yield f'set {place}.kind to "{wanted_kind}" (it is "{own_kind}")'
    if needs.kind == "return_abs" and has.kind != "return_abs":
        yield f'set {place}.mode to "abs", as v0.3 takes the return of a rate as a difference'
    elif has.kind == "return_abs" and needs.kind != "return_abs":
        yield f'set {place}.mode to "pct" (it is "abs")' if needs.kind == "return" else f"remove {place}.mode"
    if has.series != needs.series:
        synthetic = "" if needs.leverage is None else "a synthetic for "
        yield f"set {place}.asset to {synthetic}{needs.series} (it is {has.series})"
    for key, own, wanted in (("period", has.period, needs.period), ("delay", has.delay, needs.delay)):
        if own != wanted:
            yield f"set {place}.{key} to {wanted} (it is {own})" if wanted else f"remove {place}.{key} (it is {own})"


def _band_edits(place: str, has: Band | None, needs: Band | None) -> Iterator[str]:
    modes = {True: "relative", False: "absolute"}
    if needs is None:
        yield f"remove {place}: v0.3 has no band here"
    elif has is None:
        yield f'add {place} {{"value": {number(needs.width)}, "mode": "{modes[needs.relative]}"}}, and an id'
    else:
        if has.width != needs.width:
            yield f"set {place}.value to {number(needs.width)} (it is {number(has.width)})"
        if has.relative != needs.relative:
            yield f'set {place}.mode to "{modes[needs.relative]}" (it is "{modes[has.relative]}")'

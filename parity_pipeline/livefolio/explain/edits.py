"""The edit to `v04.json` that would mend a difference, in the file's own keys."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any

import msgspec

from parity_pipeline.assets import Allocation, number
from parity_pipeline.io.files import File
from parity_pipeline.livefolio.fix.edit import Edit, Swapped
from parity_pipeline.livefolio.terms import Band, Comparison, Feature, describe_operand
from parity_pipeline.livefolio.v04.schema import Spec

_STEP = re.compile(r"\w+")


def locate(document: Any, place: str) -> tuple[Any, Any]:
    """The object or list that holds what is at `place`, and its key or index there."""
    *path, last = (int(step) if step.isdigit() else step for step in _STEP.findall(place))
    for step in path:
        document = document[step]
    return document, last


class PortDocument:
    """A spec, with what only its file tells."""

    def __init__(self, spec: Spec, file: File) -> None:
        self.spec, self._file = spec, file

    def at(self, place: str) -> Any:
        parent, key = locate(self._value, place)
        return parent[key]

    def cond(self, place: str) -> Any:
        return self.at(place)["cond"]

    def feature_index(self, place: str, side: str) -> int:
        return self.spec.feature_ids.index(self.cond(place)[side]["ref"])

    @cached_property
    def _value(self) -> Any:
        return msgspec.json.decode(self._file.text())


class Editor:
    def __init__(self, document: PortDocument, must_stay: Collection[int]) -> None:
        """The features with the indexes `must_stay` are not edited; a ref to one is changed instead."""
        self._document, self._must_stay = document, must_stay

    def comparison(self, place: str, own: Comparison, wanted: Comparison) -> Iterator[Edit]:
        cond = f"{place}.cond"
        for key, has, needs in (("left", own.left, wanted.left), ("right", own.right, wanted.right)):
            if has == needs:
                continue
            if (
                isinstance(has, Feature)
                and isinstance(needs, Feature)
                and (index := self._document.feature_index(place, key)) not in self._must_stay
            ):
                yield from _feature_edits(f"features[{index}]", has, needs)
            else:
                value = f"a ref to {needs}" if isinstance(needs, Feature) else describe_operand(needs)
                yield Edit(f"{cond}.{key}", needs, f"set {cond}.{key} to {value} (it is {describe_operand(has)})")
        if own.op != wanted.op:
            yield _set(f"{cond}.op", own.op, wanted.op)
        if own.band != wanted.band:
            yield from _band_edits(f"{cond}.tolerance", own.band, wanted.band)

    def weights(self, place: str, wanted: Allocation) -> Edit:
        ids = {name: asset_id for asset_id, name in reversed(self._document.spec.assets.items())}
        entries = ", ".join(f'"{ids.get(asset, f"<id of {asset}>")}": {number(weight)}' for asset, weight in wanted)
        missing = [asset for asset, _ in wanted if asset not in ids]
        declare = f", and declare {', '.join(missing)}" if missing else ""
        return Edit(f"{place}.weights", wanted, f"set {place}.weights to {{{entries}}}{declare}")


def swap(place: str) -> Edit:
    return Edit(place, Swapped(), f"swap {place}.then and {place}.else")


def set_frequency(has: str, needs: str) -> Edit:
    return _set("rebalance.frequency", has, needs)


def remove_feature(index: int) -> Edit:
    return Edit(f"features[{index}]", None, f"remove features[{index}], which no rule uses")


def _set(place: str, has: str | float, needs: str | float) -> Edit:
    old, new = (f'"{value}"' if isinstance(value, str) else number(value) for value in (has, needs))
    return Edit(place, needs, f"set {place} to {new} (it is {old})")


def _feature_edits(place: str, has: Feature, needs: Feature) -> Iterator[Edit]:
    own_kind, wanted_kind = has.kind.removesuffix("_abs"), needs.kind.removesuffix("_abs")
    mode = f"{place}.mode"
    if own_kind != wanted_kind:
        yield _set(f"{place}.kind", own_kind, wanted_kind)
    if needs.kind == "return_abs" and has.kind != "return_abs":
        yield Edit(mode, "abs", f'set {mode} to "abs", as v0.3 takes the return of a rate as a difference')
    elif has.kind == "return_abs" and needs.kind != "return_abs":
        yield _set(mode, "abs", "pct") if needs.kind == "return" else Edit(mode, None, f"remove {mode}")
    if has.series != needs.series:
        synthetic = "" if needs.leverage is None else "a synthetic for "
        yield Edit(f"{place}.asset", needs, f"set {place}.asset to {synthetic}{needs.series} (it is {has.series})")
    for key, own, wanted in (("period", has.period, needs.period), ("delay", has.delay, needs.delay)):
        if own != wanted:
            field = f"{place}.{key}"
            yield _set(field, own, wanted) if wanted else Edit(field, None, f"remove {field} (it is {own})")


def _band_edits(place: str, has: Band | None, needs: Band | None) -> Iterator[Edit]:
    modes = {True: "relative", False: "absolute"}
    if needs is None:
        yield Edit(place, None, f"remove {place}: v0.3 has no band here")
    elif has is None:
        entry = f'{{"value": {number(needs.width)}, "mode": "{modes[needs.relative]}"}}'
        yield Edit(place, needs, f"add {place} {entry}, and an id")
    else:
        if has.width != needs.width:
            yield _set(f"{place}.value", has.width, needs.width)
        if has.relative != needs.relative:
            yield _set(f"{place}.mode", modes[has.relative], modes[needs.relative])

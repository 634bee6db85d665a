"""A port's assets and features: the owner's own where it has them, and else new ones beside them."""

from collections.abc import Collection
from itertools import count

from parity_pipeline.assets import asset_name, number
from parity_pipeline.io.json_text import Number
from parity_pipeline.livefolio.spec_writer import Json
from parity_pipeline.livefolio.terms import RATES, Feature, Kind

_Series = tuple[str, float | None, float]  # a symbol, its leverage and its expense


class Declarations:
    def __init__(self, port: Json) -> None:
        self._port = port
        self._synthetics = {synthetic["id"]: synthetic for synthetic in port.get("synthetics", ())}
        self._assets: dict[str, Json] = {}  # by id, those in `universe` first
        underlying = [synthetic["underlying"] for synthetic in self._synthetics.values()]
        named = [{"id": one["id"], "symbol": one["symbol"]} for one in self._synthetics.values()]
        for asset in (*port["universe"], *named, *underlying, *(feature["asset"] for feature in port["features"])):
            self._assets.setdefault(asset["id"], dict(asset))
        self._listed = {asset["id"] for asset in port["universe"]}
        self._refs: dict[Feature, str] = {}

    def name_of(self, asset_id: str) -> str:
        symbol, leverage, _ = self._series(asset_id)
        return asset_name(symbol, 1 if leverage is None else leverage)

    def id_to_hold(self, name: str) -> str:
        asset_id = next((one for one in self._assets if self.name_of(one) == name), None)
        if asset_id is None:
            symbol, _, leverage = name.partition("?L=")
            asset_id = self._declare(symbol, float(leverage) if leverage else None)
        self.list_in_universe(asset_id)
        return asset_id

    def list_in_universe(self, asset_id: str) -> None:
        if asset_id in self._synthetics:
            self.list_in_universe(self._synthetics[asset_id]["underlying"]["id"])
        if asset_id not in self._listed:
            self._listed.add(asset_id)
            self._port["universe"].append(dict(self._assets[asset_id]))

    def asset_to_read(self, feature: Feature) -> Json:
        return dict(self._assets[self._id_to_read(feature.symbol, feature.leverage)])

    def ref(self, feature: Feature) -> str:
        """No feature may be edited after this is called."""
        entries = self._port["features"]
        if not self._refs:
            self._refs = {self._feature(entry): entry["id"] for entry in reversed(entries)}
        if feature not in self._refs:
            asset, kind = self.asset_to_read(feature), feature.kind.removesuffix("_abs")
            name = f"{asset['symbol'].lower()}_{kind}{feature.period or ''}"
            self._refs[feature] = name = _unused(name, {entry["id"] for entry in entries})
            optional = {"period": feature.period, "delay": feature.delay, "mode": kind != feature.kind and "abs"}
            entries.append(
                {"id": name, "kind": kind, "asset": asset} | {key: one for key, one in optional.items() if one}
            )
        return self._refs[feature]

    def _id_to_read(self, symbol: str, leverage: float | None) -> str:
        known = (one for one in self._assets if self._series(one) == (symbol, leverage, 0))
        if (asset_id := next(known, None)) is None:
            self.list_in_universe(asset_id := self._declare(symbol, leverage))
        return asset_id

    def _declare(self, symbol: str, leverage: float | None) -> str:
        label = symbol if leverage is None else f"{symbol}{number(leverage)}X"
        asset = {"id": _unused(self._id_prefix() + label, self._assets), "symbol": label}
        if label in RATES:  # the SDK's feeds serve a rate only as a macro asset
            asset = {"kind": "macro", "id": symbol, "symbol": symbol}
        if leverage is not None:
            underlying = dict(self._assets[self._id_to_read(symbol, None)])
            synthetic: Json = {**asset, "underlying": underlying, "leverage": Number(number(leverage))}
            self._synthetics[asset["id"]] = synthetic
            self._port.setdefault("synthetics", []).append(synthetic)
        self._assets[asset["id"]] = asset
        return asset["id"]

    def _id_prefix(self) -> str:
        """What the owner puts before a symbol."""
        shares = (one for one in self._assets.values() if one.get("kind") != "macro")
        return next(
            (one["id"].removesuffix(one["symbol"]) for one in shares if one["id"].endswith(one["symbol"])), "us:"
        )

    def _series(self, asset_id: str) -> _Series:
        if synthetic := self._synthetics.get(asset_id):
            return self._series(synthetic["underlying"]["id"])[0], synthetic["leverage"], synthetic.get("expense", 0)
        asset = self._assets[asset_id]
        return asset["id" if asset.get("kind") == "macro" else "symbol"].upper(), None, 0

    def _feature(self, entry: Json) -> Feature:
        symbol, leverage, expense = self._series(entry["asset"]["id"])
        kind: Kind = "return_abs" if entry.get("mode") == "abs" else entry["kind"]
        return Feature(kind, symbol, int(entry.get("period", 0)), leverage, expense, int(entry.get("delay", 0)))


def _unused(name: str, taken: Collection[str]) -> str:
    return next(one for index in count(1) if (one := name if index == 1 else f"{name}_{index}") not in taken)

"""The I/O manager. A stored table is used only if it is its asset's latest, and of the inputs as they are now."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import dagster as dg

from parity_pipeline.admission import PriceSets
from parity_pipeline.defs import metadata, values
from parity_pipeline.defs.project import Project
from parity_pipeline.defs.tables import files, inputs, targets
from parity_pipeline.defs.tables.columns import Stored
from parity_pipeline.defs.values import ClippedPairs, Features, Pairs, RawPriceSets, SideRuns
from parity_pipeline.errors import InputError
from parity_pipeline.options import Role
from parity_pipeline.pairs.finding import read_pairs

_INPUTS = "inputs"  # in a materialization's metadata
_TO_TABLES: dict[str, Callable[[Any], Stored]] = {
    "raw_fixtures": inputs.store_raw_prices,
    "strategy_pairs": inputs.store_pairs,
    "price_tables": inputs.store_prices,
    "features": inputs.store_features,
    "v03_targets": targets.store_targets,
    "v04_targets": targets.store_targets,
    "clipped_targets": targets.store_clipped,
}


class TableStore(dg.IOManager):
    """Each asset's value is the property of its name: what this process made, or else what is read back."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._root = Path(project.instance.storage_directory(), "parity")

    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        name, project = context.asset_key.path[-1], self._project
        with project.checking():
            stored = _TO_TABLES[name](obj)
            files.write_tables(self._path(name), stored, project.run_id)
        files.remove_old_tables(self._root)
        setattr(self, name, obj)
        origin = {"path": dg.MetadataValue.path(self._path(name)), _INPUTS: dg.MetadataValue.json(project.digests)}
        context.add_output_metadata(metadata.of_table(stored.table) | origin)

    def load_input(self, context: dg.InputContext) -> object:
        with self._project.checking():
            return getattr(self, context.asset_key.path[-1])

    @cached_property
    def raw_fixtures(self) -> RawPriceSets:
        return inputs.read_raw_prices(self._read("raw_fixtures")[0])

    @cached_property
    def strategy_pairs(self) -> Pairs:
        """A table cannot hold an engine. The pairs' files are known to be the same, and are parsed again."""
        self._require_current("strategy_pairs")
        return Pairs(read_pairs(self._project.found, self._project.settings))

    @cached_property
    def price_tables(self) -> PriceSets:
        return inputs.read_prices(self._read("price_tables")[0])

    @cached_property
    def features(self) -> Features:
        known = inputs.read_features(self._read("features")[0])
        return values.admit(self.price_tables, self.strategy_pairs, self._project.settings, known)

    @cached_property
    def v03_targets(self) -> SideRuns:
        return self._read_side("v03_targets", "old")

    @cached_property
    def v04_targets(self) -> SideRuns:
        return self._read_side("v04_targets", "new")

    @cached_property
    def clipped_targets(self) -> ClippedPairs:
        """The checks also look at what lies before the window, so it is cut again from both sides' whole tables."""
        self._require_current("clipped_targets")
        return values.clip(self.v03_targets, self.v04_targets)

    def _read_side(self, name: str, role: Role) -> SideRuns:
        stored, runs = self._read(name)
        return targets.read_targets(stored, self.features, role, is_from_this_run=runs == {self._project.run_id})

    def _read(self, name: str) -> tuple[Stored, set[str]]:
        self._require_current(name)
        return files.read_tables(self._path(name))

    def _path(self, name: str) -> Path:
        return self._root / self._project.fingerprint / f"{name}.parquet"

    def _require_current(self, name: str) -> None:
        """An older table of these inputs would turn the asset green, although its latest inputs fail."""
        project, key = self._project, dg.AssetKey(name)
        own = project.instance.get_records_for_run(project.run_id, of_type=dg.DagsterEventType.ASSET_MATERIALIZATION)
        records = [record for record in own.records if record.asset_key == key]
        records = records or list(project.instance.fetch_materializations(key, limit=1).records)
        made = records[-1].asset_materialization if records else None
        if made is None or not isinstance(digests := getattr(made.metadata.get(_INPUTS), "value", None), dict):
            raise InputError(f"no stored {name} matches the present files and settings. Materialize every asset")
        if changed := [part for part, digest in project.digests.items() if digests.get(part) != digest]:
            raise InputError(
                f"these inputs have changed since the latest {name} was made: {', '.join(changed)}. "
                "So no stored table matches the present files and settings. Materialize every asset"
            )

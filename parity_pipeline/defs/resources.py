"""The project's settings, the store for the assets' tables, and the cluster."""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import dagster as dg
import pyarrow.parquet

from parity_pipeline.defs.project import Project, failing
from parity_pipeline.defs.tables import CODECS
from parity_pipeline.errors import InputError
from parity_pipeline.io.files import replacing
from parity_pipeline.parallel import Runner, fewer_collections, running_on
from parity_pipeline.settings import Settings

_KEPT_SECONDS = 14 * 86_400


def _optional(kind: Any, description: str) -> dg.Field:
    return dg.Field(kind, is_required=False, description=description)


@dg.resource(
    description="The settings. What is left out here comes from parity.toml.",
    config_schema={
        "config": _optional(str, "The settings file. Default: $PARITY_CONFIG, else ./parity.toml."),
        "pairs": _optional([str], "Pair folders, folders of them, or fleet files."),
        "prices": _optional([str], "Price files or folders, or SYMBOL=path."),
        "from": _optional(str, 'The first date, as in "2020-06-01". Wins over each pair\'s own.'),
        "to": _optional(str, "The last date."),
        "tolerance": _optional(float, "How far two weights may differ."),
        "as_of": _optional(str, "The date on which waivers' expiry is judged."),
        "prove": _optional(bool, "Say of each passing pair whether it is proved."),
        "mismatches": _optional(bool, "Also write every mismatched cell, as Parquet."),
        "out": _optional(str, "The folder for the reports."),
    },
)
def project(context: dg.InitResourceContext) -> Project:
    return Project(context.resource_config, context.run.run_id if context.run else "")


@dg.resource(
    description="A Dask cluster for the engines and proofs. By default they run in the run's own process.",
    config_schema={
        "workers": _optional(int, "Start a local cluster with this many workers."),
        "address": _optional(str, "The address of a running scheduler."),
    },
)
def cluster(context: dg.InitResourceContext) -> Iterator[Runner]:
    # Resources live as long as the run, which makes this the place to quieten the collector.
    with (
        fewer_collections(),
        running_on(context.resource_config.get("workers"), context.resource_config.get("address")) as runner,
    ):
        yield runner


class TableStore(dg.IOManager):
    """Parquet files in a folder named by the inputs' fingerprint.

    So a step can only load tables made from the files and settings as they are now, and overlapping
    runs share a folder only where they write the same tables.
    """

    def __init__(self, folder: Path, project: Project) -> None:
        self._folder, self._project = folder, project
        self._written: dict[str, Any] = {}  # spares later steps of this process the reading

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        name = context.asset_key.path[-1]
        with failing(self._project.settings), replacing(self._path(name)) as draft:
            pyarrow.parquet.write_table(CODECS[name].to_table(obj), draft)
        if not self._written:
            self._remove_old_tables()
        self._written[name] = obj
        context.add_output_metadata({"path": dg.MetadataValue.path(self._path(name))})

    def load_input(self, context: dg.InputContext) -> Any:
        name, settings = context.asset_key.path[-1], self._project.settings
        if name not in self._written:
            self._written[name] = self._load(name, settings)
        return self._written[name]

    def _load(self, name: str, settings: Settings) -> Any:
        path = self._path(name)
        with failing(settings):
            if not path.exists():
                raise InputError(f"no stored {name} matches the present files and settings; materialize every asset")
            return CODECS[name].from_table(pyarrow.parquet.read_table(path), settings)

    def _path(self, name: str) -> Path:
        return self._folder / self._project.fingerprint / f"{name}.parquet"

    def _remove_old_tables(self) -> None:
        for folder in self._folder.iterdir():
            with suppress(OSError):  # another run may be removing it too
                if folder.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    shutil.rmtree(folder)


@dg.io_manager(required_resource_keys={"project"}, description="Each asset's table, as Parquet.")
def tables(context: dg.InitResourceContext) -> TableStore:
    assert context.instance
    return TableStore(Path(context.instance.storage_directory(), "parity"), context.resources.project)


RESOURCES = {"project": project, "cluster": cluster, "tables": tables}

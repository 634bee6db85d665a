"""The project's settings, the store for the assets' tables, and the cluster.

Their config takes any key and value, and the run checks them. Config that Dagster refused would start no run, and
so leave the last run's pass in the out folder.
"""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any

import dagster as dg
from msgspec import Struct
from pydantic import ConfigDict, Field

from parity_pipeline.defs import launchpad
from parity_pipeline.defs.project import Project
from parity_pipeline.defs.store import TableStore
from parity_pipeline.errors import InputError
from parity_pipeline.parallel import Runner, running_on


class ProjectResource(dg.ConfigurableResource[Project]):
    """The settings. What is left out here comes from parity.toml."""

    model_config = ConfigDict(extra="allow")

    config: Any = Field(None, description="The settings file. Default: $PARITY_CONFIG, else ./parity.toml.")
    pairs: Any = Field(None, description="A list of pair folders, folders of them, fleet files or pairs' names.")
    prices: Any = Field(None, description="A list of price files or folders, or SYMBOL=path.")
    start: Any = Field(None, alias="from", description="The first date, as in 2020-06-01. Wins over a pair's own.")
    to: Any = Field(None, description="The last date.")
    tolerance: Any = Field(None, description="How far two weights may differ, as in 1e-5.")
    as_of: Any = Field(None, description="The date on which waivers' expiry is judged.")
    prove: Any = Field(None, description="true proves or refutes each passing pair for all prices.")
    mismatches: Any = Field(None, description="true also writes every mismatched cell, as Parquet.")
    out: Any = Field(None, description="The folder for the reports.")
    calendar: Any = Field(None, description="An exchange_calendars name, such as XNYS, XLON or 24/7.")
    closes: Any = Field(None, description="adjusted or raw.")
    rename: Any = Field(None, description="Assets to rename in recordings, as in {BRK.B: BRK-B}.")
    ignore: Any = Field(None, description="A list of recordings' columns to set aside.")
    changes: Any = Field(None, description="The sides that list only their changes: old, new, or [old, new].")
    blanks: Any = Field(None, description="What a blank weight means: zero or keep.")
    closed_days: Any = Field(None, description="previous counts a row on a closed day for the session before.")
    finished: Any = Field(None, description="End the window with the last finished week or month.")
    filled_in: Any = Field(
        None, description="Marks the values that came from parity.toml. Until you edit one, it follows that file."
    )

    def create_resource(self, context: dg.InitResourceContext) -> Project:
        assert context.instance and context.run
        return Project(launchpad.overrides_in(context.resource_config), context.instance, context.run.run_id)


class Cluster:
    """It connects on first use, so that a fault fails a step, with its message."""

    def __init__(self, config: Mapping[str, object], stack: ExitStack) -> None:
        self.config, self._stack = config, stack

    @cached_property
    def runner(self) -> Runner:
        launchpad.require_known_keys(self.config, ("workers", "address"))
        workers, address = self.config.get("workers"), self.config.get("address")
        if not (workers is None or (isinstance(workers, int) and workers >= 0)):
            raise InputError(f"the run's config: workers: {workers!r} is not a number of workers")
        return self._stack.enter_context(running_on(workers, str(address) if address else None))


class ClusterResource(dg.ConfigurableResource[Cluster]):
    """A Dask cluster for the engines and proofs. By default they run in the run's own process."""

    model_config = ConfigDict(extra="allow")

    workers: Any = Field(None, description="Start a local cluster with this many workers.")
    address: Any = Field(None, description="The address of a running scheduler.")

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Cluster]:
        with ExitStack() as stack:
            yield Cluster(context.resource_config, stack)


class TablesResource(dg.ConfigurableIOManagerFactory[TableStore]):
    """Each asset's table, as Parquet."""

    project: dg.ResourceDependency[Project]

    def create_io_manager(self, context: dg.InitResourceContext) -> TableStore:
        return TableStore(self.project)


class Resources(Struct, frozen=True):
    """Our resources under their keys. A prefix keeps those apart from a user's own."""

    prefix: str = ""

    @property
    def keys(self) -> set[str]:
        return {f"{self.prefix}project", f"{self.prefix}cluster"}

    @property
    def tables_key(self) -> str:
        return f"{self.prefix}tables"

    def build(self) -> dict[str, object]:
        project = ProjectResource.configure_at_launch()
        return {
            f"{self.prefix}project": project,
            f"{self.prefix}cluster": ClusterResource.configure_at_launch(),
            self.tables_key: TablesResource(project=project),  # type: ignore[arg-type]
        }

    def run_config(self, **configs: Mapping[str, object]) -> dict[str, object]:
        return {"resources": {self.prefix + name: {"config": dict(config)} for name, config in configs.items()}}

    def project(self, context: dg.AssetExecutionContext | dg.OpExecutionContext) -> Project:
        project: Project = getattr(context.resources, f"{self.prefix}project")
        return project

    def cluster(self, context: dg.AssetExecutionContext | dg.OpExecutionContext) -> Cluster:
        cluster: Cluster = getattr(context.resources, f"{self.prefix}cluster")
        return cluster

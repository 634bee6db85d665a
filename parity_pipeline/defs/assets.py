"""The gate as a chain of assets. Each calls the core and attaches metadata."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import dagster as dg

from parity_pipeline.defs import checks, metadata, steps
from parity_pipeline.defs.project import Project, failing
from parity_pipeline.gate.stages import Gate
from parity_pipeline.pairs.pair import read_pair
from parity_pipeline.parallel import Runner
from parity_pipeline.prices.ingest import ingest
from parity_pipeline.prices.model import Prices, RawPrices
from parity_pipeline.prices.validation import validate
from parity_pipeline.report.output import write_reports
from parity_pipeline.report.result import Report
from parity_pipeline.report.terminal import plain_text
from parity_pipeline.tasks.check import episodes_told

# Dagster would check every item of a typed list or dict, at each step that takes it.
Table = Any

_stage = partial(dg.asset, io_manager_key="tables", group_name="parity", kinds={"parquet"})


@_stage
def raw_fixtures(project: dg.ResourceParam[Project]) -> dg.Output[RawPrices]:
    """Each symbol's closes as its file has them, with the files' hashes. Nothing is fetched."""
    raw = ingest(project.price_files)
    return dg.Output(raw, metadata=metadata.of_prices(raw))


@_stage
def strategy_pairs(project: dg.ResourceParam[Project]) -> dg.Output[Table]:
    """A row for each pair: both strategies and the range, or why it cannot be read."""
    pairs = [read_pair(source, project.settings) for source in project.sources]
    return dg.Output(pairs, metadata=metadata.of_pairs(pairs))


@_stage(check_specs=checks.PRICE_CHECKS)
def price_tables(project: dg.ResourceParam[Project], raw_fixtures: RawPrices, strategy_pairs: Table) -> Iterator[Any]:
    """A row for each symbol and XNYS session, validated by Pandera."""
    prices = validate(raw_fixtures, project.settings.accept)
    yield dg.Output(prices, metadata=metadata.of_prices(prices))
    yield from checks.price_checks(Gate(prices, project.settings), strategy_pairs)


@_stage
def features(project: dg.ResourceParam[Project], price_tables: Prices, strategy_pairs: Table) -> dg.Output[Table]:
    """A row for each distinct indicator that any pair reads, with a value for each bar."""
    needed = steps.needed_features(Gate(price_tables, project.settings), strategy_pairs)
    return dg.Output(needed, metadata=metadata.of_features(needed))


def _targets_asset(name: str, version: str, step: Any) -> dg.AssetsDefinition:
    @_stage(name=name, description=f"A row for each pair: its target history under {version}, over the whole range.")
    def targets(
        project: dg.ResourceParam[Project],
        cluster: dg.ResourceParam[Runner],
        price_tables: Prices,
        features: Table,
        strategy_pairs: Table,
    ) -> dg.Output[Table]:
        with failing(project.settings):
            histories = cluster.map(step, Gate(price_tables, project.settings, features), list(zip(strategy_pairs)))
        return dg.Output(histories, metadata=metadata.of_targets(histories))

    return targets


@_stage
def clipped_targets(
    project: dg.ResourceParam[Project],
    price_tables: Prices,
    strategy_pairs: Table,
    v03_targets: Table,
    v04_targets: Table,
) -> dg.Output[Table]:
    """A row for each pair: the dates that are compared, and those that each allowance removed."""
    given = list(zip(strategy_pairs, v03_targets, v04_targets, strict=True))
    windows = Runner().map(steps.window_step, Gate(price_tables, project.settings), given)
    return dg.Output(windows, metadata=metadata.of_windows(windows))


def parity_report(
    context: dg.AssetExecutionContext,
    project: dg.ResourceParam[Project],
    cluster: dg.ResourceParam[Runner],
    price_tables: Prices,
    strategy_pairs: Table,
    features: Table,
    v03_targets: Table,
    v04_targets: Table,
    clipped_targets: Table,
) -> Iterator[Any]:
    settings = project.settings
    given = list(zip(strategy_pairs, v03_targets, v04_targets, clipped_targets, strict=True))
    step = partial(steps.report_step, told=episodes_told(len(given)))
    with failing(settings):
        report = write_reports(
            Report(cluster.map(step, Gate(price_tables, settings, features), given), settings, price_tables)
        )
    if report and context.selected_asset_keys:
        yield dg.MaterializeResult(asset_key="parity_report", metadata=metadata.of_report(report))
    selected = {key.name for key in context.selected_asset_check_keys}
    yield from (result for result in checks.report_checks(report) if result.check_name in selected)
    if not report:
        raise dg.Failure(plain_text(report), metadata.of_report(report), allow_retries=False)
    context.log.info(plain_text(report))


def build_assets(*, prove: bool) -> list[Any]:
    report = dg.AssetSpec(
        "parity_report",
        deps=["price_tables", "strategy_pairs", "features", "v03_targets", "v04_targets", "clipped_targets"],
        description="The verdict. It materializes only when every pair passes; the reports are written either way.",
        group_name="parity",
        skippable=True,
    )
    return [
        raw_fixtures,
        strategy_pairs,
        price_tables,
        features,
        _targets_asset("v03_targets", "v0.3", steps.v03_step),
        _targets_asset("v04_targets", "v0.4", steps.v04_step),
        clipped_targets,
        # Subsetting is what lets a check that did not run have no result.
        dg.multi_asset(specs=[report], check_specs=checks.report_specs(prove=prove), can_subset=True)(parity_report),
    ]

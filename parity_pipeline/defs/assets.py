"""The gate as a chain of assets. Each calls the core and attaches metadata."""

from collections.abc import Iterator
from functools import partial

import dagster as dg

from parity_pipeline.admission import PriceSets
from parity_pipeline.defs import checks, metadata, price_checks, values, verdict
from parity_pipeline.defs.resources import Resources
from parity_pipeline.defs.values import ClippedPairs, Features, Pairs, RawPriceSets, SideRuns
from parity_pipeline.pairs.finding import read_pairs, start_functions
from parity_pipeline.pipeline import Gate
from parity_pipeline.report.output import write_reports
from parity_pipeline.tasks.check import report_of
from parity_pipeline.tasks.price_sets import ingest_sets, validate_sets

_GROUP = "parity"


def build_assets(resources: Resources) -> list[dg.AssetsDefinition]:
    table = partial(
        dg.asset,
        required_resource_keys=resources.keys,
        io_manager_key=resources.tables_key,
        group_name=_GROUP,
        kinds={"parquet"},
    )

    @table()
    def raw_fixtures(context: dg.AssetExecutionContext) -> dg.Output[RawPriceSets]:
        """Each symbol's closes as its file has them, with the files' hashes. Nothing is fetched."""
        project = resources.project(context)
        with project.checking():
            raw = ingest_sets(project.settings, project.found, project.ingest)
        return dg.Output(RawPriceSets(raw), metadata=metadata.of_prices(raw))

    @table()
    def strategy_pairs(context: dg.AssetExecutionContext) -> dg.Output[Pairs]:
        """A row for each pair: its sides, calendar and range, or why it cannot be read."""
        project = resources.project(context)
        with project.checking():
            start_functions(project.found)
            pairs = read_pairs(project.found, project.settings)
        return dg.Output(Pairs(pairs), metadata=metadata.of_pairs(pairs))

    @table(check_specs=price_checks.SPECS)
    def price_tables(
        context: dg.AssetExecutionContext, raw_fixtures: RawPriceSets, strategy_pairs: Pairs
    ) -> Iterator[dg.Output[PriceSets] | dg.AssetCheckResult]:
        """A close for each symbol and session, validated by Pandera."""
        project = resources.project(context)
        with project.checking():
            prices = validate_sets(raw_fixtures.by_calendar, project.settings, project.found, project.ingest)
            results = price_checks.results(prices, strategy_pairs.pairs, project.settings)
        yield dg.Output(prices, metadata=metadata.of_prices(prices.by_calendar))
        yield from results

    @table()
    def features(
        context: dg.AssetExecutionContext, price_tables: PriceSets, strategy_pairs: Pairs
    ) -> dg.Output[Features]:
        """Each distinct indicator that a livefolio strategy reads, on each date."""
        project = resources.project(context)
        with project.checking():
            known = values.indicators(price_tables, strategy_pairs)
            admitted = values.admit(price_tables, strategy_pairs, project.settings, known)
        return dg.Output(admitted, metadata={"features": len(known)})

    @table()
    def v03_targets(context: dg.AssetExecutionContext, features: Features) -> dg.Output[SideRuns]:
        """The targets of each pair's old side, whatever its engine, over the whole range."""
        with resources.project(context).checking():
            runs = resources.cluster(context).runner.map(Gate.run_old, features.gate, features.admitted)
        return dg.Output(SideRuns(features.gate, runs), metadata=metadata.of_pairs(runs))

    @table()
    def v04_targets(context: dg.AssetExecutionContext, features: Features) -> dg.Output[SideRuns]:
        """The targets of each pair's new side, whatever its engine, over the whole range."""
        with resources.project(context).checking():
            runs = resources.cluster(context).runner.map(Gate.run_new, features.gate, features.admitted)
        return dg.Output(SideRuns(features.gate, runs), metadata=metadata.of_pairs(runs))

    @table()
    def clipped_targets(
        context: dg.AssetExecutionContext, v03_targets: SideRuns, v04_targets: SideRuns
    ) -> dg.Output[ClippedPairs]:
        """Both sides' targets in the window that is compared."""
        with resources.project(context).checking():
            pairs = values.clip(v03_targets, v04_targets)
        return dg.Output(pairs, metadata=metadata.of_windows(pairs.clipped))

    @dg.multi_asset(
        specs=[
            dg.AssetSpec(
                checks.REPORT,
                deps=["clipped_targets"],
                description="It materializes only when every pair passes, so the metadata below is of the last pass. "
                "Every run's verdict is under **Events**, and what failed under **Checks**.",
                group_name=_GROUP,
                skippable=True,
            )
        ],
        check_specs=checks.SPECS,
        required_resource_keys=resources.keys,
        can_subset=True,  # which lets a check that did not run have no result
    )
    def parity_report(context: dg.AssetExecutionContext, clipped_targets: ClippedPairs) -> Iterator[verdict.Event]:
        project, gate = resources.project(context), clipped_targets.gate
        with project.checking():
            checked = resources.cluster(context).runner.map(values.conclude, gate, clipped_targets.clipped)
            report = report_of(checked, project.found, gate.prices, project.settings)
            write_reports(report)
            events = verdict.events(report, context)
        yield from events
        if not report:
            raise verdict.failure(report)

    return [
        raw_fixtures,
        strategy_pairs,
        price_tables,
        features,
        v03_targets,
        v04_targets,
        clipped_targets,
        parity_report,
    ]

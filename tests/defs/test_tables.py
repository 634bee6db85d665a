"""The stored tables: for people with pandas, and for an asset that runs alone."""

import os
import re
import shutil
import time
from datetime import date
from itertools import pairwise
from pathlib import Path

import dagster as dg
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from msgspec.structs import replace

import parity_pipeline
from parity_pipeline.defs import build_definitions, values
from parity_pipeline.defs.tables.files import read_tables, write_tables
from parity_pipeline.defs.tables.targets import read_targets, store_targets
from parity_pipeline.pairs.finding import find_pairs, read_pairs
from parity_pipeline.pairs.pair import BadPair
from parity_pipeline.settings import load_settings
from parity_pipeline.tasks.price_sets import load_price_sets
from tests.defs.running import TABLES, checks, configure, files_in, materialize, materialized, stored
from tests.support.build import CASES, DATA, PRICES, ROOT, case, price_frame, read_report, write, write_fleet
from tests.support.generate import random_pairs, random_prices

HALVES = "def weights(prices):\n    return prices * 0 + 0.5\n"


def test_each_table_answers_a_question_with_pandas_alone(instance):
    configure(CASES / "canonical", CASES / "wrong-period-150")
    run = materialize(instance)
    for name in TABLES:
        shown, table = materialized(run)[name], stored(run, name)
        assert Path(shown["path"].value).name == f"{name}.parquet"
        assert [column.name for column in shown["dagster/column_schema"].value.columns] == list(table)
        assert (shown["dagster/row_count"].value, len(shown["first_rows"].records)) == (len(table), min(len(table), 10))
        assert all(table[column].dtype.kind == "M" for column in {"date", "from", "to"} & {*table})
    for path in Path(instance.storage_directory()).rglob("*.parquet"):
        assert not any(pa.types.is_binary(kind) for kind in pyarrow.parquet.read_schema(path).types)

    spy = price_frame()["SPY"]
    for name in ("raw_fixtures", "price_tables"):
        assert stored(run, name).pivot(index="date", columns="symbol", values="close")["SPY"].tolist() == spy.tolist()
    average = (
        stored(run, "features").pivot(index="date", columns="feature", values="value").loc["2023-03-01", "SMA150(SPY)"]
    )
    assert average == pytest.approx(spy[:"2023-03-01"][-150:].mean())

    report = parity_pipeline.check([CASES / "wrong-period-150"], prices=PRICES)
    pair, clipped = report["wrong-period-150"], stored(run, "clipped_targets").query("pair == 'wrong-period-150'")
    for name, side in (("v03_targets", "old"), ("v04_targets", "new")):
        spans, expected = stored(run, name), report.targets(pair.name, side)
        assert list(spans) == ["pair", "from", "to", "asset", "weight"]
        assert _daily(spans[spans["pair"] == pair.name], expected.index) == expected.to_dict("list")
        in_window = expected.copy()
        in_window[(expected.index.date < pair.compare_from) | (expected.index.date > pair.compare_to)] = 0
        assert _daily(clipped[clipped["side"] == side], expected.index) == in_window.to_dict("list")


def _daily(spans, dates):
    frame = pd.DataFrame(0.0, dates, spans["asset"].dropna().unique())
    for span in spans.dropna().to_dict("records"):
        frame.loc[span["from"] : span["to"], span["asset"]] += span["weight"]
    return frame.to_dict("list")


def test_each_asset_can_run_alone_from_the_stored_tables(instance, parity):
    waiver = {"reason": "known", "from": "2021-01-01", "to": "2021-06-01", "expires": "2099-01-01"}
    lines = [case(folder.name) for folder in sorted(CASES.iterdir())]
    more = [case("band-weekly", waivers=[waiver]) | {"name": "waived"}, case("daily") | {"name": "canonical"}]
    recorded = ("lag", "london-named", "hole", "weekend-labels", "late-start-left-out", "changes-against-daily")
    tables = [
        f'[pair.recorded-{name}]\nold = "{DATA}/recordings/{name}/old.csv"\nnew = "{DATA}/recordings/{name}/new.csv"\n'
        for name in recorded
    ]
    tables[0] += "from = 2021-06-01\nto = 2021-09-01\n"
    configure(
        write_fleet("fleet.jsonl", [{"name": "bad"}, *lines, *more]), more="mismatches = true\n" + "".join(tables)
    )
    for name in TABLES:
        assert materialize(instance, [name]).success
    assert not checks(materialize(instance, ["parity_report"]))["weights_agree"].passed
    parity("check", "--out", "command")
    assert files_in("out") == files_in("command")


def test_the_report_is_made_from_what_is_stored(instance):
    configure(CASES / "canonical")
    path = materialized(materialize(instance))["v04_targets"]["path"].value
    table, notes = pyarrow.parquet.read_table(path), pyarrow.parquet.read_metadata(path).metadata
    pyarrow.parquet.write_table(
        table.set_column(4, "weight", [[0.125] * len(table)]).replace_schema_metadata(notes), path
    )
    assert not materialize(instance, ["parity_report"]).success
    assert read_report()["pairs"][0]["largest_gap"]["new"] in (0, 0.125)
    Path(path).write_text("cut short")
    assert not materialize(instance, ["parity_report"]).success
    assert "v04_targets.parquet cannot be read" in read_report()["error"]


def test_named_pairs_go_through_beside_livefolio_pairs(instance, parity):
    write("halves.py", HALVES)
    coins = random_prices(1, date(2023, 1, 1), date(2024, 6, 1), ["BTC", "ETH"])
    Path("prices").mkdir()
    coins.asfreq("D").interpolate().to_csv("prices/coins.csv")
    shutil.copy(PRICES, "prices")
    write("v04.csv", parity("targets", CASES / "canonical", "--engine", "v04", "--prices", PRICES).out)
    configure(
        CASES / "canonical",
        prices="prices",
        more='[pair.coins]\nold = "halves.py:weights"\nnew = "halves.py:weights"\nsymbols = ["BTC", "ETH"]\n'
        'calendar = "24/7"\n[pair.replayed]\nold = "v04.csv"\nnew = { command = ["cat", "v04.csv"] }\n'
        'symbols = ["SPY"]\nto = 2025-01-02',
    )
    run = materialize(instance)
    assert (run.success, parity("check", "--out", "command").status) == (True, 0)
    assert files_in("out") == files_in("command")
    assert stored(run, "price_tables").groupby("symbol")["calendar"].first()[["BTC", "SPY"]].tolist() == [
        "24/7",
        "XNYS",
    ]
    assert stored(run, "v04_targets").query("pair == 'coins'")["weight"].tolist() == [0.5, 0.5]
    assert materialize(instance, ["parity_report"]).success
    assert files_in("out") == files_in("command")


def test_the_clean_up_removes_only_our_old_tables(instance):
    configure(CASES / "canonical")
    old = Path(materialized(materialize(instance, ["strategy_pairs"]))["strategy_pairs"]["path"].value).parent
    theirs = ["prices", "daily/features.parquet", f"{'a' * 32}/model", f"{'b' * 32}/features.parquet.bak"]
    theirs = [write(old.parent / name, "theirs") for name in theirs]
    recent = write(old.parent / ("c" * 32) / "features.parquet", "ours")
    for path in {*old.parent.iterdir()} - {recent.parent}:
        os.utime(path, (time.time() - 15 * 86_400,) * 2)
    assert materialize(instance, ["strategy_pairs"], tolerance=1e-5).success
    assert (old.exists(), recent.exists(), [path.read_text() for path in theirs]) == (False, True, ["theirs"] * 4)


def test_the_docs_draw_the_real_graph():
    picture = re.search(r"```mermaid\n(.*?)```", (ROOT / "docs/dagster.md").read_text(), re.S)[1]
    chains = [[part.strip().split(" & ") for part in line.split("-->")] for line in picture.splitlines()[1:]]
    drawn = {(one, other) for chain in chains for a, b in pairwise(chain) for one in a for other in b}
    specs = build_definitions().resolve_all_asset_specs()
    name = dg.AssetKey.to_user_string
    assert drawn == {(name(parent.asset_key), name(spec.key)) for spec in specs for parent in spec.deps}


def test_targets_are_read_back_exactly():
    pairs = write_fleet("fleet.jsonl", random_pairs(60, 5, 0.25, bands=0.2))
    random_prices(1, date(2020, 1, 2), date(2023, 5, 1)).to_csv("prices.csv")
    names = sorted(folder.name for folder in (DATA / "recordings").iterdir() if (folder / "new.csv").exists())
    sides = "".join(
        f'[pair.{name}]\nold = "{DATA}/recordings/{name}/old.csv"\nnew = "{DATA}/recordings/{name}/new.csv"\n'
        + ("from = 2024-02-01\nto = 2024-03-01\n" if number % 2 else "")
        for number, name in enumerate(names)
    )
    configure(pairs, prices="prices.csv", more=sides)
    settings = load_settings()
    found = find_pairs(settings)
    features = values.admit(load_price_sets(settings, found), values.Pairs(read_pairs(found, settings)), settings, {})
    made = values.SideRuns(features.gate, features.gate.run_new(features.admitted))
    write_tables(Path("v04_targets.parquet"), store_targets(made), "run")
    stored, _ = read_tables(Path("v04_targets.parquet"))
    read = read_targets(stored, features, "new", is_from_this_run=False)

    def plain(run):
        if isinstance(run, BadPair):
            return run
        own = run.targets
        arrays = own.allocations.assets, own.allocations.weights.tolist(), own.holdings.rows.tolist()
        return arrays, replace(own, allocations=None, holdings=None, trace=None)

    assert list(map(plain, read.runs)) == list(map(plain, made.runs))
    assert len(stored.companions["outside"]) and stored.table["asset"].null_count
    assert sum(not isinstance(run, BadPair) for run in read.runs) > 80

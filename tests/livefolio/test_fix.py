"""Which edits `fix` makes."""

import json
import shutil
from copy import deepcopy
from pathlib import Path
from random import Random

import pytest

from parity_pipeline import check, fix, load_prices, port, prove
from tests.support.build import (
    CASES,
    DATA,
    case,
    indicator,
    literal_pair,
    literal_port,
    signal,
    strategy,
    write_fleet,
    write_pair,
)
from tests.support.generate import edit_port, random_macro_prices, random_prices, random_strategy

WAIVED = {"reason": "agreed", "expires": "2099-01-01"}
TREND = signal(indicator("Price"), ">", indicator("SMA", lookback=20))
HOT, WARM = (signal(indicator("RSI", lookback=5), ">", level) for level in (70, 40))
CALM = signal(indicator("Volatility", "QQQ", 10), "<", 0.011)


@pytest.fixture(scope="module")
def walk():
    return load_prices(random_prices(3))


def rules(*whens, freq="Weekly"):
    holds = ([["SPY", 1]], [["QQQ", 0.5], ["SPY?L=2", 0.5]], [["QQQ", 1]])
    own = [{"when": when, "hold": hold} for when, hold in zip(whens, holds, strict=False)]
    return {"freq": freq, "rules": [*own, {"hold": [["IEF", 1]]}]}


def mended(v03, v04, prices):
    (one,) = fix({"name": "pair", "v03": v03, "v04": v04}, prices).pairs
    assert one.outcome == "mended"
    pair = {"name": "pair", "v03": v03, "v04": one.port}
    assert check(pair, prices)
    assert prove(pair, accept_conditional=True)
    return one


def with_mistakes(seed, count, mistakes):
    """Right ports, and the same after some edits."""
    random = Random(seed)
    right = [literal_pair(random_strategy(random, longest=60), f"pair-{number}") for number in range(count)]
    right = json.loads(json.dumps(right))
    wrong = deepcopy(right)
    for pair in wrong:
        while not edit_port(random, pair["v04"]):
            pass
        for _ in range(mistakes - 1):
            spoiled = deepcopy(pair["v04"])
            if edit_port(random, spoiled) and len({one["id"] for one in spoiled["features"]}) == len(
                spoiled["features"]
            ):
                pair["v04"] = spoiled
    return right, wrong


def test_one_mistake_is_undone_to_the_very_bytes(walk):
    right, wrong = with_mistakes(seed=1, count=150, mistakes=1)
    fixes = fix(fleet := write_fleet("fleet.jsonl", wrong), walk, write=True).pairs
    lines = zip(fixes, fleet.read_text().splitlines(), right, strict=True)
    undone = [line == json.dumps(pair) for one, line, pair in lines if one.edited]
    assert (len(undone) > 125, all(undone)) == (True, True)


def test_several_mistakes_are_mended_by_no_more_edits(walk):
    _, wrong = with_mistakes(seed=2, count=80, mistakes=4)
    fixes = fix(fleet := write_fleet("fleet.jsonl", wrong), walk, write=True)
    assert len(fixes.changed) > 70
    assert {one.outcome for one in fixes.changed} == {"mended"}
    assert sum(len(one.edits) > 4 for one in fixes.changed) <= 2
    assert all("not_vacuous" in pair.failed_checks for pair in check(fleet, walk).pairs if pair.failed_checks)
    assert not fix(fleet, walk).changed


def test_a_port_that_passes_on_history_and_is_refuted_is_mended(walk):
    v03 = strategy(TREND)
    v04 = literal_port(v03)
    v04["rules"]["cond"]["op"] = "gte"
    assert check({"name": "pair", "v03": v03, "v04": v04}, walk)
    assert mended(v03, v04, walk).edits == ('set rules.cond.op to "gt" (it is "gte")',)


def test_a_port_that_passes_and_is_not_refuted_is_left(walk):
    rose = signal(indicator("Return", lookback=1), ">", 0)
    v04 = literal_port(strategy(rose))
    v04["rules"]["cond"] = {"op": "gt", "left": {"ref": "now"}, "right": {"ref": "before"}}
    price = {"kind": "price", "asset": v04["universe"][0]}
    v04["features"] = [{"id": "now", **price}, {"id": "before", **price, "delay": 1}]
    fixes = fix({"name": "pair", "v03": strategy(rose), "v04": v04}, walk)
    assert (bool(fixes), fixes.changed, "unknown" in fixes.pairs[0].notes[0]) == (True, [], True)


def test_a_tree_of_another_shape_keeps_it(walk):
    v04 = literal_port(rules([HOT], [WARM]))
    hot, warm = v04["rules"], v04["rules"]["else"]
    v04["rules"] = {**warm, "then": warm["else"], "else": {**hot, "else": warm["then"]}}
    v04["rules"]["cond"] = {"op": "gte", "left": 40, "right": warm["cond"]["left"]}
    wrong = deepcopy(v04)
    wrong["rules"]["else"]["cond"]["right"] = 75
    assert mended(rules([HOT], [WARM]), wrong, walk).port == v04


@pytest.mark.parametrize(
    ("v03", "ported", "told"),
    [
        (rules([TREND, CALM]), rules([TREND]), "at rules.then, if Volatility10(QQQ) < 0.011 then hold 100% SPY, else"),
        (rules([TREND]), rules([TREND, WARM]), "remove the test at rules.then, and keep rules.then.then"),
        (rules([HOT], [TREND], [CALM]), {"rules": rules([HOT], [TREND], [CALM])["rules"][1:], "freq": "Weekly"}, "at "),
        (rules([HOT], [TREND]), rules([HOT]), "at rules.else, if Price(SPY) > SMA20(SPY) then hold 50% QQQ"),
        (rules([{**WARM, "tolerance": 5}], freq="Daily"), rules([WARM], freq="Daily"), "add rules.cond.tolerance"),
    ],
)
def test_a_missing_or_invented_test_is_mended_in_the_owner_s_ids(walk, v03, ported, told):
    v04 = json.loads(json.dumps(literal_port(ported)).replace("us:", "my/"))
    one = mended(v03, v04, walk)
    assert one.edits[0].startswith(told)
    assert one.port["features"][: len(v04["features"])] == v04["features"]
    assert "us:" not in json.dumps(one.port)


def test_a_daily_band_is_visited_on_every_path_under_one_id(walk):
    v03 = rules([TREND, CALM], [{**WARM, "tolerance": 30}], freq="Daily")
    v04 = literal_port(v03)
    v04["rules"]["else"]["cond"]["id"] = "another"
    one = mended(v03, v04, walk)
    assert (len(one.edits), json.dumps(one.port).count('"another"') in (0, 3)) == (2, True)


def test_a_feature_that_another_test_needs_stays_as_it_is(walk):
    slow = signal(indicator("Price"), ">", indicator("SMA", lookback=50))
    one = mended(rules([TREND], [slow]), literal_port(rules([TREND], [TREND])), walk)
    assert one.edits == ("set rules.else.cond.right to a ref to SMA50(SPY) (it is SMA20(SPY))",)


def test_a_strategy_with_no_signal_is_mended(walk):
    v03 = {"rules": [{"hold": [["QQQ", 0.35], ["SPY", 0.65]]}]}
    v04 = literal_port({"rules": [{"hold": [["IEF", 0.35], ["SPY", 0.65]]}]})
    assert mended(v03, v04, walk).port["rules"]["weights"] == {"us:QQQ": 0.35, "us:SPY": 0.65}


def test_a_ladder_s_wrong_step_is_put_back(walk):
    steps = [{"when": [signal(indicator("Price"), "<", 80 + n)], "hold": [[f"F{n}", 1]]} for n in range(30)]
    v03 = {"rules": [*steps, {"hold": [["IEF", 1]]}]}
    v04 = json.loads(json.dumps(literal_port(v03)).replace('"right": 100}', '"right": 100.4}'))
    assert mended(v03, v04, walk).port == literal_port(v03)


def test_a_held_id_outside_the_universe_is_listed(walk):
    v03 = rules([HOT], [TREND])
    v04 = literal_port(v03)
    v04["universe"] = [asset for asset in v04["universe"] if asset["id"] != "us:SPY2X"]
    assert mended(v03, v04, walk).edits == ('add "us:SPY2X" to universe',)


def test_where_no_edit_is_found_the_product_s_port_is_written(walk, monkeypatch):
    monkeypatch.setattr("parity_pipeline.livefolio.fix.search._STEPS_TO_FOLLOW", 0)
    monkeypatch.setattr("parity_pipeline.livefolio.fix.search._STEPS_TO_COMPARE", 0)
    v03 = rules([HOT], [TREND])
    folder = write_pair("pair", {"v03": v03, "v04": literal_port(rules([CALM]))})
    (one,) = fix(folder, walk, write=True).pairs
    assert (one.outcome, one.proof) == ("replaced", "proved")
    assert (folder / "v04.json").read_text() == json.dumps(port(v03).spec, indent=1)


def test_a_stored_strategy_s_port_is_mended(prices):
    stored = json.loads((DATA / "conformance/stored/leveraged-holding.json").read_text())
    right = case("leveraged-holding")["v04"]
    wrong = deepcopy(right)
    wrong["rules"]["then"]["weights"] = {"us:SPY": 1}
    assert mended(stored, wrong, prices).port == right


def test_the_macro_cases():
    shutil.copytree(DATA / "conformance/macro", "macro")
    folders = sorted(path.parent for path in Path("macro").glob("*/v04.json"))
    prices = load_prices("macro/prices.csv")
    fixes = {one.name: one for one in fix(folders, prices, write=True, **WAIVED).changed}
    assert [one.outcome for name, one in fixes.items() if name.startswith("wrong-")] == ["mended", "mended"]
    assert {waiver.cause for waiver in fixes["yield-daily"].waivers} == {"missing_bar"}
    assert check(folders, prices)


def test_the_conformance_cases_are_left_failing_only_for_a_reason_that_is_named(prices):
    own_prices = {path.parent for name in ("prices.csv", "parity.toml") for path in CASES.glob(f"*/{name}")}
    folders = [shutil.copytree(folder, folder.name) for folder in sorted({*CASES.iterdir()} - own_prices)]
    fixes = fix(folders, prices, write=True, **WAIVED).pairs
    assert [one.verdict for one in fixes] == [pair.verdict for pair in check(folders, prices).pairs]
    assert all("not_vacuous" in one.notes[-1] for one in fixes if one.verdict == "fail")


def test_any_port_is_mended_or_waived_for_what_no_edit_avoids():
    random, prices = Random(4), load_prices(random_macro_prices(4))
    pairs = []
    for number in range(40):
        v03 = random_strategy(random, longest=20, bands=0.3, delays=0.1, macro=0.3) | {
            "offset": random.choice((0, 0, 1))
        }
        pairs.append({"name": str(number), "v03": v03, "v04": literal_port(random_strategy(random, longest=60))})
    fixes = fix(fleet := write_fleet("fleet.jsonl", pairs), prices, write=True, **WAIVED)
    assert {"mended", "nearest"} <= {one.outcome for one in fixes.pairs}
    assert all("not_vacuous" in pair.failed_checks for pair in check(fleet, prices).pairs if pair.failed_checks)
    assert not fix(fleet, prices, **WAIVED).changed


def test_the_real_fleet_is_carried_to_its_end(market):
    fleet, prices = Path(shutil.copy(market / "expected/fleet.jsonl", ".")), load_prices(market / "livefolio")
    strategies = {line["name"]: line["v03"] for line in map(json.loads, fleet.read_text().splitlines())}

    def failing():
        return [pair for pair in check(fleet, prices).pairs if pair.verdict != "pass"]

    for waivers in ({}, WAIVED):
        assert fix(fleet, prices, write=True, **waivers).changed
        for pair in failing():
            is_near = not waivers and not port(strategies[pair.name]).is_exact
            assert is_near or "not_vacuous" in pair.failed_checks
        written = fleet.read_bytes()
        assert (b'"waivers"' in written) == bool(waivers)
        assert (fix(fleet, prices, write=True, **waivers).changed, fleet.read_bytes()) == ([], written)

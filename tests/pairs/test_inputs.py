"""Bad strategies, fleets and settings: a message with the file, the place and the cause."""

import json
import os
import shutil
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest

from parity_pipeline import InputError, check
from parity_pipeline.io import limits
from tests.support.build import CASES, PRICES, ROOT, case, price_frame, read_report, write, write_fleet, write_pair

SIGNAL = ("v03", "rules", 0, "when", 0)
COND = ("v04", "rules", "cond")
SPY = {"id": "us:SPY", "symbol": "SPY"}
BAND = {"value": 1, "mode": "relative"}
DOUBLE = {"id": "x2", "symbol": "X2", "leverage": 2, "underlying": SPY}


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("v03", "freq"), "Fortnightly", "v03.json: freq: unknown value 'Fortnightly'; write one of"),
        (("v03", "offset"), 1.5, "v03.json: offset:"),
        (("v03", "rules"), [], "v03.json: rules:"),
        (("v03", "rules", 0, "when"), [], "rules[0].when: every rule but the last needs signals"),
        (("v03", "rules", 1, "hold"), [["IEF", 0.9]], "rules[1].hold: the weights add up to 0.9"),
        (("v03", "rules", 1, "hold"), [["IEF", 0.5], ["ief?L=1", 0.5]], "rules[1].hold[1]: IEF is held twice"),
        (("v03", "rules", 1, "hold"), [["=cmd()", 1]], "is not an asset"),
        ((*SIGNAL, "tolerence"), 2, "rules[0].when[0]: unknown key `tolerence`"),
        ((*SIGNAL, "tolerance"), -1, "rules[0].when[0].tolerance:"),
        ((*SIGNAL, "comparison"), ">=", "rules[0].when[0].comparison: unknown value"),
        ((*SIGNAL, "indicator1", "type"), "VIX", "indicator1.ticker: a VIX has no `ticker`"),
        ((*SIGNAL, "indicator1", "ticker"), "CASHX", "an indicator on cash (CASHX)"),
        ((*SIGNAL, "indicator1", "lookback"), 5, "a Price has no `lookback`"),
        ((*SIGNAL, "indicator1", "delay"), 1, "`delay_applied` must be true or false"),
        ((*SIGNAL, "indicator1", "leverage"), 90, "the leveraged close of SPY?L=90 is not above 0"),
        ((*SIGNAL, "indicator1", "ticker"), "TLT", "no prices for TLT"),
        ((*SIGNAL, "indicator2", "lookback"), 0, "indicator2.lookback:"),
        ((*SIGNAL, "indicator2", "lookback"), 10**9, "a whole number from 1 to 20,000"),
        (("v04", "kind"), "tactical/v2", "v04.json: kind: unknown value"),
        (("v04", "rebalance", "frequency"), "Bi-monthly", "rebalance.frequency: unknown value"),
        (("v04", "features", 1, "period"), 20.5, "features[1].period:"),
        (("v04", "features", 1, "period"), True, "features[1].period:"),
        (("v04", "features", 1, "mode"), "abs", "features[1].mode: only a return"),
        (("v04", "features", 1, "id"), "spy_price", "features[1].id:"),
        (("v04", "features", 1, "asset", "symbol"), "QQQ", "the id 'us:SPY' is SPY elsewhere"),
        (("v04", "rules", "else", "weights"), {"us:TLT": 1}, "rules.else.weights: 'us:TLT' is in neither"),
        (("v04", "rules", "else", "weights"), {"us:IEF": "1"}, "rules.else.weights[...]: expected a number"),
        (("v04", "rules", "else", "weights"), {"us:IEF": float("nan")}, "not valid JSON"),
        (("v04", "synthetics"), [DOUBLE, DOUBLE], "synthetics[1].id:"),
        (
            ("v04", "synthetics"),
            [DOUBLE, {**DOUBLE, "id": "x4", "underlying": {"id": "x2", "symbol": "X2"}}],
            "may not be a",
        ),
        ((*COND, "op"), "ge", "rules.cond.op: unknown value 'ge'"),
        ((*COND, "right"), {"ref": "typo"}, "rules.cond.right.ref: 'typo' is not the id of any feature"),
        ((*COND, "tolerance"), BAND, "rules.cond: a `tolerance` needs an `id`"),
        (COND, {"op": "gte", "left": 1, "right": 2, "id": "a", "tolerance": BAND}, "not allowed with `gte`"),
        (("to",), "2028-01-01", "the prices do not cover the range"),
        (("from",), "2026-06-01", "is after `to`"),
    ],
)
def test_a_bad_pair_is_an_error_and_the_others_run(parity, path, value, message):
    pair = case("canonical")
    reduce(getitem, path[:-1], pair)[path[-1]] = value
    run = parity(
        "check", write_pair("bad", pair), CASES / "wrong-operator", CASES / "daily", "--prices", PRICES, "--out", "out"
    )
    assert run.status == 2
    assert message in run.err
    assert [pair["verdict"] for pair in read_report()["pairs"]] == ["error", "fail", "pass"]


def test_one_id_on_two_different_bands_is_refused(prices):
    pair = case("band-shared-id")
    pair["v04"]["rules"]["else"]["cond"]["tolerance"]["value"] = 9
    assert "a different condition" in check(pair, prices).pairs[0].error


def test_files_as_editors_save_them(parity):
    text = json.dumps(case("canonical")["v03"], indent=1).replace("200", "200.0").replace("\n", "\r\n")
    (write_pair("pair", case("canonical")) / "v03.json").unlink()
    write("pair/v03.JSON", "\ufeff" + text)
    write("pair/pair.toml", '\ufefffrom = "2020-06-01"\n')
    assert parity("check", "pair", "--prices", PRICES).status == 0


@pytest.mark.parametrize("depth", [limits.TREE_DEPTH + 1, 20_000])
def test_a_tree_past_the_depth_limit_is_refused(parity, depth):
    leaf = '{"op":"allocate","weights":{}}'
    rules = '{"op":"if","cond":{"op":"gt","left":1,"right":0},"then":' * depth + leaf + f',"else":{leaf}}}' * depth
    write(
        write_pair("deep", case("canonical")) / "v04.json",
        f'{{"kind":"tactical/v1","universe":[],"features":[],"rules":{rules}}}',
    )
    assert "nested deeper than the limit of 200" in parity("check", "deep", "--prices", PRICES).err


def test_limits_of_size_and_count(parity, monkeypatch):
    with open(write_pair("huge", case("canonical")) / "v03.json", "wb") as file:
        file.truncate(limits.DOCUMENT_BYTES + 1)
    assert "huge/v03.json: larger than the limit of 8 MB" in parity("check", "huge", "--prices", PRICES).err
    monkeypatch.setattr(limits, "PAIRS", 2)
    fleet = write_fleet("fleet.jsonl", [case("daily")] * 3)
    assert "more pairs than the limit of 2" in parity("check", fleet, "--prices", PRICES).err


def test_bad_lines_and_repeated_names_in_a_fleet(parity):
    good = json.dumps(case("canonical", owner={"any": "thing"}))
    write(
        "fleet.jsonl", "\n".join([good, "", json.dumps(case("daily"))[:300], "[]", good, json.dumps(case("monthly"))])
    )
    assert parity("check", "fleet.jsonl", "--prices", PRICES, "--out", "out").status == 2
    pairs = read_report()["pairs"]
    assert [pair["verdict"] for pair in pairs] == ["pass", "error", "error", "error", "pass"]
    assert (pairs[1]["name"], pairs[1]["error"]) == ("daily", "fleet.jsonl: line 3: not valid JSON: it stops part-way")
    assert "line 5: the name 'canonical' is repeated; fleet.jsonl: line 1" in pairs[3]["error"]


@pytest.mark.parametrize("pairs", [[], ["empty.jsonl"], ["folder"], ["absent"]])
def test_no_pairs_is_never_a_pass_and_replaces_an_old_report(parity, pairs):
    write("empty.jsonl", "\n")
    write("folder/notes.txt", "")
    assert parity("check", CASES / "daily", "--prices", PRICES, "--out", "out").status == 0
    assert parity("check", *pairs, "--prices", PRICES, "--out", "out").status == 2
    assert read_report()["verdict"] == "error"


def test_a_folder_with_misnamed_files_is_not_passed_over(parity):
    write_pair("fleet/good", case("daily"))
    write("fleet/typo/v3.json", "{}")
    assert "fleet/typo: has v3.json but no v03.json" in parity("check", "fleet", "--prices", PRICES).err


def test_settings_are_found_and_overridden(parity, monkeypatch):
    write_pair("project/pairs/one", case("wrong-weight-2e-6"))
    price_frame().to_csv("project/prices.csv")
    write("project/parity.toml", 'pairs = ["pairs"]\nprices = ["prices.csv"]\ntolerance = 1e-5\nout = "out"\n')
    assert parity("check", "--config", "project/parity.toml").status == 0
    monkeypatch.setenv("PARITY_CONFIG", "project/parity.toml")
    assert parity("check", "--tolerance", "1e-6", "--from", "2022-01-03").status == 1
    assert read_report("project/out")["pairs"][0]["compare_from"] == "2022-01-07"


@pytest.mark.parametrize(
    ("toml", "options", "message"),
    [
        ("tolerence = 1", [], "parity.toml: unknown key `tolerence`"),
        ("tolerance = 0.5", [], "parity.toml: tolerance:"),
        ("prices = [", [], "parity.toml: not valid TOML"),
        ("[accept]\nSPY = 2020-01-01", [], "a list of dates"),
        ("", ["--tolerance", "nan"], "tolerance: nan is not from 0"),
        ("", ["--from", "yesterday"], "from: 'yesterday' is not a date"),
        ("", ["--out", "parity.toml/out"], "cannot be written"),
    ],
)
def test_bad_settings(parity, toml, options, message):
    write("parity.toml", toml)
    run = parity("check", CASES / "daily", "--prices", PRICES, *options)
    assert (run.status, message in run.err) == (2, True), run.err


def test_the_sample_serves_a_shipped_old_side_whatever_its_port(parity):
    for folder in (*ROOT.glob("fixtures/pairs/*"), *ROOT.glob("fixtures/examples/*")):
        assert "on SYNTHETIC SAMPLE PRICES" in parity("check", folder).out.splitlines()[0]
    shutil.copytree(ROOT / "fixtures/examples/wrong-period", "mended")
    write("mended/v04.json", Path("mended/v04.json").read_text().replace("150", "200"))
    assert parity("check", "mended").out.startswith("PASS: 1 of 1 pair passed, on SYNTHETIC")
    run = parity("check", write_pair("fixtures/pairs/canonical", case("daily")))
    assert (run.status, "Run `parity refresh`" in run.err) == (2, True)
    assert "SAMPLE" in parity("check", "fixtures/pairs", "--prices", ROOT / "fixtures/sample-prices.csv").out


def test_the_python_api_can_be_asserted_on():
    report = check([CASES / "canonical", case("wrong-period-199")], price_frame())
    assert not report
    assert report.summary["verdict"].to_dict() == {"canonical": "pass", "wrong-period-199": "fail"}
    assert len(report.mismatches) == report["wrong-period-199"].mismatched_cells == 15
    assert report.episodes[["sessions", "cause"]].values.tolist() == [[5, "feature"]]
    assert report.targets("canonical", "v04").loc["2020-10-16"].to_dict() == {"IEF": 0, "QQQ": 0.4, "SPY": 0.6}
    with pytest.raises(AssertionError, match=r"set features\[1\].period to 200"):
        report.assert_passed()
    assert check([], PRICES).verdict == "error"
    with pytest.raises(InputError, match="absent"):
        check("absent", PRICES)


def test_a_folder_whose_name_is_not_utf8_is_refused(parity):
    write_pair(os.fsdecode(b"fleet/caf\xe9"), case("daily"))
    run = parity("check", "fleet", "--prices", PRICES, "--out", "out")
    assert (run.status, "not UTF-8" in read_report()["pairs"][0]["error"]) == (2, True)

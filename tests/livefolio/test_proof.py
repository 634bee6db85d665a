import json
from datetime import date
from pathlib import Path
from random import Random

import pytest

from parity_pipeline import check, load_prices, port, prove
from tests.support.build import (
    CASES,
    PRICES,
    case,
    indicator,
    literal_pair,
    literal_port,
    nodes,
    read_report,
    signal,
    strategy,
    write,
    write_pair,
)
from tests.support.generate import random_pairs, random_prices, random_strategy

RIGHT = (
    *("all-cash", "and-of-signals", "band-equality", "band-threshold-seed", "canonical", "constant", "delay-applied"),
    *("delay-dropped", "leveraged-signal", "many-rules", "offset-daily", "return-abs-mode", "rewritten-tree"),
    "wrong-weight-5e-7",
)
WRONG = (
    *("band-nested", "band-weekly", "delay-literal", "freq-bi-monthly", "offset", "wrong-band-mode"),
    *("wrong-operator-on-ties", "wrong-period-199", "wrong-unreached-branch", "wrong-unused-feature"),
)
TREND = signal(indicator("Price"), ">", indicator("SMA", lookback=20))


def fails_really(pair):
    return bool(set(pair.failed_checks) - {"not_vacuous"})


def test_right_ports_are_proved(parity):
    run = parity("prove", *(CASES / name for name in RIGHT))
    assert (run.status, run.out.splitlines()[0]) == (0, "PROVED: 14 proved, 0 refuted, 0 unknown")


@pytest.mark.parametrize("name", WRONG)
def test_a_refutation_can_be_replayed(parity, name):
    assert parity("prove", CASES / name, "--out", "out").status == 1
    (proof,) = json.loads(Path("out/proof.json").read_text())["pairs"]
    prices = Path("out", proof["counterexample"])
    assert (proof["proof"], parity("prices", prices).status) == ("refuted", 0)
    assert fails_really(check(CASES / name, prices).pairs[0])


@pytest.mark.parametrize(
    "one",
    [
        TREND,
        signal(indicator("RSI", lookback=14), ">", 70),
        signal(indicator("Volatility", lookback=60), ">", 0.0123),
        signal(indicator("Return", lookback=21), ">", indicator("Return", "QQQ", 21)),
        signal(indicator("Price"), ">", 5000),
    ],
    ids=lambda one: one["indicator1"]["type"],
)
def test_a_port_that_differs_only_on_a_tie_is_refuted(one):
    pair = literal_pair(strategy(one))
    pair["v04"]["rules"]["cond"]["op"] = "gte"
    assert prove(pair).pairs[0].proof == "refuted"


@pytest.mark.parametrize(("kind", "level"), [("RSI", 100), ("Drawdown", 0)])
def test_what_is_true_of_an_indicator_counts(kind, level):
    pair = literal_pair(strategy(signal(indicator(kind, lookback=5), ">", level)))
    pair["v04"]["rules"]["then"]["weights"] = {}
    assert prove(pair)


def test_warm_up_counts():
    """Once warm, the signal is always true. Before that v0.3 reads it as false, and this port does not wait."""
    v03 = strategy(signal(indicator("RSI", lookback=300), ">", -1))
    pair = {
        "name": "eager",
        "v03": v03,
        "v04": literal_port({"freq": "Weekly", "rules": [{"hold": v03["rules"][0]["hold"]}]}),
    }
    assert prove(pair).pairs[0].proof == "refuted"


def test_doubt_without_a_counterexample_is_unknown():
    pair = literal_pair(strategy(signal(indicator("Price"), ">", 1e15)))
    pair["v04"]["rules"]["then"]["weights"] = {}
    proof = prove(pair).pairs[0]
    assert (proof.proof, "the search found no prices" in proof.reason) == ("unknown", True)


def test_the_search_is_seeded_and_names_cannot_leave_the_folder():
    pairs = [case("wrong-unreached-branch") | {"name": name} for name in ("../a", "__/a")]
    first = prove(pairs)
    assert first == prove(pairs)
    assert list(first.counterexamples) == ["counterexamples/___a.csv", "counterexamples/___a-1.csv"]


def test_no_proved_pair_fails_on_random_prices():
    random, pairs = Random(3), list(random_pairs(500, seed=3, edited=0.5, longest=21, bands=0.25))
    for pair in pairs:
        pair["from"] = random.choice((None, "2022-01-03", "2022-03-09"))
        cond = random.choice([node for _, node in nodes(pair["v04"]["rules"]) if node["op"] == "if"])["cond"]
        if random.random() < 0.2 and "id" not in cond:
            cond["op"] += "e"
    results = check(pairs, random_prices(0), prove=True).pairs
    proved = [pair for pair, result in zip(pairs, results, strict=True) if result.proof == "proved"]
    assert len(proved) > 100
    for seed in range(24):
        prices = load_prices(random_prices(seed, start=date(2022, 1 + seed % 4, 3), ties=seed % 3 == 0))
        assert [pair.name for pair in check(proved, prices).pairs if fails_really(pair) or pair.error] == []


def test_each_exact_port_is_proved():
    random = Random(5)
    strategies = [random_strategy(random, bands=0.3, delays=0.1) for _ in range(300)]
    ports = [(v03, port(v03)) for v03 in strategies]
    exact = [
        {"name": str(n), "v03": v03, "v04": one.spec, "from": "2021-01-04"}
        for n, (v03, one) in enumerate(ports)
        if not one.obstacles
    ]
    assert sum("tolerance" in json.dumps(pair["v04"]) for pair in exact) > 3
    assert prove(exact, accept_conditional=True)


def test_edited_ports_that_pass_on_real_prices(market):
    lines = [json.loads(line) for line in (market / "expected/fleet.jsonl").read_text().splitlines()]
    assert prove([line for line in lines if line["about"] == "literal"])
    edited = [line for line in lines if line["about"].startswith("edit") and line["expected"]["verdict"] == "pass"]
    assert sum(proof.proof != "unknown" for proof in prove(edited).pairs) >= 0.9 * len(edited)


def test_check_can_say_which_passes_are_proved(parity):
    run = parity(
        "check", CASES / "canonical", CASES / "wrong-unreached-branch", "--prices", PRICES, "--prove", "--out", "out"
    )
    assert run.status == 0
    assert "canonical passes, proved for all prices" in run.out
    assert "wrong-unreached-branch passes, agrees on this history only" in run.out
    assert [pair["proof"] for pair in read_report()["pairs"]] == ["proved", "unknown"]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("offset", "offset: v0.4 has no offset"),
        ("freq-semiannually", "freq: v0.4 has no Semiannually"),
        ("band-weekly", "rules[0].when[0].tolerance: v0.3 moves a band's memory every day"),
    ],
)
def test_port_says_why_no_exact_port_exists(parity, name, reason):
    run = parity("port", CASES / name / "v03.json")
    assert (run.status, reason in run.err) == (1, True)


@pytest.mark.parametrize("name", ["band-nested", "band-shared-id"])
def test_port_visits_daily_bands_on_every_path(parity, prices, name):
    assert check(case(name, v04=json.loads(parity("port", CASES / name).out)), prices)


def test_port_refuses_a_tree_that_would_explode():
    rules = [
        {"when": [signal(indicator("RSI", lookback=3 * n + k), ">", 50) for k in (1, 2, 3)], "hold": [["SPY", 1]]}
        for n in range(30)
    ]
    assert port({"rules": [*rules, {"hold": [["IEF", 1]]}]}).spec is None


def test_port_writes_a_folder_and_overwrites_nothing(parity, prices):
    for name in ("leveraged-signal", "offset", "daily"):
        write_pair(f"all/{name}", {"v03": case(name)["v03"]})
    write("all/daily/v04.json", "mine")
    run = parity("port", "all", "--write")
    assert (run.status, run.out) == (
        1,
        "1 ported, 1 had a v04.json already, 1 have no exact port, 0 could not be read\n",
    )
    assert (Path("all/daily/v04.json").read_text(), Path("all/offset/v04.json").exists()) == ("mine", False)
    assert check("all/leveraged-signal", prices)

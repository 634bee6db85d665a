import json
import os
import signal as signals
import threading
import time
from itertools import combinations
from pathlib import Path

import pytest

from parity_pipeline import InputError, check, prove
from parity_pipeline.livefolio.proof import solver
from tests.support.build import (
    CASES,
    DATA,
    PRICES,
    case,
    indicator,
    literal_pair,
    literal_port,
    read_report,
    signal,
    strategy,
    write,
)

RIGHT = (
    *("all-cash", "and-of-signals", "band-equality", "band-threshold-seed", "canonical", "constant", "delay-applied"),
    *("delay-dropped", "leveraged-signal", "many-rules", "offset-daily", "return-abs-mode", "rewritten-tree"),
    "wrong-weight-5e-7",
)
WRONG = (
    *("band-nested", "band-weekly", "delay-literal", "freq-bi-monthly", "offset", "wrong-band-mode"),
    *("wrong-operator-on-ties", "wrong-period-199", "wrong-unreached-branch", "wrong-unused-feature"),
)
WRONG_PASSES = DATA / "wrong-passes"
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


def test_edited_ports_that_pass_on_real_prices(market):
    lines = [json.loads(line) for line in (market / "expected/fleet.jsonl").read_text().splitlines()]
    assert prove([line for line in lines if line["about"] == "literal"], accept_conditional=True)
    edited = [line for line in lines if line["about"].startswith("edit") and line["expected"]["verdict"] == "pass"]
    assert sum(proof.proof != "unknown" for proof in prove(edited).pairs) >= 0.9 * len(edited)


def test_check_can_say_which_passes_are_proved(parity):
    run = parity(
        "check", CASES / "canonical", CASES / "wrong-unreached-branch", "--prices", PRICES, "--prove", "--out", "out"
    )
    assert run.status == 0
    assert "canonical passes, proved for all prices" in run.out
    assert "1 refuted on other prices" in run.out.splitlines()[0]
    assert [pair["proof"] for pair in read_report()["pairs"]] == ["proved", "refuted"]


def test_a_feature_on_a_symbol_that_may_list_later_is_refuted():
    (proof,) = prove(WRONG_PASSES / "unused-feature", out="out").pairs
    replayed = check(WRONG_PASSES / "unused-feature", Path("out", proof.counterexample)).pairs[0]
    assert (proof.proof, "warmup_shared" in replayed.failed_checks) == ("refuted", True)


@pytest.mark.parametrize("name", ["outside-universe", "short", "holds-a-rate"])
def test_an_untradable_port_is_refuted(name):
    (proof,) = prove(WRONG_PASSES / name, out="out").pairs
    assert (proof.proof, proof.reason.startswith("the SDK would not trade it: rules.weights")) == ("refuted", True)
    assert "tradable" in check(WRONG_PASSES / name, Path("out", proof.counterexample)).pairs[0].failed_checks


@pytest.mark.parametrize("name", ["band-late-range", "band-listed-later"])
def test_a_band_s_first_state_makes_a_proof_conditional(parity, name):
    assert parity("prove", WRONG_PASSES / name, "--out", "out").status == 1
    (proof,) = json.loads(Path("out/proof.json").read_text())["pairs"]
    assert (proof["proof"], "has first left the band" in proof["condition"]) == ("conditional", True)
    assert parity("prove", WRONG_PASSES / name, "--accept-conditional").status == 0
    assert not prove([WRONG_PASSES / name, CASES / "offset"], accept_conditional=True)


@pytest.mark.parametrize("frequency", ["Daily", "Yearly"])
def test_a_port_may_not_wait_longer_for_any_one_symbol(frequency):
    slow = signal(indicator("RSI", "QQQ", 100), ">", 50)
    pair = literal_pair(strategy(TREND, slow, freq=frequency), to="2024-12-31")
    spare = {"id": "spare", "kind": "sma", "asset": {"id": "us:SPY", "symbol": "SPY"}, "period": 20}
    pair["v04"]["features"].append(spare)
    assert prove(pair)
    spare["period"] = 21
    (proof,) = prove(pair).pairs
    assert proof.proof == "refuted"
    assert proof.reason == "v0.4 needs 21 bars of SPY for its first target, and v0.3 only 20"


@pytest.mark.parametrize(("held", "outcome"), [("CASHX", "proved"), ("IEF", "refuted")])
def test_a_symbol_that_is_only_held_may_list_first(held, outcome):
    """Then v0.3 has trading days on which even a price has no value."""
    v03 = {"rules": [{"when": [signal(indicator("Price"), ">", 0)], "hold": [["SPY", 1]]}, {"hold": [[held, 1]]}]}
    pair = {"name": "eager", "v03": v03, "v04": literal_port({"rules": [{"hold": [["SPY", 1]]}]})}
    assert prove(pair).pairs[0].proof == outcome


@pytest.mark.parametrize(("width", "outcome"), [(12.5, "proved"), (25, "refuted")])
def test_a_band_counts_by_its_edges(width, outcome):
    pair = literal_pair(strategy(signal(indicator("RSI", lookback=5), ">", 50, tolerance=25), freq="Daily"))
    pair["v04"]["rules"]["cond"]["tolerance"] = {"value": width, "mode": "absolute"}
    assert prove(pair).pairs[0].proof == outcome


def test_a_waiver_proves_nothing():
    waiver = {"reason": "agreed", "from": "1900-01-01", "to": "2100-01-01", "expires": "2100-01-01"}
    assert prove(case("band-weekly", waivers=[waiver])).pairs[0].proof == "unknown"


def test_a_live_history_refutes_nothing():
    """It matches only the real prices, so it fails on any that the search makes up."""
    pair = literal_pair(strategy(signal(indicator("Price"), ">", 1e15)))
    pair["v04"]["rules"]["then"]["weights"] = {}
    history = [{"date": day, "weights": {"SPY": 1}} for day in ("2024-06-07", "2024-06-14")]
    assert prove(pair | {"v03_history": history}).pairs[0].proof == "unknown"


@pytest.mark.parametrize("out", [["--out", "parity-report"], []])
@pytest.mark.parametrize("fault", [["missing"], [CASES / "canonical", "--from", "June"], [CASES / "canonical"]])
def test_no_earlier_proof_is_left(parity, out, fault):
    parity("prove", CASES / "offset", *out)
    listing = Path("parity-report/proof.json")
    assert "offset" in listing.read_text()
    parity("prove", *fault, *out)
    assert not listing.exists() or "offset" not in listing.read_text()


def test_earlier_counterexamples_go_with_their_proof():
    prove(CASES / "offset", out="out")
    write("out/counterexamples/mine.csv", "")
    prove(CASES / "wrong-operator", out="out")
    assert sorted(os.listdir("out/counterexamples")) == ["mine.csv", "wrong-operator.csv"]


def test_only_counterexamples_of_its_own_are_cleared():
    named = [{"counterexample": path} for path in ("../mine.csv", "counterexamples/checked.csv")]
    write("out/proof.json", json.dumps({"pairs": named}))
    write("out/report.json", json.dumps({"pairs": named[1:]}))
    kept = [write(path, "") for path in ("mine.csv", "out/counterexamples/checked.csv")]
    with pytest.raises(InputError):
        prove(CASES / "canonical", tolerance=5, out="out")
    assert [path.exists() for path in (Path("out/proof.json"), *kept)] == [False, True, True]


def pigeonholes(holes):
    """Too hard for any solver: one more pigeon than there are holes, and each alone."""
    pigeons = [[f"p{pigeon}h{hole}" for hole in range(holes)] for pigeon in range(holes + 1)]
    lines = [f"(declare-const {name} Bool)" for names in pigeons for name in names]
    lines += [f"(assert (or {' '.join(names)}))" for names in pigeons]
    for sharing in zip(*pigeons, strict=True):
        lines += [f"(assert (not (and {one} {other})))" for one, other in combinations(sharing, 2)]
    return "\n".join(lines)


def test_ctrl_c_stops_the_solver(monkeypatch):
    monkeypatch.setattr(solver, "_EFFORT", 2**31)
    before, started = signals.signal(signals.SIGINT, signals.default_int_handler), time.monotonic()
    threading.Timer(0.3, os.kill, (os.getpid(), signals.SIGINT)).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            solver.Solver(pigeonholes(16)).ask([])
    finally:
        signals.signal(signals.SIGINT, before)
    assert time.monotonic() - started < 5
    assert prove(CASES / "canonical")


@pytest.mark.parametrize(("limit", "value"), [("_EFFORT", 1000), ("_SECONDS", 0.1)])
def test_the_solver_gives_up_on_a_pair_at_either_limit(monkeypatch, limit, value):
    monkeypatch.setattr(solver, limit, value)
    hard = solver.Solver(pigeonholes(16))
    assert [hard.ask(claims).status for claims in ([], ["false"])] == ["undecided", "undecided"]


def test_a_solver_that_gives_up_proves_nothing(monkeypatch):
    monkeypatch.setattr(solver, "_SECONDS", 0)
    proofs = prove([CASES / "canonical", CASES / "wrong-operator"]).pairs
    assert [(proof.proof, "limit of effort" in proof.reason) for proof in proofs] == [
        ("unknown", True),
        ("refuted", False),
    ]


def test_thousands_of_costly_signals_take_seconds():
    rules = [
        {"when": [signal(indicator("Volatility", lookback=20_000 - n), ">", 0.01)], "hold": [["QQQ", 1]]}
        for n in range(4000)
    ]
    fallback = {"hold": [["SPY", 1]]}
    pair = {"name": "large", "v03": {"rules": [*rules, fallback]}, "v04": literal_port({"rules": [fallback]})}
    started = time.process_time()
    assert prove(pair).pairs[0].proof == "unknown"
    assert time.process_time() - started < 10

import json
from pathlib import Path
from random import Random

import pytest

from parity_pipeline import check, port, prove
from parity_pipeline.io import limits
from tests.support.build import CASES, DATA, case, indicator, signal, strategy, write, write_pair
from tests.support.generate import random_strategy

WRONG_PASSES = DATA / "wrong-passes"


def test_a_port_is_what_it_says_it_is():
    random = Random(5)
    strategies = [random_strategy(random, bands=0.3, delays=0.1, macro=0.2) for _ in range(300)]
    ports = [(v03, one) for v03 in strategies if not (one := port(v03)).obstacles]
    proofs = prove([{"name": str(n), "v03": v03, "v04": one.spec} for n, (v03, one) in enumerate(ports)]).pairs
    found = {(one.is_exact, proof.proof) for (_, one), proof in zip(ports, proofs, strict=True)}
    # The solver also sees when a band's state cannot matter.
    assert found - {(False, "proved")} == {(True, "proved"), (False, "conditional")}


@pytest.mark.parametrize("name", ["band-late-range", "band-listed-later"])
def test_a_conditional_port_is_written_but_not_called_exact(parity, name):
    run = parity("port", WRONG_PASSES / name)
    assert (run.status, "the port is conditional" in run.err, "exact" in run.err) == (0, True, False)
    write("all/one/v03.json", (WRONG_PASSES / name / "v03.json").read_text())
    written = parity("port", "all", "--write")
    assert (written.status, written.out.startswith("1 ported (1 conditional), ")) == (0, True)
    assert Path("all/one/v04.json").read_text() == run.out


@pytest.mark.parametrize(("name", "reason"), [("short", "is short of QQQ"), ("holds-a-rate", "holds the rate DTB3")])
def test_what_the_sdk_would_not_trade_has_no_exact_port(parity, name, reason):
    run = parity("port", WRONG_PASSES / name)
    assert (run.status, f"no exact port: rules[0]: {reason}" in run.err) == (1, True)


def wide_strategy(*, bands, assets):
    """Its port has `2**bands` leaves."""
    signals = [signal(indicator("RSI", lookback=5), ">", 30 + n, tolerance=1) for n in range(bands)]
    v03 = strategy(*signals, freq="Daily")
    v03["rules"][1]["hold"] = [[f"FUND{n}", 1 / assets] for n in range(assets)]
    return v03


def test_port_writes_no_file_that_check_would_refuse(parity):
    write_pair("all/fits", {"v03": wide_strategy(bands=12, assets=64)})
    write_pair("all/too-large", {"v03": wide_strategy(bands=12, assets=128)})
    run = parity("port", "all", "--write")
    assert (run.status, "more than 8 MB" in run.err, Path("all/too-large/v04.json").exists()) == (1, True, False)
    assert limits.DOCUMENT_BYTES / 2 < Path("all/fits/v04.json").stat().st_size <= limits.DOCUMENT_BYTES


def test_the_deepest_port_can_be_read_and_a_deeper_one_is_not_written():
    def ladder(steps):
        rules = [{"when": [signal(indicator("Price"), "<", n)], "hold": [[f"F{n}", 1]]} for n in range(steps)]
        return {"rules": [*rules, {"hold": [["SPY", 1]]}]}

    deepest = ladder(limits.TREE_DEPTH - 1)
    assert prove({"name": "deep", "v03": deepest, "v04": json.loads(port(deepest).to_json())})
    assert port(ladder(limits.TREE_DEPTH)).spec is None


def test_features_whose_names_would_clash_get_their_own_ids():
    v03 = strategy(signal(indicator("Price", "SPY", leverage=2), ">", indicator("Price", "SPY_2X")))
    assert prove({"name": "clash", "v03": v03, "v04": port(v03).spec})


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

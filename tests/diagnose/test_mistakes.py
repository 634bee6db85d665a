"""The porting mistakes, through the whole gate: as functions, and from their outputs alone."""

import json
import re
import runpy
from functools import cache

import pandas as pd
import pytest

from parity_pipeline import diff, load_prices
from tests.support.build import DATA, read_report

PRICES = DATA / "mistakes" / "prices.csv"
EXPECTED = {folder.name: json.loads((folder / "expected.json").read_text()) for folder in PRICES.parent.glob("cases/*")}
FAILING = sorted(name for name, expected in EXPECTED.items() if expected["verdict"] == "fail")


@cache
def validated_prices():
    return load_prices(PRICES)


def sources(name):
    return [PRICES.parent / "cases" / name / f"{side}.py" for side in ("old", "new")]


def functions(name):
    return [runpy.run_path(str(source))["weights"] for source in sources(name)]


def unmatched(name, finding):
    return [pattern for pattern in EXPECTED[name]["names"] if not re.search(pattern, finding, re.IGNORECASE)]


@pytest.mark.parametrize("name", sorted(EXPECTED))
def test_functions_get_their_verdict_cause_and_words(name):
    pair = diff(*functions(name), validated_prices()).pairs[0]
    assert pair.verdict == EXPECTED[name]["verdict"]
    if pair.verdict == "pass":
        assert (pair.cause, pair.finding) == (None, None)
    else:
        assert pair.cause in EXPECTED[name]["cause"], pair.finding
        assert pair.cause != "unexplained"
        assert unmatched(name, pair.finding) == [], pair.finding


@pytest.mark.parametrize("name", FAILING)
def test_outputs_alone_get_their_cause(name):
    closes = pd.read_csv(PRICES, index_col="date", parse_dates=True)
    for function, file in zip(functions(name), ("old.csv", "new.csv"), strict=True):
        function(closes.copy()).to_csv(file, index_label="date")
    pair = diff("old.csv", "new.csv").pairs[0]
    assert pair.cause in EXPECTED[name]["recorded_cause"], pair.finding


@pytest.mark.parametrize("name", ["wrong-sma-199", "wrong-look-ahead-shift", "wrong-cash-buffer"])
def test_the_command_tells_the_cause(parity, name, tmp_path):
    run = parity("diff", *(f"{source}:weights" for source in sources(name)), "--prices", PRICES, "--out", tmp_path)
    pair = read_report(tmp_path)["pairs"][0]
    assert (run.status, pair["cause"]) == (1, EXPECTED[name]["cause"][0])
    assert unmatched(name, pair["finding"]) == []
    assert pair["finding"].split()[0] in run.out

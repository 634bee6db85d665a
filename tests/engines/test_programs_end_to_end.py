"""Functions, revisions and the examples, from the command and the API."""

import ast
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from parity_pipeline import diff
from tests.engines.test_functions import write
from tests.engines.test_revision import commit
from tests.support.build import PRICES, ROOT

TREND = """
from helper import PERIOD

def weights(prices):
    print("date,SPY")
    return (prices[["SPY"]] > prices[["SPY"]].rolling(PERIOD).mean()) * 1.0
"""


def test_two_files_with_one_name_are_judged_on_their_code_as_it_is_now(parity):
    for side in ("old", "new"):
        write(f"{side}/strategy.py", TREND)
        write(f"{side}/helper.py", "PERIOD = 200")
    sides = ("old/strategy.py:weights", "new/strategy.py:weights")
    run = parity("diff", *sides, "--prices", PRICES)
    assert (run.status, run.out[:4], "date,SPY" in run.out) == (0, "PASS", False)
    write("new/helper.py", "PERIOD = 100")
    assert diff(*sides, PRICES).pairs[0].verdict == "fail"
    write("new/helper.py", "PERIOD = -10")
    run = parity("diff", *sides, "--prices", PRICES)
    assert run.status == 2
    assert 'strategy.py", line 6, in weights' in run.out + run.err
    assert "parity_pipeline" not in run.out + run.err


def test_a_change_to_a_helper_fails_against_the_revision_before_it(parity, monkeypatch):
    settings = '[pair.trend]\nold = "absent.csv"\nnew = "strategy.py:weights"'
    repo = commit({"strategy.py": TREND, "src/helper.py": "PERIOD = 200", "parity.toml": settings})
    monkeypatch.chdir(repo)
    monkeypatch.syspath_prepend(repo / "src")
    assert parity("diff", "strategy.py:weights", "--against", "main", "--prices", PRICES).status == 0
    write("src/helper.py", "PERIOD = 100")
    assert parity("check", "--against", "main", "--prices", PRICES).status == 1


@pytest.mark.parametrize("backtester", ["bt", "backtrader", pytest.param("zipline", marks=pytest.mark.install)])
def test_each_example_agrees_with_its_pandas_original(parity, request, monkeypatch, backtester):
    shutil.copytree(ROOT / "examples", "examples", ignore=shutil.ignore_patterns(".venv"))
    Path("fixtures").symlink_to(ROOT / "fixtures")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    if backtester == "zipline":
        Path("examples/zipline/.venv").symlink_to(Path(request.getfixturevalue("zipline_python")).parents[1])
    run = parity("check", "momentum", "--config", f"examples/{backtester}/parity.toml", "--out", "out")
    assert (run.status, "70 rebalances" in run.out) == (0, True), run.out + run.err
    for report in ("report.json", "report.md", "report.html"):
        assert f"gave {backtester}. Holdings were not compared" in Path("out", report).read_text()
    assert ("orders, so it did not hold them all" in run.out) == (backtester == "backtrader")


def test_vectorbts_table_needs_only_that_blanks_keep_the_weight(prices):
    def sizes(prices):
        weights = original(prices)
        return weights.where(weights != weights.shift())

    def original(prices):
        return (prices > prices.rolling(200).mean()) / 3

    assert diff(original, sizes, prices).pairs[0].verdict == "error"
    diff(original, sizes, prices, blanks="keep").assert_passed()


def test_what_runs_in_other_environments_needs_nothing_else_of_this_project():
    engines = ROOT / "parity_pipeline/engines"
    for path in [*engines.glob("function/worker/*.py"), *engines.glob("backtesters/*.py")]:
        for node in ast.walk(ast.parse(path.read_text(), feature_version=(3, 9))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert "parity_pipeline" not in ast.unparse(node) and getattr(node, "level", 0) <= 1, path


@pytest.mark.install
def test_one_function_under_three_versions_of_pandas(parity, zipline_python, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    pythons = {"two": zipline_python}
    if sys.version_info < (3, 12):  # the last for which pandas 1.5 was built
        subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, "one"], check=True)
        subprocess.run(["uv", "pip", "install", "--quiet", "--python", "one", "pandas==1.5.3", "numpy<2"], check=True)
        pythons["one"] = "one/bin/python"
    write(
        "strategy.py",
        """
        import pandas as pd

        def weights(prices):
            table = ((prices > prices.rolling(200).mean()) / 3).tz_localize("America/New_York").astype("Float64")
            table.attrs["notes"] = [f"Ran on pandas {pd.__version__[0]}."]
            return table
        """,
    )
    pairs = [
        f'[pair.{name}]\nold = {{ function = "strategy.py:weights", python = "{python}" }}\nnew = "strategy.py:weights"'
        for name, python in pythons.items()
    ]
    write("parity.toml", "\n".join(pairs))
    run = parity("check", "--prices", PRICES, "--out", "out", "--workers", 2)
    assert run.status == 0, run.out + run.err
    for pair in json.loads(Path("out/report.json").read_text())["pairs"]:
        assert f"Ran on pandas {2 if pair['name'] == 'two' else 1}." in json.dumps(pair)

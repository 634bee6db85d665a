"""Hidden mistakes are found and replayed, and right ports are not accused."""

import json

import numpy as np
import pytest

from parity_pipeline import diff, fuzz, load_prices
from tests.fuzz.replaying import MISTAKES, functions_of
from tests.fuzz.strategies import HIDDEN, RIGHT

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def cases(*, differ):
    folders = sorted(MISTAKES.glob("cases/*"))
    chosen = [one for one in folders if json.loads((one / "expected.json").read_text()).get("fuzz") is differ]
    return [pytest.param(folder, id=folder.name) for folder in chosen]


def test_all_the_cases_are_here():
    assert (len(cases(differ=True)), len(cases(differ=False))) == (6, 10)


@pytest.mark.parametrize("folder", cases(differ=True))
def test_a_hidden_mistake_is_found_and_replayed_from_its_file(folder, prices):
    old, new = functions_of(folder)
    result = fuzz(old, new, prices, out="out")
    [pair] = result.pairs
    assert (bool(result), result.exit_status, pair.found) == (False, 1, True)
    assert 1 < pair.histories < 100
    assert pair.find.cause not in (None, "unexplained", "asset")  # what one date alone would suggest

    saved = load_prices(f"out/{pair.find.path}")
    assert not saved.manifest.faults
    assert saved.series.keys() == prices.series.keys()
    assert pair.find.dates <= 300
    assert "weights_agree" in diff(old, new, saved).pairs[0].failed_checks
    closes = pair.find.to_frame()
    nudged = closes * (1 + 1e-9 * np.random.default_rng(1).standard_normal(closes.shape))
    assert "weights_agree" in diff(old, new, nudged).pairs[0].failed_checks


@pytest.mark.parametrize("folder", cases(differ=False))
def test_a_right_port_is_not_accused(folder, prices):
    result = fuzz(*functions_of(folder), prices, histories=18)
    result.assert_passed()
    assert result.pairs[0].histories == 18


@pytest.mark.parametrize("name", RIGHT)
def test_nor_is_one_whose_formula_rounds_otherwise(name, prices):
    assert fuzz(*RIGHT[name], prices, histories=18, seed=1)


@pytest.mark.parametrize("name", ["stale-for-10-days", "far-below-a-3-year-high", "leverage-of-10"])
def test_mistakes_of_other_kinds_are_found(name, prices):
    old, new = HIDDEN[name]
    assert diff(old, new, prices)
    assert fuzz(old, new, prices).pairs[0].find.failed_checks == ("weights_agree",)

"""Each edge of a band, met exactly and missed by one bit, in both engines."""

from datetime import date
from math import inf, nextafter

import numpy as np
import pytest

from parity_pipeline import check
from parity_pipeline.calendars import XNYS
from parity_pipeline.prices.model import Bars, Manifest, Prices
from tests.support.build import indicator, literal_pair, signal, strategy

LOW, LEVEL, HIGH = 75.0, 100.0, 125.0
UNDER_LOW, OVER_HIGH = nextafter(LOW, 0), nextafter(HIGH, inf)


@pytest.mark.parametrize("side", ["v03", "v04"])
@pytest.mark.parametrize(
    ("comparison", "closes", "results"),
    [
        (">", [101, LOW, UNDER_LOW, HIGH, OVER_HIGH], [True, True, False, False, True]),
        ("<", [99, HIGH, OVER_HIGH, LOW, UNDER_LOW], [True, True, False, False, True]),
        ("=", [UNDER_LOW, LOW, HIGH, OVER_HIGH, LEVEL], [False, True, True, False, True]),
        (">", [LEVEL, 101], [False, False]),
        ("<", [LEVEL, 99], [False, False]),
    ],
)
def test_a_value_on_an_edge_is_inside_the_band(side, comparison, closes, results):
    dates = XNYS.sessions(date(2024, 3, 4), date(2024, 3, 8))[: len(closes)]
    prices = Prices({"SPY": Bars(dates, np.array(closes, float))}, Manifest())
    pair = literal_pair(strategy(signal(indicator("Price"), comparison, LEVEL, tolerance=25), freq="Daily"))
    assert list(check(pair, prices).targets("pair", side)["IEF"] == 0) == results

from xml.etree import ElementTree

import numpy as np
import pandas as pd

from parity_pipeline import check, diff
from parity_pipeline.report.picture import picture
from tests.support.build import ROOT, case

SVG = "{http://www.w3.org/2000/svg}"


def drawn(report):
    (one,) = report.checked
    root = ElementTree.fromstring(picture(one.evidence, report.prices, one.result.sides))
    return root, [text.text for text in root.iter(f"{SVG}text")]


def test_a_failure_shows_what_is_blamed_on_both_sides(prices):
    _, texts = drawn(check(ROOT / "fixtures/examples/wrong-period", prices))
    assert {"What the finding blames", "Price(SPY)", "SMA200(SPY), in v0.3", "SMA150(SPY), in v0.4"} <= {*texts}
    assert {"SPY", "QQQ", "IEF", "they differ"} <= {*texts}


def test_a_pass_shows_its_closest_call(prices):
    _, texts = drawn(check(case("canonical"), prices))
    assert "The closest call" in texts
    assert "they differ" not in texts


def test_one_wrong_cell_in_500_assets_shows_without_prices():
    dates = pd.date_range("2010-01-01", periods=4000)
    old = pd.DataFrame(np.random.default_rng(0).random((4000, 500)) / 500, dates, [f"A{n}" for n in range(500)])
    new = old.copy()
    new.iloc[1234, 77] = 0.5
    root, texts = drawn(diff(old, new, calendar="24/7"))
    assert {"Target weights. Of 500 assets, the 1 with a difference", "A77", "50%"} <= {*texts}
    strip = root.find(f"{SVG}g")
    assert strip.find(f"{SVG}path[@class='fault']").get("d").count("M") == 1
    assert "V0" in strip.find(f"{SVG}path[@class='new']").get("d")
    assert len(ElementTree.tostring(root)) < 50_000


def test_labels_stay_text(prices):
    report = check(case("canonical"), prices)
    svg = picture(report.checked[0].evidence, report.prices, ("<script>&\x00", "a\u202eb"))
    assert {"<script>&\\x00", "a\\u202eb"} <= {text.text for text in ElementTree.fromstring(svg).iter(f"{SVG}text")}


def test_only_cash_has_no_picture():
    cash = pd.DataFrame({"SPY": 0.0}, pd.date_range("2024-01-02", periods=3))
    report = diff(cash, cash)
    svg = picture(report.checked[0].evidence, report.prices)
    assert svg is None

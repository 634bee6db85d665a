"""`[pair.NAME]` in the settings, beside livefolio pairs."""

import json
from datetime import date
from pathlib import Path

import pandas as pd
import pytest

from parity_pipeline import InputError, check, diff, prove
from parity_pipeline.calendars import Calendar
from tests.support.build import CASES, PRICES, case, price_frame, read_report, write, write_pair

WAIVER = 'waivers = [{ reason = "buffer", from = 2020-01-01, to = 2030-01-01, expires = 2099-01-01%s }]\n'


def project(more="", top="", weight=0.5):
    write("old.py", "def weights(prices):\n    return prices * 0 + 1 / prices.shape[1]\n")
    (price_frame()[["IEF", "SPY"]] * 0 + weight).to_csv("new.csv")
    pair = f'[pair.mix]\nold = "old.py:weights"\nnew = "new.csv"\nsymbols = ["spy", "IEF"]\n{more}'
    write("parity.toml", f'pairs = ["{CASES / "canonical"}"]\nprices = ["{PRICES}"]\n{top}\n{pair}')


def test_it_is_checked_with_the_project_and_by_its_name(parity):
    project()
    assert parity("check", "--out", "out").status == 0
    report = read_report()
    assert [(pair["name"], pair["sides"]) for pair in report["pairs"]] == [
        ("canonical", ["v0.3", "v0.4"]),
        ("mix", ["old.py:weights", "new.csv"]),
    ]
    assert [one["file"] for one in report["inputs"]] == ["prices.csv", "old.py:weights", "new.csv"]
    assert parity("check", "mix").out.startswith("PASS: 1 of 1")
    assert parity("targets", "mix", "--engine", "old").out.splitlines()[1] == "2020-01-02,IEF,0.5"
    assert "on 2021-03-01 the sides agree" in parity("explain", "mix", "--date", "2021-03-01").out


def test_an_option_wins_over_the_pairs_own_and_that_over_the_projects():
    project("tolerance = 1e-3\nfrom = 2021-01-04\n", top="tolerance = 0\nfrom = 2022-01-03", weight=0.5005)
    pair = check("mix")["mix"]
    assert (pair.verdict, pair.tolerance, pair.compare_from) == ("pass", 1e-3, date(2021, 1, 4))
    assert not check("mix", tolerance=1e-6)
    project("tolerance = 0\n", weight=0.5 + 1e-9)
    assert not check("mix")


@pytest.mark.parametrize(
    ("scope", "passes"), [("", True), (', assets = ["SPY"]', False), (', cause = "feature"', False)]
)
def test_waivers_apply(scope, passes):
    project(WAIVER % scope)
    table = pd.read_csv("new.csv", index_col=0)
    table.iloc[300:310] = 0.4
    table.to_csv("new.csv")
    assert bool(check("mix")) == passes


def test_a_pair_on_another_calendar_shares_the_prices_folder():
    london = pd.DatetimeIndex(Calendar("XLON").sessions(date(2022, 1, 4), date(2022, 12, 30)), name="date")
    write("prices/us.csv", price_frame().to_csv())
    write("prices/uk.csv", pd.DataFrame({"VUSA.L": range(500, 500 + len(london))}, london).to_csv())
    write("all_in.py", "def weights(prices):\n    return prices * 0 + 1\n")
    pair = '[pair.uk]\nold = "all_in.py:weights"\nnew = "all_in.py:weights"\ncalendar = "xlon"\nsymbols = ["VUSA.L"]'
    write("parity.toml", f'pairs = ["{CASES / "canonical"}"]\nprices = ["prices"]\n{pair}')
    report = check()
    assert (bool(report), report["uk"].sessions, report["uk"].calendar) == (True, len(london), "XLON")
    assert report.price_warnings == []


def test_prove_leaves_functions_to_fuzz(parity):
    project()
    run = parity("prove")
    assert (run.status, "mix" in run.err, "parity fuzz" in run.err) == (0, True, True)
    assert prove("mix").pairs[0].proof == "unknown"


def test_a_side_that_cannot_be_read_is_that_pairs_error():
    project()
    Path("new.csv").unlink()
    assert [(pair.verdict, pair.error) for pair in check().pairs] == [
        ("pass", None),
        ("error", "parity.toml: pair.mix: new.csv: No such file or directory"),
    ]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("calender = 'XLON'", "unknown key `calender`"),
        ("blanks = 'nan'", '"zero" or "keep"'),
        ("rename = ['BRK.B']", "not of the form A=B"),
        ("[pair.other]\nold = 'a.csv'", "missing key `new`"),
        ("[pair.other]\nold = 'a.csv'\nnew = { python = 'python' }", "either `function` or `command`"),
    ],
)
def test_bad_tables(more, message):
    project(more)
    with pytest.raises(InputError, match=message):
        check()


@pytest.mark.parametrize("fault", [{"start": "never"}, {"tolerance": 7}, {"config": "absent.toml"}, {"calendar": "X"}])
def test_no_earlier_pass_outlives_a_bad_call(fault):
    project()
    assert check(out="out")
    with pytest.raises(InputError):
        check(out="out", **fault)
    assert json.loads(Path("out/report.json").read_text())["verdict"] == "error"
    assert "<error" in Path("out/junit.xml").read_text()


@pytest.mark.parametrize("key", ["closed_days", "closed-days"])
def test_a_key_may_be_spelt_as_its_option(key):
    write("old.csv", "date,SPY\n2024-05-31,1\n2024-06-28,0.5\n")
    write("new.csv", "date,SPY\n2024-05-31,1\n2024-06-30,0.5\n")
    write("parity.toml", f'[pair.ends]\nold = "old.csv"\nnew = "new.csv"\n{key} = "previous"')
    assert check()


def test_the_projects_range_does_not_narrow_a_diff():
    write("old.csv", "date,SPY\n2024-05-31,1\n2024-06-28,0.5\n")
    write("new.csv", "date,SPY\n2024-05-31,1\n2024-06-28,0.4\n")
    write("parity.toml", "to = 2024-06-03")
    assert not diff("old.csv", "new.csv")


def test_a_folder_and_a_named_pair_with_one_name_hide_neither():
    project()
    write_pair("mix", case("wrong-operator"))
    write("parity.toml", Path("parity.toml").read_text().replace("pairs = [", 'pairs = ["mix", '))
    assert [pair.verdict for pair in check().pairs] == ["fail", "pass", "error"]
    with pytest.raises(InputError, match="is both"):
        check("mix")
    assert check("./mix").verdict == "fail"


def test_a_programs_symbols_do_not_shorten_a_strategys_test():
    frame = price_frame()
    frame["NEW"] = frame["IEF"][::-1].to_numpy()
    frame.loc[:"2026-03-02", "NEW"] = None
    write("new.py", "def weights(prices):\n    return prices[[]].assign(SPY=0.6, QQQ=0.4, IEF=0.0)\n")
    write("parity.toml", f'[pair.p]\nold = "{CASES / "canonical/v03.json"}"\nnew = "new.py:weights"\nsymbols = ["NEW"]')
    pair = check("p", frame)["p"]
    assert (pair.verdict, pair.compare_from) == ("fail", date(2020, 10, 16))


def test_a_renaming_holds_for_a_folder_and_its_history_and_is_named(prices):
    pair = json.loads(json.dumps(case("canonical")).replace('"symbol": "IEF"', '"symbol": "IEI"'))
    check(case("canonical"), prices).targets("canonical", "old").to_csv(write_pair("pair", pair) / "v03_history.csv")
    write("parity.toml", 'rename = { IEF = "IEI" }')
    result = check("pair", prices)["pair"]
    assert (result.verdict, result.notes) == ("pass", ("Read by your setting: IEF as IEI",))


def test_the_sample_serves_the_targets_of_any_port_of_a_shipped_strategy(parity):
    parity("init")
    for path in (Path("fixtures/pairs/canonical/v04.json"), Path("fixtures/momentum/live.py")):
        write(path, path.read_text().replace(": 200", ": 120").replace("126, 63", "120, 60"))
    assert [parity("targets", pair, "--engine", "new").status for pair in ("fixtures/pairs/canonical", "momentum")] == [
        0,
        0,
    ]


@pytest.mark.parametrize("fault", [{"start": 2021}, {"prices": {"SPY": [1.0]}}, {"prices": 3}, {"changes": "both"}])
def test_odd_arguments_are_input_errors(fault):
    with pytest.raises(InputError):
        diff(price_frame(), price_frame(), **fault)

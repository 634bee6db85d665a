"""An option that a finding offers does remove the failure, and a waiver's cause excuses only what it explains."""

import json
import re
import shlex

import pandas as pd
import pytest

from parity_pipeline import check
from tests.diagnose.frames import MONTH_ENDS, SESSIONS, closes, filled, result, smooth, switching
from tests.support.build import read_report, write

DAILY, MONTHLY = smooth(), smooth(MONTH_ENDS)
LABELLED = MONTHLY.set_axis(MONTH_ENDS + pd.offsets.MonthEnd(0)).iloc[:-1]
SWITCHING = switching([37, 90, 211, 260, 433, 580])
FAILURES = {
    "--from": (DAILY, DAILY.iloc[400:]),
    "--from 2020-01-16": (DAILY, pd.concat([smooth(seed=1).iloc[:10], DAILY.iloc[10:]])),
    "--to": (DAILY, DAILY.iloc[:300]),
    "--to 2022-11-16": (DAILY, pd.concat([DAILY.iloc[:-30], smooth(seed=1).iloc[-30:]])),
    "--tolerance": (DAILY, DAILY + smooth(seed=1) / 1000),
    "--rename": (DAILY, DAILY.rename(columns={"A": "^A B"})),
    "--ignore": (DAILY.assign(turnover=0.3), DAILY),
    "--changes": (filled(MONTHLY).iloc[:-5], filled(MONTHLY).iloc[:-5].drop(SESSIONS[[50, 70]])),
    "--closed-days": (MONTHLY.iloc[:-1], LABELLED),
    "--finished": (MONTHLY.iloc[:-1], pd.concat([MONTHLY.iloc[:-1], DAILY.iloc[[-8]]])),
}


def saved(old, new):
    old.to_csv("old.csv", index_label="date")
    new.to_csv("new.csv", index_label="date")
    return "old.csv", "new.csv"


@pytest.mark.parametrize("option", FAILURES)
def test_an_offered_option_makes_the_pair_pass(parity, option):
    files = saved(*FAILURES[option])
    assert parity("diff", *files, "--out", "out").status == 1
    finding = read_report()["pairs"][0]["finding"]
    assert option in finding
    offered = re.search(rf"{option.split()[0]} ('.*'|\S*\w)", finding)[0]
    assert parity("diff", *files, *shlex.split(offered)).status == 0


def test_the_other_meaning_of_blanks_is_offered():
    files = saved(SWITCHING, SWITCHING.where(SWITCHING != 0))
    assert "--blanks zero" in result(*files, blanks="keep").finding
    assert result(*files, blanks="zero").verdict == "pass"


def test_no_option_is_offered_that_would_not_help():
    assert "--" not in result(DAILY, smooth(seed=1)).finding
    assert "--tolerance" not in result(DAILY, DAILY.round(4).drop(SESSIONS[100])).finding


def waived(old, new, *causes):
    closes().to_csv("prices.csv")
    scope = 'reason = "known"\nfrom = 2020-01-01\nto = 2022-12-31\nexpires = 2040-01-01\n'
    waivers = "".join(f"[[pair.p.waivers]]\n{scope}cause = {json.dumps(cause)}\n" for cause in causes)
    write("parity.toml", '[pair.p]\nold = "{}"\nnew = "{}"\n'.format(*saved(old, new)) + waivers)
    return check("p", "prices.csv", as_of="2030-01-01").pairs[0]


def test_a_waiver_excuses_its_own_cause_alone():
    late = SWITCHING.shift(1).bfill()
    assert waived(SWITCHING, late, "delay").verdict == "pass"
    assert waived(SWITCHING, late, "scale").waived_cells == 0


def test_a_waiver_leaves_what_its_correction_leaves():
    new = DAILY * 0.98
    new.iloc[300, 0] = 0.9
    pair = waived(DAILY, new, "scale")
    assert (pair.verdict, pair.divergent_sessions, pair.first_divergence) == ("fail", 1, SESSIONS[300].date())
    assert pair.cause != "scale"


def test_a_session_that_needs_two_corrections_is_excused_by_neither():
    assert waived(DAILY, DAILY.shift(1).iloc[1:] * 0.5, "scale", "delay").waived_cells == 0


def test_a_schedule_known_by_its_pattern_alone_excuses_no_weights():
    month_starts = SESSIONS[~SESSIONS.to_period("M").duplicated()]
    pair = waived(MONTHLY, smooth(month_starts, seed=1), "schedule")
    assert (pair.verdict, pair.waived_cells) == ("fail", 0)
    assert pair.waived_dates

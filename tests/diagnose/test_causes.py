"""What each cause names, and the chance fits that must stay `unexplained`."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from tests.diagnose import generated
from tests.diagnose.frames import MONTH_ENDS, SESSIONS, closes, filled, realized, result, smooth, switching

DAILY, MONTHLY, SWITCHES = smooth(), smooth(MONTH_ENDS), [37, 90, 211, 260, 433, 580]
MANY = [f"S{number}" for number in range(40)]


def with_row(targets, position, values):
    changed = targets.copy()
    changed.iloc[position] = values
    return changed


def one_pick(asset):
    """Another five of forty each month, and in one month a sixth that is never held otherwise."""
    picks = smooth(MONTH_ENDS, MANY).rank(axis=1) <= 5
    return (picks / 10).assign(**{one: (np.arange(len(picks)) == 9) * 0.1 * (one == asset) for one in "XY"})


def banded(rows):
    """It trades only when a weight is far enough from its target."""
    held = rows.copy()
    for at in range(1, len(rows)):
        if (rows.iloc[at] - held.iloc[at - 1]).abs().max() < 0.1:
            held.iloc[at] = held.iloc[at - 1]
    return held


NAMED = {
    "three names in a ring": (DAILY, DAILY.set_axis(["B", "C", "A"], axis=1), "asset", "A in place of C"),
    "two assets in one": (
        switching(SWITCHES, second=(0.3, 0.7)).assign(C=lambda held: (held.A == 1) * 0.5),
        switching(SWITCHES, (1.0, 0.5), (0.3, 0.7)),
        "asset",
        "never holds C. It puts into B",
    ),
    "the old in percent": (DAILY * 100, DAILY, "scale", "old side holds 100 times.*percent"),
    "a buffer in the old": (DAILY * 0.98, DAILY, "scale", "old side holds 0.98 times.*2%"),
    "the wrong sign": (DAILY, -DAILY, "scale", "-1 times"),
    "truncated": (DAILY, np.trunc(DAILY * 1000) / 1000, "rounding", "new side.*cut off after 3 places"),
    "three sessions late": (DAILY.shift(3).iloc[3:], DAILY, "delay", "old side takes each target 3 sessions later"),
    "a month late, daily": (filled(MONTHLY), filled(MONTHLY.shift(1).iloc[1:]), "delay", "1 rebalance later"),
    "every 21 sessions": (MONTHLY, smooth(SESSIONS[20::21], seed=2), "schedule", "month's last.*every 21 sessions"),
    "daily for monthly": (DAILY.loc[MONTH_ENDS], DAILY.loc[MONTH_ENDS[0] :], "schedule", "on every session"),
    "percents, late": (DAILY, DAILY.shift(1).iloc[1:] * 100, "scale", "100 times.*1 session later.*both"),
    "renamed and rounded": (DAILY, DAILY.round(3).rename(columns={"A": "Z"}), "asset", "Z in place of A.*3 places"),
    "two mistyped mixes": (
        switching(SWITCHES, (0.6, 0.4), (0.2, 0.8)),
        switching(SWITCHES, (0.7, 0.3), (0.1, 0.9)),
        "weights",
        "70% A.*60% A.*90% B.*80% B",
    ),
}
CHANCE_FITS = {
    "one switch, late": (switching([100]), switching([103])),
    "a signal that never fires": (switching(SWITCHES), switching([])),
    "nothing ever held": (DAILY, DAILY * 0),
    "a fixed mix, or nothing": (switching([]), switching([]) * 0),
    "one pick from many": (one_pick("X"), one_pick("Y")),
    "one date's weights": (DAILY, with_row(DAILY, 300, [0.5, 0.25, 0.25])),
    "one asset, sized otherwise": (DAILY[["A"]], smooth(seed=3)[["A"]]),
    "errors round a fixed mix": (
        switching([], (0.6, 0.4)),
        switching([], (0.6, 0.4)) + (smooth(assets="AB") - 0.5) / 10,
    ),
    "a band round the last target": (filled(MONTHLY), filled(banded(MONTHLY))),
    "lists of other changes": (switching(SWITCHES).iloc[[0, *SWITCHES]], switching([50, 580]).iloc[[0, 50, 580]]),
}


@pytest.mark.parametrize("name", NAMED)
def test_a_cause_is_named(name):
    old, new, cause, words = NAMED[name]
    pair = result(old, new)
    assert pair.cause == cause, pair.finding
    assert re.search(words, pair.finding, re.DOTALL), pair.finding


@pytest.mark.parametrize("name", CHANCE_FITS)
def test_a_chance_fit_is_no_cause(name):
    pair = result(*CHANCE_FITS[name])
    assert pair.cause == "unexplained", pair.finding


def test_a_few_fixed_allocations_are_no_evidence_of_rounding():
    pair = result(switching(SWITCHES, (1 / 3, 2 / 3)), switching(SWITCHES, (0.33, 0.67)))
    assert pair.cause == "weights"


def test_single_precision():
    pair = result(DAILY, DAILY.astype("float32").astype(float), tolerance=1e-10)
    assert (pair.cause, "single precision" in pair.finding) == ("rounding", True)


def test_drift_must_follow_the_prices_where_there_are_any():
    drifting = realized(MONTHLY, closes())
    assert result(MONTHLY, drifting, closes()).cause == "drift"
    assert result(MONTHLY, drifting).cause == "drift"
    assert result(MONTHLY, drifting, closes(seed=2)).cause != "drift"


@pytest.mark.parametrize(("spoiled", "cause"), [(70, "scale"), (80, "unexplained")])
def test_a_correction_must_remove_nine_tenths(spoiled, cause):
    new = with_row(DAILY * 2, slice(300, 300 + spoiled), smooth(seed=4).iloc[:spoiled])
    assert result(DAILY, new).cause == cause


def test_an_unexplained_finding_says_what_was_seen():
    fading = DAILY.assign(B=DAILY.B + 0.1 * 0.95 ** np.arange(len(DAILY)))
    finding = result(DAILY, fading).finding
    assert re.search(r"225 of 756 sessions \(2020-01-02 to .*in B\.\n.*dies away.*\nNone of these", finding), finding


def test_an_episode_says_what_each_side_held():
    (episode,) = result(switching([100]), switching([103])).episodes
    assert (episode.sessions, episode.cause) == (3, "unexplained")
    assert episode.explanation == ("On 2020-05-27, old holds 0% A, 100% B and new holds 100% A, 0% B.",)


@pytest.mark.parametrize("change", ["unrelated", "renamed", "others", "replaced"])
def test_texts_stay_short_with_500_assets(change):
    assets = [f"S{number}" for number in range(500)]
    old = smooth(SESSIONS[:40], assets)
    fixed = pd.DataFrame(np.tile(old.iloc[0], (40, 1)), old.index, assets)
    sides = {
        "unrelated": (old, smooth(old.index, assets, seed=1)),
        "renamed": (old, old.add_suffix(".L")),
        "others": (old, smooth(old.index, assets, seed=1).add_suffix(".L")),
        "replaced": (fixed, fixed + old.iloc[1] ** 2),
    }
    pair = result(*sides[change])
    assert max(len(text) for text in (pair.finding, *pair.episodes[0].explanation)) < 600


def test_huge_weights_raise_no_warning(recwarn):
    assert result(DAILY * 1e300, smooth(seed=1) * -1e300).verdict == "fail"
    assert not [one for one in recwarn if "diagnose" in one.filename]


def test_generated_corruptions():
    trials = filter(None, map(generated.trial, range(5000, 5200)))
    scores = Counter(generated.score(causes, pair) for _, causes, pair, _ in trials)
    assert scores["false"] == 0
    assert scores["true"] >= 19 * scores["unexplained"]
    assert min(scores["true"], 3 * scores["rightly unexplained"]) >= 75


def tiny_history(rng):
    dates = SESSIONS[rng.integers(15, 22) :: rng.choice([1, 1, 2, 21])][: rng.choice([1, 2, 3, 6, 12, 30])]
    values = rng.choice([[0, 1], [0, 0, 0.5, -0.5], [0.25, 1 / 3, 1e-7], [0, 100], [0.6]][rng.integers(5)], (30, 3))
    rows = pd.DataFrame(values[: len(dates)].astype(float), dates + pd.Timedelta(days=rng.choice([0, 0, 0, 1])))
    return rows.set_axis(rng.permutation(["A", "B", "C"]), axis=1).iloc[:, : rng.integers(1, 4)]


def tiny_pair(seed):
    rng = np.random.default_rng(seed)
    old = tiny_history(rng)
    new = [tiny_history(rng), old.shift(1).fillna(0), old * 2, old.iloc[::2], old.iloc[len(old) // 2 :]][seed % 5]
    options = [{}, {"start": "2020-01-28"}, {"end": "2020-02-03"}, {"tolerance": 0}, {"changes": ["new"]}]
    return result(old, new, calendar="XNYS", **options[rng.integers(5)])


def test_any_tiny_failure_gets_a_cause_and_episodes():
    failures = [pair for pair in map(tiny_pair, range(200)) if pair.mismatched_cells]
    assert len(failures) > 100
    assert all(pair.cause and pair.finding and pair.episodes[0].explanation for pair in failures)

"""The report's terms, for a reader who has not seen the docs."""

from collections.abc import Collection, Sequence

from parity_pipeline.compare.result import PairResult
from parity_pipeline.report.wording.doubts import FEW_REBALANCES

CAUSES = {
    "look_ahead": "One side uses prices from after the day on which it decides",
    "late_start": "One side starts later than the other",
    "missing_bar": "A price that one side needed is missing",
    "missing_rows": "One side has no targets for some of the dates",
    "asset": "One side holds an asset that the other does not, or holds it under another name",
    "scale": "They hold the same proportions, in different amounts",
    "drift": "One side lets its weights move with prices between rebalances",
    "rounding": "One side's weights are the other's, rounded",
    "schedule": "They rebalance on different days",
    "delay": "One side acts on the same information later than the other",
    "feature": "They decide by different measures, such as averages of different lengths",
    "band_memory": "They remember differently which side of a tolerance band a value was last on",
    "rules": "They read the same measures, and their rules choose differently",
    "weights": "They ask for different amounts, or different assets",
    "unexplained": "No cause that was tested accounts for the difference",
}

TERMS = {
    "pair": "One strategy in its old form and its new form: its two sides.",
    "session": "A trading day.",
    "target": "The share of the portfolio that a side asks to hold in each asset. It holds until the next rebalance.",
    "cell": "One asset on one session, where either side holds it. It matches if the weights are within the tolerance.",
    "window": "The sessions that are compared.",
    "allowance": (
        "Sessions left out at an end of the range, never in the middle: warm-up (before the comparison can start), "
        "last bar (after the prices end) and unfinished (a week or month that is still running)."
    ),
    "episode": "An unbroken run of sessions on which the sides differ, with one cause.",
    "first fault": "The first session of the first episode. Schedules can differ before any weight does.",
    "point": "1% of the portfolio, or of return.",
    "switch": "A change from one allocation to another.",
    "closest call": "The decision that came nearest to going the other way. It is not the cause of a failure.",
    "waiver": "A difference that someone has accepted, for given dates and with a reason. It lapses when it expires.",
}

CHECKS = {
    "weights_agree": "Every cell in the window matches, or is waived.",
    "dates_agree": "The sides have targets on the same dates, and rebalance on the same dates.",
    "not_vacuous": "At least one weight above the tolerance matched, so a pass says something.",
    "warmup_shared": "The new side does not wait longer to start than the old side's indicators need.",
    "tradable": "The new side's engine would place every target in its strategy.",
    "history_agrees": "The old side's targets match the record of the strategy that really ran.",
}

MARKS = {
    "differs today": "The sides ask for different weights on the last session compared.",
    "no cause": "It fails a check that does not rest on a difference between the sides.",
    "weak pass": f"It passes, but history never reached a branch, or had fewer than {FEW_REBALANCES} rebalances.",
    "waived": "A waiver excuses some of its differences.",
    "expired waiver": "It has a waiver that has lapsed.",
    "unused waiver": "It has a waiver that excuses nothing.",
    "refuted": "It passes on these prices and fails on others.",
    "conditional": "It is proved for all prices, but for a band's first state.",
    "not proved": "It agrees on this history, and was neither proved nor refuted.",
    "proved": "It is proved for all prices.",
}


def for_report(pairs: Sequence[PairResult], marks: Collection[str]) -> dict[str, dict[str, str]]:
    """By heading: the terms and checks, and those marks and causes that the report has."""
    met = {pair.cause for pair in pairs} | {episode.cause for pair in pairs for episode in pair.episodes}
    excused = {cause for pair in pairs for use in pair.waivers for cause in use.causes}
    groups: dict[str, dict[str, str]] = {
        "Terms": TERMS,
        "Checks, and when they hold": CHECKS,
        "Causes": {cause: f"{meaning}." for cause, meaning in CAUSES.items() if cause in met or cause in excused},
        "Marks in the table": {mark: MARKS[mark] for mark in marks if len(pairs) > 1},
    }
    return {heading: words for heading, words in groups.items() if words}

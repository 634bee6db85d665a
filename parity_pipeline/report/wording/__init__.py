"""The sentences that every format shares. They are plain text; each format escapes them its own way."""

from parity_pipeline.report.wording.accounts import Account, Passage, account, details, outcome
from parity_pipeline.report.wording.doubts import cautions, is_weak, marks
from parity_pipeline.report.wording.phrases import counted, one_line
from parity_pipeline.report.wording.totals import headline, prices_used, totals

__all__ = [
    "Account",
    "Passage",
    "account",
    "cautions",
    "counted",
    "details",
    "headline",
    "is_weak",
    "marks",
    "one_line",
    "outcome",
    "prices_used",
    "totals",
]

"""JUnit XML, with a case for each pair."""

from collections.abc import Sequence

from parity_pipeline.report import wording
from parity_pipeline.report.result import Result
from parity_pipeline.report.templating import render


def render_junit(report: Result, accounts: Sequence[wording.Account]) -> bytes:
    """`accounts` are those of the report's pairs."""
    cases = [
        (pair, account.outcome, "\n".join([*account.lines(), *account.cautions]))
        for pair, account in zip(report.pairs, accounts, strict=True)
    ]
    headline, prices = wording.headline(report), wording.prices_used(report)
    return render("junit.xml", report=report, headline=headline, prices=prices, cases=cases).encode()

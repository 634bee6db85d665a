"""JUnit XML, with a case for each pair."""

from collections.abc import Sequence

from parity_pipeline.report import wording
from parity_pipeline.report.overview import Overview
from parity_pipeline.report.result import Result
from parity_pipeline.report.templating import render


def render_junit(report: Result, overview: Overview, accounts: Sequence[wording.Account]) -> bytes:
    """`accounts` are those of the report's pairs."""
    cases = [
        (pair, pair.name, pair.verdict, account.outcome, "\n".join([*account.lines(), *account.cautions]))
        for pair, account in zip(report.pairs, accounts, strict=True)
    ]
    return render("junit.xml", report=report, overview=overview, cases=cases).encode()

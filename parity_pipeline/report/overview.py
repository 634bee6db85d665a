"""What the written formats share, worked out once for all of them."""

from msgspec import Struct

from parity_pipeline.compare.result import Checked
from parity_pipeline.report import ranking, wording
from parity_pipeline.report.result import Result


class Overview(Struct, frozen=True, kw_only=True):
    headline: str
    prices: str | None
    totals: list[str]
    ranked: list[Checked]
    places: list[int]  # of each of `ranked`, among the report's pairs


def overview_of(report: Result) -> Overview:
    places = ranking.places(report.pairs)
    return Overview(
        headline=wording.headline(report),
        prices=wording.prices_used(report),
        totals=wording.totals(report),
        ranked=[report.checked[place] for place in places],
        places=places,
    )

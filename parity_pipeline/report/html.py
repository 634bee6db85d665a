"""The HTML report: one file, which needs no network."""

from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec
from markupsafe import Markup

from parity_pipeline import __version__
from parity_pipeline.compare.result import Checked
from parity_pipeline.report import chart, page_text, ranking, wording
from parity_pipeline.report.command import Commands
from parity_pipeline.report.curve_data import curve_parcels
from parity_pipeline.report.packing import Parcel, Room, batches, parcel
from parity_pipeline.report.result import Result
from parity_pipeline.report.templating import render
from parity_pipeline.report.weight_data import weight_parcels
from parity_pipeline.report.wording import glossary

DATA_BYTES = 9_500_000  # with the scripts and the first sections, a page stays under 10 MB

_MOST_SECTIONS = 5  # written out, to be read without a script
_PARCEL_EPISODES = 20_000


def render_html(report: Result, accounts: Sequence[wording.Account]) -> str:
    """`accounts` are those of the report's pairs."""
    order = sorted(range(len(accounts)), key=lambda place: ranking.rank(report.pairs[place]))
    checked, accounts = [report.checked[place] for place in order], [accounts[place] for place in order]
    rows = [page_text.row(one.result) for one in checked]
    commands = Commands(report)
    written = [
        (place, one.result, page_text.section(one, accounts[place], commands.subject(one)))
        for place, one in _worth_writing_out(checked)
    ]
    marks = Counter([mark for row in rows for mark in row.marks])
    return render(
        "report.html",
        report=report,
        wording=wording,
        glossary=glossary,
        version=__version__,
        marks={mark: marks[mark] for mark in glossary.MARKS if marks[mark]},
        written=written,
        options=commands.options,
        data=_data(report, checked, rows, _section_parcels(checked, accounts, commands), commands.options),
    )


def _worth_writing_out(checked: Sequence[Checked]) -> list[tuple[int, Checked]]:
    """With their places in the ranking."""
    leading = {id(one) for one in ranking.leading(checked, _MOST_SECTIONS)}
    is_small = len(checked) <= _MOST_SECTIONS
    return [
        (place, one)
        for place, one in enumerate(checked)
        if id(one) in leading and (is_small or ranking.needs_attention(one.result))
    ]


def _data(
    report: Result, checked: Sequence[Checked], rows: list[page_text.Row], sections: Iterator[Parcel], options: str
) -> Markup:
    """Every pair has a row. Words, then weights, then curves go to as many leading pairs as there is room for."""
    table, markets = parcel(len(rows), rows), chart.Markets(report.prices)
    room = Room(DATA_BYTES - table.size)
    data = {
        "states": chart.STATES,
        "options": options,
        "rows": table,
        "sections": room.take(sections if len(rows) > 1 else ()),
        "weights": room.take(weight_parcels(checked, markets)),
        "curves": room.take(curve_parcels(checked, markets)),
    }
    # Inside a script element only `<` can end the data early.
    return Markup(msgspec.json.encode(data).replace(b"<", b"\\u003c").decode())


def _section_parcels(
    checked: Sequence[Checked], accounts: Sequence[wording.Account], commands: Commands
) -> Iterator[Parcel]:
    episodes = (len(one.result.episodes) + sum(use.episode_count for use in one.result.waivers) for one in checked)
    for batch in batches(zip(checked, accounts, strict=True), episodes, _PARCEL_EPISODES):
        yield parcel(len(batch), [page_text.section(one, account, commands.subject(one)) for one, account in batch])

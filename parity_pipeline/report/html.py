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
from parity_pipeline.report.overview import Overview
from parity_pipeline.report.packing import Packer, Parcel, batches
from parity_pipeline.report.result import Result
from parity_pipeline.report.templating import render
from parity_pipeline.report.weight_data import weight_parcels
from parity_pipeline.report.wording import glossary

DATA_BYTES = 9_750_000  # with the scripts and the first sections, a page stays under 10 MB

_MOST_SECTIONS = 5  # written out, to be read without a script
_PARCEL_EPISODES = 20_000  # waived ones, which are all listed
_MANY_SESSIONS = 20_000_000  # over all pairs; from here on, room is scarcer than time


def render_html(report: Result, overview: Overview, accounts: Sequence[wording.Account]) -> str:
    """`accounts` are those of the report's pairs."""
    checked, accounts = overview.ranked, [accounts[place] for place in overview.places]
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
        overview=overview,
        one_line=wording.one_line,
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
    markets = chart.Markets(report.prices)
    packer = Packer(DATA_BYTES, is_tight=sum([pair.sessions for pair in report.pairs]) > _MANY_SESSIONS)
    data = {
        "states": chart.STATES,
        "options": options,
        "rows": packer.pack(Parcel(len(rows), rows)),
        "sections": packer.pack_leading(sections if len(rows) > 1 else ()),
        "weights": packer.pack_leading(weight_parcels(checked, markets)),
        "curves": packer.pack_leading(curve_parcels(checked, markets)),
    }
    # Inside a script element only `<` can end the data early.
    return Markup(msgspec.json.encode(data).replace(b"<", b"\\u003c").decode())


def _section_parcels(
    checked: Sequence[Checked], accounts: Sequence[wording.Account], commands: Commands
) -> Iterator[Parcel]:
    episodes = (sum([use.episode_count for use in one.result.waivers]) if one.result.waivers else 0 for one in checked)
    for batch in batches(list(zip(checked, accounts, strict=True)), episodes, _PARCEL_EPISODES):
        yield Parcel(len(batch), [page_text.section(one, account, commands.subject(one)) for one, account in batch])

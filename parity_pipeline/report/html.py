"""The HTML report: one file, which needs no network."""

from collections.abc import Iterator
from typing import Any

import jinja2
import msgspec
from markupsafe import Markup

from parity_pipeline import __version__
from parity_pipeline.compare.result import Checked
from parity_pipeline.report import wording
from parity_pipeline.report.result import Result

_MOST_CHARTED = 5
_DETAIL_BYTES = 6_000_000  # failures come first, so they are the last to lose their text


def render_html(report: Result) -> str:
    ordered = wording.needing_attention(report)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    return environment.get_template("report.html").render(
        report=report,
        wording=wording,
        headline=wording.headline(report),
        version=__version__,
        sections=[_section(one, report) for one in ordered[:_MOST_CHARTED]],
        # Inside a script element only `<` can end the data early.
        rows=Markup(msgspec.json.encode(list(_rows(ordered))).decode().replace("<", "\\u003c")),
    )


def _section(checked: Checked, report: Result) -> dict[str, Any]:
    return {"pair": checked.result}


def _rows(ordered: list[Checked]) -> Iterator[list[object]]:
    room = _DETAIL_BYTES
    for one in ordered if len(ordered) > 1 else ():
        pair, text = one.result, ""
        if room > 0:
            cautions = (f"warning: {caution}" for caution in wording.cautions(pair))
            text = "\n".join([wording.outcome(pair), *wording.details(pair), *cautions])
            room -= len(text) + 5 * text.count("<")
        counts = (pair.sessions, pair.mismatched_cells, pair.waived_cells, pair.switches)
        yield [pair.name, pair.verdict, pair.cause or "", pair.first_divergence or "", *counts, text]

"""Writing a result to a folder."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from parity_pipeline.errors import InputError
from parity_pipeline.io import outputs
from parity_pipeline.io.files import write_file
from parity_pipeline.report import frames, wording
from parity_pipeline.report.markdown import render_markdown
from parity_pipeline.report.overview import overview_of
from parity_pipeline.report.result import Result
from parity_pipeline.settings import Settings


@contextmanager
def replacing_reports(folder: Path | None) -> Iterator[None]:
    """Clear the folder of an earlier run's verdict. If nothing can then be checked, leave a report of that."""
    outputs.clear(folder, outputs.REPORTS)
    try:
        yield
    except InputError as error:
        with suppress(InputError):
            write_reports(Result([], Settings(out=folder), error=str(error)))
        raise


def write_reports(result: Result) -> None:
    """Into the folder that the result's settings name, if any."""
    if (folder := result.settings.out) is None:
        return
    files = render_reports(result)
    if result.settings.mismatches:
        import pyarrow.parquet

        pyarrow.parquet.write_table(frames.mismatches(result.checked), cells := io.BytesIO())
        files["mismatches.parquet"] = cells.getvalue()
    write_counterexamples(result, folder)
    outputs.publish(folder, files, outputs.REPORTS)


def render_reports(result: Result) -> dict[str, bytes]:
    from parity_pipeline.report.html import render_html  # these two load the template library
    from parity_pipeline.report.junit import render_junit

    overview = overview_of(result)
    accounts = [wording.account(one.result, one.evidence) for one in result.checked]
    return {
        "report.json": result.to_json(),
        "report.html": render_html(result, overview, accounts).encode(),
        "report.md": render_markdown(result, overview).encode(),
        "junit.xml": render_junit(result, overview, accounts),
    }


def write_counterexamples(result: Result, folder: Path) -> None:
    for path, data in result.counterexamples.items():
        write_file(folder / path, data)

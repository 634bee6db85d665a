"""Writing a result to a folder."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from parity_pipeline.errors import InputError
from parity_pipeline.io.files import replacing, write_file
from parity_pipeline.report import frames
from parity_pipeline.report.junit import render_junit
from parity_pipeline.report.markdown import render_markdown
from parity_pipeline.report.result import Report
from parity_pipeline.settings import Settings


@contextmanager
def reporting_errors(settings: Settings) -> Iterator[None]:
    """Where nothing could be checked, an earlier run's pass must not stay in the folder."""
    try:
        yield
    except InputError as error:
        with suppress(InputError):
            write_reports(Report([], settings, error=str(error)))
        raise


def write_reports(report: Report) -> Report:
    """Into the folder that the report's settings name, if any."""
    if (folder := report.settings.out) is None:
        return report
    from parity_pipeline.report.html import render_html  # loads the template and chart libraries

    write_file(folder / "report.json", report.to_json())
    write_file(folder / "report.html", render_html(report).encode())
    write_file(folder / "report.md", render_markdown(report).encode())
    write_file(folder / "junit.xml", render_junit(report))
    cells = folder / "mismatches.parquet"
    if report.settings.mismatches:
        import pyarrow.parquet

        with replacing(cells) as draft:
            pyarrow.parquet.write_table(frames.mismatches(report.checked), draft)
    else:
        cells.unlink(missing_ok=True)  # an earlier run's cells would read as this one's
    return report

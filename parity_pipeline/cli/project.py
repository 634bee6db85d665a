"""The commands that look after a project and its prices."""

import os
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from parity_pipeline.cli import options
from parity_pipeline.cli.console import say, say_all
from parity_pipeline.io.files import shown
from parity_pipeline.options import side_options
from parity_pipeline.settings import find_config, load_settings


def prices(
    paths: Annotated[list[str] | None, typer.Argument(help="Price files or folders, or SYMBOL=path.")] = None,
    start: options.Start = None,
    end: options.End = None,
    calendar: options.Calendar = None,
    closes: options.Closes = None,
    config: options.Config = None,
) -> None:
    """Validate prices and print them as CSV: date,symbol,close."""
    from parity_pipeline.tasks.prices import print_prices

    reading = side_options(calendar=calendar)
    settings = load_settings(config, prices=paths, start=start, end=end, closes=closes, options=reading)
    warnings = print_prices(settings, sys.stdout.buffer)
    say_all(("warning", f"warning: {line}") for line in warnings)


def refresh(
    symbols: Annotated[list[str] | None, typer.Argument(help="Symbols to add to those read or stored.")] = None,
    calendar: options.Calendar = None,
    config: options.Config = None,
) -> None:
    """Fetch whole price histories from Yahoo into the project's snapshot."""
    from parity_pipeline.tasks.refresh import refresh as run

    settings = load_settings(config, options=side_options(calendar=calendar))
    refreshed = run(settings, symbols or ())
    source = refreshed.provenance
    say("pass", f"Wrote {shown(settings.snapshot)}")
    say_all(("plain", f"  {change}") for change in refreshed.changes)
    say("plain", f"From {source.source} at {source.fetched_at}; SHA-256 {source.sha256}")
    say_all(("warning", f"warning: {line}") for line in refreshed.warnings)


def init(folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to put it.")] = Path()) -> None:
    """Write a working project. No file is overwritten."""
    from parity_pipeline.tasks.scaffold import init_project

    for path, is_new in init_project(folder):
        say("plain", f"{'wrote' if is_new else 'kept '} {shown(path)}")
    say("note", "Now run `parity check` there.")


def ui(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port, on 127.0.0.1.")] = 3000,
    config: options.Config = None,
) -> None:
    """Start Dagster's UI and scheduler, with a lasting instance and no telemetry."""
    from parity_pipeline.tasks.scaffold import dagster_command

    arguments, environment = dagster_command(load_settings(config).root, find_config(config), port)
    say("note", f"Starting Dagster at http://127.0.0.1:{port}")
    # Dagster treats SIGTERM as it finds SIGINT, which a script's background job ignores.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execve(arguments[0], arguments, environment)

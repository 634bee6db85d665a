"""The list of commands."""

from typing import Annotated

import typer

from parity_pipeline import __version__
from parity_pipeline.cli import fixing, fuzzing, gating, inspecting, porting, project

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"parity-pipeline {__version__}")
        raise typer.Exit


@app.callback()
def parity(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Check that a trading strategy asks for the same portfolio after it moves to another engine.

    Exit status: 0 every pair passed, 1 a pair failed, 2 something could not be checked.
    """


for command in (
    *(gating.check, gating.diff, inspecting.explain, inspecting.targets),
    *(porting.port, porting.prove, fixing.fix, fuzzing.fuzz),
    *(project.prices, project.refresh, project.init, project.ui),
):
    app.command()(command)

"""The options that several commands share."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from parity_pipeline.options import side_options


def _option(name: str, metavar: str, about: str, **more: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=about, show_default=False, **more)


Pairs = Annotated[
    list[str] | None,
    typer.Argument(
        help="Pair folders, folders of them, fleet files, or names from parity.toml. Default: the project's.",
        show_default=False,
    ),
]
OnePair = Annotated[
    str, typer.Argument(help="A pair folder, a name from parity.toml, or a fleet with --name.", show_default=False)
]
Name = Annotated[str | None, _option("--name", "NAME", "The pair of a fleet to take.")]
Prices = Annotated[list[str] | None, _option("--prices", "PATH", "A price file or folder, or SYMBOL=path. Repeatable.")]
Start = Annotated[str | None, _option("--from", "DATE", "The first date of the range.")]
End = Annotated[str | None, _option("--to", "DATE", "The last date of the range.")]
Tolerance = Annotated[float | None, _option("--tolerance", "NUMBER", "How far two weights may differ. Default: 1e-6.")]
Config = Annotated[
    Path | None, _option("--config", "FILE", "The settings. Default: $PARITY_CONFIG, else ./parity.toml.")
]
Out = Annotated[Path | None, _option("--out", "DIR", "The folder to write the reports to.")]
AsOf = Annotated[str | None, _option("--as-of", "DATE", "The date on which waivers' expiry is judged. Default: today.")]
Mismatches = Annotated[bool, typer.Option("--mismatches", help="Also write every mismatched cell, as Parquet.")]
Workers = Annotated[int | None, _option("--workers", "N", "Run on a local Dask cluster of N workers.", min=1, max=512)]
Cluster = Annotated[str | None, _option("--cluster", "ADDRESS", "Run on the Dask cluster with this scheduler.")]
Against = Annotated[
    str | None, _option("--against", "REV", "Compare the new side with itself as it was at this git revision.")
]
Closes = Annotated[str | None, _option("--closes", "adjusted|raw", "Which closes to read. Default: adjusted.")]
Calendar = Annotated[
    str | None, _option("--calendar", "NAME", "Any name that exchange_calendars knows, or 24/7. Default: XNYS.")
]
OldPython = Annotated[str | None, _option("--old-python", "PATH", "The interpreter that runs the old function.")]
NewPython = Annotated[str | None, _option("--new-python", "PATH", "The interpreter that runs the new function.")]

_SIDE_OPTIONS: dict[str, Any] = {
    "calendar": Calendar,
    "rename": Annotated[list[str] | None, _option("--rename", "A=B", "The asset A, on either side, is B. Repeatable.")],
    "ignore": Annotated[list[str] | None, _option("--ignore", "COLUMN", "This column is not an asset. Repeatable.")],
    "changes": Annotated[list[str] | None, _option("--changes", "old|new", "That side lists only its changes.")],
    "blanks": Annotated[
        str | None, _option("--blanks", "zero|keep", "A blank beside numbers is sold, or is unchanged.")
    ],
    "closed_days": Annotated[
        str | None, _option("--closed-days", "previous", "A row on a closed day counts for the session before.")
    ],
    "finished": Annotated[
        str | None, _option("--finished", "week|month", "End the window with the last finished week or month.")
    ],
}


def with_side_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options that say how sides are read. It takes them as one keyword, `reading`."""

    def run(**given: Any) -> None:
        command(reading=side_options(**{name: given.pop(name) for name in _SIDE_OPTIONS}), **given)

    own = [one for one in signature(command).parameters.values() if one.name != "reading"]
    shared = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _SIDE_OPTIONS.items()
    ]
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__signature__ = Signature(own + shared)  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in own + shared}
    return run

"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _option(name: str, metavar: str, about: str, **more: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=about, show_default=False, **more)


Pairs = Annotated[
    list[Path] | None,
    typer.Argument(
        help="Pair folders, folders of them, or fleet files. Default: `pairs` in parity.toml.", show_default=False
    ),
]
OnePair = Annotated[Path, typer.Argument(help="A pair folder, or a fleet with --name.", show_default=False)]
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

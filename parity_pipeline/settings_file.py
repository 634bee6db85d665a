"""`parity.toml` as users write it."""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct, field
from msgspec.structs import force_setattr

from parity_pipeline.causes import CAUSES
from parity_pipeline.io import limits
from parity_pipeline.io.documents import check_range, decode_toml, one_of
from parity_pipeline.io.files import read_file
from parity_pipeline.options import OPTION_HINTS, SideOptions
from parity_pipeline.waiver import Waiver

DEFAULT_TOLERANCE = 1e-6
MAX_TOLERANCE = 0.01
ACCEPT_HINT = 'a list of dates, such as IEF = [2011-02-17], or same_closes = [["A", "B"]]'

Tolerance: TypeAlias = Annotated[float, Meta(ge=0, le=MAX_TOLERANCE)]
Seconds: TypeAlias = Annotated[float, Meta(gt=0, le=86_400)]
Arguments: TypeAlias = Annotated[tuple[str, ...], Meta(min_length=1)]

_SIDE_HINT = 'a file, "research.py:weights", { function = "…", python = "…" } or { command = ["…"] }'
_HINTS = OPTION_HINTS | {
    "tolerance": f"a number from 0 to {MAX_TOLERANCE}",
    "prices": 'a list of paths, such as ["prices"]',
    "pairs": 'a list of paths, such as ["fixtures/pairs"]',
    "command": 'a list of arguments, such as ["python", "engine.py"]',
    "accept[...]": ACCEPT_HINT,
    "closes": '"adjusted" or "raw"',
    "old": _SIDE_HINT,
    "new": _SIDE_HINT,
    "symbols": 'a list, such as ["SPY", "IEF"]',
    "cause": one_of(cause for cause in CAUSES if cause not in ("look_ahead", "late_start", "unexplained")),
}


class Command(Struct, frozen=True, forbid_unknown_fields=True):
    """A program that stands in for one side of every pair folder and fleet. `timeout` is in seconds for each pair."""

    command: Arguments
    timeout: Seconds = 60


class Engines(Struct, frozen=True, forbid_unknown_fields=True):
    v03: Command | None = None
    v04: Command | None = None


class ProgramTable(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A side that is written as a table."""

    function: str | None = None
    python: str | None = None
    command: Arguments | None = None
    timeout: Seconds | None = None

    def __post_init__(self) -> None:
        if (self.function is None) == (self.command is None):
            raise ValueError("give either `function` or `command`")
        if self.python and self.command:
            raise ValueError("`python` goes with `function`; a command names its own interpreter")


class _Terms(SideOptions, frozen=True, kw_only=True):
    start: date | None = field(name="from", default=None)
    end: date | None = field(name="to", default=None)
    closed_days_as_option: Literal["previous", "next"] | None = field(name="closed-days", default=None)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range(self.start, self.end)
        force_setattr(self, "closed_days", self.closed_days or self.closed_days_as_option)


class PairTable(_Terms, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """`[pair.NAME]`."""

    old: str | ProgramTable
    new: str | ProgramTable
    about: str | None = None
    symbols: Annotated[tuple[str, ...], Meta(min_length=1)] | None = None
    tolerance: Tolerance | None = None
    waivers: tuple[Waiver, ...] = ()


class SettingsFile(_Terms, frozen=True, forbid_unknown_fields=True, kw_only=True):
    prices: list[str] = []
    pairs: list[str] | None = None
    pair: dict[str, PairTable] = {}
    tolerance: Tolerance = DEFAULT_TOLERANCE
    out: str | None = None
    as_of: date | None = None
    prove: bool = False
    mismatches: bool = False
    closes: Literal["adjusted", "raw"] = "adjusted"
    accept: dict[str, list[date | list[str]]] = {}
    engines: Engines = Engines()


def read_settings_file(path: Path | None) -> SettingsFile:
    return decode_toml(read_file(path, limits.DOCUMENT_BYTES), SettingsFile, _HINTS) if path else SettingsFile()

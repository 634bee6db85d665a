"""A project's settings: `parity.toml`, overridden by the command line, Python or the Launchpad."""

import os
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct, field

from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.documents import check_range, decode_toml
from parity_pipeline.io.files import read_file

CloseKind: TypeAlias = Literal["adjusted", "raw"]

DEFAULT_TOLERANCE = 1e-6
MAX_TOLERANCE = 0.01

_HINTS = {
    "tolerance": f"a number from 0 to {MAX_TOLERANCE}",
    "prices": 'a list of paths, such as ["prices"]',
    "pairs": 'a list of paths, such as ["fixtures/pairs"]',
    "command": 'a list of arguments, such as ["python", "engine.py"]',
    "accept[...]": 'a list of dates, such as IEF = [2011-02-17], or same_closes = [["A", "B"]]',
    "closes": '"adjusted" or "raw"',
}


class Command(Struct, frozen=True, forbid_unknown_fields=True):
    """An engine that runs as a program. `timeout` is in seconds for each pair."""

    command: Annotated[tuple[str, ...], Meta(min_length=1)]
    timeout: Annotated[float, Meta(gt=0, le=86_400)] = 60


class Engines(Struct, frozen=True, forbid_unknown_fields=True):
    v03: Command | None = None
    v04: Command | None = None


class _SettingsFile(Struct, forbid_unknown_fields=True):
    prices: list[str] = []
    pairs: list[str] | None = None
    tolerance: Annotated[float, Meta(ge=0, le=MAX_TOLERANCE)] = DEFAULT_TOLERANCE
    out: str | None = None
    start: date | None = field(name="from", default=None)
    end: date | None = field(name="to", default=None)
    as_of: date | None = None
    prove: bool = False
    mismatches: bool = False
    calendar: str | None = None
    closes: CloseKind = "adjusted"
    accept: dict[str, list[date | list[str]]] = {}
    engines: Engines = Engines()

    def __post_init__(self) -> None:
        check_range(self.start, self.end)


class PricePath(Struct, frozen=True):
    """A file or folder of prices, with the symbol if the user gave it as `SYMBOL=path`."""

    path: Path
    symbol: str | None = None


class Accepted(Struct, frozen=True):
    """What looks like a fault in the prices, and the user says is real."""

    dates: dict[str, frozenset[date]] = {}  # by symbol: missing bars and extreme moves
    same_closes: tuple[frozenset[str], ...] = ()  # groups of symbols


class Settings(Struct, frozen=True, kw_only=True):
    root: Path = Path()
    pairs: tuple[Path, ...] = ()
    prices: tuple[PricePath, ...] = ()
    tolerance: float = DEFAULT_TOLERANCE
    out: Path | None = None
    start: date | None = None  # wins over a pair's own range
    end: date | None = None
    default_start: date | None = None  # for a pair without its own
    default_end: date | None = None
    as_of: date | None = None
    today: date = field(default_factory=date.today)
    prove: bool = False
    mismatches: bool = False
    calendar: str | None = None  # as the user named it
    closes: CloseKind = "adjusted"
    accept: Accepted = Accepted()
    engines: Engines = Engines()

    @property
    def default_out(self) -> Path:
        return self.root / "parity-report"

    @property
    def snapshot(self) -> Path:
        return self.root / "fixtures" / "snapshot.parquet"


def load_settings(
    config: Path | None = None,
    *,
    pairs: Sequence[str | Path] | None = None,
    prices: Sequence[str | Path] | None = None,
    tolerance: float | None = None,
    out: Path | None = None,
    start: date | str | None = None,
    end: date | str | None = None,
    as_of: date | str | None = None,
    prove: bool | None = None,
    mismatches: bool | None = None,
) -> Settings:
    """Paths in the file are relative to it; those given here, to the working directory."""
    path = find_config(config)
    file = decode_toml(read_file(path, limits.DOCUMENT_BYTES), _SettingsFile, _HINTS) if path else _SettingsFile()
    root = path.absolute().parent if path else Path.cwd()
    start, end = as_date(start, "from"), as_date(end, "to")
    try:
        check_range(start, end)
    except ValueError as error:
        raise InputError(str(error)) from None
    if tolerance is not None and not 0 <= tolerance <= MAX_TOLERANCE:
        raise InputError(f"tolerance: {tolerance} is not from 0 to {MAX_TOLERANCE}")
    if file.pairs is None:
        file.pairs = ["fixtures/pairs"] if (root / "fixtures/pairs").is_dir() else []
    return Settings(
        root=root,
        pairs=tuple(_path(pair, Path.cwd() if pairs else root) for pair in pairs or file.pairs),
        prices=tuple(_price_path(str(text), Path.cwd() if prices else root) for text in prices or file.prices),
        tolerance=file.tolerance if tolerance is None else tolerance,
        out=out or (_path(file.out, root) if file.out else None),
        start=start,
        end=end,
        default_start=file.start,
        default_end=file.end,
        as_of=as_date(as_of, "as-of") or file.as_of,
        prove=file.prove if prove is None else prove,
        mismatches=file.mismatches if mismatches is None else mismatches,
        calendar=file.calendar,
        closes=file.closes,
        accept=_accepted(file.accept, path),
        engines=file.engines,
    )


def find_config(config: Path | None) -> Path | None:
    named = config or os.environ.get("PARITY_CONFIG")
    if named:
        return Path(named)
    return Path("parity.toml") if os.path.lexists("parity.toml") else None


def as_date(value: date | str | None, option: str) -> date | None:
    if not isinstance(value, str):
        return value and date(value.year, value.month, value.day)  # a pandas Timestamp is a date too
    try:
        return date.fromisoformat(value)
    except ValueError:
        raise InputError(f"{option}: {value!r} is not a date such as 2020-06-01") from None


def _accepted(table: dict[str, list[date | list[str]]], path: Path | None) -> Accepted:
    dates: dict[str, frozenset[date]] = {}
    groups: list[frozenset[str]] = []
    for key, entries in table.items():
        for entry in entries:
            if key == "same_closes" and isinstance(entry, list):
                groups.append(frozenset(symbol.upper() for symbol in entry))
            elif key != "same_closes" and isinstance(entry, date):
                dates[key.upper()] = dates.get(key.upper(), frozenset()) | {entry}
            else:
                raise InputError(f"{path}: accept.{key}: write {_HINTS['accept[...]']}")
    return Accepted(dates, tuple(groups))


def _path(text: str | Path, base: Path) -> Path:
    return base / os.path.expanduser(text)


def _price_path(text: str, base: Path) -> PricePath:
    # Both sides may hold an equals sign: `INR=X=data/year=2024.csv`.
    if not os.path.exists(_path(text, base)):
        for split in (index for index, letter in enumerate(text) if letter == "=" and index):
            if os.path.exists(path := _path(text[split + 1 :], base)):
                return PricePath(path, text[:split].upper())
    return PricePath(_path(text, base))

"""A project's settings: `parity.toml`, overridden by the command line, Python or the Launchpad."""

import os
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Literal, TypeAlias, cast

from msgspec import Struct, field

from parity_pipeline.errors import InputError
from parity_pipeline.io.documents import check_range
from parity_pipeline.io.files import shown
from parity_pipeline.options import SideOptions
from parity_pipeline.settings_file import (
    ACCEPT_HINT,
    DEFAULT_TOLERANCE,
    MAX_TOLERANCE,
    Engines,
    PairTable,
    SettingsFile,
    read_settings_file,
)

CloseKind: TypeAlias = Literal["adjusted", "raw"]


class PricePath(Struct, frozen=True):
    """A file or folder of prices, with the symbol if the user gave it as `SYMBOL=path`."""

    path: Path
    symbol: str | None = None


class Accepted(Struct, frozen=True):
    """What looks like a fault in the prices, and the user says is real."""

    dates: dict[str, frozenset[date]] = {}  # by symbol: missing bars and extreme moves
    same_closes: tuple[frozenset[str], ...] = ()  # groups of symbols


class NamedPair(Struct, frozen=True):
    name: str
    file: Path
    table: PairTable

    @property
    def origin(self) -> str:
        return f"{shown(self.file)}: pair.{self.name}"


class Settings(Struct, frozen=True, kw_only=True):
    """A value that was given for this run wins over a pair's own, and that over the file's default."""

    file: Path | None = None  # `parity.toml`, where there is one
    root: Path = Path()
    pairs: tuple[Path | NamedPair, ...] = ()
    prices: tuple[PricePath, ...] = ()
    out: Path | None = None
    start: date | None = None
    end: date | None = None
    default_start: date | None = None
    default_end: date | None = None
    tolerance: float = DEFAULT_TOLERANCE
    is_tolerance_given: bool = False
    options: SideOptions = SideOptions()
    default_options: SideOptions = SideOptions()
    as_of: date | None = None
    today: date = field(default_factory=date.today)
    prove: bool = False
    mismatches: bool = False
    closes: CloseKind = "adjusted"
    accept: Accepted = Accepted()
    engines: Engines = Engines()

    @property
    def calendar(self) -> str | None:
        """As the user named it, for a pair that has none of its own."""
        return self.options.calendar or self.default_options.calendar

    @property
    def pair_paths(self) -> list[Path]:
        return [pair for pair in self.pairs if isinstance(pair, Path)]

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
    closes: str | None = None,
    options: SideOptions | None = None,
) -> Settings:
    """Paths in the file are relative to it; those given here, to the working directory."""
    path = find_config(config)
    file = read_settings_file(path)
    root = path.absolute().parent if path else Path.cwd()
    start, end = as_date(start, "from"), as_date(end, "to")
    try:
        check_range(start, end)
    except ValueError as error:
        raise InputError(str(error)) from None
    if tolerance is not None and not 0 <= tolerance <= MAX_TOLERANCE:
        raise InputError(f"tolerance: {tolerance} is not from 0 to {MAX_TOLERANCE}")
    if closes not in (None, "adjusted", "raw"):
        raise InputError(f'closes: {closes!r} is not "adjusted" or "raw"')
    return Settings(
        file=path.absolute() if path else None,
        root=root,
        pairs=_chosen_pairs(pairs, file, path, root),
        prices=tuple(_price_path(str(text), Path.cwd() if prices else root) for text in prices or file.prices),
        out=out or (_path(file.out, root) if file.out else None),
        start=start,
        end=end,
        default_start=file.start,
        default_end=file.end,
        tolerance=file.tolerance if tolerance is None else tolerance,
        is_tolerance_given=tolerance is not None,
        options=options or SideOptions(),
        default_options=SideOptions().over(file),
        as_of=as_date(as_of, "as-of") or file.as_of,
        prove=file.prove if prove is None else prove,
        mismatches=file.mismatches if mismatches is None else mismatches,
        closes=cast(CloseKind, closes or file.closes),
        accept=_accepted(file.accept, path),
        engines=file.engines,
    )


def find_config(config: Path | None) -> Path | None:
    named = config or os.environ.get("PARITY_CONFIG")
    if named:
        return Path(named)
    return Path("parity.toml") if os.path.lexists("parity.toml") else None


def as_date(value: date | str | None, option: str) -> date | None:
    if value is None:
        return None
    try:
        if isinstance(value, date):  # a pandas Timestamp is one too
            return date(value.year, value.month, value.day)
        return date.fromisoformat(str(value))
    except (ValueError, TypeError):
        raise InputError(f"{option}: {value!r} is not a date such as 2020-06-01") from None


def _chosen_pairs(
    given: Sequence[str | Path] | None, file: SettingsFile, path: Path | None, root: Path
) -> tuple[Path | NamedPair, ...]:
    """Each of `given` is the name of a `[pair.NAME]`, or else a path. With none given, all the project's pairs."""
    named = {name: NamedPair(name, path.absolute(), table) for name, table in file.pair.items() if path}
    if given:
        return tuple(_name_or_path(str(pair), named) for pair in given)
    listed = file.pairs
    if listed is None:
        listed = ["fixtures/pairs"] if (root / "fixtures/pairs").is_dir() else []
    paths = [_path(pair, root) for pair in listed if pair not in named or os.path.lexists(_path(pair, root))]
    return *paths, *named.values()


def _name_or_path(text: str, named: dict[str, NamedPair]) -> Path | NamedPair:
    path = _path(text, Path.cwd())
    if text not in named:
        return path
    if os.path.isfile(path) or (os.path.isdir(path) and any(path.glob("[vV]0[34].*"))):
        raise InputError(f"{text} is both {named[text].origin} and a path; rename one, or write ./{text} for the path")
    return named[text]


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
                raise InputError(f"{path}: accept.{key}: write {ACCEPT_HINT}")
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

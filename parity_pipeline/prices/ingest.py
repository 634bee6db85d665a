"""Finding the price files of a run, and gathering their series."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from msgspec import Struct
from msgspec.structs import replace

from parity_pipeline import sample
from parity_pipeline.calendars import XNYS, Calendar
from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.files import File, read_file, shown, visible_entries
from parity_pipeline.io.tables.sheet import frame_digest, frame_sheet
from parity_pipeline.prices.model import Fault, Manifest, RawPrices, passed_over
from parity_pipeline.prices.reader import Series, read_prices, read_series
from parity_pipeline.prices.snapshot import read_provenance
from parity_pipeline.prices.symbols import TABLE_SUFFIXES, may_jump
from parity_pipeline.prices.synthetic import is_sample
from parity_pipeline.settings import CloseKind, Settings

# A pair's folder may hold its prices.
_NOT_PRICES = (
    *("v03.", "v04.", "v03_history.", "pair.toml", "parity.toml", "report.json"),
    *("readme.", "license.", "thumbs.db", "desktop.ini"),
)


class PriceFiles(Struct, frozen=True):
    files: list[tuple[File, str | None]]  # each with the symbol that the user gave it
    is_fallback: bool = False
    notes: tuple[Fault, ...] = ()  # what else the folders hold


def find_prices(settings: Settings) -> PriceFiles:
    """The named prices, else the snapshot, else the sample."""
    if not settings.prices:
        if settings.snapshot.exists():
            return PriceFiles([(read_file(settings.snapshot, limits.TABLE_BYTES), None)])
        return PriceFiles([(sample.prices(), None)], is_fallback=True)
    listed = [(named, *(_list(named.path) if named.path.is_dir() else ([named.path], []))) for named in settings.prices]
    # A file that is named with its symbol is not read again under its own name for being in a named folder.
    alone = {named.path.resolve() for named in settings.prices}
    found = {
        (path.resolve(), named.symbol): path
        for named, tables, _ in listed
        for path in tables
        if path == named.path or path.resolve() not in alone
    }
    notes = [
        passed_over(shown(named.path), f"not a file of a kind that is read ({', '.join(TABLE_SUFFIXES)})", unread)
        for named, _, others in listed
        if (unread := [other.name for other in others if other.resolve() not in alone])
    ]
    files = [(read_file(path, limits.TABLE_BYTES), symbol) for (_, symbol), path in found.items()]
    return PriceFiles(files, notes=tuple(notes))


def ingest(found: PriceFiles, calendar: Calendar = XNYS, closes: CloseKind = "adjusted") -> RawPrices:
    """Never raises on a bad file: it becomes a fault."""
    snapshots = {file.path: provenance for file, _ in found.files if (provenance := read_provenance(file))}
    manifest = Manifest(
        hashes={file.path: file.sha256 for file, _ in found.files},
        snapshot=next(iter(snapshots.values()), None),
        is_fallback=found.is_fallback,
    )
    read = [one for file, symbol in found.files for one in read_prices(file, symbol, calendar, closes)]
    return gather([*found.notes, *_beside_snapshots(read, set(snapshots), closes)], manifest)


def ingest_frame(frame: pd.DataFrame, calendar: Calendar = XNYS, closes: CloseKind = "adjusted") -> RawPrices:
    sheet = frame_sheet(frame, "DataFrame")
    return gather(read_series(sheet, None, calendar, closes), Manifest(hashes={sheet.path: frame_digest(frame)}))


def gather(found: Iterable[Series | Fault], manifest: Manifest) -> RawPrices:
    series: dict[str, Series] = {}
    faults: list[Fault] = []
    for one in found:
        if isinstance(one, Fault):
            faults.append(one)
        elif (earlier := series.setdefault(one.origin.symbol, one)) is not one:
            symbol, path = one.origin.symbol, one.origin.path
            both = f"two columns of {path}" if path == earlier.origin.path else f"both {earlier.origin.path} and {path}"
            faults.append(Fault("twice", symbol, path, detail=f"{symbol} has prices in {both}; keep one"))
    manifest = replace(
        manifest,
        origins=tuple(series[symbol].origin for symbol in sorted(series)),
        faults=tuple(faults),
        is_sample=any(is_sample(one.bars) for one in series.values()),
        has_other_closes=any(one.has_other_closes for one in series.values()),
    )
    return RawPrices({symbol: one.bars for symbol, one in series.items()}, manifest)


def _beside_snapshots(read: list[Series | Fault], snapshots: set[str], closes: CloseKind) -> list[Series | Fault]:
    """The publisher's own file of an index or rate wins over the snapshot, from which a user cannot remove it."""
    origins = [one.origin for one in read if isinstance(one, Series)]
    own = {one.symbol: one.path for one in origins if one.path not in snapshots and may_jump(one.symbol)}
    kept: list[Series | Fault] = []
    for one in read:
        if isinstance(one, Series) and one.origin.path in snapshots and one.origin.symbol in own:
            kept.append(passed_over(one.origin.path, f"{own[one.origin.symbol]} has it", [one.origin.symbol]))
        elif isinstance(one, Fault) and one.path in snapshots and closes == "raw":
            kept.append(replace(one, detail=f"{one.detail}; `parity refresh` writes both kinds"))
        else:
            kept.append(one)
    return kept


def _list(folder: Path) -> tuple[list[Path], list[Path]]:
    """A folder's tables, and its other entries."""
    entries = [entry for entry in visible_entries(folder) if not entry.name.lower().startswith(_NOT_PRICES)]
    tables = [entry for entry in entries if entry.suffix.lower() in TABLE_SUFFIXES and not entry.is_dir()]
    others = sorted(set(entries) - set(tables))
    if not tables:
        held = f", only {', '.join(other.name for other in others[:5])}" if others else ""
        raise InputError(f"{shown(folder)}: holds no price files ({', '.join(TABLE_SUFFIXES)}){held}")
    return tables, others

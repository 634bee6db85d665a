"""Finding the price files of a run, and gathering their series."""

from collections.abc import Iterable, Iterator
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
from parity_pipeline.prices.model import Fault, Manifest, RawPrices
from parity_pipeline.prices.reader import Series, read_prices, read_series
from parity_pipeline.prices.snapshot import read_provenance
from parity_pipeline.prices.synthetic import is_sample
from parity_pipeline.settings import CloseKind, PricePath, Settings

_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".parquet", ".pq")
_NOT_PRICES = ("v03.", "v04.", "v03_history.", "report.json", "readme.", "license.")


class PriceFiles(Struct, frozen=True):
    files: list[tuple[File, str | None]]  # each with the symbol that the user gave it
    is_fallback: bool = False


def find_prices(settings: Settings) -> PriceFiles:
    """The named prices, else the snapshot, else the sample."""
    if settings.prices:
        found = {(path.resolve(), named.symbol): path for named in settings.prices for path in _paths(named)}
        return PriceFiles([(read_file(path, limits.TABLE_BYTES), symbol) for (_, symbol), path in found.items()])
    if settings.snapshot.exists():
        return PriceFiles([(read_file(settings.snapshot, limits.TABLE_BYTES), None)])
    return PriceFiles([(sample.prices(), None)], is_fallback=True)


def ingest(found: PriceFiles, calendar: Calendar = XNYS, closes: CloseKind = "adjusted") -> RawPrices:
    files = [file for file, _ in found.files]
    manifest = Manifest(
        hashes={file.path: file.sha256 for file in files},
        snapshot=next(filter(None, map(read_provenance, files)), None),
        is_fallback=found.is_fallback,
    )
    return gather((one for file, symbol in found.files for one in read_prices(file, symbol)), manifest)


def ingest_frame(frame: pd.DataFrame, calendar: Calendar = XNYS, closes: CloseKind = "adjusted") -> RawPrices:
    sheet = frame_sheet(frame, "DataFrame")
    return gather(read_series(sheet, None), Manifest(hashes={sheet.path: frame_digest(frame)}))


def gather(found: Iterable[Series | Fault], manifest: Manifest) -> RawPrices:
    series: dict[str, Series] = {}
    faults: list[Fault] = []
    for one in found:
        if isinstance(one, Fault):
            faults.append(one)
        elif (earlier := series.setdefault(one.origin.symbol, one)) is not one:
            symbol, path = one.origin.symbol, one.origin.path
            detail = f"{symbol} has prices in both {earlier.origin.path} and {path}; keep one"
            faults.append(Fault("twice", symbol, path, detail=detail))
    origins = tuple(series[symbol].origin for symbol in sorted(series))
    bars = {symbol: one.bars for symbol, one in series.items()}
    has_sample = any(map(is_sample, bars.values()))
    return RawPrices(bars, replace(manifest, origins=origins, faults=tuple(faults), is_sample=has_sample))


def _paths(named: PricePath) -> Iterator[Path]:
    if not named.path.is_dir():
        yield named.path
        return
    found = [
        entry
        for entry in visible_entries(named.path)
        if entry.suffix.lower() in _SUFFIXES and not entry.name.lower().startswith(_NOT_PRICES) and not entry.is_dir()
    ]
    if not found:
        raise InputError(f"{shown(named.path)}: holds no price files ({', '.join(_SUFFIXES)})")
    yield from found

"""A pair: one strategy in both its forms, with its range, waivers and live history."""

import hashlib
import os
import re
from collections.abc import Callable, Collection
from datetime import date
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Raw, Struct, field

from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.documents import check_range, decode_json, decode_toml, one_of
from parity_pipeline.io.files import File
from parity_pipeline.livefolio.terms import Feature, Side
from parity_pipeline.livefolio.v03.schema import UNSETTLED_DELAY, Strategy, parse_strategy
from parity_pipeline.livefolio.v04.schema import Spec, parse_spec
from parity_pipeline.pairs.sources import Source
from parity_pipeline.settings import Settings
from parity_pipeline.waiver import CAUSES, Waiver

T = TypeVar("T")

BOTH_SIDES: tuple[Side, ...] = ("v03", "v04")
_HINTS = {"cause": one_of(CAUSES[1:]), "waivers": "a list; in TOML, each one under [[waivers]]"}
_LINE_NAME = re.compile(rb'\s*\{\s*"name"\s*:\s*"([^"\\]{1,200})"')


class Pair(Struct, gc=False):
    """`strategy` or `spec` is None for a side that was not asked for, or that only an external engine can read."""

    name: str
    origin: str
    v03: File
    v04: File
    strategy: Strategy | None
    spec: Spec | None
    start: date | None
    end: date | None
    about: str | None
    waivers: tuple[Waiver, ...]
    live_history: File | None

    @property
    def features(self) -> tuple[Feature, ...]:
        return (self.strategy.features if self.strategy else ()) + (self.spec.features if self.spec else ())

    @property
    def sha256(self) -> str:
        """Of the two strategies and the live history, joined by line feeds."""
        parts = [self.v03.data, self.v04.data, *([self.live_history.data] if self.live_history else [])]
        return hashlib.sha256(b"\n".join(parts)).hexdigest()


class BadPair(Struct, frozen=True):
    name: str
    origin: str
    error: str


class _Terms(Struct, kw_only=True, gc=False):
    start: date | None = field(name="from", default=None)
    end: date | None = field(name="to", default=None)
    waivers: tuple[Waiver, ...] = ()

    def __post_init__(self) -> None:
        check_range(self.start, self.end)


class _PairFile(_Terms, forbid_unknown_fields=True, kw_only=True):
    about: str | None = None


class _Line(_Terms, kw_only=True):
    name: Annotated[str, Meta(min_length=1, max_length=500)]
    v03: Raw = Raw()
    v04: Raw = Raw()
    v03_history: Raw = Raw()


_LINE_DECODER = msgspec.json.Decoder(_Line)


def read_pair(source: Source, settings: Settings, sides: Collection[Side] = BOTH_SIDES) -> Pair | BadPair:
    name = source.name
    try:
        if source.line is not None:
            line = _decode_line(source.origin, source.line)
            name = line.name
            pair = _from_line(source.origin, line)
        elif source.files is not None:
            pair = _from_folder(source, source.files)
        else:
            raise InputError(source.error)
        parse_sides(pair, settings, sides)
    except InputError as error:
        if name is source.name and (found := _LINE_NAME.match(source.line or b"")):
            name = found[1].decode(errors="replace")
        return BadPair(name, source.origin, str(error))
    pair.start = settings.start or pair.start or settings.default_start
    pair.end = settings.end or pair.end or settings.default_end
    return pair


def parse_sides(pair: Pair, settings: Settings, sides: Collection[Side] = BOTH_SIDES) -> None:
    if "v03" in sides:
        pair.strategy = _side(parse_strategy, pair.v03, external=settings.engines.v03 is not None)
    if "v04" in sides:
        pair.spec = _side(parse_spec, pair.v04, external=settings.engines.v04 is not None)
    if pair.strategy and pair.strategy.is_unsettled and not (pair.live_history or settings.engines.v03):
        raise InputError(f"{pair.v03.path}: {UNSETTLED_DELAY}")


def _side(parse: Callable[[File], T], file: File, *, external: bool) -> T | None:
    if not file.data:
        raise InputError(f"{file.path}: is missing or empty")
    try:
        return parse(file)
    except InputError:
        if not external:
            raise
    decode_json(file, msgspec.json.Decoder(), {})  # another engine may take any JSON
    return None


def _decode_line(origin: str, line: bytes) -> _Line:
    if len(line) > limits.DOCUMENT_BYTES:
        raise InputError(f"{origin}: longer than the limit of {limits.DOCUMENT_BYTES // 2**20} MB")
    return decode_json(File(origin, line), _LINE_DECODER, _HINTS)


def _from_line(origin: str, line: _Line) -> Pair:
    v03, v04 = File(f"{origin}: v03", bytes(line.v03)), File(f"{origin}: v04", bytes(line.v04))
    history = File(f"{origin}: v03_history", bytes(line.v03_history)) if line.v03_history else None
    return Pair(line.name, origin, v03, v04, None, None, line.start, line.end, None, line.waivers, history)


def _from_folder(source: Source, files: dict[str, File]) -> Pair:
    v03, v04, toml = (
        files.get(name) or File(os.path.join(source.origin, name), b"")
        for name in ("v03.json", "v04.json", "pair.toml")
    )
    own = decode_toml(toml, _PairFile, _HINTS)
    histories = [file for name, file in files.items() if name.startswith("v03_history.")]
    if len(histories) > 1:
        raise InputError(f"{source.origin}: holds both {histories[0].name} and {histories[1].name}; keep one")
    history = histories[0] if histories else None
    return Pair(source.name, source.origin, v03, v04, None, None, own.start, own.end, own.about, own.waivers, history)

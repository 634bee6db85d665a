"""A pair folder, or a line of a fleet, as a pair."""

import hashlib
import os
import re
from datetime import date
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Raw, Struct, field
from msgspec.structs import replace

from parity_pipeline.calendars import XNYS
from parity_pipeline.engines.engine import Engine
from parity_pipeline.engines.recording.naming import renamings
from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.documents import check_range, decode_json, decode_toml, one_of
from parity_pipeline.io.files import File
from parity_pipeline.livefolio.conventions import conventions_for
from parity_pipeline.livefolio.explain.causes import PRECEDENCE
from parity_pipeline.livefolio.loading import live_history_of, v03_side, v04_side, with_stand_ins
from parity_pipeline.livefolio.sides import StrategySide, document_digest
from parity_pipeline.pairs.pair import BadPair, Pair
from parity_pipeline.pairs.sources import Source
from parity_pipeline.pairs.terms import on_xnys, reading_options, renaming_notes
from parity_pipeline.settings import Settings
from parity_pipeline.waiver import Waiver

_HINTS = {"cause": one_of(PRECEDENCE[1:]), "waivers": "a list; in TOML, each one under [[waivers]]"}
_LINE_NAME = re.compile(rb'\s*\{\s*"name"\s*:\s*"([^"\\]{1,200})"')


class PairFiles(Struct, frozen=True, gc=False):
    """What a folder or a line holds. A side that it lacks is an empty file."""

    name: str
    origin: str
    v03: File
    v04: File
    live_history: File | None
    start: date | None
    end: date | None
    waivers: tuple[Waiver, ...]
    about: str | None = None

    @property
    def sha256(self) -> str:
        """Of the two strategies and the live history, joined by line feeds."""
        parts = [self.v03.data, self.v04.data, *([self.live_history.data] if self.live_history else [])]
        return hashlib.sha256(b"\n".join(parts)).hexdigest()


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


class PairReader:
    """Reads pair folders and fleet lines under one run's settings."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        options, notes = on_xnys(settings.options.over(settings.default_options), settings)
        self._notes = notes + renaming_notes(options)
        self._finished = options.finished
        self._options = reading_options(options, "old"), reading_options(options, "new")
        self._renamed = renamings(self._options[0])

    def read(self, source: Source, only: Literal["old", "new"] | None = None) -> Pair | BadPair:
        """With `only`, that side stands on both sides, and the other need not exist."""
        files = read_files(source)
        if isinstance(files, BadPair):
            return files
        try:
            pair = self.pair_of(files, *self._engines(files, only))
            return replace(pair, original_digest=_digest_if_json(files.v03)) if only == "new" else pair
        except InputError as error:
            return BadPair(files.name, files.origin, str(error))

    def pair_of(self, files: PairFiles, old: Engine, new: Engine) -> Pair:
        settings = self._settings
        if self._renamed:
            old, new = (
                replace(side, renamed=self._renamed) if isinstance(side, StrategySide) else side for side in (old, new)
            )
        return Pair(
            name=files.name,
            origin=files.origin,
            old=old,
            new=new,
            conventions=conventions_for(old, new),
            tolerance=settings.tolerance,
            calendar=XNYS,
            start=settings.start or files.start or settings.default_start,
            end=settings.end or files.end or settings.default_end,
            finished=self._finished,
            waivers=files.waivers,
            about=files.about,
            sha256=files.sha256,
            notes=self._notes,
        )

    def _engines(self, files: PairFiles, only: Literal["old", "new"] | None) -> tuple[Engine, Engine]:
        settings, history = self._settings, None
        commands = settings.engines.v03, settings.engines.v04
        if files.live_history and only != "new":
            history = live_history_of(files.live_history, files.v03, self._options[0], settings.tolerance)
        if only == "old" and not commands[0]:
            return (v03_side(files.v03, history),) * 2
        if only == "new" and not commands[1]:
            return (v04_side(files.v04),) * 2
        if commands == (None, None):
            return v03_side(files.v03, history), v04_side(files.v04)
        old, new = with_stand_ins(
            (files.v03, files.v04), commands, self._options, live_history=history, name=files.name, folder=settings.root
        )
        return new if only == "new" else old, old if only == "old" else new


def read_files(source: Source) -> PairFiles | BadPair:
    try:
        if source.line is not None:
            return _from_line(source.origin, source.line)
        if source.files is not None:
            return _from_folder(source, source.files)
        raise InputError(source.error)
    except InputError as error:
        found = _LINE_NAME.match(source.line or b"")
        return BadPair(found[1].decode(errors="replace") if found else source.name, source.origin, str(error))


def _digest_if_json(file: File) -> str | None:
    try:
        return document_digest(file.data)
    except (ValueError, RecursionError):
        return None


def _from_line(origin: str, text: bytes) -> PairFiles:
    if len(text) > limits.DOCUMENT_BYTES:
        raise InputError(f"{origin}: longer than the limit of {limits.DOCUMENT_BYTES // 2**20} MB")
    line = decode_json(File(origin, text), _LINE_DECODER, _HINTS)
    return PairFiles(
        name=line.name,
        origin=origin,
        v03=File(f"{origin}: v03", bytes(line.v03)),
        v04=File(f"{origin}: v04", bytes(line.v04)),
        live_history=File(f"{origin}: v03_history", bytes(line.v03_history)) if line.v03_history else None,
        start=line.start,
        end=line.end,
        waivers=line.waivers,
    )


def _from_folder(source: Source, files: dict[str, File]) -> PairFiles:
    v03, v04, toml = (
        files.get(name) or File(os.path.join(source.origin, name), b"")
        for name in ("v03.json", "v04.json", "pair.toml")
    )
    own = decode_toml(toml, _PairFile, _HINTS)
    histories = [file for name, file in files.items() if name.startswith("v03_history.")]
    if len(histories) > 1:
        raise InputError(f"{source.origin}: holds both {histories[0].name} and {histories[1].name}; keep one")
    return PairFiles(
        name=source.name,
        origin=source.origin,
        v03=v03,
        v04=v04,
        live_history=histories[0] if histories else None,
        start=own.start,
        end=own.end,
        waivers=own.waivers,
        about=own.about,
    )
